//! Putting the released models in the place of the document's, with all that the document adds.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use indexmap::IndexSet;

use super::compare::{Comparison, Pair, Position};
use super::operations::{hold_operation, order_by_lineage, replace};
use super::signatures::Held;
use super::spelling::Released;
use super::{Pins, differences};
use crate::generator::model::{
    Access, Api, Case, Field, Flow, Model, ModelId, Models, Operation, Presence, Shape, Type, Usage,
};
use crate::generator::settle::only_value;

const MUST_BE_SET: &str = "\n\nThe server requires this field.";

impl Pins {
    pub(super) fn hold_types(&self, held: Vec<Held<'_>>, api: &mut Api) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let usage = Usage::of(api);
        let kind = |model: &Model| std::mem::discriminant(&model.shape);
        let by_place =
            api.models.ids().map(|id| ((api.models[id].place.clone(), kind(&api.models[id])), id));
        let by_place: HashMap<_, _> = by_place.collect();
        let released = Released::build(self, &mut api.models)?;

        let generations = held.iter().map(|it| (it.at, it.pin.lineage().count())).collect();
        let (mut comparison, mut blurred) = (Comparison::new(&api.models), Vec::new());
        for Held { at, pin, official } in held {
            let operation = &mut api.operations[at];
            let mut alone = Comparison::new(&api.models);
            hold_operation(operation, pin, &released, &mut alone)
                .with_context(|| format!("in the pin of {}", operation.route()))?;
            comparison.include(&alone);
            // By itself, to learn whether this very method blurs something.
            if let Some(official) = official
                && let Some(why) = alone.finish().blurs.into_iter().next()
            {
                blurred.push((at, official, why));
            }
            api.differences.extend(differences::of_parameters(operation, pin));
        }
        for (name, pin) in &self.models {
            let id = released.id(name);
            let place = pin.schema.clone().map(|place| (place, kind(&api.models[id])));
            if let Some(found) = place.and_then(|place| by_place.get(&place)) {
                let at = Position { place: name, flow: Flow::Received, is_whole: true };
                comparison.types(&Type::Model(id), &Type::Model(*found), at);
            }
        }
        let Comparison { pairs, mut new_cases, conflicts, blurs, warnings, .. } =
            comparison.finish();
        api.differences
            .extend(pairs.iter().flat_map(|pair| differences::of_models(*pair, &api.models)));
        api.differences.extend(blurs.iter().chain(&warnings).cloned());
        api.conflicts.extend(conflicts);
        api.warnings.extend(warnings);

        let stand_ins = stand_ins(&pairs, !blurs.is_empty(), &usage, &api.models);
        let mut absorbed = HashSet::new();
        for pair in pairs.iter().copied() {
            let is_first = pair.is_whole && absorbed.insert((pair.released, None));
            let is_sent = pairs.contains(&Pair { flow: Flow::Sent, ..pair });
            if absorbed.insert((pair.released, Some((pair.found, pair.is_whole)))) {
                let new_cases = new_cases.swap_remove(&pair).unwrap_or_default();
                absorb(api, pair, new_cases, is_first, is_sent);
            }
        }
        blurred.into_iter().for_each(|(at, official, why)| replace(at, official, &why, api));
        order_by_lineage(api, &generations);
        api.standalone.extend(self.models.keys().map(|name| Type::Model(released.id(name))));
        substitute(api, &stand_ins);
        Ok(())
    }
}

/// Which released model replaces each of the document's, so that new operations share the old
/// types. It must blur nothing, and suit the ways in which only those new operations use it.
fn stand_ins(
    pairs: &IndexSet<Pair>,
    may_blur: bool,
    usage: &Usage,
    models: &Models,
) -> HashMap<ModelId, ModelId> {
    let mut stand_ins = HashMap::new();
    for pair in pairs.iter().filter(|pair| pair.is_whole) {
        let suits = |flow| {
            !usage.includes(pair.found, flow)
                || !may_blur && pairs.contains(&Pair { flow, ..*pair })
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
        .chain(api.webhooks.iter_mut().map(|webhook| &mut webhook.ty))
        .chain(api.examples.iter_mut().map(|e| &mut e.ty))
        .for_each(substitute);
}

/// Adds what a found model has to a released one. `is_first` unless it has had such an addition.
fn absorb(api: &mut Api, pair: Pair, new_cases: Vec<Case>, is_first: bool, is_sent: bool) {
    let (mut ours, theirs) = (api.models[pair.released].clone(), &api.models[pair.found]);
    if is_first {
        (ours.place, ours.docs) = (theirs.place.clone(), theirs.docs.clone());
    }
    match (&mut ours.shape, &theirs.shape) {
        (Shape::Struct(ours), Shape::Struct(theirs)) => {
            for field in &theirs.fields {
                let must_be_set = is_sent
                    && field.presence == Presence::Required
                    && field.access != Access::ReadOnly
                    && !ours.new.contains(&field.json);
                let mut field = field.clone();
                match ours.fields.iter_mut().find(|known| known.json == field.json) {
                    Some(known) => {
                        if must_be_set && known.filled.is_none() {
                            field.docs.text.push_str(MUST_BE_SET);
                        }
                        merge_field(known, &field, is_first, &api.models);
                    }
                    // The fields of several cases in one struct would pass for a type, and not be
                    // one.
                    None if !pair.is_whole => {}
                    // A released `new` never changes, so a field that the document adds is
                    // optional.
                    None => {
                        field.docs.text.push_str(if must_be_set { MUST_BE_SET } else { "" });
                        ours.fields.push(Field { presence: Presence::Optional, ..field });
                    }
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
    if ours.docs.text.is_empty() {
        ours.docs.text.clone_from(&theirs.docs.text);
    }
}
