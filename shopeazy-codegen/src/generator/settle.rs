//! What depends on how the models are used together: which are emitted, which fields are
//! optional, and what is boxed.

use std::collections::HashMap;

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use serde_json::Value;

use super::model::{Access, Api, Field, Flow, ModelId, Models, Presence, Shape, Type, Usage};

/// A model larger than this many machine words is boxed, since sizes multiply with nesting.
const LARGEST_INLINE: usize = 64;

pub fn settle(api: &mut Api) {
    choose_emitted(api);
    let usage = Usage::of(api);
    for (id, _) in &api.emitted {
        let (sent, received) =
            (usage.includes(*id, Flow::Sent), usage.includes(*id, Flow::Received));
        // No operation uses it, so it may go either way.
        let either = !sent && !received;
        settle_fields(&mut api.models, *id, sent || either, received || either);
    }
    add_boxes(api);
}

/// A model goes with the resource of the first operation that uses it.
fn choose_emitted(api: &mut Api) {
    let mut seen = IndexSet::new();
    for operation in &api.operations {
        let types = operation.sent_types().chain(operation.received_type());
        let reached = api.models.reach(types, &mut seen).into_iter();
        api.emitted.extend(reached.map(|id| (id, operation.resource.text.clone())));
    }
    let examples = api.examples.iter().map(|example| &example.ty);
    let others = api.notices().chain(&api.standalone).chain(examples);
    let reached: Vec<_> = others.flat_map(|ty| api.models.reach([ty], &mut seen)).collect();
    api.emitted.extend(reached.into_iter().map(|id| (id, "other".to_owned())));
}

fn settle_fields(models: &mut Models, id: ModelId, sent: bool, received: bool) {
    let Shape::Struct(mut shape) = models[id].shape.clone() else { return };
    for field in &mut shape.fields {
        let is_required = field.presence == Presence::Required;
        let is_required_in_requests = is_required && !(sent && field.access == Access::ReadOnly);
        if is_required_in_requests && !(received && field.access == Access::WriteOnly) {
            field.filled = only_value(field, models);
        } else {
            let tells_null = sent && !is_required && matches!(field.ty, Type::OrNull(_));
            field.presence = if tells_null { Presence::Nullable } else { Presence::Optional };
            field.ty = field.ty.without_null().clone();
        }
        if is_required_in_requests && field.filled.is_none() {
            shape.new.push(field.json.clone());
        }
    }
    models[id].shape = Shape::Struct(shape);
}

/// The one value that a field can have, if `new` can write it.
fn only_value(field: &Field, models: &Models) -> Option<Value> {
    let [value] = &field.allowed[..] else { return None };
    can_fill(&field.ty, value, models).then(|| value.clone())
}

fn can_fill(ty: &Type, value: &Value, models: &Models) -> bool {
    match (ty, models.shape_of(ty)) {
        (Type::Text, _) | (Type::Model(_), Some(Shape::Enum(_))) => value.is_string(),
        (Type::Bool, _) => value.is_boolean(),
        (Type::Integer, _) => value.is_i64(),
        _ => false,
    }
}

/// Boxes what would otherwise hold itself, or be very large.
fn add_boxes(api: &mut Api) {
    let mut graph = DiGraphMap::<ModelId, ()>::new();
    for (id, _) in &api.emitted {
        graph.add_node(*id);
        for mut ty in api.models[*id].types().cloned() {
            for_each_inline(&mut ty, &mut |_, inner| _ = graph.add_edge(*id, inner, ()));
        }
    }
    // A group comes after those that it holds, whose sizes are then known.
    let mut sizes = HashMap::new();
    for group in kosaraju_scc(&graph) {
        let group: IndexSet<_> = group.into_iter().collect();
        for &id in &group {
            for ty in api.models[id].types_mut() {
                for_each_inline(ty, &mut |ty, inner| {
                    if group.contains(&inner) || size(ty, &sizes) > LARGEST_INLINE {
                        *ty = Type::Boxed(Box::new(Type::Model(inner)));
                    }
                });
            }
            let model = &api.models[id];
            let parts = model.types().map(|ty| size(ty, &sizes));
            let total =
                if model.cases().is_empty() { parts.sum() } else { parts.max().unwrap_or(0) };
            sizes.insert(id, total + 1);
        }
    }
}

/// Visits the models that a type holds in place, with no pointer between.
fn for_each_inline(ty: &mut Type, visit: &mut impl FnMut(&mut Type, ModelId)) {
    match ty {
        Type::OrNull(inner) => for_each_inline(inner, visit),
        Type::Tuple(items) => items.iter_mut().for_each(|item| for_each_inline(item, visit)),
        &mut Type::Model(id) => visit(ty, id),
        _ => {}
    }
}

/// Roughly, in machine words.
fn size(ty: &Type, sizes: &HashMap<ModelId, usize>) -> usize {
    match ty {
        Type::OrNull(inner) => size(inner, sizes),
        Type::Tuple(items) => items.iter().map(|item| size(item, sizes)).sum(),
        Type::Model(id) => sizes.get(id).copied().unwrap_or(0),
        Type::Boxed(_) | Type::Bool | Type::Null => 1,
        _ => 3,
    }
}
