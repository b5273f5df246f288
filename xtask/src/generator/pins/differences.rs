//! Where a pin and the document differ in a way that the pins absorb, in words.

use super::OperationPin;
use super::compare::Pair;
use super::spelling::spell;
use crate::generator::model::{
    Field, Flow, Models, Note, Operation, Parameter, Presence, Shape, Type,
};
use crate::generator::name::words;

/// The parameters that a released method gains, when it has no struct of them yet.
pub fn of_parameters(operation: &Operation, pin: &OperationPin) -> Vec<Note> {
    let new = operation.optional.iter().filter(|it| it.is_required || pin.params.is_none());
    let describe = |it: &Parameter| {
        let verb = if it.is_required { "requires" } else { "adds" };
        let text = format!(
            "the document {verb} the {} parameter {:?}, which goes in `params`",
            it.location.name(),
            it.wire_name
        );
        Note::new(operation.route(), text)
    };
    new.map(describe).collect()
}

pub fn of_models(pair: Pair, models: &Models) -> Vec<Note> {
    let (ours, theirs) = (&models[pair.released], &models[pair.found]);
    let name = &ours.name.text;
    let mut texts = Vec::new();
    if !pair.is_whole {
        return Vec::new();
    }
    if theirs.is_component() && words(name) != words(&theirs.name.text) {
        texts.push(format!("the document calls it {}", theirs.name.text));
    }
    for field in theirs.fields() {
        texts.extend(of_field(ours.field(&field.json), field, pair.flow, models));
    }
    let (own, found) = (choices(&ours.shape), choices(&theirs.shape));
    for (verb, these, others) in [("adds", &found, &own), ("drops", &own, &found)] {
        let only_here = these.iter().filter(|it| !others.contains(it));
        texts.extend(only_here.map(|it| format!("the document {verb} the value {it:?}")));
    }
    texts.into_iter().map(|text| Note::new(name, text)).collect()
}

fn of_field(ours: Option<&Field>, theirs: &Field, flow: Flow, models: &Models) -> Option<String> {
    let (json, is_required) = (&theirs.json, theirs.presence == Presence::Required);
    let must_be_sent = is_required && flow == Flow::Sent;
    let Some(ours) = ours else {
        let warning = if must_be_sent { ", and requires it, though `new` cannot" } else { "" };
        return Some(format!("the document adds {json:?}{warning}"));
    };
    let (own, found) = (ours.ty.without_null(), theirs.ty.without_null());
    let is_named = |ty: &Type| ty.leaves().iter().all(|leaf| leaf.model().is_some());
    let (own_name, found_name) = (spell(own, models), spell(found, models));
    if own_name != found_name && !(is_named(own) && is_named(found)) {
        Some(format!("{json:?} stays {own_name}, and the document has {found_name}"))
    } else if (ours.presence == Presence::Required) != is_required {
        let (stays, found) =
            if is_required { ("optional", "requires") } else { ("required", "does not require") };
        Some(format!("{json:?} stays {stays}, and the document {found} it"))
    } else {
        None
    }
}

/// An enum's values, or a union's tags.
fn choices(shape: &Shape) -> Vec<&String> {
    match shape {
        Shape::Struct(_) => Vec::new(),
        Shape::Enum(values) => values.iter().map(|value| &value.text).collect(),
        Shape::Union(union) => union.cases.iter().flat_map(|case| &case.tags).collect(),
    }
}
