//! Holding each released operation to its name, its key and its arguments.

use std::collections::HashMap;
use std::mem;

use anyhow::{Result, bail};

use super::spelling::pinned_name;
use super::{OperationPin, Pins};
use crate::generator::model::{Api, Location, Note, Operation, Safety, Side, path_pattern};
use crate::generator::name::{stems, words};
use crate::generator::normalise::add_params_struct;

/// A released method that was found in the document, before its types are compared.
pub struct Held<'a> {
    /// Its index among the API's operations.
    pub at: usize,
    pub pin: &'a OperationPin,
    /// The operation as the document has it, unless this method has already been replaced.
    pub official: Option<Operation>,
}

impl Pins {
    pub(super) fn hold_signatures(&self, api: &mut Api) -> Vec<Held<'_>> {
        let routes = || api.operations.iter().map(Operation::route).zip(0..);
        // Two paths may differ only in their placeholders' names, so the exact one is tried first.
        let exact: HashMap<_, usize> = routes().collect();
        let loose: HashMap<_, usize> =
            routes().map(|(route, at)| (path_pattern(&route), at)).collect();
        let (mut held, mut moved) = (Vec::new(), Vec::new());
        for (route, latest) in &self.operations {
            let Some(&at) = exact.get(route).or_else(|| loose.get(&path_pattern(route))) else {
                let why = format!(
                    "{} is released, and the document has no such operation: \
                     if it has moved, change its method and path in the pin file",
                    latest.name
                );
                api.conflicts.insert(Note::new(route, why));
                continue;
            };
            let official = api.operations[at].clone();
            for (age, pin) in latest.lineage().enumerate() {
                let at = if age == 0 { at } else { api.operations.len() };
                api.operations.extend((age > 0).then(|| official.clone()));
                let operation = &mut api.operations[at];
                operation.is_replaced = age > 0;
                operation.first_released_as =
                    pin.lineage().skip(1).last().map(|it| it.name.clone());
                match hold(operation, pin, api.side) {
                    Ok(()) => {
                        held.push(Held { at, pin, official: (age == 0).then(|| official.clone()) })
                    }
                    Err(why) => drop(api.conflicts.insert(Note::new(route, why.to_string()))),
                }
            }
            if words(&official.name.text) != words(&api.operations[at].name.text) {
                let text = format!(
                    "it stays {}, and the document calls it {}",
                    latest.name, official.name.text
                );
                api.differences.insert(Note::new(route, text));
            }
            moved.push((official.resource.text, api.operations[at].resource.clone()));
        }
        // New operations tagged `StoreOrders` join the released ones of that tag in `orders`.
        moved
            .retain(|(tag, resource)| stems(&resource.text).iter().all(|s| stems(tag).contains(s)));
        let moved: HashMap<_, _> = moved.into_iter().collect();
        for operation in &mut api.operations {
            if let Some(resource) =
                moved.get(&operation.resource.text).filter(|_| !operation.name.pinned)
            {
                operation.resource = resource.clone();
            }
            add_params_struct(operation, &mut api.models);
        }
        held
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
                && (other.location == Location::Path || other.is_at(other.location, name))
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
    operation.paging.clone_from(&pin.paging);
    Ok(())
}
