//! Rust names for everything that is not pinned.

mod context;
mod scope;
mod words;

use std::collections::HashMap;

pub use scope::{Casing, Scope, is_keyword};
pub use words::{singular, stems, words};

use super::model::{Api, Name, Operation, Shape, Side};

/// The hand-written methods of a client, and those of its traits.
const CLIENT_METHODS: &[&str] = &[
    "builder",
    "builder_from_env",
    "clone",
    "clone_from",
    "from",
    "from_env",
    "get",
    "into",
    "new",
    "resume",
    "to_owned",
    "with_credentials",
    "write",
    "write_unkeyed",
];
const RESOURCE_METHODS: &[&str] = &["clone", "clone_from", "into", "to_owned"];
const MODEL_METHODS: &[&str] = &[
    "clone",
    "clone_from",
    "default",
    "field",
    "into",
    "new",
    "to_owned",
    "unlisted",
    "with_extra",
];
/// The generated methods' own variables.
const ARGUMENTS: &[&str] = &["body", "key", "request"];

/// A new model must not take over a name in a program that has `use models::*`. So these are
/// Rust's prelude, the clients' own exports, and the type parameters of the core's macros.
#[rustfmt::skip]
pub const TYPES: &[&str] = &[
    "AsMut", "AsRef", "Box", "Clone", "Copy", "Default", "Drop", "Eq", "Err", "Extend", "Fn",
    "From", "Future", "Into", "IntoFuture", "IntoIterator", "Iterator", "None", "Ok", "Option",
    "Ord", "PartialEq", "PartialOrd", "Result", "Send", "Sized", "Some", "String", "Sync", "ToOwned",
    "ToString", "TryFrom", "TryInto", "Unpin", "Vec",
    "Advice", "Call", "Client", "ClientBuilder", "Credentials", "Error", "ErrorCode", "ErrorKind",
    "FilePart", "HeaderMap", "IdempotencyKey", "IntoIdempotencyKey", "Method", "Multipart",
    "Nullable", "Params", "Raw", "RawCall", "Response", "RetryBudget", "RetryEvent", "RetryPolicy",
    "SavedCall", "Secret", "StatusCode", "Typed", "Value",
    "Attempt", "BlockingItems", "Items", "Paging", "TemporaryError", "Token",
    "A", "D", "M", "S",
];

pub fn name_operations(api: &mut Api) {
    let methods = |reserved| Scope::new(Casing::Snake, reserved, "_");
    for operation in &mut api.operations {
        // Two tags that give one identifier are one resource.
        if !operation.resource.pinned {
            operation.resource.text = methods(CLIENT_METHODS).identifier(&operation.resource.text);
        }
        let mut arguments = methods(ARGUMENTS);
        for argument in &mut operation.arguments {
            argument.name = arguments.claim(&argument.name);
        }
    }
    match api.side {
        Side::Merchant => {
            let mut names: Vec<_> = api.operations.iter().map(|o| o.name.clone()).collect();
            methods(CLIENT_METHODS)
                .name_by_context(&mut names, |at, _| context::of_method(&api.operations[at]));
            api.operations
                .iter_mut()
                .zip(names)
                .for_each(|(operation, name)| operation.name = name);
        }
        Side::Storefront => {
            let mut pinned_first: Vec<_> = api.operations.iter_mut().collect();
            pinned_first.sort_by_key(|operation| !operation.name.pinned);
            let mut scopes = HashMap::new();
            for operation in pinned_first {
                let scope = scopes.entry(operation.resource.text.clone());
                name_in_resource(operation, scope.or_insert_with(|| methods(RESOURCE_METHODS)));
            }
            let mut types = Scope::new(Casing::Camel, TYPES, "Resource");
            for resource in api.operations.iter().map(|operation| &operation.resource.text) {
                let entry = api.resource_types.entry(resource.clone());
                entry.or_insert_with(|| types.claim(resource.trim_start_matches("r#")));
            }
        }
    }
}

/// In `orders()`, `createOrder` is `create`, unless that is taken.
fn name_in_resource(operation: &mut Operation, scope: &mut Scope) {
    let others = context::of_method(operation);
    let name = &mut operation.name;
    if name.pinned {
        return scope.keep(&name.text);
    }
    let resource = stems(operation.resource.text.trim_start_matches("r#"));
    let mut short = words(&name.text);
    if let Some(at) = stems(&name.text).windows(resource.len()).position(|run| run == resource) {
        short.drain(at..at + resource.len());
    }
    let short = short.join(" ");
    let wishes = [short, name.text.clone()].into_iter().chain(others);
    let free = wishes.filter(|wish| !wish.is_empty()).find(|wish| scope.is_free(wish));
    name.text = scope.claim(free.as_ref().unwrap_or(&name.text));
}

pub fn name_models(api: &mut Api) {
    // A schema in `components` was named by a person, so it comes before a name that we made up.
    let mut ids: Vec<_> = api.emitted.iter().map(|(id, _)| *id).collect();
    ids.sort_by_key(|id| !api.models[*id].is_component());
    let mut names: Vec<Name> = ids.iter().map(|id| api.models[*id].name.clone()).collect();
    let uses = context::Uses::of(api);
    Scope::new(Casing::Camel, TYPES, "Model")
        .name_by_context(&mut names, |at, rival| uses.of_model(ids[at], ids[rival]));

    ids.iter().zip(names).for_each(|(id, name)| api.models[*id].name = name);

    let variants = || Scope::new(Casing::Camel, &["Unlisted"], "Case");
    for id in ids {
        let cases = api.models[id].cases();
        let mut case_names: Vec<_> = cases.iter().map(|case| case.name.clone()).collect();
        variants().name_by_context(&mut case_names, |at, rival| {
            context::of_case(&cases[at], &cases[rival], &api.models)
        });
        match &mut api.models[id].shape {
            Shape::Struct(shape) => Scope::new(Casing::Snake, MODEL_METHODS, "_")
                .name_all(shape.fields.iter_mut().map(|field| &mut field.name)),
            Shape::Enum(values) => variants().name_all(values.iter_mut().map(|v| &mut v.name)),
            Shape::Union(union) => {
                union.cases.iter_mut().zip(case_names).for_each(|(case, name)| case.name = name)
            }
        }
    }
}
