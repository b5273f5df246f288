//! What a model holds besides its listed fields.

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::json::{self, Members, Portable};

/// Boxed, because it is nearly always empty and every model has one.
#[derive(Clone, Default, PartialEq)]
#[expect(missing_debug_implementations, reason = "its values must not be printed")]
pub struct Unlisted(pub(super) Option<Box<Contents>>);

#[derive(Clone, Default)]
pub(super) struct Contents {
    /// The fields that the spec lacks, and extras, which win over a listed field of the same name.
    /// They are the text of one JSON object, since a map of many small fields would take ten times
    /// the memory of the response. It is empty while there are none.
    object: String,
    /// Listed optional fields that arrived as `null`, so that they are written back that way.
    pub nulls: Vec<&'static str>,
    /// Extras that are not JSON. The model then fails to serialise.
    pub unwritable: Vec<String>,
}

impl Unlisted {
    /// Sets an extra field.
    pub fn insert(&mut self, name: String, value: &impl Serialize) {
        self.contents_mut().unwritable.retain(|other| *other != name);
        match json::to_raw(value) {
            Ok(json) => self.push(&name, &json),
            Err(_) => self.contents_mut().unwritable.push(name),
        }
    }

    /// An unlisted field, if it is a string that needs no escapes, as a union's tag is.
    pub fn text(&self, name: &str) -> Option<&str> {
        serde_json::from_str(self.fields().remove(name)?.get()).ok()
    }

    pub(super) fn push(&mut self, name: &str, value: &RawValue) {
        let object = &mut self.contents_mut().object;
        let closing_brace = object.pop();
        let before = if closing_brace.is_some() { "," } else { "{" };
        object.extend([before, &Value::from(name).to_string(), ":", value.get(), "}"]);
    }

    pub(super) fn fields(&self) -> Members<'_> {
        self.0.as_deref().map(Contents::fields).unwrap_or_default()
    }

    pub(super) fn arrived_null(&self, name: &str) -> bool {
        self.0.as_ref().is_some_and(|contents| contents.nulls.contains(&name))
    }

    pub(super) fn contents_mut(&mut self) -> &mut Contents {
        self.0.get_or_insert_default()
    }
}

impl Contents {
    fn fields(&self) -> Members<'_> {
        serde_json::from_str(&self.object).unwrap_or_default()
    }
}

impl PartialEq for Contents {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other]
            .map(|it| it.fields().into_iter().map(|(name, value)| (name, Portable(value))));
        (&self.nulls, &self.unwritable) == (&other.nulls, &other.unwritable) && ours.eq(theirs)
    }
}
