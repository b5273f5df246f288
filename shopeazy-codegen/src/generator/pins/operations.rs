//! Holding each released operation to its name, its key and its paging.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Pins, pinned_name};
use crate::generator::model::{Api, Note, Operation, Paging, Safety, Side, path_pattern};
use crate::generator::name::stems;

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OperationPin {
    /// An app may pin only the paging.
    name: Option<String>,
    /// Programs resend such a write, and would write twice if it lost its key.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    keyed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    paging: Option<Paging>,
}

pub fn record(api: &Api) -> IndexMap<String, OperationPin> {
    let pin = |operation: &Operation| OperationPin {
        name: Some(operation.full_name(api.side)),
        keyed: operation.safety == Safety::KeyedWrite,
        paging: operation.paging.clone(),
    };
    api.operations.iter().map(|operation| (operation.route(), pin(operation))).collect()
}

impl Pins {
    /// A pin that cannot be kept is noted in `api.conflicts`.
    pub fn hold_operations(&self, api: &mut Api) {
        let routes = || api.operations.iter().map(Operation::route).zip(0..);
        // Two paths may differ only in their placeholders' names, so the exact one is tried first.
        let exact: HashMap<_, usize> = routes().collect();
        let loose: HashMap<_, usize> =
            routes().map(|(route, at)| (path_pattern(&route), at)).collect();
        let mut resource_of_tag = HashMap::new();
        for (route, pin) in &self.operations {
            let Some(&at) = exact.get(route).or_else(|| loose.get(&path_pattern(route))) else {
                let why = format!(
                    "{} is pinned, and the document has no such operation: \
                     change its method and path in the pin file, or delete it there",
                    pin.name.as_deref().unwrap_or("it")
                );
                api.conflicts.insert(Note::new(route, why));
                continue;
            };
            let operation = &mut api.operations[at];
            let tag = operation.resource.text.clone();
            if let Err(why) = pin.hold(operation, api.side) {
                api.conflicts.insert(Note::new(route, why.to_string()));
            }
            // New operations tagged `StoreOrders` join the released ones of that tag in `orders`.
            if stems(&operation.resource.text).iter().all(|word| stems(&tag).contains(word)) {
                resource_of_tag.insert(tag, operation.resource.clone());
            }
        }
        for operation in api.operations.iter_mut().filter(|operation| !operation.name.pinned) {
            if let Some(resource) = resource_of_tag.get(&operation.resource.text) {
                operation.resource = resource.clone();
            }
        }
    }
}

impl OperationPin {
    fn hold(&self, operation: &mut Operation, side: Side) -> Result<()> {
        ensure!(!operation.name.pinned, "it is pinned twice");
        if let Some(name) = &self.name {
            rename(operation, name, side)?;
        }
        ensure!(
            !self.keyed || operation.safety == Safety::KeyedWrite,
            "it is released with a key, which the document no longer gives it"
        );
        operation.paging.clone_from(&self.paging);
        Ok(())
    }
}

fn rename(operation: &mut Operation, name: &str, side: Side) -> Result<()> {
    match (side, name.split_once('.')) {
        (Side::Merchant, _) => operation.name = pinned_name(name)?,
        (Side::Storefront, Some((resource, method))) => {
            operation.resource = pinned_name(resource)?;
            operation.name = pinned_name(method)?;
        }
        (Side::Storefront, None) => bail!("its name must have the form `resource.method`"),
    }
    Ok(())
}
