//! The generator as a maintainer meets it. `tests/constructs` tests its output per construct.

mod app;
mod bad_input;
mod builder;
mod pins;
mod report;
mod samples;
mod swap;
mod try_spec;
mod warnings;

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use shopeazy_codegen::generator::describe;
use shopeazy_codegen::generator::model::{Api, Side};
use shopeazy_codegen::generator::pins::Pins;
use tempfile::TempDir;

use crate::project::{Files, Project, read_files};

fn project() -> Project {
    Project::at(None).unwrap()
}

fn first_release(file: &str) -> PathBuf {
    project().root.join("xtask/src/tests/first_release").join(file)
}

/// The project's files, with the first release's pins and these two specs.
fn files_with_specs(storefront: &str, merchant: &str) -> Files {
    let mut files = read_files(&project().root).unwrap();
    files.retain(|path, _| !path.starts_with("openapi"));
    for (api, spec) in [("storefront", storefront), ("merchant", merchant)] {
        let pins = fs::read_to_string(first_release(&format!("{api}.pins.yaml"))).unwrap();
        files.insert(format!("openapi/{api}.pins.yaml").into(), pins);
        files.insert(format!("openapi/{api}.yaml").into(), spec.into());
    }
    files
}

fn temporary_file(name: &str, content: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, content).unwrap();
    (folder, path)
}

fn api_of(name: &str, content: impl AsRef<[u8]>, side: Side, pins: &Pins) -> Result<Api> {
    let (_folder, path) = temporary_file(name, content);
    Ok(describe(&path, side, pins)?.api)
}

fn reference(name: impl std::fmt::Display) -> serde_json::Value {
    serde_json::json!({ "$ref": format!("#/components/schemas/{name}") })
}

#[track_caller]
fn assert_fails_with<T>(result: Result<T>, parts: &[&str]) {
    let message =
        format!("{:#}", result.err().unwrap_or_else(|| panic!("no error, for {parts:?}")));
    for part in parts {
        assert!(message.contains(part), "{message:?} does not say {part:?}");
    }
}
