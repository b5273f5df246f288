//! Keeping only the operations that an app has asked for. It comes after naming, so that no name
//! or type depends on the choice.

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;

use super::model::{Api, Operation};
use super::name::words;

/// Keeps the operations that have one of these ids or tags, and the models that they need.
pub fn keep_only(api: &mut Api, entries: &[String]) -> Result<()> {
    ensure!(!entries.is_empty(), "`only` names no operation id or tag");
    let known: IndexSet<_> = api.operations.iter().flat_map(labels).collect();
    if let Some(entry) = entries.iter().find(|entry| !known.contains(entry)) {
        let hint = match known.iter().find(|label| words(label) == words(entry)) {
            Some(similar) => format!("Did you mean {similar:?}?"),
            None => {
                let tags: IndexSet<_> = api.operations.iter().flat_map(|it| &it.tags).collect();
                format!("Its tags are {:?}.", Vec::from_iter(tags))
            }
        };
        bail!("`only` names {entry:?}, which is no operation id or tag in the document. {hint}");
    }
    api.operations.retain(|operation| labels(operation).any(|label| entries.contains(label)));
    api.webhooks.clear();

    let mut needed = IndexSet::new();
    for operation in &api.operations {
        api.models.reach(operation.sent_types().chain(operation.received_type()), &mut needed);
    }
    api.models.reach(api.notices(), &mut needed);
    api.emitted.retain(|(id, _)| needed.contains(id));
    Ok(())
}

fn labels(operation: &Operation) -> impl Iterator<Item = &String> {
    operation.id.iter().chain(&operation.tags)
}
