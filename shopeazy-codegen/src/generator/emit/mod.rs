//! Rust source for an API, a file per resource.
//!
//! Text from the document enters it only as an identifier from `name`, a string literal, or a doc
//! comment from `markdown`.

mod enums;
mod manual;
mod markdown;
mod operations;
mod source;
mod structs;
mod types;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;
use quote::quote;

use markdown::code;
use source::{Source, ident};
pub use types::Types;

use super::model::{Api, Model, ModelId, Shape, Side, Webhook};
use super::name::{Casing, Scope, TYPES, is_keyword};

/// Contents by relative path.
pub type Files = BTreeMap<PathBuf, String>;

const MODELS_PER_FILE: usize = 60;

/// The files of a `generated` folder.
pub fn emit(api: &Api) -> Result<Files> {
    let mut files = Files::new();
    emit_models(api, &mut files)?;
    emit_operations(api, &mut files)?;

    let mut root = Source::new();
    root.line("// The spec chooses the names, sizes and prose here, and what is deprecated.");
    root.items(quote! {
        #![allow(deprecated, unused_imports, rustdoc::bare_urls)]
        #![allow(clippy::complexity, clippy::large_enum_variant, clippy::style)]
    })?;
    let visibility = (api.side == Side::Storefront).then(|| quote!(pub));
    root.items(quote!(pub mod models; #visibility mod resources;))?;
    root.items(quote!(
        use super::Client;
    ))?;
    files.insert("mod.rs".into(), root.finish());
    Ok(files)
}

fn emit_models(api: &Api, files: &mut Files) -> Result<()> {
    let (mut folder, types) = (Folder::new("models"), Types::among_models(&api.models));
    let item_of_page: HashMap<_, _> = api
        .operations
        .iter()
        .filter_map(|operation| {
            Some((
                operation.received_type()?.without_null().model()?,
                &operation.listed.as_ref()?.item,
            ))
        })
        .collect();
    for (resource, ids) in by_resource(api.emitted.iter().map(|(id, resource)| (resource, *id))) {
        for chunk in ids.chunks(MODELS_PER_FILE) {
            let mut source = Source::new();
            source.items(quote!(
                use shopeazy_core::__private as sdk;
                use super::*;
            ))?;
            for &id in chunk {
                let model = &*with_webhooks(id, api);
                match &model.shape {
                    Shape::Struct(shape) => structs::emit(model, shape, api, &mut source)?,
                    Shape::Enum(values) => enums::emit_enum(model, values, &mut source)?,
                    Shape::Union(union) => enums::emit_union(model, union, api, &mut source)?,
                }
                if let Some(item) = item_of_page.get(&id) {
                    let (page, item) = (ident(&model.name.text), types.rust(item));
                    source.items(quote!(impl sdk::Page for #page { type Item = #item; }))?;
                }
            }
            folder.add(resource, source, files);
        }
    }
    let mut doc = "The bodies of requests and responses.".to_owned();
    if !api.webhooks.is_empty() {
        doc.push_str("\n//!\n//! # Webhooks\n//!");
    }
    for Webhook { name, ty } in &api.webhooks {
        doc.push_str(&format!("\n//! - {} sends {}.", code(name), manual::link(ty, &types)));
    }
    folder.finish(&doc, files)
}

/// The model, with docs that name the webhooks whose body it is.
fn with_webhooks(id: ModelId, api: &Api) -> Cow<'_, Model> {
    let mut model = Cow::Borrowed(&api.models[id]);
    for webhook in api.webhooks.iter().filter(|it| it.ty.without_null().model() == Some(id)) {
        let text = format!("\n\nThe body of the webhook {}.", code(&webhook.name));
        model.to_mut().docs.text.push_str(&text);
    }
    model
}

fn emit_operations(api: &Api, files: &mut Files) -> Result<()> {
    let mut folder = Folder::new("resources");
    let mut type_names = Scope::new(Casing::Camel, TYPES, "Resource");
    for (resource, operations) in by_resource(api.operations.iter().map(|o| (&o.resource.text, o)))
    {
        let mut source = Source::new();
        source.items(quote! {
            use shopeazy_core::__private as sdk;
            use super::super::{Client, models};
        })?;
        match api.side {
            Side::Merchant => operations::emit_on_client(&operations, api, &mut source)?,
            Side::Storefront => {
                let name = type_names.claim(resource.trim_start_matches("r#"));
                operations::emit_resource(resource, &name, &operations, api, &mut source)?;
            }
        }
        folder.add(resource, source, files);
    }
    folder.finish("The operations, grouped by what they work on.", files)
}

fn by_resource<'a, T>(items: impl Iterator<Item = (&'a String, T)>) -> IndexMap<&'a str, Vec<T>> {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    items.for_each(|(resource, item)| groups.entry(resource.as_str()).or_default().push(item));
    groups
}

/// A module that re-exports its private files, so that how they are split is not public.
struct Folder {
    name: &'static str,
    scope: Scope,
    modules: Vec<String>,
}

impl Folder {
    fn new(name: &'static str) -> Self {
        let scope = Scope::new(Casing::Snake, &["sdk", "shopeazy_core", "std"], "_api");
        Self { name, scope, modules: Vec::new() }
    }

    fn add(&mut self, resource: &str, source: Source, files: &mut Files) {
        let resource = resource.trim_start_matches("r#");
        let module = self
            .scope
            .claim(&format!("{resource} {}", if is_keyword(resource) { "api" } else { "" }));
        files.insert([self.name, &format!("{module}.rs")].iter().collect(), source.finish());
        self.modules.push(module);
    }

    fn finish(self, doc: &str, files: &mut Files) -> Result<()> {
        let modules: Vec<_> = self.modules.iter().map(|module| ident(module)).collect();
        let mut source = Source::new();
        source.line(&format!("//! {doc}\n"));
        source.items(quote!(#(mod #modules;)*))?;
        source.items(quote!(#(pub use self::#modules::*;)*))?;
        files.insert([self.name, "mod.rs"].iter().collect(), source.finish());
        Ok(())
    }
}
