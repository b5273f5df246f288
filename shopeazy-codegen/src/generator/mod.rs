//! From an OpenAPI document to Rust source: load, normalise, apply pins, settle, name, select, emit.

pub mod emit;
pub mod lists;
pub mod load;
pub mod model;
pub mod name;
pub mod normalise;
pub mod pins;
pub mod samples;
pub mod select;
mod settle;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use model::{Api, Purpose, Side};
use pins::Pins;

/// A document with its fixes applied, and the API that it describes.
pub struct Generated {
    pub document: Value,
    pub api: Api,
}

/// Runs every step before `emit`. It reads `spec` and nothing else.
pub fn describe(spec: &Path, side: Side, pins: &Pins) -> Result<Generated> {
    describe_for(Purpose::Code, spec, side, pins)
}

pub fn describe_for(purpose: Purpose, spec: &Path, side: Side, pins: &Pins) -> Result<Generated> {
    let generated = examine(purpose, spec, side, pins)?;
    let list: String = generated.api.conflicts.iter().map(|it| format!("\n  {it}")).collect();
    ensure!(
        list.is_empty(),
        "cannot generate from {}: it conflicts with its pins:{list}\n\
         Correct the pin file, or the document with one of the pin file's `fixes`.",
        spec.display()
    );
    Ok(generated)
}

/// The same, but a conflict is left in the API for the caller to show.
pub fn examine(purpose: Purpose, spec: &Path, side: Side, pins: &Pins) -> Result<Generated> {
    let steps = || -> Result<Generated> {
        let mut document = load::read(spec)?;
        pins.fix(&mut document)?;
        let api = interpret(&document, side, pins, purpose)?;
        Ok(Generated { document, api })
    };
    steps().with_context(|| format!("cannot generate from {}", spec.display()))
}

/// The API of a document that has had its fixes.
pub fn interpret(document: &Value, side: Side, pins: &Pins, purpose: Purpose) -> Result<Api> {
    let mut api = normalise::normalise(document, side, purpose)?;
    pins.hold_operations(&mut api);
    for operation in &mut api.operations {
        normalise::add_params_struct(operation, &mut api.models);
    }
    name::name_operations(&mut api);
    settle::settle(&mut api);
    lists::settle_lists(&mut api);
    pins.hold_models(&mut api)?;
    name::name_models(&mut api);
    Ok(api)
}
