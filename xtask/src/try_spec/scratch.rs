//! A scratch copy of a client, with other generated code and a program that tries the examples.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use indexmap::IndexSet;
use serde_json::{Value, json};
use shopeazy_codegen::generator::emit::{Types, emit};
use shopeazy_codegen::generator::model::Api;
use shopeazy_codegen::generator::name::words;

use crate::project::{Project, mirror, output, read_files};

const PROGRAM: &str = r#"//! Decodes each example, and encodes it again.

#![allow(dead_code, deprecated, unused_imports)]

use shopeazy_core::__private as sdk;
use tried::models;

type Outcome = Result<sdk::Value, String>;

fn again<T: sdk::serde::Serialize + sdk::serde::de::DeserializeOwned>(example: &str) -> Outcome {
    let model: T = serde_json::from_slice(example.as_bytes()).map_err(|error| error.to_string())?;
    serde_json::to_value(model).map_err(|error| error.to_string())
}

fn main() -> serde_json::Result<()> {
    let examples: Vec<(usize, String)> = serde_json::from_str(include_str!("../examples.json"))?;
    let outcomes: Vec<_> = examples.iter().map(|(ty, example)| TYPES[*ty](example)).collect();
    serde_json::to_writer(std::io::stdout(), &outcomes)
}
"#;

/// Compiles the client with warnings denied. Gives each example as its type wrote it back.
pub fn round_trip(
    project: &Project,
    package: &Path,
    api: &Api,
) -> Result<Vec<Result<Value, String>>> {
    let types = Types::outside_models(&api.models);
    let mut checks = IndexSet::new();
    let examples = api.examples.iter().map(|example| {
        let (index, _) = checks.insert_full(format!("    again::<{}>,\n", types.text(&example.ty)));
        json!([index, example.value.to_string()])
    });
    let examples = Value::from_iter(examples).to_string();
    let checks = String::from_iter(checks);

    let mut files = read_files(&project.root.join(format!("{}-client", api.side.name())))?;
    let generated = Path::new("src/generated");
    files.retain(|path, _| !path.starts_with(generated));
    files.extend(emit(api)?.into_iter().map(|(path, text)| (generated.join(path), text)));
    files.extend([
        ("Cargo.toml".into(), manifest(project, package)),
        ("Cargo.lock".into(), fs::read_to_string(project.root.join("Cargo.lock"))?),
        ("examples.json".into(), examples),
        (
            "src/main.rs".into(),
            format!("{PROGRAM}\nconst TYPES: &[fn(&str) -> Outcome] = &[\n{checks}];\n"),
        ),
    ]);
    mirror(package, &files, false)?;
    let outcomes = output(&mut project.scratch_cargo(package, "run --quiet"));
    Ok(serde_json::from_str(
        &outcomes.context("the generated code does not compile and run cleanly")?,
    )?)
}

fn manifest(project: &Project, package: &Path) -> String {
    // Two runs at once share a build folder, so their programs need different names.
    let name = words(&package.file_name().unwrap_or_default().to_string_lossy()).join("-");
    let core = json!(project.root.join("shopeazy-core"));
    format!(
        r#"[package]
name = "tried-{name}"
edition = "2024"

[lib]
name = "tried"

[workspace]

[features]
blocking = ["shopeazy-core/blocking"]

[dependencies]
serde_json = "1"
shopeazy-core = {{ path = {core}, default-features = false }}

[lints.rust]
missing_docs = "warn"
warnings = "deny"

[profile.dev]
debug = false
incremental = false
"#
    )
}
