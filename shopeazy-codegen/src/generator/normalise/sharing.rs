//! One type for inline schemas that are written the same and mean the same.
//!
//! What a schema means is the name of the field or parameter that holds it. So two `lines` share a
//! type, while a `billing` and a `shipping` address stay free to drift apart.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::Value;

use super::Schema;
use super::hint::Hint;
use crate::generator::model::{ModelId, Models, Type};
use crate::generator::name::words;

type Likeness<'d> = (String, &'d Value, usize);

#[derive(Default)]
pub struct Sharing<'d> {
    types: HashMap<Likeness<'d>, Type>,
    /// The words that the names of all of a shared model's uses have in common.
    common_words: IndexMap<ModelId, Vec<String>>,
}

impl<'d> Sharing<'d> {
    /// `None` for a schema that is not written whole in one place, or that needs no name.
    pub fn likeness(schema: &Schema<'d>, hint: &Hint) -> Option<Likeness<'d>> {
        let [node] = &schema.nodes[..] else { return None };
        let needs_name = !schema.choices.is_empty() || node.has("properties") || node.has("enum");
        let meaning = hint.meaning.as_ref().filter(|_| needs_name && schema.only_kind.is_none())?;
        Some((meaning.clone(), node.value, schema.choices.len()))
    }

    pub fn offer(&mut self, likeness: Likeness<'d>, ty: &Type) {
        self.types.insert(likeness, ty.clone());
    }

    /// The type of an earlier twin.
    pub fn take(&mut self, likeness: &Likeness<'d>, hint: &Hint, models: &Models) -> Option<Type> {
        let ty = self.types.get(likeness)?;
        if let Some(id) = ty.without_null().model().filter(|id| !models[*id].is_component()) {
            let (own, other) = (words(&models[id].name.text), words(&hint.words));
            self.common_words.entry(id).or_insert(own).retain(|word| other.contains(word));
        }
        Some(ty.clone())
    }

    /// A shared model is not named for just one of its owners, and nor are the models within it.
    pub fn rename(self, models: &mut Models) {
        // Inner models first, while their names still start with their owner's.
        let mut shared: Vec<_> = self.common_words.into_iter().collect();
        shared.sort_by_key(|(id, _)| std::cmp::Reverse(*id));
        for (id, mut common) in shared.into_iter().filter(|(_, common)| !common.is_empty()) {
            common.dedup();
            let (old, place) = (words(&models[id].name.text), models[id].place.clone());
            let mut within = vec![id];
            while let Some(id) = within.pop() {
                let name = words(&models[id].name.text);
                let Some(rest) = name.strip_prefix(&old[..]) else { continue };
                models[id].name.text = [&common[..], rest].concat().join(" ");
                let inner = models[id].types().flat_map(Type::leaves).filter_map(Type::model);
                let is_inline = |inner: &ModelId| {
                    let own = &models[*inner].place;
                    own.starts_with(&place) && own.len() > models[id].place.len()
                };
                within.extend(inner.filter(is_inline));
            }
        }
    }
}
