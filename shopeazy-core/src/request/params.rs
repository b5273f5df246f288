//! Parameters and form fields, written in OpenAPI's styles.

use std::borrow::Cow;

use percent_encoding::utf8_percent_encode;
use serde::Serialize;
use serde_json::{Map, Value};

use super::path::ESCAPED;
use super::{Request, to_fields};
use crate::cause::Cause;

/// The optional parameters of one operation, for [`Call::params`](crate::Call::params).
///
/// The generator implements this. Its items are hidden, and may change.
pub trait Params: Serialize {
    #[doc(hidden)]
    const OPERATION: &'static str;
    /// Each field's JSON name, with the parameter's name and place.
    #[doc(hidden)]
    const PLACES: &'static [(&'static str, &'static str, Place)];
}

/// Makes a struct the [`Params`] of an operation. A row is a field's JSON name, then the
/// parameter's name, [`Place`] and [`Style`].
#[doc(hidden)]
#[macro_export]
macro_rules! __params {
    ($type:path, for $operation:literal {
        $($field:literal => $name:literal, $place:ident, $style:ident $(($separator:literal))?;)*
    }) => {
        impl $crate::Params for $type {
            const OPERATION: &'static str = $operation;
            const PLACES: &'static [(&'static str, &'static str, $crate::__private::Place)] = &[$((
                $field,
                $name,
                $crate::__private::Place::$place($crate::__private::Style::$style $(($separator))?),
            )),*];
        }
    };
}

/// Where a parameter goes.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// In the path.
    Path(Style),
    /// In the query.
    Query(Style),
    /// In a header.
    Header(Style),
    /// In the `Cookie` header.
    Cookie(Style),
}

/// How an array or object becomes text.
#[derive(Clone, Copy, Debug)]
pub enum Style {
    /// A pair per item, and a pair per field under the field's own name.
    Exploded,
    /// A pair per item, and `name[field]` per field.
    Deep,
    /// One value, with its parts joined by this separator.
    Joined(&'static str),
    /// One value, as JSON text.
    Json,
}

impl Request {
    pub(crate) fn params<P: Params>(self, params: &P) -> Self {
        let fields = if P::OPERATION == self.operation {
            to_fields(params)
        } else {
            Err(Cause::invalid_request(format!("these parameters belong to {}", P::OPERATION)))
        };
        match fields {
            Err(cause) => self.edit(|_| Err(cause)),
            Ok(fields) => fields.iter().fold(self, |request, (field, value)| {
                match P::PLACES.iter().find(|(listed, ..)| listed == field) {
                    Some(&(_, name, place)) => add(request, place, name, value),
                    None => add(request, Place::Query(Style::Deep), field, value),
                }
            }),
        }
    }
}

pub(super) fn add(mut request: Request, place: Place, name: &str, value: &Value) -> Request {
    match place {
        Place::Path(style) => request.path_text(name, &single_text(value, style)),
        _ if value.is_null() => request,
        Place::Query(style) => {
            append(&mut request.query, name, value, style);
            request
        }
        Place::Header(style) => request.header(name, &single_text(value, style)),
        Place::Cookie(style) => {
            let earlier = request.headers.iter().find(|(header, _)| header == "cookie");
            let earlier = earlier.and_then(|(_, cookies)| cookies.to_str().ok());
            let mut cookie = String::new();
            append_pair(&mut cookie, name, &single_text(value, style));
            let cookies = earlier.into_iter().chain([&*cookie]).collect::<Vec<_>>().join("; ");
            request.header("cookie", &cookies)
        }
    }
}

/// A `null` field is sent empty, which is the nearest that a form has.
pub(super) fn encode_form(fields: &Map<String, Value>) -> String {
    let mut form = String::new();
    for (name, value) in fields {
        append(&mut form, name, value, Style::Deep);
    }
    form
}

pub(super) fn append_pair(pairs: &mut String, name: &str, value: &str) {
    if !pairs.is_empty() {
        pairs.push('&');
    }
    pairs.extend(utf8_percent_encode(name, ESCAPED));
    pairs.push('=');
    pairs.extend(utf8_percent_encode(value, ESCAPED));
}

fn append(pairs: &mut String, name: &str, value: &Value, style: Style) {
    match (style, value) {
        (Style::Exploded | Style::Deep, Value::Array(items)) => {
            for (index, item) in items.iter().enumerate() {
                if item.is_array() || item.is_object() {
                    append(pairs, &format!("{name}[{index}]"), item, Style::Deep);
                } else {
                    append_pair(pairs, name, &plain_text(item));
                }
            }
        }
        (Style::Exploded, Value::Object(fields)) => {
            fields.iter().for_each(|(field, value)| append(pairs, field, value, Style::Deep));
        }
        (Style::Deep, Value::Object(fields)) => {
            for (field, value) in fields {
                append(pairs, &format!("{name}[{field}]"), value, Style::Deep);
            }
        }
        _ => append_pair(pairs, name, &single_text(value, style)),
    }
}

fn single_text(value: &Value, style: Style) -> Cow<'_, str> {
    let separator = if let Style::Joined(separator) = style { separator } else { "," };
    let parts: Vec<Cow<'_, str>> = match (style, value) {
        (Style::Json, _) => return value.to_string().into(),
        (_, Value::Array(items)) => items.iter().map(plain_text).collect(),
        (Style::Exploded, Value::Object(fields)) => {
            let pair = |(name, value)| format!("{name}={}", plain_text(value)).into();
            fields.iter().map(pair).collect()
        }
        (_, Value::Object(fields)) => {
            fields.iter().flat_map(|(name, value)| [name.into(), plain_text(value)]).collect()
        }
        _ => return plain_text(value),
    };
    parts.join(separator).into()
}

pub(super) fn plain_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        // `limit=10.0` would fail a server that parses an integer.
        Value::Number(number) if number.is_f64() => {
            number.as_f64().unwrap_or_default().to_string().into()
        }
        other => other.to_string().into(),
    }
}
