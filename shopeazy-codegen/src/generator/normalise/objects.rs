//! Structs and maps.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::hint::Hint;
use super::node::Node;
use super::schema::Schema;
use super::{Normaliser, secrets};
use crate::generator::model::{Access, Field, Note, Presence, Shape, Struct, Type};

impl<'d> Normaliser<'d> {
    pub fn object(&mut self, schema: &Schema<'d>, hint: &Hint) -> Result<Type> {
        let additional = schema.all("additionalProperties");
        let is_closed = additional.iter().any(|node| node.value == false);
        let patterns: Vec<_> =
            schema.all("patternProperties").iter().flat_map(Node::entries).collect();
        let is_map = !patterns.is_empty() || !(is_closed || additional.is_empty() && hint.is_whole);
        if !is_map || !properties(schema).is_empty() {
            let id = self.add_model(schema, hint, Shape::Struct(Struct::default()))?;
            self.unread_structs.push_back((id, schema.clone()));
            return Ok(Type::Model(id));
        }
        let values = match &patterns[..] {
            [] => additional,
            [(_, values)] if is_closed => vec![values.clone()],
            _ => Vec::new(),
        };
        let meaning = hint.meaning.as_ref().map(|meaning| format!("{meaning}{{}}"));
        let hint = Hint { meaning, ..Hint::part(&hint.words, "value") };
        let values = self.resolve(&Schema::of(&values)?, &hint)?;
        Ok(Type::Map(Box::new(values)))
    }

    pub fn read_structs(&mut self) -> Result<()> {
        while let Some((id, schema)) = self.unread_structs.pop_front() {
            let owner = self.api.models[id].name.text.clone();
            let lists = schema.all("required");
            let names = lists.iter().filter_map(|list| list.value.as_array()).flatten();
            let required: IndexSet<_> = names.filter_map(|name| name.as_str()).collect();
            let properties = properties(&schema);
            let has_optional = properties.keys().any(|json| !required.contains(json));
            // Only then can it be a misspelling that has left a field optional.
            for name in
                required.iter().filter(|name| has_optional && !properties.contains_key(*name))
            {
                let why = format!("`required` names {name:?}, which is not among its properties");
                self.api.warnings.insert(Note::new(&self.api.models[id].place, why));
            }
            let fields = properties
                .into_iter()
                .map(|(json, nodes)| self.field(&owner, json, &nodes, required.contains(json)))
                .collect::<Result<_>>()?;
            self.api.models[id].shape = Shape::Struct(Struct { fields, new: Vec::new() });
        }
        Ok(())
    }

    fn field(
        &mut self,
        owner: &str,
        json: &str,
        nodes: &[Node<'d>],
        required: bool,
    ) -> Result<Field> {
        let mut schema = Schema::of(nodes)?;
        if schema.kinds().is_err() {
            // An heir that gives a field another type means to replace its parent's.
            schema = Schema::of(&nodes[..1])?;
        }
        // An inherited field's type is named for the parent that declares it.
        let declared_in = nodes[0].place.strip_prefix("#/components/schemas/");
        let parent = declared_in.and_then(|place| place.rsplit_once("/properties/"));
        let owner =
            parent.map(|(name, _)| name).filter(|it| !it.contains(['/', '~'])).unwrap_or(owner);
        let ty = self.resolve(&schema, &Hint::part(owner, json))?;
        let presence = if required { Presence::Required } else { Presence::Optional };
        let mut field = Field::new(json, ty, presence);
        field.docs = schema.docs();
        field.allowed = schema.values().into_iter().flatten().cloned().collect();
        field.format = schema.text("format").map(str::to_owned);
        field.access = match (schema.flag("readOnly"), schema.flag("writeOnly")) {
            (true, false) => Access::ReadOnly,
            (false, true) => Access::WriteOnly,
            _ => Access::Both,
        };
        secrets::protect(&mut field, &self.api.models);
        Ok(field)
    }
}

/// Each property with all that is said of it, an heir's word first. A parent's fields come first.
pub fn properties<'d>(schema: &Schema<'d>) -> IndexMap<&'d str, Vec<Node<'d>>> {
    let mut properties: IndexMap<_, Vec<_>> = IndexMap::new();
    let (heirs, parents): (Vec<_>, Vec<_>) =
        schema.nodes.iter().partition(|node| node.has("allOf"));
    for node in parents.into_iter().chain(heirs.into_iter().rev()) {
        for (json, property) in node.entries_of("properties") {
            properties.entry(json).or_default().insert(0, property);
        }
    }
    properties
}
