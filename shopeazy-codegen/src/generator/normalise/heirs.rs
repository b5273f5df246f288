//! A discriminator on a parent schema, whose heirs include it by `allOf`.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::node::{Link, Node};
use crate::generator::model::{Api, Presence, Shape, Tag};

/// The document with each such parent's heirs listed in a `oneOf`, and the places of those parents.
pub fn list_heirs(document: &Value) -> (Cow<'_, Value>, HashSet<String>) {
    let root = Node::root(document);
    let schemas = root.get("components").map(|node| node.entries_of("schemas")).unwrap_or_default();
    let mut children: HashMap<_, Vec<_>> = HashMap::new();
    for (_, schema) in &schemas {
        for part in schema.items_of("allOf") {
            if let Ok(Some(Link::To(parent))) = part.link() {
                children.entry(parent.place).or_default().push(schema.place.clone());
            }
        }
    }
    let (mut listed, mut parents) = (Cow::Borrowed(document), HashSet::new());
    for (_, parent) in schemas.iter().filter(|(_, it)| !it.has("oneOf") && !it.has("anyOf")) {
        let Some(discriminator) = parent.get("discriminator") else { continue };
        let mut heirs = IndexSet::from([parent.place.clone()]);
        let mut next = 0;
        while let Some(place) = heirs.get_index(next) {
            heirs.extend(children.get(place).cloned().unwrap_or_default());
            next += 1;
        }
        // An heir that repeats its parent's mapping is not a parent of its siblings.
        let mapping = discriminator.entries_of("mapping").into_iter();
        for (_, target) in mapping.filter(|_| !parent.has("allOf")) {
            let place = target.value.as_str().unwrap_or_default();
            let by_name = || root.at(&format!("#/components/schemas/{place}"));
            heirs.extend(root.at(place).or_else(by_name).map(|heir| heir.place));
        }
        let cases = heirs.iter().skip(1).map(|place| json!({"$ref": place.replace('%', "%25")}));
        let cases: Vec<_> = cases.collect();
        if !cases.is_empty()
            && let Some(Value::Object(schema)) = listed.to_mut().pointer_mut(&parent.place[1..])
        {
            schema.insert("oneOf".to_owned(), cases.into());
            parents.insert(parent.place.to_string());
        }
    }
    (listed, parents)
}

/// Gives each heir's tag its one value, so that `new` fills it in.
pub fn fix_tags(api: &mut Api, parents: &HashSet<String>) {
    for id in api.models.ids() {
        let Shape::Union(union) = &api.models[id].shape else { continue };
        let Tag::Discriminator(tag) = union.tag.clone() else { continue };
        if !parents.contains(&api.models[id].place) {
            continue;
        }
        for case in union.cases.clone() {
            if let (Some(heir), [only]) = (case.ty.model(), &case.tags[..])
                && let Shape::Struct(heir) = &mut api.models[heir].shape
                && let Some(field) = heir.fields.iter_mut().find(|field| field.json == tag)
                && field.presence == Presence::Required
            {
                field.allowed = vec![json!(only)];
            }
        }
    }
}
