//! `generate` and `pin`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use shopeazy_codegen::generator::describe;
use shopeazy_codegen::generator::emit::emit;
use shopeazy_codegen::generator::model::{Api, Side};
use shopeazy_codegen::generator::pins::Pins;
use shopeazy_codegen::generator::samples::samples;

use crate::project::{Files, Project, mirror, read_files};

pub fn generate(project: &Project, only_check: bool) -> Result<()> {
    // Nothing is written until everything has been generated.
    let (mut outputs, mut for_the_fake) = (Vec::new(), Files::new());
    for side in Side::BOTH {
        let (api, pins) = describe_client(project, side)?;
        let samples = samples(&api)?;
        for note in api.fallbacks.iter().chain(&api.warnings).chain(&samples.warnings) {
            eprintln!("warning: {}: {note}", side.name());
        }
        if pins.extended_to(&api) != pins {
            eprintln!(
                "note: {}: not all is pinned; run `cargo xtask pin` before a release",
                side.name()
            );
        }
        outputs.push((
            project.root.join(format!("{}-client/src/generated", side.name())),
            emit(&api)?,
        ));
        for_the_fake.insert(format!("{}.json", side.name()).into(), samples.json);
        if side == Side::Storefront {
            outputs.push((project.root.join("shopeazy-codegen/src/generated"), resources(&api)));
        }
    }
    outputs.push((project.root.join("tests/shopeazy-fake/src/generated"), for_the_fake));
    outputs.push((project.root.join("shopeazy-core/manual/generated"), manual(project)?));
    for (folder, side, spec) in constructs(project) {
        let api = describe(&spec, side, &Pins::default())?.api;
        outputs.push((folder.join("generated"), emit(&api)?));
    }

    let mut differing = Vec::new();
    for (folder, files) in &outputs {
        differing.extend(mirror(folder, files, only_check)?);
    }
    let relative = differing.iter().map(|path| path.strip_prefix(&project.root).unwrap_or(path));
    let list: String = relative.map(|path| format!("\n  {}", path.display())).collect();
    ensure!(
        !only_check || list.is_empty(),
        "run `cargo xtask generate`; these are not current:{list}"
    );
    println!(
        "{}",
        if list.is_empty() {
            "The generated code is current.".into()
        } else {
            format!("Updated:{list}")
        }
    );
    Ok(())
}

pub fn pin(project: &Project) -> Result<()> {
    let mut outputs = Vec::new();
    for side in Side::BOTH {
        let (api, pins) = describe_client(project, side)?;
        let extended = pins.extended_to(&api);
        let pinned = describe(&spec_file(project, side)?, side, &extended)?.api;
        ensure!(
            emit(&pinned)? == emit(&api)?,
            "pinning would change the {} code, which is a fault of the generator; nothing was written",
            side.name()
        );
        let (operations, models) = (api.operations.len(), api.emitted.len());
        let report =
            format!("{}: {operations} methods and {models} models are pinned.", side.name());
        outputs.push((pin_file(project, side), extended.to_yaml()?, report));
    }
    for (file, text, report) in outputs {
        fs::write(file, text)?;
        println!("{report}");
    }
    generate(project, false)
}

/// An app's resource of one of these names derefs to the stock one.
fn resources(storefront: &Api) -> Files {
    let lines = storefront.resource_types.iter().map(|(method, ty)| format!("{method} {ty}\n"));
    Files::from([("stock_resources.txt".into(), lines.collect())])
}

/// A package holds only its own files, and not every checkout has symlinks. So rustdoc reads copies.
fn manual(project: &Project) -> Result<Files> {
    let mut pages = read_files(&project.root.join("docs"))?;
    pages.retain(|path, _| !path.starts_with("internals"));
    Ok(pages)
}

fn spec_file(project: &Project, side: Side) -> Result<PathBuf> {
    match &specs_in(&project.root.join("openapi"), side)[..] {
        [only] => Ok(only.clone()),
        _ => bail!("openapi/ must hold exactly one of {0}.yaml, {0}.yml and {0}.json", side.name()),
    }
}

fn describe_client(project: &Project, side: Side) -> Result<(Api, Pins)> {
    let pins = Pins::read(&pin_file(project, side))?;
    Ok((describe(&spec_file(project, side)?, side, &pins)?.api, pins))
}

fn pin_file(project: &Project, side: Side) -> PathBuf {
    project.root.join(format!("openapi/{}.pins.yaml", side.name()))
}

fn specs_in(folder: &Path, side: Side) -> Vec<PathBuf> {
    let names =
        ["yaml", "yml", "json"].map(|extension| folder.join(side.name()).with_extension(extension));
    names.into_iter().filter(|path| path.exists()).collect()
}

/// The generator's own test cases, whose expected output is committed and compiled.
pub fn constructs(project: &Project) -> Vec<(PathBuf, Side, PathBuf)> {
    let folders =
        fs::read_dir(project.root.join("tests/constructs/src")).into_iter().flatten().flatten();
    let mut constructs = Vec::new();
    for folder in folders.map(|entry| entry.path()) {
        for side in Side::BOTH {
            constructs.extend(
                specs_in(&folder, side).into_iter().map(|spec| (folder.clone(), side, spec)),
            );
        }
    }
    constructs
}
