//! Putting the released models in the place of the document's, with all that the document adds.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;

use super::OperationPin;
use super::compare::{Comparison, Pair, Position};
use super::signatures::Signatures;
use super::spelling::{BYTES, Released};
use crate::generator::model::{
    Answer, Api, Body, Case, Docs, Encoding, Field, Flow, Model, ModelId, Models, Note, Operation,
    Presence, Shape, Type, Usage,
};
use crate::generator::settle::only_value;

impl Signatures<'_> {
    /// Fails with every conflict that the pins cannot absorb.
    pub fn hold_types(self, api: &mut Api) -> Result<()> {
        let usage = Usage::of(api);
        let by_place: HashMap<_, _> = {
            let kind = |model: &Model| std::mem::discriminant(&model.shape);
            api.models
                .ids()
                .map(|id| ((api.models[id].place.clone(), kind(&api.models[id])), id))
                .collect()
        };
        let released = Released::build(self.pins, &mut api.models)?;

        let mut comparison = Comparison::new(&api.models);
        comparison.conflicts = self.conflicts;
        for (at, pin) in self.found {
            let operation = &mut api.operations[at];
            hold_operation(operation, pin, &released, &mut comparison)
                .with_context(|| format!("in the pin of {}", operation.route()))?;
        }
        for (name, pin) in &self.pins.models {
            let id = released.id(name);
            let kind = std::mem::discriminant(&api.models[id].shape);
            if let Some(found) = pin.schema.clone().and_then(|place| by_place.get(&(place, kind))) {
                let at = Position { place: name, flow: Flow::Received, is_whole: true };
                comparison.types(&Type::Model(id), &Type::Model(*found), at);
            }
        }
        let Comparison { pairs, mut new_cases, conflicts, warnings, .. } = comparison.finish();
        let list: String = conflicts.iter().map(|conflict| format!("\n  {conflict}")).collect();
        ensure!(
            conflicts.is_empty(),
            "it conflicts with what is released (see docs/official-spec.md):{list}"
        );
        api.warnings.extend(warnings);

        let stand_ins = stand_ins(&pairs, &usage, &api.models);
        let mut absorbed = HashSet::new();
        for pair in pairs {
            let is_first = absorbed.insert((pair.released, None));
            if absorbed.insert((pair.released, Some(pair.found))) {
                absorb(api, pair, new_cases.swap_remove(&pair).unwrap_or_default(), is_first);
            }
        }
        api.standalone.extend(self.pins.models.keys().map(|name| Type::Model(released.id(name))));
        substitute(api, &stand_ins);
        Ok(())
    }
}

/// Gives an operation its released types, and compares them with those that it had.
fn hold_operation(
    operation: &mut Operation,
    pin: &OperationPin,
    released: &Released,
    comparison: &mut Comparison<'_>,
) -> Result<()> {
    let route = operation.route();
    let mut notes = Vec::new();
    let mut hold = |part: &str, spelled: &str, found: Option<&Type>, flow| -> Result<Type> {
        let (ty, place) = (released.parse(spelled)?, format!("{route}, {part}"));
        comparison.types(
            &ty,
            found.unwrap_or(&Type::Null),
            Position { place: &place, flow, is_whole: true },
        );
        Ok(ty)
    };
    for (argument, (name, ty)) in operation.arguments.iter_mut().zip(&pin.arguments) {
        argument.ty = hold(name, ty, Some(&argument.ty), Flow::Sent)?;
    }
    if let Some(params) = &pin.params {
        operation.params = Some(hold("parameters", params, operation.params.as_ref(), Flow::Sent)?);
    }
    match (pin.body.as_deref(), &mut operation.body) {
        (None, None) | (Some(BYTES), Some(Body { ty: None, .. })) => {}
        (None, Some(body)) => {
            notes.push((
                body.required,
                "the document adds a body, which the released method does not take",
            ));
            operation.body = None;
        }
        (Some(BYTES), _) | (Some(_), Some(Body { ty: None, .. })) => {
            notes.push((true, "its body is bytes in only one of the release and the document"));
        }
        (Some(ty), body) => {
            let usual =
                Body { ty: None, encoding: Encoding::Json, media_type: None, required: false };
            let body = body.get_or_insert(usual);
            body.ty = Some(hold("body", ty, body.ty.as_ref(), Flow::Sent)?);
        }
    }
    operation.answer = match (pin.answer.as_deref(), &operation.answer) {
        (None, _) => Answer::Nothing,
        (Some(BYTES), _) => Answer::Bytes,
        (Some(_), Answer::Bytes) => {
            notes.push((true, "its answer is released as JSON, and is JSON no longer"));
            Answer::Bytes
        }
        (Some(ty), _) => {
            Answer::Json(hold("answer", ty, operation.received_type(), Flow::Received)?)
        }
    };
    for (is_conflict, text) in notes {
        let list = if is_conflict { &mut comparison.conflicts } else { &mut comparison.warnings };
        list.insert(Note::new(&route, text));
    }
    Ok(())
}

