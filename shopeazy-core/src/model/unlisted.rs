//! What a model holds besides its listed fields.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::MapAccess;

use crate::json::{self, Append, Text};

/// Of a few short fields, in bytes. Growing to it step by step is dear.
const USUAL_SIZE: usize = 96;

/// Boxed, because it is nearly always empty.
#[derive(Clone, Default, PartialEq)]
#[expect(missing_debug_implementations, reason = "its values must not be printed")]
pub struct Unlisted(pub(super) Option<Box<Contents>>);

#[derive(Clone, Default)]
pub(super) struct Contents {
    /// Each field's name, then its value as JSON, all in one buffer so that memory stays near the
    /// size of the response. These are the fields that the spec lacks, and extras, which win over
    /// a listed field of the same name. Of two with one name, the later counts.
    buffer: Vec<u8>,
    /// Where each field's name and its value end in the buffer.
    ends: Vec<(usize, usize)>,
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

    #[inline]
    pub(super) fn get(&self, name: &str) -> Option<Text<'_>> {
        self.0.as_ref()?.get(name)
    }

    #[inline]
    pub(super) fn arrived_null(&self, name: &str) -> bool {
        self.0.as_ref().is_some_and(|contents| contents.nulls.contains(&name))
    }

    pub(super) fn contents_mut(&mut self) -> &mut Contents {
        self.0.get_or_insert_default()
    }
}

impl Contents {
    fn get(&self, name: &str) -> Option<Text<'_>> {
        self.fields().rfind(|(other, _)| *other == name).map(|(_, value)| value)
    }

    pub(super) fn values(&self) -> BTreeMap<&str, Text<'_>> {
        // `collect` would bring a sort into a page.
        let mut values = BTreeMap::new();
        values.extend(self.fields());
        values
    }

    pub(super) fn fields(
        &self,
    ) -> impl DoubleEndedIterator<Item = (&str, Text<'_>)> + ExactSizeIterator {
        self.ends.iter().enumerate().map(|(index, &(name_end, end))| {
            let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous].1);
            let name = str::from_utf8(&self.buffer[start..name_end]).unwrap_or_default();
            (name, Text(&self.buffer[name_end..end]))
        })
    }

    fn push<T>(&mut self, name: &str, write_value: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        if self.ends.is_empty() {
            (self.buffer, self.ends) = (Vec::with_capacity(USUAL_SIZE), Vec::with_capacity(4));
        }
        self.buffer.extend(name.as_bytes());
        let name_end = self.buffer.len();
        let result = write_value(&mut self.buffer);
        self.ends.push((name_end, self.buffer.len()));
        result
    }
}

impl PartialEq for Contents {
    fn eq(&self, other: &Self) -> bool {
        (&self.nulls, &self.unwritable) == (&other.nulls, &other.unwritable)
            && self.values() == other.values()
    }
}
