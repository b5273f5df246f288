//! A scratch app that generates from the document in its `build.rs`, as any app would. Its program
//! tries the examples, and can call each operation at the fake.

use std::fs;
use std::path::{self, Path};

use anyhow::{Context, Result};
use indexmap::IndexSet;
use serde_json::{Value, json};
use shopeazy_codegen::generator::emit::Types;
use shopeazy_codegen::generator::model::Api;
use shopeazy_codegen::generator::name::words;
use shopeazy_codegen::generator::pins::Pins;

use super::calls;
use crate::project::{Files, Project, mirror, output};

const PROGRAM: &str = include_str!("app/main.rs");

/// Each example as its type wrote it back, and each call that failed with its cause.
pub type Results = (Vec<Result<Value, String>>, Vec<(String, String)>);

pub struct App<'a> {
    pub spec: &'a Path,
    pub pins: &'a Pins,
    /// What the build script will make of those.
    pub api: &'a Api,
    pub makes_calls: bool,
}

impl App<'_> {
    /// Writes it to `folder`, compiles it with warnings denied, and runs it.
    pub fn run(&self, project: &Project, folder: &Path) -> Result<Results> {
        let side = self.api.side.name();
        let name = words(&folder.file_name().unwrap_or_default().to_string_lossy()).join("-");
        let build = format!(
            r#"fn main() -> Result<(), shopeazy_codegen::Error> {{
    shopeazy_codegen::{side}({:?}).pins("pins.yaml").file_name("api.rs").__with_example_types().generate()
}}
"#,
            path::absolute(self.spec)?
        );
        let (types, examples) = self.examples();
        let calls = if self.makes_calls { calls::statements(self.api) } else { String::new() };
        let program = format!(
            "{PROGRAM}\nuse {side}_client as stock;\n\n\
             const TYPES: &[fn(&str) -> Outcome] = &[\n{types}];\n\n\
             fn call_each(api: &api::Client, checks: &mut Checks) {{\n{calls}}}\n"
        );
        let files = Files::from([
            // Two runs at once share a build folder, so their programs need different names.
            ("Cargo.toml".into(), manifest(project, &format!("tried-{name}"), "2024")),
            ("Cargo.lock".into(), fs::read_to_string(project.root.join("Cargo.lock"))?),
            ("build.rs".into(), build),
            ("pins.yaml".into(), self.pins.to_yaml()?),
            ("examples.json".into(), examples),
            ("src/main.rs".into(), program),
        ]);
        mirror(folder, &files, false)?;
        let results = output(&mut project.scratch_cargo(folder, "run --quiet"));
        let results = results.context("the generated code does not compile and run cleanly")?;
        Ok(serde_json::from_str(&results)?)
    }

    /// The rows of `TYPES`, and JSON that has each example with the number of its row.
    fn examples(&self) -> (String, String) {
        let (types, mut rows) = (Types::outside_models(&self.api.models), IndexSet::new());
        let examples = Value::from_iter(self.api.examples.iter().map(|example| {
            let (row, _) = rows.insert_full(format!("    again::<{}>,\n", types.text(&example.ty)));
            json!([row, example.value.to_string()])
        }));
        (String::from_iter(rows), examples.to_string())
    }
}

/// Every scratch app has the same dependencies, so that those are built once.
pub fn manifest(project: &Project, name: &str, edition: &str) -> String {
    let ours = |folder: &str| {
        format!("{{ path = {}, default-features = false }}", json!(project.root.join(folder)))
    };
    format!(
        r#"[package]
name = "{name}"
edition = "{edition}"

[workspace]
resolver = "3"

[dependencies]
merchant-client = {}
storefront-client = {}

[target.'cfg(not(target_arch = "wasm32"))'.dependencies]
serde_json = "1"
shopeazy-fake = {}
tokio = {{ version = "1", features = ["macros", "rt"] }}

[build-dependencies]
shopeazy-codegen = {}

[lints.rust]
warnings = "deny"

[profile.dev]
debug = false
incremental = false
"#,
        ours("merchant-client"),
        ours("storefront-client"),
        ours("tests/shopeazy-fake"),
        ours("shopeazy-codegen"),
    )
}
