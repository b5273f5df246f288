//! The type of a schema.

use anyhow::Result;
use indexmap::IndexSet;
use serde_json::Value;

use super::hint::Hint;
use super::node::{MOST_LINKS, Node};
use super::schema::{Key, Kind, Schema};
use super::sharing::Sharing;
use super::{Normaliser, Open};
use crate::generator::model::{EnumValue, Model, ModelId, Name, Shape, Type};

/// Merging `allOf`s and unions can multiply types, which the size of the file does not bound.
const MOST_MODELS: usize = 100_000;
/// Rust's traits stop at tuples of this length.
const LONGEST_TUPLE: usize = 12;

impl<'d> Normaliser<'d> {
    pub fn type_of(&mut self, node: &Node<'d>, hint: &Hint) -> Result<Type> {
        self.resolve(&Schema::of(std::slice::from_ref(node))?, hint)
    }

    pub fn resolve(&mut self, schema: &Schema<'d>, hint: &Hint) -> Result<Type> {
        if let Some(note) = &schema.dangling {
            self.api.shaped_schemas += usize::from(!self.api.fallbacks.contains(note));
            self.api.dangling.insert(note.clone());
            return Ok(self.fall_back(note.clone()));
        }
        let key = schema.key();
        let takes_null = schema.takes_null();
        if !key.has_shape() {
            return Ok(Type::Any);
        }
        let ty = match self.resolved.get(&key) {
            Some(ty) => ty.clone(),
            None => self.resolve_once(key, schema, hint)?,
        };
        Ok(if takes_null && schema.only_kind.is_none() { ty.or_null() } else { ty })
    }

    fn resolve_once(&mut self, key: Key, schema: &Schema<'d>, hint: &Hint) -> Result<Type> {
        let component = self.components.get(&key).map(|(name, _)| Hint::whole(name));
        let hint = component.as_ref().unwrap_or(hint);
        let node = &schema.nodes[0];
        let likeness = Sharing::likeness(schema, hint);
        if let Some(ty) =
            likeness.as_ref().and_then(|it| self.sharing.take(it, hint, &self.api.models))
        {
            node.count_as_read();
            self.resolved.insert(key, ty.clone());
            return Ok(ty);
        }
        let kinds = match schema.kinds() {
            Ok(kinds) => kinds,
            Err(why) => return Ok(self.fall_back(node.note(why))),
        };
        let is_union = !schema.choices.is_empty() || kinds.as_ref().is_some_and(|k| k.len() > 1);

        // A union has a name to recur by. A list or map with no union inside it has none.
        if is_union && let Some(at) = self.open.iter().position(|open| open.key == key) {
            return self.reenter_union(at, schema, hint);
        }
        let mut since_last_union = self.open.iter().rev().take_while(|open| !open.is_union);
        if since_last_union.any(|open| open.key == key) {
            return Ok(self.fall_back(node.note("it holds itself, with no object in between")));
        }
        if self.open.len() >= MOST_LINKS {
            return Err(node.error(format!("lists and unions nest over the limit of {MOST_LINKS}")));
        }

        self.open.push(Open { key: key.clone(), is_union, reserved: None });
        let ty = match kinds.as_deref() {
            _ if is_union => self.union(schema, kinds.unwrap_or_default(), hint)?,
            Some([kind]) => self.of_kind(schema, *kind, hint)?,
            Some(_) => Type::Null,
            None => Type::Any,
        };
        self.open.pop();
        likeness.into_iter().for_each(|likeness| self.sharing.offer(likeness, &ty));
        self.resolved.insert(key, ty.clone());
        Ok(ty)
    }

    fn of_kind(&mut self, schema: &Schema<'d>, kind: Kind, hint: &Hint) -> Result<Type> {
        Ok(match kind {
            Kind::Boolean => Type::Bool,
            Kind::Number => Type::Number,
            Kind::Integer if schema.text("format") == Some("uint64") => Type::Unsigned,
            Kind::Integer => Type::Integer,
            Kind::String => self.string(schema, hint)?,
            Kind::Array => self.list(schema, hint)?,
            Kind::Object => self.object(schema, hint)?,
        })
    }

