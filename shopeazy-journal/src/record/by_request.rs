//! A value for each of a few requests, stored as a JSON object.
//!
//! It is a list, since there are at most a few dozen and a `BTreeMap` is much of a page.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde::ser::{Serialize, Serializer};

use super::likeness::Likeness;

#[derive(Clone)]
pub(crate) struct ByRequest<V>(Vec<(Likeness, V)>);

impl<V> ByRequest<V> {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&Likeness, &V)> {
        self.0.iter().map(|(request, value)| (request, value))
    }

    pub(super) fn get(&self, request: &Likeness) -> Option<&V> {
        self.iter().find(|(its, _)| *its == request).map(|(_, value)| value)
    }

    pub(super) fn contains_key(&self, request: &Likeness) -> bool {
        self.get(request).is_some()
    }

    pub(super) fn insert(&mut self, request: Likeness, value: V) {
        match self.0.iter_mut().find(|(its, _)| *its == request) {
            Some((_, old)) => *old = value,
            None => self.0.push((request, value)),
        }
    }

    pub(super) fn retain(&mut self, mut keeps: impl FnMut(&Likeness, &mut V) -> bool) {
        self.0.retain_mut(|(request, value)| keeps(request, value));
    }
}

impl<V> Default for ByRequest<V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<V: Serialize> Serialize for ByRequest<V> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_map(self.iter())
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for ByRequest<V> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Fields(PhantomData))
    }
}

struct Fields<V>(PhantomData<V>);

impl<'de, V: Deserialize<'de>> Visitor<'de> for Fields<V> {
    type Value = ByRequest<V>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let entries = std::iter::from_fn(|| fields.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(ByRequest)
    }
}
