//! A schema with its `$ref`s and `allOf`s laid flat: the parts that a value must all satisfy.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::Value;

use super::node::{Link, MOST_LINKS, Node};
use crate::generator::model::{Docs, Note};

const OBJECT_KEYWORDS: [&str; 3] = ["properties", "additionalProperties", "patternProperties"];
const LIST_KEYWORDS: [&str; 2] = ["items", "prefixItems"];
const VALUE_KEYWORDS: [&str; 4] = ["enum", "const", "format", "contentMediaType"];

/// JSON Schema's types, but for `null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
}

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "string" | "file" => Self::String,
            "integer" => Self::Integer,
            "number" => Self::Number,
            "boolean" => Self::Boolean,
            "array" => Self::Array,
            "object" => Self::Object,
            _ => return None,
        })
    }

    fn of(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Null => return None,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.is_i64() => Self::Integer,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        })
    }

    fn meet(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Integer, Self::Number) | (Self::Number, Self::Integer) => Some(Self::Integer),
            _ => (self == other).then_some(self),
        }
    }
}

#[derive(Clone, Default)]
pub struct Schema<'d> {
    /// Every node, outermost first, those that only annotate included.
    pub nodes: Vec<Node<'d>>,
    /// Each `oneOf` and `anyOf` that is still to be chosen from.
    pub choices: Vec<Choice<'d>>,
    pub dangling: Option<Note>,
    /// Set for one case of a schema that has several types.
    pub only_kind: Option<Kind>,
}

#[derive(Clone)]
pub struct Choice<'d> {
    pub owner: Node<'d>,
    pub alternatives: Node<'d>,
}

/// Equal for two schemas that are made of the same parts, and so share a Rust type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key(Vec<usize>, Option<Vec<Kind>>);

impl Key {
    pub fn has_shape(&self) -> bool {
        !self.0.is_empty()
    }
}

