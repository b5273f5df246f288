//! Whether an example has the shape that its schema declares, as an independent validator sees it.
//!
//! Only shape is checked. An example that breaks just a pattern or a bound must still round-trip.

use anyhow::{Result, anyhow};
use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use shopeazy_codegen::generator::model::{Example, Flow};
use shopeazy_codegen::generator::normalise::{Kind, Link, Node, Schema, type_names};

/// For each example, how it contradicts its schema, if it does.
pub fn contradictions(document: &Value, examples: &[Example]) -> Result<Vec<Option<String>>> {
    let mut shapes = Shapes::default();
    let mut by_example = Map::new();
    for (index, example) in examples.iter().enumerate() {
        let schema = Node::root(document).at(&example.schema_place);
        let shape = schema.map_or(json!(true), |schema| shapes.refer_to(schema, example.flow));
        by_example.insert(index.to_string(), shape);
    }
    let mut definitions = Map::new();
    while let Some((&(_, flow), node)) = shapes.referred.get_index(definitions.len()) {
        let shape = shapes.shape(&node.clone(), flow);
        definitions.insert(definitions.len().to_string(), shape);
    }
    // One validator for all, since compiling the schemas is the slow part.
    let validator =
        jsonschema::draft202012::new(&json!({"properties": by_example, "$defs": definitions}))
            .map_err(|error| anyhow!("the document's schemas cannot be checked: {error}"))?;
    let check = |(index, example): (usize, &Example)| {
        let instance = json!({ index.to_string(): example.value });
        let error = validator.validate(&instance).err()?;
        let place = error.instance_path().as_str().trim_start_matches('/');
        let place = place.trim_start_matches(|c: char| c.is_ascii_digit());
        Some(format!("{place} {}", error.masked()).trim().to_owned())
    };
    Ok(examples.iter().enumerate().map(check).collect())
}

/// The document's schemas as plain JSON Schema, with only the keywords that make a shape.
#[derive(Default)]
struct Shapes<'d> {
    referred: IndexMap<(usize, Option<Flow>), Node<'d>>,
}

impl<'d> Shapes<'d> {
    fn refer_to(&mut self, node: Node<'d>, flow: Option<Flow>) -> Value {
        let (index, _) = self.referred.insert_full((node.identity(), flow), node);
        json!({ "$ref": format!("#/$defs/{index}") })
    }

    fn shape(&mut self, node: &Node<'d>, flow: Option<Flow>) -> Value {
        if node.value.is_boolean() {
            return node.value.clone();
        }
        let mut shape = Map::new();
        let mut inner = |node: &Node<'d>| self.shape(node, flow);
        for (keyword, child) in node.entries() {
            let (keyword, value) = match (keyword, child.value) {
                ("enum", Value::Array(_)) | ("const", _) => (keyword, child.value.clone()),
                ("required", Value::Array(names)) => (keyword, required(node, names, flow)),
                ("items", Value::Array(_)) => {
                    ("prefixItems", child.items().iter().map(&mut inner).collect())
                }
                ("items" | "additionalProperties", _) if !node.has("patternProperties") => {
                    (keyword, inner(&child))
                }
                ("properties", _) => (
                    keyword,
                    child.entries().iter().map(|(name, node)| (*name, inner(node))).collect(),
                ),
                ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(items))
                    if !items.is_empty() =>
                {
                    // An example that suits two cases is not wrong in shape.
                    let keyword = if keyword == "oneOf" { "anyOf" } else { keyword };
                    (keyword, child.items().iter().map(&mut inner).collect())
                }
                _ => continue,
            };
            shape.insert(keyword.to_owned(), value);
        }
        if let Some(rules) = self.tag_rules(node, flow)
            && let Value::Array(all) = shape.entry("allOf").or_insert(json!([]))
        {
            all.extend(rules);
        }
        let mut names = type_names(node);
        names.retain(|name| *name == "null" || *name != "file" && Kind::named(name).is_some());
        if !names.is_empty() {
            shape.insert(
                "type".into(),
                names.into_iter().collect::<indexmap::IndexSet<_>>().into_iter().collect(),
            );
        }
        if let Ok(Some(Link::To(target))) = node.link() {
            shape.insert("$ref".into(), self.refer_to(target, flow)["$ref"].take());
        }
        if node.flag("nullable") || node.flag("x-nullable") {
            return json!({ "if": { "type": "null" }, "else": shape });
        }
        shape.into()
    }

    /// A validator ignores a discriminator. These say that a value must fit the case that it names.
    fn tag_rules(&mut self, node: &Node<'d>, flow: Option<Flow>) -> Option<Vec<Value>> {
        let discriminator = node.get("discriminator")?;
        let field = discriminator.text("propertyName")?;
        let mut cases = IndexMap::new();
        for case in ["oneOf", "anyOf"].into_iter().flat_map(|keyword| node.items_of(keyword)) {
            if let Ok(Some(Link::To(target))) = case.link()
                && let Some(name) = target.component_name()
            {
                cases.insert(name, target);
            }
        }
        for (tag, to) in discriminator.entries_of("mapping") {
            let place = to.value.as_str().unwrap_or_default();
            let target =
                node.at(place).or_else(|| node.at(&format!("#/components/schemas/{place}")));
            cases.extend(target.map(|target| (tag.to_owned(), target)));
        }
        let rule = |(tag, case)| {
            let has_tag = json!({"type": "object", "required": [field], "properties": {field: {"const": tag}}});
            json!({"if": has_tag, "then": self.refer_to(case, flow)})
        };
        Some(Vec::from_iter(cases.into_iter().map(rule))).filter(|rules| !rules.is_empty())
    }
}

/// A read-only field is not required of a request, nor a write-only one of a response.
fn required(node: &Node<'_>, names: &[Value], flow: Option<Flow>) -> Value {
    let excuse = flow.map(|flow| if flow == Flow::Sent { "readOnly" } else { "writeOnly" });
    let is_excused = |name: &str| -> Option<bool> {
        Some(Schema::of(&[node.get("properties")?.get(name)?]).ok()?.flag(excuse?))
    };
    let names: indexmap::IndexSet<_> = names.iter().filter_map(Value::as_str).collect();
    names.into_iter().filter(|name| is_excused(name) != Some(true)).collect()
}
