//! Giving each released name to the model that now stands in its position.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Pins, pinned_name};
use crate::generator::model::{Api, ModelId, Note, Type};

/// Where a model stands, alone or in a list or map.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Position {
    /// Of the operation with this name.
    Body(String),
    Response(String),
    Params(String),
    /// A model's Rust name, a dot, and a field's JSON name.
    Field(String),
    /// A JSON Pointer into the document, for a model that stands in none of those.
    Schema(String),
}

pub fn record(api: &Api) -> IndexMap<String, Position> {
    let mut positions = HashMap::new();
    for (position, id) in in_signatures(api) {
        positions.entry(id).or_insert(position);
    }
    let mut pins = IndexMap::new();
    for (id, _) in &api.emitted {
        let model = &api.models[*id];
        let position = positions.remove(id).unwrap_or(Position::Schema(model.place.clone()));
        pins.insert(model.name.text.clone(), position);
        for (position, inner) in in_fields(*id, api) {
            positions.entry(inner).or_insert(position);
        }
    }
    pins
}

impl Pins {
    /// A name that no model is left to take is a warning. It is a conflict if a `$ref` that points
    /// to nothing may have taken the model away.
    pub fn hold_models(&self, api: &mut Api) -> Result<()> {
        // One place in the document can give several models, which are pinned in order.
        let mut standing: HashMap<_, Vec<_>> = HashMap::new();
        let in_document = api
            .emitted
            .iter()
            .map(|(id, _)| (Position::Schema(api.models[*id].place.clone()), *id));
        for (position, id) in in_signatures(api).chain(in_document) {
            standing.entry(position).or_default().push(id);
        }
        let mut untyped = HashSet::<_>::from_iter(signatures(api).filter_map(if_untyped));
        let mut named = HashSet::new();
        for (name, position) in &self.models {
            let pinned = pinned_name(name)?;
            let mut candidates = standing.get(position).into_iter().flatten().copied();
            let Some(id) = candidates.find(|id| named.insert(*id)) else {
                note_gone(name, untyped.contains(position), api);
                continue;
            };
            api.models[id].name = pinned;
            standing.extend(in_fields(id, api).map(|(position, inner)| (position, vec![inner])));
            untyped.extend(fields(id, api).filter_map(if_untyped));
        }
        Ok(())
    }
}

fn note_gone(name: &str, is_untyped: bool, api: &mut Api) {
    if is_untyped && !api.dangling.is_empty() {
        let why = "this name is gone, since the document gives no type there: correct its $ref";
        api.conflicts.insert(Note::new(name, why));
        api.conflicts.extend(api.dangling.iter().cloned());
    } else {
        let why = "the document has no model of its own there, so this name is gone";
        api.warnings.insert(Note::new(name, why));
    }
}

/// A position, and the type that stands there if one does.
type Slot<'a> = (Position, Option<&'a Type>);

fn signatures(api: &Api) -> impl Iterator<Item = Slot<'_>> {
    api.operations.iter().flat_map(|operation| {
        let name = || operation.full_name(api.side);
        [
            (Position::Body(name()), operation.body.as_ref().and_then(|body| body.ty.as_ref())),
            (Position::Params(name()), operation.params.as_ref()),
            (Position::Response(name()), operation.received_type()),
        ]
    })
}

fn fields(id: ModelId, api: &Api) -> impl Iterator<Item = Slot<'_>> {
    let model = &api.models[id];
    model.fields().iter().map(|field| {
        (Position::Field(format!("{}.{}", model.name.text, field.json)), Some(&field.ty))
    })
}

fn in_signatures(api: &Api) -> impl Iterator<Item = (Position, ModelId)> {
    signatures(api).filter_map(with_model)
}

fn in_fields(id: ModelId, api: &Api) -> impl Iterator<Item = (Position, ModelId)> {
    fields(id, api).filter_map(with_model)
}

fn with_model((position, ty): Slot<'_>) -> Option<(Position, ModelId)> {
    Some((position, ty?.leaves().into_iter().find_map(Type::model)?))
}

fn if_untyped((position, ty): Slot<'_>) -> Option<Position> {
    ty.is_none_or(|ty| ty.leaves().contains(&&Type::Any)).then_some(position)
}
