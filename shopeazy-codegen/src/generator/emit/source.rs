//! One generated module. prettyplease formats it, so the installed rustfmt plays no part.

use anyhow::{Context, Result};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;

use super::markdown;
use crate::generator::model::Docs;

const ASSUMED: &str = "**Assumed:** ShopEazy's documentation does not confirm this.";

#[derive(Default)]
pub struct Source(String);

impl Source {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn line(&mut self, line: &str) {
        self.0.push_str(line);
        self.0.push('\n');
    }

    /// Adds items, then a blank line.
    pub fn items(&mut self, items: TokenStream) -> Result<()> {
        let file = syn::parse2(items).context("the generator wrote Rust that does not parse")?;
        let mut after_method = false;
        for line in prettyplease::unparse(&file).lines() {
            if after_method && line.starts_with("    ///") {
                self.line("");
            }
            self.line(line);
            after_method = line == "    }";
        }
        self.line("");
        Ok(())
    }

    /// Adds a call of one of the core's macros. prettyplease would not keep a row to a line.
    pub fn table(&mut self, name: &str, head: &str, rows: impl Iterator<Item = String>) {
        let rows: String = rows.map(|row| format!("\n    {row};")).collect();
        let end = if rows.is_empty() { "" } else { "\n" };
        self.line(&format!("sdk::{name}!({head} {{{rows}{end}}});\n"));
    }

    pub fn finish(self) -> String {
        format!("{}\n", self.0.trim_end())
    }
}

pub fn ident(name: &str) -> Ident {
    match name.strip_prefix("r#") {
        Some(keyword) => Ident::new_raw(keyword, Span::call_site()),
        None => Ident::new(name, Span::call_site()),
    }
}

/// A string literal, for a row of a table.
pub fn literal(text: &str) -> String {
    Literal::string(text).to_string()
}

/// Doc comments and deprecation. `ours` are paragraphs of our own, which follow the document's.
pub fn docs(docs: &Docs, ours: &[String]) -> TokenStream {
    comments(docs, &markdown::make_safe(&docs.text), ours)
}

/// The document's docs, or `otherwise` if it has none.
pub fn docs_or(own: &Docs, otherwise: String) -> TokenStream {
    let theirs = markdown::make_safe(&own.text);
    comments(own, &theirs, theirs.is_empty().then_some(otherwise).as_slice())
}

/// `theirs` is the text of `docs`, already made safe.
fn comments(docs: &Docs, theirs: &str, ours: &[String]) -> TokenStream {
    let paragraphs = [theirs].into_iter().chain(ours.iter().map(|text| &**text));
    let paragraphs = paragraphs.chain(docs.assumed.then_some(ASSUMED)).filter(|p| !p.is_empty());
    let text = paragraphs.collect::<Vec<_>>().join("\n\n");
    let lines = text.lines().map(|line| format!(" {line}").trim_end().to_owned());
    let deprecated = docs.deprecated.then(|| quote!(#[deprecated]));
    quote!(#(#[doc = #lines])* #deprecated)
}
