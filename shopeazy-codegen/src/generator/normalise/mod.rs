//! From an OpenAPI 3.0 or 3.1 document to the generator's own model.

mod bodies;
mod examples;
mod heirs;
mod hint;
mod keywords;
mod node;
mod objects;
mod operations;
mod parameters;
mod reads;
mod responses;
mod schema;
mod secrets;
mod security;
mod sharing;
mod tags;
mod types;
mod unions;
mod unused;
mod webhooks;

use std::collections::{HashMap, VecDeque};

use anyhow::{Result, bail};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use hint::Hint;
pub use node::{Link, Node};
pub use operations::METHODS;
pub use parameters::add_params_struct;
use schema::Key;
pub use schema::{Kind, Schema, type_names};

use super::model::{Api, ModelId, Models, Note, Purpose, Side, Type};

struct Normaliser<'d> {
    api: Api,
    root: Node<'d>,
    /// The name in `components` of each schema that has one.
    components: HashMap<Key, (String, Node<'d>)>,
    resolved: HashMap<Key, Type>,
    /// The schemas being resolved, outermost first.
    open: Vec<Open>,
    /// Structs whose fields are read later, which is what lets them refer to themselves.
    unread_structs: VecDeque<(ModelId, Schema<'d>)>,
    /// Unions of plain types, such as "a string or a list of strings", which all users share.
    plain_unions: HashMap<Vec<Type>, ModelId>,
    sharing: sharing::Sharing<'d>,
    /// Error bodies that are our own guess, and so must not be released as types.
    assumed_errors: Vec<Type>,
}

/// A schema that is being resolved.
struct Open {
    key: Key,
    is_union: bool,
    /// Given to a union early, when one of its cases leads back to it.
    reserved: Option<ModelId>,
}

pub fn normalise(document: &Value, side: Side, purpose: Purpose) -> Result<Api> {
    let ((document, parents), reads) = (heirs::list_heirs(document), reads::Reads::default());
    let root = Node::root(&document).watched_by((purpose == Purpose::Trial).then_some(&reads));
    check_version(&root)?;
    let mut normaliser = Normaliser {
        api: Api {
            side,
            operations: Vec::new(),
            resource_types: IndexMap::new(),
            models: Models::default(),
            webhooks: Vec::new(),
            standalone: Vec::new(),
            emitted: Vec::new(),
            examples: Vec::new(),
            shaped_schemas: 0,
            fallbacks: IndexSet::new(),
            warnings: IndexSet::new(),
            dangling: IndexSet::new(),
            conflicts: IndexSet::new(),
            unused: Vec::new(),
        },
        root,
        components: HashMap::new(),
        resolved: HashMap::new(),
        open: Vec::new(),
        unread_structs: VecDeque::new(),
        plain_unions: HashMap::new(),
        sharing: Default::default(),
        assumed_errors: Vec::new(),
    };
    let components = normaliser.read_components()?;
    normaliser.read_operations()?;
    normaliser.read_webhooks()?;
    normaliser.read_structs()?;
    std::mem::take(&mut normaliser.sharing).rename(&mut normaliser.api.models);
    normaliser.keep_standalone(components);
    normaliser.api.shaped_schemas += normaliser.resolved.len();
    if purpose == Purpose::Trial {
        normaliser.api.unused = reads.unused(&document);
        normaliser.gather_examples()?;
    }
    let mut api = normaliser.api;
    api.warnings.extend(keywords::misplaced(&document));
    tags::settle_unions(&mut api);
    heirs::fix_tags(&mut api, &parents);
    bodies::give_files(&mut api);
    Ok(api)
}

fn check_version(root: &Node<'_>) -> Result<()> {
    if let Some(swagger) = root.get("swagger") {
        return Err(swagger.error("this is Swagger 2: convert it to OpenAPI 3.0 or 3.1 first"));
    }
    let Some(version) = root.get("openapi") else {
        bail!("#/openapi: it is missing, so this is not an OpenAPI document");
    };
    // YAML reads an unquoted `3.1` as a number.
    let text = version.value.to_string().replace('"', "");
    match text.split('.').take(2).collect::<Vec<_>>()[..] {
        ["3", "0" | "1"] => Ok(()),
        _ => Err(version.error(format!("only OpenAPI 3.0 and 3.1 are read, not {text}"))),
    }
}

impl<'d> Normaliser<'d> {
    fn read_components(&mut self) -> Result<Vec<Type>> {
        let components = self.root.get("components");
        let schemas = components.map(|node| node.entries_of("schemas")).unwrap_or_default();
        let mut flat = Vec::new();
        for (name, node) in schemas {
            flat.push((name, Schema::of(std::slice::from_ref(&node))?, node));
        }
        // An alias shares its target's key, and has more nodes: the target gives the name.
        let mut targets_first: Vec<_> = flat.iter().collect();
        targets_first.sort_by_key(|(_, schema, _)| schema.nodes.len());
        for (name, schema, node) in targets_first {
            let entry = self.components.entry(schema.key());
            entry.or_insert_with(|| ((*name).to_owned(), node.clone()));
        }
        flat.iter().map(|(name, schema, _)| self.resolve(schema, &Hint::whole(*name))).collect()
    }

    fn keep_standalone(&mut self, components: Vec<Type>) {
        let mut in_errors = IndexSet::new();
        self.api.models.reach(&self.assumed_errors, &mut in_errors);
        let is_wanted = |ty: &Type| {
            !ty.leaves().into_iter().filter_map(Type::model).any(|id| in_errors.contains(&id))
        };
        self.api.standalone = components.into_iter().filter(is_wanted).collect();
    }

    fn fall_back(&mut self, why: Note) -> Type {
        self.api.fallbacks.insert(why);
        Type::Any
    }

    /// What a node outside a schema stands for. A dangling `$ref` is noted, and gives `None`.
    fn follow(&mut self, node: &Node<'d>) -> Result<Option<Node<'d>>> {
        Ok(match node.follow()? {
            Link::To(target) => Some(target),
            Link::Dangling(note) => {
                self.api.dangling.insert(note.clone());
                self.api.warnings.insert(note);
                None
            }
        })
    }
}
