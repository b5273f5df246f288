//! Path, query, header and cookie parameters.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::hint::Hint;
use super::node::Node;
use super::{Normaliser, Schema, secrets};
use crate::generator::model::{
    Docs, Field, Location, Model, Models, Name, Operation, Parameter, Presence, Shape, Struct,
    Style, Type,
};

/// The core sets these, so a caller is not asked for them.
const CORE_HEADERS: [&str; 7] = [
    "accept",
    "authorization",
    "content-length",
    "content-type",
    "host",
    "idempotency-key",
    "transfer-encoding",
];

#[derive(Default)]
pub struct Parameters {
    pub arguments: Vec<Parameter>,
    pub optional: Vec<Parameter>,
    pub declares_key: bool,
}

impl<'d> Normaliser<'d> {
    /// Of two `owners` that declare the same parameter, the later one wins.
    pub fn parameters(
        &mut self,
        path: &str,
        owners: [&Node<'d>; 2],
        operation: &str,
    ) -> Result<Parameters> {
        let mut declared = IndexMap::new();
        for node in owners.iter().flat_map(|owner| owner.items_of("parameters")) {
            let Some(node) = self.follow(&node)? else { continue };
            let location = Location::ALL.into_iter().find(|l| Some(l.name()) == node.text("in"));
            let (Some(name), Some(location)) = (node.text("name"), location) else {
                let why =
                    "a parameter needs a `name`, and an `in` of path, query, header or cookie";
                return Err(node.error(why));
            };
            let key = if location == Location::Header { name.to_lowercase() } else { name.into() };
            declared.insert((location, key), (name, node));
        }

        let mut parameters = Parameters::default();
        let placeholders = path.split('{').filter_map(|part| Some(part.split_once('}')?.0));
        for name in placeholders.collect::<IndexSet<_>>() {
            let node = declared.get(&(Location::Path, name.to_owned())).map(|(_, node)| node);
            parameters.arguments.push(self.parameter(name, Location::Path, node, operation)?);
        }
        for ((location, key), (name, node)) in &declared {
            if *location == Location::Header && CORE_HEADERS.contains(&&**key) {
                parameters.declares_key |= key == "idempotency-key";
                node.count_as_read();
            } else if *location != Location::Path {
                let parameter = self.parameter(name, *location, Some(node), operation)?;
                match parameter.is_required {
                    true => parameters.arguments.push(parameter),
                    false => parameters.optional.push(parameter),
                }
            }
        }
        Ok(parameters)
    }

    /// With no `node`, it is a placeholder that the document forgot to declare.
    fn parameter(
        &mut self,
        name: &str,
        location: Location,
        node: Option<&Node<'d>>,
        operation: &str,
    ) -> Result<Parameter> {
        let Some(node) = node else { return Ok(Parameter::new(name, location)) };
        let media = node.entries_of("content").into_iter().next();
        let schema = media.as_ref().map_or(node, |(_, media)| media).get("schema");
        let schema = Schema::of(schema.as_slice())?;
        let ty = match schema.nodes.is_empty() {
            false => self.resolve(&schema, &Hint::part(operation, name))?,
            true => Type::Text,
        };
        if let Some(style @ ("label" | "matrix")) = node.text("style") {
            let why = format!("the style `{style}` is not supported, so the value is sent plain");
            self.api.warnings.insert(node.note(why));
        }
        // Only a page number has use for these, so they do not count as read.
        let number = |keyword| schema.nodes.iter().find_map(|it| it.value.get(keyword)?.as_u64());
        let above = || number("exclusiveMinimum")?.checked_add(1);
        Ok(Parameter {
            style: match media {
                Some((media_type, _)) if media_type.contains("json") => Style::Json,
                _ => style(node, location),
            },
            ty: match ty.without_null() {
                Type::Any | Type::Null if location == Location::Path => Type::Text,
                ty => ty.clone(),
            },
            docs: node.docs(),
            is_required: node.flag("required"),
            allows_reserved: node.flag("allowReserved") && location == Location::Query,
            starts_at: number("default").or_else(above).or_else(|| number("minimum")),
            ..Parameter::new(name, location)
        })
    }
}

fn style(parameter: &Node<'_>, location: Location) -> Style {
    let explodes = parameter.raw("explode").and_then(|explode| explode.as_bool());
    match (parameter.text("style"), explodes) {
        (Some("deepObject"), _) => Style::Deep,
        (_, Some(true)) => Style::Exploded,
        (Some("spaceDelimited"), _) => Style::Joined(" "),
        (Some("pipeDelimited"), _) => Style::Joined("|"),
        (_, None) if location == Location::Query => Style::Exploded,
        _ => Style::Joined(","),
    }
}

/// Gathers an operation's optional parameters in a struct, so that its arguments never grow.
pub fn add_params_struct(operation: &mut Operation, models: &mut Models) {
    if operation.optional.is_empty() {
        return;
    }
    let mut fields: Vec<Field> = Vec::new();
    for parameter in &mut operation.optional {
        if fields.iter().any(|field| field.json == parameter.name) {
            parameter.name = format!("{} {}", parameter.name, parameter.location.name());
        }
        let mut field = Field::new(&parameter.name, parameter.ty.clone(), Presence::Optional);
        field.docs = parameter.docs.clone();
        secrets::protect(&mut field, models);
        fields.push(field);
    }
    let route = operation.route();
    let text = format!("The optional parameters of `{route}`. Give them to the call's `params`.");
    operation.params = Some(Type::Model(models.add(Model {
        name: Name::hint(format!("{} params", operation.name.text)),
        place: route,
        docs: Docs { text, ..Docs::default() },
        shape: Shape::Struct(Struct { fields, new: Vec::new() }),
    })));
}
