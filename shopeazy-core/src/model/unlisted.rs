//! What a model holds besides its listed fields.

use std::collections::BTreeMap;
use std::iter;

use serde::Serialize;
use serde::de::MapAccess;

use crate::json::{self, Append, Text};

/// Of a few short fields, in bytes. Growing to it step by step is dear.
const USUAL_SIZE: usize = 160;
const LENGTH: usize = size_of::<usize>();

/// Boxed, because it is nearly always empty.
#[derive(Clone, Default, PartialEq)]
#[expect(missing_debug_implementations, reason = "its values must not be printed")]
pub struct Unlisted(pub(super) Option<Box<Contents>>);

#[derive(Clone, Default)]
pub(super) struct Contents {
    /// Each field's name, then its value as JSON, each after its length. They share one buffer so
    /// that memory stays near the size of the response. These are the fields that the spec lacks,
    /// and extras, which win over a listed field of the same name. Of two with one name, the later
    /// counts.
    buffer: Vec<u8>,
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
        match json::to_vec(value) {
            Ok(json) => contents.push(&name, |buffer| buffer.extend(json.trim_ascii())),
            Err(_) => contents.unwritable.push(name),
        }
    }

    /// An unlisted field, if it is a string that needs no escapes, as a union's tag is.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.parse().ok()
    }

    /// Keeps the value that `input` gives next.
    pub(super) fn read<'de, A: MapAccess<'de>>(
        &mut self,
        name: &str,
        input: &mut A,
    ) -> Result<(), A::Error> {
        self.contents_mut().push(name, |buffer| input.next_value_seed(Append(buffer)))
    }

    pub(super) fn get(&self, name: &str) -> Option<Text<'_>> {
        self.0.as_ref()?.get(name)
    }

    pub(super) fn arrived_null(&self, name: &str) -> bool {
        self.0.as_ref().is_some_and(|contents| contents.nulls.contains(&name))
    }

    pub(super) fn contents_mut(&mut self) -> &mut Contents {
        self.0.get_or_insert_default()
    }
}

impl Contents {
    fn get(&self, name: &str) -> Option<Text<'_>> {
        self.fields().filter(|(other, _)| *other == name).last().map(|(_, value)| value)
    }

    pub(super) fn values(&self) -> BTreeMap<&str, Text<'_>> {
        // `collect` would bring a sort into a page.
        let mut values = BTreeMap::new();
        values.extend(self.fields());
        values
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = (&str, Text<'_>)> {
        let mut rest = &*self.buffer;
        let mut next_part = move || {
            let (length, after) = rest.split_first_chunk()?;
            let part;
            (part, rest) = after.split_at_checked(usize::from_ne_bytes(*length))?;
            Some(part)
        };
        iter::from_fn(move || Some((str::from_utf8(next_part()?).ok()?, Text(next_part()?))))
    }

    pub(super) fn only_field(&self) -> Option<(&str, Text<'_>)> {
        let mut fields = self.fields();
        fields.next().filter(|_| fields.next().is_none())
    }

    fn push<T>(&mut self, name: &str, write_value: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        if self.buffer.is_empty() {
            self.buffer = Vec::with_capacity(USUAL_SIZE);
        }
        self.buffer.extend(name.len().to_ne_bytes());
        self.buffer.extend(name.as_bytes());
        self.buffer.extend([0; LENGTH]);
        let start = self.buffer.len();
        let result = write_value(&mut self.buffer);
        let length = self.buffer.len() - start;
        self.buffer[start - LENGTH..start].copy_from_slice(&length.to_ne_bytes());
        result
    }
}

impl PartialEq for Contents {
    fn eq(&self, other: &Self) -> bool {
        (&self.nulls, &self.unwritable) == (&other.nulls, &other.unwritable)
            && self.values() == other.values()
    }
}
