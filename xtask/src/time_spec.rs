//! `time-spec`: the generator's benchmark.

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::Result;
use serde_json::{Value, json};
use shopeazy_codegen::generator::emit::emit_for_app;
use shopeazy_codegen::generator::model::Side;
use shopeazy_codegen::generator::pins::Pins;
use shopeazy_codegen::generator::samples::samples;
use shopeazy_codegen::generator::{describe, load};
use tempfile::TempDir;

use crate::project;

pub fn run(file: &Path) -> Result<()> {
    let folder = TempDir::new()?;
    let large = folder.path().join(file.file_name().unwrap_or_default());
    let copies = ten_copies(&load::read(file)?);
    let text =
        if load::is_json(file) { format!("{copies:#}") } else { yaml_serde::to_string(&copies)? };
    fs::write(&large, text)?;

    println!("| Document | MB | Operations | Models | Lines of Rust | Seconds | Peak MB |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    // A process each, so that neither inherits the other's heap.
    for (title, file) in [("As given", file), ("Ten copies in one", &large)] {
        project::run(
            Command::new(env::current_exe()?).args(["time-spec", "--row", title]).arg(file),
        )?;
    }
    Ok(())
}

/// From reading the document to writing an app's file.
pub fn time(title: &str, file: &Path) -> Result<()> {
    let (folder, started) = (TempDir::new()?, Instant::now());
    let api = describe(file, Side::Merchant, &Pins::default())?.api;
    let code = emit_for_app(&api, &samples(&api)?.json)?;
    fs::write(folder.path().join("merchant.rs"), &code)?;
    let seconds = started.elapsed().as_secs_f64();

    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status
        .split_once("VmHWM:")
        .and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
    let peak =
        peak.map_or("Linux only".to_owned(), |kib: u64| (kib * 1024 / 1_000_000).to_string());
    let (size, lines) = (fs::metadata(file)?.len() as f64 / 1e6, code.lines().count());
    let (operations, models) = (api.operations.len(), api.emitted.len());
    println!("| {title} | {size:.1} | {operations} | {models} | {lines} | {seconds:.2} | {peak} |");
    Ok(())
}

fn ten_copies(document: &Value) -> Value {
    let mut all = json!({ "openapi": document["openapi"] });
    for number in 0..10 {
        let (mut copy, prefix) = (document.clone(), format!("Copy{number}"));
        redirect(&mut copy, &prefix);
        for (path, item) in copy["paths"].as_object().into_iter().flatten() {
            all["paths"][format!("/{prefix}{path}")] = item.clone();
        }
        for (kind, components) in copy["components"].as_object().into_iter().flatten() {
            for (name, component) in components.as_object().into_iter().flatten() {
                all["components"][kind][format!("{prefix}{name}")] = component.clone();
            }
        }
    }
    all
}

/// Points each reference at this copy's own components.
fn redirect(value: &mut Value, prefix: &str) {
    match value {
        Value::String(text) => {
            if let Some((kind, name)) =
                text.strip_prefix("#/components/").and_then(|rest| rest.split_once('/'))
            {
                *text = format!("#/components/{kind}/{prefix}{name}");
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| redirect(item, prefix)),
        Value::Object(fields) => fields.values_mut().for_each(|field| redirect(field, prefix)),
        _ => {}
    }
}
