//! Holding each released operation to its name, its key and its arguments.

use std::collections::HashMap;
use std::mem;

use anyhow::{Result, bail};
use indexmap::IndexSet;

use super::spelling::pinned_name;
use super::{OperationPin, Pins};
use crate::generator::model::{Api, Location, Note, Operation, Safety, Side, path_pattern};
use crate::generator::name::stems;

/// The released operations that were found, before their types are compared.
pub struct Signatures<'a> {
    pub(super) pins: &'a Pins,
    /// Each with its index among the API's operations.
    pub(super) found: Vec<(usize, &'a OperationPin)>,
    pub(super) conflicts: IndexSet<Note>,
}

impl Pins {
    pub fn hold_signatures(&self, api: &mut Api) -> Signatures<'_> {
        let mut signatures =
            Signatures { pins: self, found: Vec::new(), conflicts: IndexSet::new() };
        let routes = || api.operations.iter().map(Operation::route).zip(0..);
        // Two paths may differ only in their placeholders' names, so the exact one is tried first.
        let exact: HashMap<_, usize> = routes().collect();
        let loose: HashMap<_, usize> =
            routes().map(|(route, at)| (path_pattern(&route), at)).collect();
        let mut moved = Vec::new();
        for (route, pin) in &self.operations {
            let Some(&at) = exact.get(route).or_else(|| loose.get(&path_pattern(route))) else {
                let why = format!(
                    "{} is released, and the document has no such operation: \
                     if it has moved, change its method and path in the pin file",
                    pin.name
                );
                signatures.conflicts.insert(Note::new(route, why));
                continue;
            };
            let operation = &mut api.operations[at];
            let tag = operation.resource.text.clone();
            match hold(operation, pin, api.side) {
                Ok(()) => signatures.found.push((at, pin)),
                Err(why) => drop(signatures.conflicts.insert(Note::new(route, why.to_string()))),
            }
            moved.push((tag, operation.resource.clone()));
        }
        // New operations tagged `StoreOrders` join the released ones of that tag in `orders`.
        moved
            .retain(|(tag, resource)| stems(&resource.text).iter().all(|s| stems(tag).contains(s)));
        let moved: HashMap<_, _> = moved.into_iter().collect();
        for operation in api.operations.iter_mut().filter(|operation| !operation.name.pinned) {
            if let Some(resource) = moved.get(&operation.resource.text) {
                operation.resource = resource.clone();
            }
        }
        signatures
    }
}

fn hold(operation: &mut Operation, pin: &OperationPin, side: Side) -> Result<()> {
    if operation.name.pinned {
        bail!("it is pinned twice");
    }
    match (side, pin.name.split_once('.')) {
        (Side::Merchant, _) => operation.name = pinned_name(&pin.name)?,
        (Side::Storefront, Some((resource, name))) => {
            (operation.resource, operation.name) = (pinned_name(resource)?, pinned_name(name)?);
        }
        (Side::Storefront, None) => bail!("its name must have the form `resource.method`"),
    }
    match (pin.keyed, operation.safety == Safety::KeyedWrite) {
        (true, false) => bail!("it is released with a key, which the document no longer gives it"),
        (false, true) if side == Side::Merchant => {
            bail!("it is released as a read, and is a write")
        }
        _ => {}
    }

    let mut others = mem::take(&mut operation.arguments);
    others.append(&mut operation.optional);
    for argument in pin.arguments.keys() {
        let (location, name) = argument.split_once(' ').unwrap_or((argument, ""));
        let at = others.iter().position(|other| {
            other.location.name() == location
                && match other.location {
                    Location::Path => true,
                    Location::Header => other.wire_name.eq_ignore_ascii_case(name),
                    _ => other.wire_name == name,
                }
        });
        let Some(at) = at else {
            bail!("the released argument `{argument}` is not in the document")
        };
        operation.arguments.push(others.remove(at));
    }
    if let Some(extra) = others.iter().find(|other| other.location == Location::Path) {
        bail!("the path has {{{}}}, which the released method does not take", extra.wire_name);
    }
    // One that is newly required is set like an optional one, since arguments never grow.
    operation.optional = others;
    Ok(())
}
