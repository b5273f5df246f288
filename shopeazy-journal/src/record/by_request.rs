//! A value for each of a few requests, stored as a JSON object.
//!
//! It is a list, since there are at most a few dozen and a `BTreeMap` is much of a page.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::likeness::Likeness;
use crate::stored::Fields;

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
        Fields::deserialize(input).map(|Fields(values)| Self(values))
    }
}
