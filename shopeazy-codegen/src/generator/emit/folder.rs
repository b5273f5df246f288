//! A module that re-exports its private modules, so that how they are split is not public.

use anyhow::Result;
use quote::quote;

use super::Files;
use super::source::{Source, ident};
use crate::generator::name::{Casing, Scope, is_keyword};

pub struct Folder {
    name: &'static str,
    /// Markdown that is safe to emit.
    pub doc: String,
    scope: Scope,
    /// Each with its name.
    modules: Vec<(String, Source)>,
}

impl Folder {
    pub fn new(name: &'static str, doc: &str) -> Self {
        let scope = Scope::new(Casing::Snake, &["sdk", "shopeazy_core", "std"], "_api");
        Self { name, doc: doc.to_owned(), scope, modules: Vec::new() }
    }

    pub fn add(&mut self, resource: &str, source: Source) {
        let resource = resource.trim_start_matches("r#");
        let suffix = if is_keyword(resource) { "api" } else { "" };
        self.modules.push((self.scope.claim(&format!("{resource} {suffix}")), source));
    }

    /// As a file for each module, and a `mod.rs`.
    pub fn into_files(self) -> Result<Files> {
        let names = Vec::from_iter(self.modules.iter().map(|(name, _)| ident(name)));
        let mut root = self.opening();
        root.items(quote!(#(mod #names;)*))?;
        root.items(quote!(#(pub use self::#names::*;)*))?;
        let file = |(name, source): (String, Source)| {
            ([self.name, &format!("{name}.rs")].iter().collect(), source.finish())
        };
        Ok(self.modules.into_iter().chain([("mod".to_owned(), root)]).map(file).collect())
    }

    /// As one item, with its modules inside it. They are not indented.
    pub fn into_item(self) -> String {
        let mut item = format!("pub mod {} {{\n{}", self.name, self.opening().finish());
        for (name, source) in self.modules {
            item += &format!("\npub use self::{name}::*;\nmod {name} {{\n{}}}\n", source.finish());
        }
        item + "}\n"
    }

    fn opening(&self) -> Source {
        let mut source = Source::new();
        self.doc.lines().for_each(|line| source.line(format!("//! {line}").trim_end()));
        source.line("");
        source
    }
}
