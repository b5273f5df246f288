//! Keywords that OpenAPI does not have. A misspelt one, such as `requried`, would otherwise change
//! the generated code in silence.

use serde_json::Value;

use super::{METHODS, Node};
use crate::generator::model::Note;

/// The parts of a document that shape the code.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Document,
    Components,
    Path,
    Operation,
    Parameter,
    Body,
    Response,
    Media,
    Schema,
}

/// What the value of a keyword holds.
enum Holds {
    One(Part),
    /// In a list, or by name.
    Many(Part),
    NothingToCheck,
}

/// Any part may have these.
const COMMON: &str = "$ref description summary externalDocs deprecated";

impl Part {
    /// Its keywords that hold no other part, separated by spaces.
    fn plain_keywords(self) -> &'static str {
        match self {
            Self::Document => "openapi info jsonSchemaDialect servers security tags",
            Self::Components => "examples headers securitySchemes links callbacks",
            Self::Path => "servers",
            Self::Operation => "tags operationId callbacks security servers",
            Self::Parameter => {
                "name in required allowEmptyValue style explode allowReserved example examples"
            }
            Self::Body => "required",
            Self::Response => "headers links",
            Self::Media => "example examples encoding",
            Self::Schema => {
                "type enum const required nullable readOnly writeOnly discriminator format default \
                 title example examples xml multipleOf minimum maximum exclusiveMinimum \
                 exclusiveMaximum minLength maxLength pattern minItems maxItems uniqueItems contains \
                 minContains maxContains additionalItems unevaluatedItems minProperties \
                 maxProperties propertyNames unevaluatedProperties dependencies dependentRequired \
                 dependentSchemas not if then else contentEncoding contentMediaType contentSchema \
                 $schema $id $anchor $dynamicAnchor $dynamicRef $comment $vocabulary"
            }
        }
    }

    /// `None` if this part has no such keyword.
    fn holds(self, keyword: &str) -> Option<Holds> {
        let is_in = |keywords: &str| keywords.split(' ').any(|known| known == keyword);
        Some(match (self, keyword) {
            (Self::Document, "components") => Holds::One(Self::Components),
            (Self::Document, "paths" | "webhooks") | (Self::Components, "pathItems") => {
                Holds::Many(Self::Path)
            }
            (Self::Components, "schemas") => Holds::Many(Self::Schema),
            (Self::Components, "requestBodies") => Holds::Many(Self::Body),
            (Self::Components | Self::Path | Self::Operation, "parameters") => {
                Holds::Many(Self::Parameter)
            }
            (Self::Components | Self::Operation, "responses") => Holds::Many(Self::Response),
            (Self::Path, _) if METHODS.contains(&keyword) => Holds::One(Self::Operation),
            (Self::Operation, "requestBody") => Holds::One(Self::Body),
            (Self::Parameter | Self::Body | Self::Response, "content") => Holds::Many(Self::Media),
            (Self::Parameter | Self::Media, "schema") => Holds::One(Self::Schema),
            (Self::Schema, "items" | "additionalProperties") => Holds::One(Self::Schema),
            (Self::Schema, "properties" | "patternProperties" | "$defs" | "definitions")
            | (Self::Schema, "allOf" | "anyOf" | "oneOf" | "prefixItems") => {
                Holds::Many(Self::Schema)
            }
            _ if is_in(COMMON) || is_in(self.plain_keywords()) => Holds::NothingToCheck,
            _ => return None,
        })
    }
}

/// A note for each keyword that means nothing where it stands.
pub fn misplaced(document: &Value) -> Vec<Note> {
    let mut notes = Vec::new();
    check(&Node::root(document), Part::Document, &mut notes);
    notes
}

fn check(node: &Node<'_>, part: Part, notes: &mut Vec<Note>) {
    if part == Part::Schema && node.flag("required") {
        let why =
            "`required: true` is ignored here: name the field in its object's `required` list";
        notes.push(node.note(why));
    }
    for (keyword, child) in node.entries().into_iter().filter(|(key, _)| !is_extension(key)) {
        match part.holds(keyword) {
            Some(Holds::One(inner)) => check(&child, inner, notes),
            Some(Holds::Many(inner)) => {
                let named = child.entries().into_iter().filter(|(name, _)| !is_extension(name));
                for member in named.map(|(_, member)| member).chain(child.items()) {
                    check(&member, inner, notes);
                }
            }
            Some(Holds::NothingToCheck) => {}
            None => notes.push(child.note("OpenAPI has no such keyword here, so it is ignored")),
        }
    }
}

fn is_extension(key: &str) -> bool {
    key.starts_with("x-")
}
