//! What a model holds besides its listed fields.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::request::to_value;

/// Boxed, because it is nearly always empty.
#[derive(Clone, Default, PartialEq)]
#[expect(missing_debug_implementations, reason = "its values must not be printed")]
pub struct Unlisted(pub(super) Option<Box<Contents>>);

#[derive(Clone, Default, PartialEq)]
pub(super) struct Contents {
    /// Fields that the spec lacks, and extras, which win over a listed field of the same name.
    pub values: BTreeMap<String, Value>,
    /// Listed optional fields that arrived as `null`, so that they are written back that way.
    pub nulls: Vec<&'static str>,
    /// Extras that are not JSON. The model then fails to serialise.
    pub unwritable: Vec<String>,
}

impl Unlisted {
    /// Sets an extra field.
    pub fn insert(&mut self, name: String, value: &impl Serialize) {
        let contents = self.contents_mut();
        contents.unwritable.retain(|other| *other != name);
        match to_value(value) {
            Ok(value) => drop(contents.values.insert(name, value)),
            Err(_) => contents.unwritable.push(name),
        }
    }

    /// An unlisted field, if it is a string.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    #[inline]
    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.0.as_ref()?.values.get(name)
    }

    #[inline]
    pub(super) fn values(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0.iter().flat_map(|contents| &contents.values)
    }

    #[inline]
    pub(super) fn arrived_null(&self, name: &str) -> bool {
        self.0.as_ref().is_some_and(|contents| contents.nulls.contains(&name))
    }

    pub(super) fn contents_mut(&mut self) -> &mut Contents {
        self.0.get_or_insert_default()
    }
}
