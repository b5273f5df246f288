//! Parameters and form fields, written in OpenAPI's styles.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, utf8_percent_encode};
use serde::Serialize;
use serde_json::value::RawValue;

use super::path::{ESCAPED, encode_joined};
use super::{Request, fields_of};
use crate::cause::Cause;
use crate::json::{self, Level, Members};

/// For `allowReserved`. What could end a value, add a parameter or change the text is still
/// encoded.
const ESCAPED_BUT_FOR_RESERVED: &AsciiSet = &ESCAPED
    .remove(b':')
    .remove(b'/')
    .remove(b'?')
    .remove(b'@')
    .remove(b'!')
    .remove(b'$')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b',');

/// The optional parameters of one operation, for the call's `params`.
///
/// The generator implements this. Its items are hidden, and may change.
pub trait Params: Serialize {
    #[doc(hidden)]
    const OPERATION: &'static str;
    /// Each field's JSON name, with the parameter's name and location.
    #[doc(hidden)]
    const LOCATIONS: &'static [(&'static str, &'static str, Location)];
}

/// Makes a struct the [`Params`] of an operation. A row is a field's JSON name, then the
/// parameter's name, [`Location`] and [`Style`].
#[doc(hidden)]
#[macro_export]
macro_rules! __params {
    ($type:path, for $operation:literal {
        $($field:literal => $name:literal, $location:ident, $style:ident $(($separator:literal))?;)*
    }) => {
        impl $crate::Params for $type {
            const OPERATION: &'static str = $operation;
            const LOCATIONS: &'static [(&'static str, &'static str, $crate::__private::Location)] = &[$((
                $field,
                $name,
                $crate::__private::Location::$location($crate::__private::Style::$style $(($separator))?),
            )),*];
        }
    };
}

/// Where a parameter goes.
#[derive(Clone, Copy, Debug)]
pub enum Location {
    /// In the path.
    Path(Style),
    /// In the query.
    Query(Style),
    /// In the query, where characters such as `/` and `:` are left as they are.
    ReservedQuery(Style),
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
        if P::OPERATION != self.operation {
            let why = format!("these parameters belong to {}", P::OPERATION);
            return self.edit(|_| Err(Cause::invalid_request(why)));
        }
        let json = json::to_raw(params);
        match json.as_deref().map_err(Cause::clone).and_then(fields_of) {
            Err(cause) => self.edit(|_| Err(cause)),
            Ok(fields) => fields.iter().fold(self, |request, (field, value)| {
                match P::LOCATIONS.iter().find(|(listed, ..)| listed == field) {
                    Some(&(_, name, location)) => add(request, location, name, value),
                    None => add(request, Location::Query(Style::Deep), field, value),
                }
            }),
        }
    }
}

pub(super) fn add(
    mut request: Request,
    location: Location,
    name: &str,
    value: &RawValue,
) -> Request {
    let (Location::Path(style)
    | Location::Query(style)
    | Location::ReservedQuery(style)
    | Location::Header(style)
    | Location::Cookie(style)) = location;
    let separator = separator(value, style);
    // A header has no encoding, and a space is encoded the same within an item and between two.
    let has_no_escape =
        separator == " " || separator == "," && matches!(location, Location::Header(_));
    if has_no_escape && parts(value, style).iter().any(|part| part.contains(separator)) {
        let why = format!("an item of the parameter {name:?} holds its separator, {separator:?}");
        return request.edit(|_| Err(Cause::invalid_request(why)));
    }
    match location {
        Location::Path(_) => return request.path_parts(name, &parts(value, style), separator),
        _ if value.get() == "null" => {}
        Location::Query(_) => append(&mut request.query, name, value, style, ESCAPED),
        Location::ReservedQuery(_) => {
            append(&mut request.query, name, value, style, ESCAPED_BUT_FOR_RESERVED);
        }
        Location::Header(_) => return request.header(name, &parts(value, style).join(separator)),
        Location::Cookie(_) => {
            let earlier = request.headers.iter().find(|(header, _)| header == "cookie");
            let earlier = earlier.and_then(|(_, cookies)| cookies.to_str().ok());
            let mut cookie = String::new();
            append_encoded(
                &mut cookie,
                name,
                &encode_joined(&parts(value, style), separator, ESCAPED),
            );
            let cookies = earlier.into_iter().chain([&*cookie]).collect::<Vec<_>>().join("; ");
            return request.header("cookie", &cookies);
        }
    }
    request
}