/// Which released model replaces each of the document's, so that new operations share the old
/// types. It must also suit the ways in which only those new operations use it.
fn stand_ins(pairs: &IndexSet<Pair>, usage: &Usage, models: &Models) -> HashMap<ModelId, ModelId> {
    let mut stand_ins = HashMap::new();
    for pair in pairs.iter().filter(|pair| pair.is_whole) {
        let suits = |flow| {
            !usage.includes(pair.found, flow)
                || pairs.contains(&Pair { flow, ..*pair })
                || Comparison::holds(
                    models,
                    &Type::Model(pair.released),
                    &Type::Model(pair.found),
                    flow,
                )
        };
        if suits(Flow::Sent) && suits(Flow::Received) {
            stand_ins.entry(pair.found).or_insert(pair.released);
        }
    }
    stand_ins
}

fn substitute(api: &mut Api, stand_ins: &HashMap<ModelId, ModelId>) {
    let substitute = |ty: &mut Type| {
        ty.change_leaves(&mut |leaf| {
            if let Some(released) = leaf.model().and_then(|id| stand_ins.get(&id)) {
                *leaf = Type::Model(*released);
            }
        });
    };
    for id in api.models.ids() {
        api.models[id].open_types().into_iter().for_each(substitute);
    }
    api.operations.iter_mut().flat_map(Operation::types_mut).for_each(substitute);
    api.standalone
        .iter_mut()
        .chain(api.examples.iter_mut().map(|e| &mut e.ty))
        .for_each(substitute);
}

/// Adds what a found model has to a released one. `is_first` unless it has had such an addition.
fn absorb(api: &mut Api, pair: Pair, new_cases: Vec<Case>, is_first: bool) {
    let (mut ours, theirs) = (api.models[pair.released].clone(), &api.models[pair.found]);
    if is_first {
        (ours.place, ours.docs) = (theirs.place.clone(), theirs.docs.clone());
    }
    match (&mut ours.shape, &theirs.shape) {
        (Shape::Struct(ours), Shape::Struct(theirs)) => {
            for field in &theirs.fields {
                match ours.fields.iter_mut().find(|known| known.json == field.json) {
                    Some(known) => merge_field(known, field, is_first, &api.models),
                    None => ours.fields.push(as_addition(field, pair.flow)),
                }
            }
        }
        (Shape::Enum(ours), Shape::Enum(theirs)) => {
            let known: HashSet<_> = ours.iter().map(|value| value.text.clone()).collect();
            ours.extend(theirs.iter().filter(|value| !known.contains(&value.text)).cloned());
        }
        (Shape::Union(ours), _) => {
            let is_tagged = ours.tag != Default::default();
            let tags = |case: &Case| if is_tagged { case.tags.clone() } else { Vec::new() };
            ours.cases.extend(new_cases.into_iter().map(|case| Case { tags: tags(&case), ..case }));
        }
        _ => {}
    }
    api.models[pair.released] = ours;
}

/// A released `new` never changes, so a field that the document adds is optional.
fn as_addition(field: &Field, flow: Flow) -> Field {
    let mut text = field.docs.text.clone();
    if field.presence == Presence::Required && flow == Flow::Sent {
        text.push_str("\n\nThe server requires this field.");
    }
    Field { presence: Presence::Optional, docs: Docs { text, ..field.docs }, ..field.clone() }
}

fn merge_field(ours: &mut Field, theirs: &Field, is_first: bool, models: &Models) {
    let has_secret = |field: &Field| field.ty.leaves().contains(&&Type::Secret);
    let holds =
        |a: &Type, b: &Type| Comparison::holds(models, &a.clone().or_null(), b, Flow::Received);
    if !ours.name.pinned && !holds(&ours.ty, &theirs.ty) {
        ours.redacted |= has_secret(ours);
        ours.ty = if holds(&theirs.ty, &ours.ty) { theirs.ty.clone() } else { Type::Any };
    }
    ours.redacted |= theirs.redacted || has_secret(theirs) && !has_secret(ours);
    if is_first {
        (ours.docs, ours.access) = (theirs.docs.clone(), theirs.access);
        ours.allowed.clone_from(&theirs.allowed);
        ours.filled = ours.filled.take().map(|value| only_value(ours, models).unwrap_or(value));
    } else if ours.allowed != theirs.allowed {
        ours.allowed.clear();
    }
}
