//! A small JSON value that decodes as a given type.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::generator::model::{Access, Field, ModelId, Models, Presence, Shape, Type, Union};

/// Required fields can multiply, which the size of the document does not bound.
const MOST_VALUES: usize = 5_000;
/// serde_json reads no deeper than 128.
const MOST_DEPTH: usize = 64;
/// An array within more models than this is left empty, which keeps a sample small.
const DEEPEST_FILLED_LIST: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Required,
    WithOptionalScalars,
}

/// What the fake must know of a sample to lay its own fields over it.
#[derive(Default, Serialize)]
pub struct Traits {
    /// JSON Pointers to the fields that name a union's case.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tags: Vec<String>,
    /// The top-level fields that may be absent, or `null`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    optional: Vec<String>,
    /// The other top-level fields that may be `null`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    nullable: Vec<String>,
}

/// Makes one sample.
pub struct Sampler<'a> {
    pub(super) models: &'a Models,
    pub(super) traits: Traits,
    fills_lists: bool,
    /// The models that the value being made is within, outermost first.
    open: Vec<ModelId>,
    values_left: usize,
}

impl<'a> Sampler<'a> {
    /// It leaves every array empty.
    pub fn new(models: &'a Models) -> Self {
        Self {
            models,
            traits: Traits::default(),
            fills_lists: false,
            open: Vec::new(),
            values_left: MOST_VALUES,
        }
    }

    /// It gives the outer arrays an item each.
    pub fn filling_lists(models: &'a Models) -> Self {
        Self { fills_lists: true, ..Self::new(models) }
    }

    /// A value with only its required fields.
    pub fn required(mut self, ty: &Type) -> Option<Value> {
        self.value(ty, "", Detail::Required)
    }

    /// `place` is a JSON Pointer into the sample. `None` if the type has no value within the limits.
    pub(super) fn value(&mut self, ty: &Type, place: &str, detail: Detail) -> Option<Value> {
        self.values_left = self.values_left.checked_sub(1)?;
        if place.matches('/').count() > MOST_DEPTH {
            return None;
        }
        Some(match ty {
            Type::Any | Type::Null => Value::Null,
            Type::Bool => json!(false),
            Type::Integer | Type::Unsigned => json!(1),
            // With a fraction, so that the fake can tell it from an integer.
            Type::Number => json!(1.5),
            Type::Text | Type::Secret | Type::Binary => json!("sample"),
            Type::File => json!({"fileName": "sample", "contentType": "text/plain", "content": ""}),
            Type::Map(_) => json!({}),
            Type::OrNull(inner) if !self.is_scalar(inner) => Value::Null,
            Type::OrNull(inner) | Type::Boxed(inner) => self.value(inner, place, detail)?,
            Type::List(item) if self.fills_lists && self.open.len() <= DEEPEST_FILLED_LIST => {
                let detail = if place.is_empty() { detail } else { Detail::Required };
                Value::from_iter(self.value(item, &format!("{place}/0"), detail))
            }
            Type::List(_) => json!([]),
            Type::Tuple(items) => {
                let item = |(at, ty)| self.value(ty, &format!("{place}/{at}"), Detail::Required);
                items.iter().enumerate().map(item).collect::<Option<_>>()?
            }
            Type::Model(id) => self.model(*id, place, detail)?,
        })
    }

    fn model(&mut self, id: ModelId, place: &str, detail: Detail) -> Option<Value> {
        if self.open.contains(&id) || self.open.len() > MOST_DEPTH {
            return None;
        }
        self.open.push(id);
        let value = match &self.models[id].shape {
            Shape::Struct(shape) => self.object(&shape.fields, place, detail),
            Shape::Enum(values) => values.first().map(|value| json!(value.text)),
            Shape::Union(union) => self.first_case(union, place, detail),
        };
        self.open.pop();
        value
    }

    fn object(&mut self, fields: &[Field], place: &str, detail: Detail) -> Option<Value> {
        let mut object = Map::new();
        for field in fields {
            let is_required = field.presence == Presence::Required;
            let is_wanted = detail == Detail::WithOptionalScalars
                && field.access != Access::WriteOnly
                && self.is_scalar(&field.ty);
            if is_required || is_wanted {
                object.insert(field.json.clone(), self.field(field, place)?);
            }
        }
        if place.is_empty() {
            for field in fields.iter().filter(|it| it.takes_null() && object.contains_key(&it.json))
            {
                match field.presence {
                    Presence::Required => self.traits.nullable.push(field.json.clone()),
                    _ => self.traits.optional.push(field.json.clone()),
                }
            }
        }
        Some(object.into())
    }

    /// One of the field's allowed values, or text in its format, or else any value of its type.
    fn field(&mut self, field: &Field, owner: &str) -> Option<Value> {
        let ty = field.ty.without_null();
        let allowed = field.allowed.iter().find(|value| match ty {
            Type::Bool => value.is_boolean(),
            Type::Integer => value.is_i64(),
            Type::Unsigned => value.is_u64(),
            Type::Number => value.is_number(),
            _ => value.is_string() && self.models.is_string(ty),
        });
        match (allowed, field.format.as_deref().and_then(in_format)) {
            (Some(value), _) => Some(value.clone()),
            (None, Some(text)) if ty.is_text() => Some(json!(text)),
            _ => self.value(&field.ty, &within(owner, &field.json), Detail::Required),
        }
    }

    /// The first case that has a value, with its tag.
    fn first_case(&mut self, union: &Union, place: &str, detail: Detail) -> Option<Value> {
        let mut cases = union.cases.iter();
        let (tags, mut value) =
            cases.find_map(|case| Some((&case.tags, self.value(&case.ty, place, detail)?)))?;
        if let (Some(field), Some(first), Value::Object(object)) =
            (union.tag.field(), tags.first(), &mut value)
        {
            if !object.get(field).is_some_and(|own| tags.iter().any(|tag| own == tag)) {
                object.insert(field.to_owned(), json!(first));
            }
            self.traits.tags.push(within(place, field));
            if place.is_empty() {
                self.traits.optional.retain(|name| name != field);
            }
        }
        Some(value)
    }

    fn is_scalar(&self, ty: &Type) -> bool {
        let ty = ty.without_null();
        matches!(ty, Type::Bool | Type::Integer | Type::Unsigned | Type::Number)
            || self.models.is_string(ty)
    }
}

fn within(owner: &str, name: &str) -> String {
    format!("{owner}/{}", name.replace('~', "~0").replace('/', "~1"))
}

/// So that an app which parses such a field can be tested. `.invalid` is no real host.
fn in_format(format: &str) -> Option<&'static str> {
    match format {
        "date" => Some("2026-01-01"),
        "date-time" => Some("2026-01-01T00:00:00Z"),
        "email" => Some("sample@example.invalid"),
        "uri" | "url" => Some("https://example.invalid/sample"),
        "uuid" | "uuid4" => Some("00000000-0000-4000-8000-000000000000"),
        _ => None,
    }
}