/// A `null` field is sent empty, which is the nearest that a form has.
pub(super) fn encode_form(fields: &Members<'_>, deep: &[&str]) -> String {
    let mut form = String::new();
    for (name, value) in fields {
        if deep.contains(&name.as_str()) {
            append_indexed(&mut form, name, value);
        } else {
            append(&mut form, name, value, Style::Deep, ESCAPED);
        }
    }
    form
}

/// Every item has its index, since a server that reads brackets keeps one value for each name.
fn append_indexed(form: &mut String, name: &str, value: &RawValue) {
    match Level::of(value) {
        Level::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                append_indexed(form, &format!("{name}[{index}]"), item);
            }
        }
        Level::Object(fields) => {
            for (field, value) in &fields {
                append_indexed(form, &format!("{name}[{field}]"), value);
            }
        }
        _ => append_pair(form, name, &plain_text(value)),
    }
}

pub(super) fn append_pair(pairs: &mut String, name: &str, value: &str) {
    append_encoded(pairs, name, &encode(value));
}

pub(super) fn value_if_named<'a>(pair: &'a str, name: &str) -> Option<&'a str> {
    pair.strip_prefix(&*encode(name))?.strip_prefix('=')
}

fn append_encoded(pairs: &mut String, name: &str, encoded_value: &str) {
    if !pairs.is_empty() {
        pairs.push('&');
    }
    pairs.extend([&encode(name), "=", encoded_value]);
}

fn encode(text: &str) -> Cow<'_, str> {
    utf8_percent_encode(text, ESCAPED).into()
}

fn append(
    pairs: &mut String,
    name: &str,
    value: &RawValue,
    style: Style,
    escaped: &'static AsciiSet,
) {
    match (style, Level::of(value)) {
        (Style::Exploded | Style::Deep, Level::Array(items)) => {
            for (index, item) in items.iter().enumerate() {
                let is_nested = !matches!(Level::of(item), Level::Scalar);
                let name = if is_nested { &format!("{name}[{index}]") } else { name };
                append(pairs, name, item, Style::Deep, escaped);
            }
        }
        (Style::Exploded | Style::Deep, Level::Object(fields)) => {
            for (field, value) in &fields {
                let is_deep = matches!(style, Style::Deep);
                let name = if is_deep { &format!("{name}[{field}]") } else { field };
                append(pairs, name, value, Style::Deep, escaped);
            }
        }
        _ => {
            let value = encode_joined(&parts(value, style), separator(value, style), escaped);
            append_encoded(pairs, name, &value);
        }
    }
}

/// Empty for a value that has only one part.
fn separator(value: &RawValue, style: Style) -> &'static str {
    match (style, Level::of(value)) {
        (Style::Joined(separator), Level::Array(_) | Level::Object(_)) => separator,
        (Style::Exploded | Style::Deep, Level::Array(_) | Level::Object(_)) => ",",
        _ => "",
    }
}

fn parts(value: &RawValue, style: Style) -> Vec<String> {
    match (style, Level::of(value)) {
        (Style::Json, _) => vec![value.to_string()],
        (_, Level::Array(items)) => items.into_iter().map(plain_text).collect(),
        (Style::Exploded, Level::Object(fields)) => {
            fields.iter().map(|(name, value)| format!("{name}={}", plain_text(value))).collect()
        }
        (_, Level::Object(fields)) => {
            fields.into_iter().flat_map(|(name, value)| [name, plain_text(value)]).collect()
        }
        (_, Level::Scalar) => vec![plain_text(value)],
    }
}

/// A value as a form or a query holds it: a string has no quotes, and `null` is empty.
pub(super) fn plain_text(value: &RawValue) -> String {
    // `limit=10.0` would fail a server that parses an integer.
    if let Some(float) =
        json::exact_number(value).filter(|it| it.is_f64()).and_then(|it| it.as_f64())
    {
        return float.to_string();
    }
    match serde_json::from_str::<Option<String>>(value.get()) {
        Ok(text) => text.unwrap_or_default(),
        Err(_) => value.to_string(),
    }
}
