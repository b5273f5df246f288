//! The document's JSON examples, each with the type that should hold it.

use anyhow::Result;

use super::Normaliser;
use super::bodies::encoding;
use super::hint::Hint;
use super::node::Node;
use crate::generator::model::{Encoding, Example, Flow};

impl<'d> Normaliser<'d> {
    pub fn gather_examples(&mut self) -> Result<()> {
        // The types made only for this are not the document's, and do not count.
        let fallbacks = self.api.fallbacks.clone();
        let shaped_schemas = self.api.shaped_schemas;
        self.search(&self.root.clone(), None)?;
        self.read_structs()?;
        self.api.fallbacks = fallbacks;
        self.api.shaped_schemas = shaped_schemas;
        Ok(())
    }

    /// Searches a part of the document that is not a schema.
    fn search(&mut self, node: &Node<'d>, flow: Option<Flow>) -> Result<()> {
        for item in node.items() {
            self.search(&item, flow)?;
        }
        for (key, child) in node.entries() {
            match key {
                "schema" => self.search_schema(&child)?,
                "schemas" if &*node.place == "#/components" => {
                    child
                        .entries()
                        .iter()
                        .try_for_each(|(_, schema)| self.search_schema(schema))?;
                }
                "example" | "examples" => self.take_beside_schema(node, key, &child, flow)?,
                "content" => {
                    for (media_type, media) in child.entries() {
                        if encoding(media_type, &media) <= Encoding::Form {
                            self.search(&media, flow)?;
                        }
                    }
                }
                "requestBody" | "requestBodies" | "parameters" => {
                    self.search(&child, Some(Flow::Sent))?
                }
                "responses" => self.search(&child, Some(Flow::Received))?,
                _ if key.starts_with("x-") => {}
                _ => self.search(&child, flow)?,
            }
        }
        Ok(())
    }

    fn take_beside_schema(
        &mut self,
        owner: &Node<'d>,
        key: &str,
        found: &Node<'d>,
        flow: Option<Flow>,
    ) -> Result<()> {
        let Some(schema) = owner.get("schema") else { return Ok(()) };
        if key == "example" {
            return self.take(found, &schema, flow);
        }
        for (_, named) in found.entries() {
            if let Some(value) = self.follow(&named)?.and_then(|named| named.get("value")) {
                self.take(&value, &schema, flow)?;
            }
        }
        Ok(())
    }

    fn search_schema(&mut self, schema: &Node<'d>) -> Result<()> {
        for example in schema.get("example").into_iter().chain(schema.items_of("examples")) {
            self.take(&example, schema, None)?;
        }
        let named = ["properties", "patternProperties", "$defs"].map(|key| schema.entries_of(key));
        let listed = ["allOf", "oneOf", "anyOf", "prefixItems"].map(|key| schema.items_of(key));
        let single = ["items", "additionalProperties"].map(|key| schema.get(key));
        let named = named.into_iter().flatten().map(|(_, inner)| inner);
        let mut inner =
            named.chain(listed.into_iter().flatten()).chain(single.into_iter().flatten());
        inner.try_for_each(|inner| self.search_schema(&inner))
    }

    fn take(&mut self, example: &Node<'d>, schema: &Node<'d>, flow: Option<Flow>) -> Result<()> {
        let ty = self.type_of(schema, &Hint { meaning: None, ..Hint::part("example", "") })?;
        self.api.examples.push(Example {
            place: example.place.to_string(),
            value: example.value.clone(),
            schema_place: schema.place.to_string(),
            flow,
            ty,
        });
        Ok(())
    }
}
