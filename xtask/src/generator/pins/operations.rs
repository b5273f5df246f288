//! Giving a released method its released types, and a faithful successor if those blur the
//! document.

use std::collections::HashMap;

use anyhow::Result;

use super::OperationPin;
use super::compare::{Comparison, Position};
use super::spelling::{BYTES, Released, UNPINNED};
use crate::generator::model::{Answer, Api, Body, Flow, Note, Operation, Type};
use crate::generator::normalise::add_params_struct;

/// Gives an operation its released types, and compares them with those that it had.
pub fn hold_operation(
    operation: &mut Operation,
    pin: &OperationPin,
    released: &Released,
    comparison: &mut Comparison<'_>,
) -> Result<()> {
    let route = operation.route();
    let (mut conflicts, mut blurs) = (Vec::new(), Vec::new());
    let mut hold = |part: &str, spelled: &str, found: Option<&Type>, flow| -> Result<Type> {
        let found = found.unwrap_or(&Type::Null);
        if spelled == UNPINNED {
            return Ok(found.clone());
        }
        let (ty, place) = (released.parse(spelled)?, format!("{route}, {part}"));
        comparison.types(&ty, found, Position { place: &place, flow, is_whole: true });
        Ok(ty)
    };
    for (argument, (name, ty)) in operation.arguments.iter_mut().zip(&pin.arguments) {
        argument.ty = hold(name, ty, Some(&argument.ty), Flow::Sent)?;
    }
    if let Some(params) = pin.params.as_ref().filter(|params| *params != UNPINNED) {
        operation.params = Some(hold("parameters", params, operation.params.as_ref(), Flow::Sent)?);
    }
    if operation.optional.iter().any(|it| it.is_credential && it.is_required) {
        blurs.push("it needs a credential that is not an argument of the released method");
    }
    match (pin.body.as_deref(), &mut operation.body) {
        (None, None) | (Some(UNPINNED), _) | (Some(BYTES), Some(Body { ty: None, .. })) => {}
        (None, Some(body)) => {
            let why = "the document adds a body, which the released method does not take";
            if body.required { &mut conflicts } else { &mut blurs }.push(why);
            operation.body = None;
        }
        (Some(BYTES), _) | (Some(_), Some(Body { ty: None, .. })) => {
            conflicts.push("its body is bytes in only one of the release and the document");
        }
        (Some(ty), body) => {
            let body = body.get_or_insert_default();
            body.ty = Some(hold("body", ty, body.ty.as_ref(), Flow::Sent)?);
        }
    }
    let ignored = "the document gives it a response that the released method does not read";
    operation.answer = match (pin.answer.as_deref(), &operation.answer) {
        (Some(UNPINNED), same) | (None, same @ Answer::Nothing) => same.clone(),
        (None, _) => {
            blurs.push(ignored);
            Answer::Nothing
        }
        (Some(BYTES), found) => {
            blurs.extend(matches!(found, Answer::Json(_)).then_some(ignored));
            Answer::Bytes
        }
        (Some(_), Answer::Bytes) => {
            conflicts.push("its answer is released as JSON, and is JSON no longer");
            Answer::Bytes
        }
        (Some(ty), _) => {
            Answer::Json(hold("answer", ty, operation.received_type(), Flow::Received)?)
        }
    };
    comparison.conflicts.extend(conflicts.into_iter().map(|why| Note::new(&route, why)));
    comparison.blurs.extend(blurs.into_iter().map(|why| Note::new(&route, why)));
    Ok(())
}

/// Deprecates the method at `at`, and adds the document's own operation beside it.
pub fn replace(at: usize, mut official: Operation, why: &Note, api: &mut Api) {
    let released = &mut api.operations[at];
    let name = released.full_name(api.side);
    let text = format!("{name} is deprecated, and a faithful method is added: {}", why.text);
    api.warnings.insert(Note::new(released.route(), text));
    released.is_replaced = true;
    official.first_released_as = Some(released.first_released_as.clone().unwrap_or(name));
    official.resource = released.resource.clone();
    add_params_struct(&mut official, &mut api.models);
    api.operations.push(official);
}

/// Puts the methods of each route together, the oldest first. `generations` has the released
/// ones' places in their lineage, by index.
pub fn order_by_lineage(api: &mut Api, generations: &HashMap<usize, usize>) {
    let mut first_of_route = HashMap::new();
    let mut ranked: Vec<_> = api
        .operations
        .drain(..)
        .enumerate()
        .map(|(at, operation)| {
            let first = *first_of_route.entry(operation.route()).or_insert(at);
            ((first, generations.get(&at).copied().unwrap_or(usize::MAX)), operation)
        })
        .collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    api.operations.extend(ranked.into_iter().map(|(_, operation)| operation));
}
