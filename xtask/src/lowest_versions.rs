//! `lowest-versions`: the published crates build with the oldest dependencies that they allow.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::package::LIBRARIES;
use crate::project::{self, Files, Project, mirror, output, read_files};

pub fn run(project: &Project) -> Result<()> {
    let metadata = output(&mut project.cargo("metadata --no-deps --format-version 1"))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"].as_array().context("cargo listed no packages")?;

    // An app that uses every library with every feature, and holds each dependency at its lowest.
    let mut lines = BTreeSet::new();
    for package in packages.iter().filter(|package| LIBRARIES.iter().any(|n| package["name"] == *n))
    {
        let manifest = Path::new(text(&package["manifest_path"]));
        let folder = Value::from(manifest.parent().and_then(Path::to_str));
        let features = package["features"].as_object().into_iter().flat_map(|all| all.keys());
        let features = Value::from_iter(features.map(String::as_str));
        lines.insert(format!("{} = {{ path = {folder}, features = {features} }}", package["name"]));

        let dependencies = package["dependencies"].as_array().into_iter().flatten();
        for dependency in dependencies.filter(|d| d["kind"].is_null() && d["path"].is_null()) {
            let lowest = text(&dependency["req"]).split(',').next().unwrap_or_default();
            let mut version = lowest.trim_start_matches(['^', '>', '=']).to_owned();
            version += &".0".repeat(2_usize.saturating_sub(version.matches('.').count()));
            let name = &dependency["name"];
            lines.insert(format!(
                r#"{name} = {{ version = "={version}", default-features = false }}"#
            ));
        }
    }
    let dependencies = Vec::from_iter(lines).join("\n");
    let manifest = format!(
        "[workspace]\n[package]\nname = \"lowest\"\nedition = \"2024\"\n[dependencies]\n{dependencies}"
    );
    let app = project.scratch("lowest");
    let files =
        Files::from([("Cargo.toml".into(), manifest), ("src/lib.rs".into(), String::new())]);
    mirror(&app, &files, false)?;
    project::run(&mut project.scratch_cargo(&app, "check --quiet"))?;

    // reqwest allows this tower-http, with which a bad `Location` looks like a request never sent.
    let copy = project.scratch("oldest-tower-http");
    mirror(&copy, &read_files(&project.root)?, false)?;
    let test = "test --quiet --package tests --no-default-features --test behaviour redirect";
    for arguments in ["update --quiet tower-http --precise 0.6.8", test] {
        project::run(&mut project.scratch_cargo(&copy, arguments))?;
    }
    Ok(())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
