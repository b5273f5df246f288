//! All that a maintainer needs to decide on a document, as text. A heading has a count, and the
//! details are indented.

use std::fmt::Display;

use indexmap::IndexMap;
use shopeazy_codegen::generator::emit::Types;
use shopeazy_codegen::generator::lists::looks_paged;
use shopeazy_codegen::generator::model::{Api, Model, Operation, Shape};

/// What a value must satisfy, which is the server's to check. They are only counted.
const CONSTRAINTS: [&str; 15] = [
    "default",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "format",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
    "pattern",
    "uniqueItems",
];

pub fn report(api: &Api, declared: usize, unused: &[String]) -> String {
    let generated = api.operations.len();
    let methods = api.operations.iter().map(|operation| method(operation, api));
    let models = api.emitted.iter().map(|(id, _)| model(&api.models[*id]));
    let (paged, others): (Vec<_>, Vec<_>) =
        api.operations.iter().partition(|it| it.listed.is_some());
    let unpaged =
        others.into_iter().filter(|it| looks_paged(it, &api.models)).map(Operation::route);
    let share = 100.0 * api.fallbacks.len() as f64 / api.shaped_schemas.max(1) as f64;
    let of_all = format!(" of {} schemas with a shape ({share:.2}%)", api.shaped_schemas);
    [
        format!("Operations: {generated} of {declared} generated\n{}", indented(methods)),
        list("Models", "", models),
        list("Lists that page", "", paged.into_iter().map(|it| paging(it, api))),
        list("Operations that look like lists, and do not page", "", unpaged),
        list("Not used", " kinds of thing", unused_by_kind(unused)),
        list("Fell back to serde_json::Value", &of_all, &api.fallbacks),
        list("Warnings", "", &api.warnings),
        list("Conflicts with the pins", "", &api.conflicts),
    ]
    .concat()
}

pub fn list(title: &str, after_count: &str, lines: impl IntoIterator<Item: Display>) -> String {
    let lines: Vec<_> = lines.into_iter().collect();
    format!("{title}: {}{after_count}\n{}", lines.len(), indented(lines))
}

fn indented(lines: impl IntoIterator<Item: Display>) -> String {
    lines.into_iter().map(|line| format!("  {line}\n")).collect()
}

fn method(operation: &Operation, api: &Api) -> String {
    format!("{} -> {}", operation.route(), operation.full_name(api.side).replace("r#", ""))
}

fn model(model: &Model) -> String {
    let kind = match model.shape {
        Shape::Struct(_) => "struct",
        Shape::Enum(_) => "enum",
        Shape::Union(_) => "union",
    };
    format!("{} ({kind}, from {})", model.name.text, model.place)
}

fn paging(operation: &Operation, api: &Api) -> String {
    let item = operation.listed.iter().map(|it| Types::among_models(&api.models).text(&it.item));
    let how = operation.paging.iter().map(ToString::to_string);
    format!(
        "{}: {}, {}",
        operation.route(),
        String::from_iter(item).replace("sdk::", ""),
        String::from_iter(how)
    )
}

/// Grouped by the last step of each place.
fn unused_by_kind(places: &[String]) -> Vec<String> {
    let mut kinds: IndexMap<String, Vec<&str>> = IndexMap::new();
    for place in places {
        let mut steps = place.rsplit('/');
        let (last, before) = (steps.next().unwrap_or_default(), steps.next().unwrap_or_default());
        let is_named = last.parse::<u32>().is_ok()
            || place.starts_with("#/components/") && place.matches('/').count() == 3;
        let kind = if is_named { before } else { last };
        kinds.entry(kind.replace("~1", "/")).or_default().push(place);
    }
    kinds.sort_by_cached_key(|kind, _| (CONSTRAINTS.contains(&&**kind), kind.clone()));
    let describe = |(kind, places): (String, Vec<&str>)| match CONSTRAINTS.contains(&&*kind) {
        true => format!("{kind}: {}, left to the server, such as {}", places.len(), places[0]),
        false => format!("{kind}: {}\n    {}", places.len(), places.join("\n    ")),
    };
    kinds.into_iter().map(describe).collect()
}