impl<'d> Schema<'d> {
    pub fn of(nodes: &[Node<'d>]) -> Result<Self> {
        let (mut schema, mut seen) = (Self::default(), HashSet::new());
        for node in nodes {
            schema.add(node, &mut Vec::new(), &mut seen)?;
        }
        Ok(schema)
    }

    fn add(
        &mut self,
        node: &Node<'d>,
        outer: &mut Vec<Node<'d>>,
        seen: &mut HashSet<usize>,
    ) -> Result<()> {
        if !seen.insert(node.identity()) {
            return Ok(());
        }
        if outer.len() >= MOST_LINKS {
            return Err(node.error(format!("$ref and allOf nest over the limit of {MOST_LINKS}")));
        }
        self.nodes.push(node.clone());
        for alternatives in ["oneOf", "anyOf"].into_iter().filter_map(|keyword| node.get(keyword)) {
            if !lists_an_heir(&alternatives, outer) && !alternatives.items().is_empty() {
                self.choices.push(Choice { owner: node.clone(), alternatives });
            }
        }
        outer.push(node.clone());
        // `seen` would end a cycle of bare `$ref`s in silence, and this reports it.
        node.follow()?;
        match node.link()? {
            Some(Link::To(target)) => self.add(&target, outer, seen)?,
            Some(Link::Dangling(note)) => self.dangling = Some(note),
            None => {}
        }
        for part in node.items_of("allOf") {
            self.add(&part, outer, seen)?;
        }
        outer.pop();
        Ok(())
    }

    /// This schema with `alternative` in the place of its first choice.
    pub fn choose(&self, alternative: &Self) -> Self {
        let mut chosen = alternative.clone();
        let known: HashSet<_> = chosen.nodes.iter().map(Node::identity).collect();
        let is_new = |node: &Node<'d>| !known.contains(&node.identity());
        // What the cases share matters only to one of its own kind.
        if self.shapes(alternative) {
            chosen.nodes.extend(self.nodes.iter().filter(|node| is_new(node)).cloned());
        }
        let others = self.choices.iter().skip(1).filter(|choice| is_new(&choice.owner));
        chosen.choices.extend(others.cloned());
        chosen
    }

    fn shapes(&self, alternative: &Self) -> bool {
        let kinds = alternative.declared_kinds().ok().flatten();
        let may_be = |kind| kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind));
        (kinds.is_none() && alternative.choices.is_empty())
            || (may_be(Kind::Object) && self.has_any(&["properties", "required"]))
            || (may_be(Kind::Array) && self.has_any(&LIST_KEYWORDS))
    }

    pub fn key(&self) -> Key {
        let choices = self.choices.iter().map(|choice| &choice.alternatives);
        let parts = self.nodes.iter().filter(|node| has_detail(node)).chain(choices);
        let mut key: Vec<_> = parts.map(Node::identity).collect();
        // A bare `type` beside a `$ref` repeats what the target says, and makes no new type.
        if key.is_empty() {
            key.extend(self.nodes.iter().rev().find(|node| node.has("type")).map(Node::identity));
        }
        key.sort_unstable();
        Key(key, self.kinds().ok().flatten().filter(|_| self.choices.is_empty()))
    }

    /// Whether it says more than which fields are required.
    pub fn has_structure(&self) -> bool {
        !self.choices.is_empty()
            || self.dangling.is_some()
            || self.has_any(&["properties", "items", "prefixItems", "enum", "const"])
    }

    pub fn has_any(&self, keywords: &[&str]) -> bool {
        self.nodes.iter().any(|node| keywords.iter().any(|keyword| node.has(keyword)))
    }

    pub fn all(&self, keyword: &str) -> Vec<Node<'d>> {
        self.nodes.iter().filter_map(|node| node.get(keyword)).collect()
    }

    pub fn text(&self, keyword: &str) -> Option<&'d str> {
        self.nodes.iter().find_map(|node| node.text(keyword))
    }

    pub fn flag(&self, keyword: &str) -> bool {
        self.nodes.iter().any(|node| node.flag(keyword))
    }

    pub fn docs(&self) -> Docs {
        let mut described = self.nodes.iter().map(Node::docs).filter(|docs| !docs.text.is_empty());
        let own = self.nodes.first().map(Node::docs).unwrap_or_default();
        Docs { text: described.next().unwrap_or_default().text, ..own }
    }

    /// Any spelling of "or null" counts, since documents that mix them mean it.
    pub fn takes_null(&self) -> bool {
        self.flag("nullable")
            || self.flag("x-nullable")
            || self.nodes.iter().any(|node| {
                type_names(node).contains(&"null")
                    || own_values(node).is_some_and(|values| values.contains(&&Value::Null))
            })
    }

    /// OpenAPI 3.0 has no `null` type, so zod writes that case of a union as `nullable` alone.
    pub fn is_bare_null(&self) -> bool {
        self.takes_null() && self.dangling.is_none() && !self.key().has_shape()
    }

    /// The values that its `enum`s and `const`s have in common, but for `null`.
    pub fn values(&self) -> Option<Vec<&'d Value>> {
        let common = self.nodes.iter().filter_map(own_values).reduce(|mut values, others| {
            values.retain(|value| others.contains(value));
            values
        });
        common.map(|values| values.into_iter().filter(|value| !value.is_null()).collect())
    }

    /// The part whose `type` allows strings alone, but for `null`.
    pub fn stated_as_text(&self) -> Option<&Node<'d>> {
        self.nodes
            .iter()
            .find(|node| type_names(node).into_iter().filter(|it| *it != "null").eq(["string"]))
    }

    /// `None` if it can be anything, and empty if it can only be `null`.
    pub fn kinds(&self) -> Result<Option<Vec<Kind>>, &'static str> {
        Ok(self
            .declared_kinds()?
            .or_else(|| self.has_any(&["required"]).then(|| vec![Kind::Object])))
    }

    fn declared_kinds(&self) -> Result<Option<Vec<Kind>>, &'static str> {
        if let Some(kind) = self.only_kind {
            return Ok(Some(vec![kind]));
        }
        let mut common: Option<Vec<Kind>> = None;
        for names in self.nodes.iter().map(type_names).filter(|names| !names.is_empty()) {
            let named = names.into_iter().filter(|name| *name != "null").map(Kind::named);
            let own: Vec<_> = named.collect::<Option<_>>().ok_or("its type is not a JSON type")?;
            let earlier = common.unwrap_or_else(|| own.clone());
            let met = earlier.iter().filter_map(|kind| {
                own.contains(kind).then_some(*kind).or(own.iter().find_map(|own| own.meet(*kind)))
            });
            let met: Vec<_> = met.collect();
            if met.is_empty() && !own.is_empty() && !earlier.is_empty() {
                return Err("its parts ask for different types");
            }
            common = Some(met);
        }
        Ok(common.or_else(|| self.implied_kinds()))
    }

    fn implied_kinds(&self) -> Option<Vec<Kind>> {
        if self.has_any(&OBJECT_KEYWORDS) {
            Some(vec![Kind::Object])
        } else if self.has_any(&LIST_KEYWORDS) {
            Some(vec![Kind::Array])
        } else if self.has_any(&["contentMediaType"]) {
            Some(vec![Kind::String])
        } else {
            let kinds: indexmap::IndexSet<_> =
                self.values()?.into_iter().filter_map(Kind::of).collect();
            Some(kinds.into_iter().collect())
        }
    }
}

fn has_detail(node: &Node<'_>) -> bool {
    let mut keywords = OBJECT_KEYWORDS.iter().chain(&LIST_KEYWORDS).chain(&VALUE_KEYWORDS);
    keywords.any(|keyword| node.has(keyword)) || node.raw("required").is_some_and(Value::is_array)
}

pub fn type_names<'d>(node: &Node<'d>) -> Vec<&'d str> {
    // YAML reads an unquoted `null` as the value, not the name.
    let name = |value: &'d Value| value.as_str().or(value.is_null().then_some("null"));
    match node.raw("type") {
        Some(Value::Array(names)) => names.iter().filter_map(name).collect(),
        other => other.and_then(name).into_iter().collect(),
    }
}

fn own_values<'d>(node: &Node<'d>) -> Option<Vec<&'d Value>> {
    let listed = || Some(node.raw("enum")?.as_array()?.iter().collect());
    node.raw("const").map(|value| vec![value]).or_else(listed)
}

/// A parent that lists its heirs in `oneOf` offers no choice to an heir that includes it.
fn lists_an_heir(alternatives: &Node<'_>, outer: &[Node<'_>]) -> bool {
    let is_heir = |target: &Node<'_>| {
        outer.iter().any(|node| node.identity() == target.identity() && node.has("allOf"))
    };
    let mut alternatives = alternatives.items().into_iter();
    alternatives.any(|item| matches!(item.follow(), Ok(Link::To(target)) if is_heir(&target)))
}