    fn string(&mut self, schema: &Schema<'d>, hint: &Hint) -> Result<Type> {
        let is_file = schema.text("type") == Some("file")
            || schema.has_any(&["contentMediaType"]) && !schema.has_any(&["contentEncoding"]);
        match schema.text("format") {
            Some("password") => Ok(Type::Secret),
            Some("binary") => Ok(Type::Binary),
            _ if is_file => Ok(Type::Binary),
            // A constant cannot gain a value, so an enum would add nothing.
            _ if schema.has_any(&["const"]) => Ok(Type::Text),
            _ => {
                let values = schema.values().unwrap_or_default();
                let values = Vec::from_iter(values.into_iter().map(|it| self.as_text(schema, it)));
                self.enumeration(schema, values.iter().collect(), hint)
            }
        }
    }

    /// YAML reads an unquoted `false` or `1.10` as no string, and forgets how it was spelt.
    fn as_text(&mut self, schema: &Schema<'d>, value: &Value) -> Value {
        let is_unquoted = value.is_boolean() || value.is_number();
        let Some(node) = schema.stated_as_text().filter(|_| is_unquoted) else {
            return value.clone();
        };
        let note =
            format!("the enum's value {value} is no string, and is taken as \"{value}\": quote it");
        self.api.warnings.insert(node.note(&note));
        value.to_string().into()
    }

    /// An enum of the strings among `values`, or text if there are none.
    pub fn enumeration(
        &mut self,
        schema: &Schema<'d>,
        values: Vec<&Value>,
        hint: &Hint,
    ) -> Result<Type> {
        let texts: IndexSet<_> = values.into_iter().filter_map(Value::as_str).collect();
        if texts.is_empty() {
            return Ok(Type::Text);
        }
        let value = |text: &str| EnumValue { name: Name::hint(text), text: text.to_owned() };
        let shape = Shape::Enum(texts.into_iter().map(value).collect());
        self.add_model(schema, hint, shape).map(Type::Model)
    }

    fn list(&mut self, schema: &Schema<'d>, hint: &Hint) -> Result<Type> {
        // Older drafts spell `prefixItems` as a list in `items`.
        let (positions, rest): (Vec<_>, Vec<_>) = ["prefixItems", "items"]
            .into_iter()
            .flat_map(|keyword| schema.all(keyword))
            .filter(|node| !node.value.is_boolean())
            .partition(|node| node.value.is_array());
        let Some(positions) = positions.first().map(Node::items).filter(|p| !p.is_empty()) else {
            return Ok(Type::List(Box::new(self.resolve(&Schema::of(&rest)?, &hint.item())?)));
        };
        let length = Some(positions.len() as u64);
        let bound = |keyword| schema.all(keyword).first().and_then(|node| node.value.as_u64());
        let is_fixed = bound("minItems").or(length) == length
            && bound("maxItems").or(length.filter(|_| rest.is_empty())) == length;
        if !is_fixed || positions.len() > LONGEST_TUPLE {
            let why = format!("a tuple needs a fixed length of at most {LONGEST_TUPLE}");
            return Ok(Type::List(Box::new(self.fall_back(schema.nodes[0].note(why)))));
        }
        let items = positions.iter().zip(1..).map(|(node, position)| {
            self.type_of(node, &Hint::part(&hint.words, &format!("item {position}")))
        });
        items.collect::<Result<_>>().map(Type::Tuple)
    }

    pub fn add_model(&mut self, schema: &Schema<'d>, hint: &Hint, shape: Shape) -> Result<ModelId> {
        let (node, docs) = match self.components.get(&schema.key()) {
            Some((_, node)) => (node, node.docs()),
            None => (&schema.nodes[0], schema.docs()),
        };
        if self.api.models.ids().len() >= MOST_MODELS {
            return Err(
                node.error(format!("the document is over the limit of {MOST_MODELS} types"))
            );
        }
        let (name, place) = (Name::hint(&hint.words), node.place.to_string());
        Ok(self.api.models.add(Model { name, place, docs, shape }))
    }
}
