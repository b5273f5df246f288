//! From an OpenAPI document to Rust source: load, normalise, apply pins, settle, name, emit.

pub mod emit;
pub mod load;
pub mod model;
pub mod name;
pub mod normalise;
pub mod pins;
mod settle;

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use model::{Api, Side};
use normalise::Examples;
use pins::Pins;

/// A document with its fixes applied, and the API that it describes.
pub struct Generated {
    pub document: Value,
    pub api: Api,
}

/// Runs every step before `emit`. It reads `spec` and nothing else.
pub fn describe(spec: &Path, side: Side, pins: &Pins, examples: Examples) -> Result<Generated> {
    let steps = || -> Result<Generated> {
        let mut document = load::read(spec)?;
        pins.fix(&mut document)?;
        let mut api = normalise::normalise(&document, side, examples)?;
        let signatures = pins.hold_signatures(&mut api);
        normalise::add_params_structs(&mut api);
        signatures.hold_types(&mut api)?;
        name::name_operations(&mut api);
        settle::settle(&mut api);
        name::name_models(&mut api);
        Ok(Generated { document, api })
    };
    steps().with_context(|| format!("cannot generate from {}", spec.display()))
}
