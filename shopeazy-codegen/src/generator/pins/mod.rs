//! The pin file: the names that have been released, how lists page, and fixes to the document.
//!
//! Operations are found by method and path, and models by where they stand in those operations, so
//! the document's own names play no part. Every type is the document's.

mod models;
mod operations;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::models::Position;
use self::operations::OperationPin;
use super::load;
use super::model::{Api, Name};

const HEADER: &str = "\
# The released names, which the generator keeps whatever the spec calls them. Types follow the spec.
# `cargo xtask pin` rewrites this file and keeps `fixes`. See docs/internals/official-spec.md.
";

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pins {
    /// JSON Patch operations on the document, which is itself never edited.
    fixes: Vec<Value>,
    /// By method and path.
    operations: IndexMap<String, OperationPin>,
    /// By Rust name. A model comes after the one whose field it is found in.
    models: IndexMap<String, Position>,
}

impl Pins {
    pub fn read(path: &Path) -> Result<Self> {
        let pins = load::read(path).and_then(|value| Ok(serde_path_to_error::deserialize(value)?));
        pins.with_context(|| format!("cannot read the pins in {}", path.display()))
    }

    pub fn to_yaml(&self) -> Result<String> {
        // By way of JSON, so that an enum is written as a map and not as a YAML tag.
        Ok(format!("{HEADER}{}", yaml_serde::to_string(&serde_json::to_value(self)?)?))
    }

    /// These pins' fixes, with all of `api` pinned.
    pub fn extended_to(&self, api: &Api) -> Self {
        Self {
            fixes: self.fixes.clone(),
            operations: operations::record(api),
            models: models::record(api),
        }
    }

    pub fn fix(&self, document: &mut Value) -> Result<()> {
        for (fix, number) in self.fixes.iter().zip(1..) {
            let apply = |document| -> Result<()> {
                Ok(json_patch::patch(document, &[serde_json::from_value(fix.clone())?])?)
            };
            apply(document)
                .with_context(|| format!("fix {number} of the pin file does not apply"))?;
        }
        Ok(())
    }
}

/// A name from the pin file, which must be an identifier since it becomes code.
fn pinned_name(text: &str) -> Result<Name> {
    let is_identifier = syn::parse_str::<syn::Ident>(text).is_ok_and(|ident| ident == text);
    ensure!(is_identifier && text.is_ascii(), "{text:?} is not a Rust identifier");
    Ok(Name::pinned(text))
}
