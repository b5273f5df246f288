//! `package`: the crates as a new user gets them, from a registry or from git.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tempfile::TempDir;

use crate::project::{self, Files, Project, mirror, output, read_files};

pub const LIBRARIES: [&str; 6] = [
    "shopeazy-codegen",
    "shopeazy-core",
    "storefront-client",
    "merchant-client",
    "shopeazy-journal",
    "shopeazy-fake",
];
const VERSION: &str = env!("CARGO_PKG_VERSION");
const MOST_CRATES: usize = 130;
const MOST_CRATES_FOR_CODEGEN: usize = 25;

pub fn run(project: &Project) -> Result<()> {
    let mut package = project.scratch_cargo(&project.root, "package --allow-dirty");
    project::run(package.args(LIBRARIES.map(|name| format!("--package={name}"))))?;
    // Outside the project, where no manifest of ours can reach them.
    let unpacked = TempDir::new()?;
    let mut patches = String::from("[patch.crates-io]\n");
    for name in LIBRARIES {
        let files = read_files(&project.scratch(&format!("build/package/{name}-{VERSION}")))?;
        for needed in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            ensure!(files.keys().any(|path| path == needed), "{name} is packaged without {needed}");
        }
        mirror(&unpacked.path().join(name), &files, false)?;
        patches += &format!("{name} = {{ path = {} }}\n", json!(unpacked.path().join(name)));
    }
    try_app(project, "the packaged crates", &json!(VERSION).to_string(), &patches)?;

    // A repository of its own, so that changes not yet committed are checked too.
    let repository = project.scratch("git");
    mirror(&repository, &read_files(&project.root)?, false)?;
    let commit = "-c user.name=xtask -c user.email=xtask@localhost commit --allow-empty --no-gpg-sign -m copy";
    for arguments in ["init --quiet", "add --all", commit] {
        output(project.command("git").current_dir(&repository).args(arguments.split(' ')))?;
    }
    let url = json!(format!("file://{}", repository.display()));
    try_app(project, "a git URL", &format!("{{ git = {url} }}"), "")
}

/// Runs the README's first program and two examples in a storefront-only app, whose dependencies on us are spelled as `source`.
fn try_app(project: &Project, title: &str, source: &str, patches: &str) -> Result<()> {
    let manifest = format!(
        r#"[package]
name = "app"
edition = "2024"
build = "own_operations/build.rs"

[[example]]
name = "own_operations"
path = "own_operations/main.rs"

[dependencies]
storefront-client = {source}
tokio = {{ version = "1", features = ["macros", "rt-multi-thread"] }}

[build-dependencies]
shopeazy-codegen = {source}

[dev-dependencies]
merchant-client = {source}
shopeazy-fake = {source}
shopeazy-journal = {source}

[profile.dev]
debug = false

{patches}"#
    );
    let app = TempDir::new()?;
    let mut files = Files::from([
        ("Cargo.toml".into(), manifest),
        ("Cargo.lock".into(), fs::read_to_string(project.root.join("Cargo.lock"))?),
        ("src/lib.rs".into(), String::new()),
    ]);
    let examples = read_files(&project.root.join("examples"))?;
    files.insert("examples/checkout.rs".into(), examples[Path::new("checkout.rs")].clone());
    files.insert("examples/first.rs".into(), first_program(project)?);
    files.extend(examples.into_iter().filter(|(path, _)| path.starts_with("own_operations")));
    mirror(app.path(), &files, false)?;
    let cargo = |arguments| output(&mut project.scratch_cargo(app.path(), arguments));
    let printed = cargo("run --quiet --example first")?;
    ensure!(printed.trim_end().ends_with("Requests 2, orders 1"), "from {title}:\n{printed}");
    let printed = cargo("run --quiet --example checkout")?;
    ensure!(printed.trim_end().ends_with("pages 2, payments 1"), "from {title}:\n{printed}");
    let printed = cargo("run --quiet --example own_operations")?;
    ensure!(printed.trim_end().ends_with("deletions 1"), "from {title}:\n{printed}");

    let whole = cargo("tree --quiet --edges normal,build --prefix none")?;
    let pruned = cargo("tree --quiet --edges normal,build --prefix none --prune shopeazy-codegen")?;
    let crates = crates_in(&pruned);
    let added = crates_in(&whole).len() - crates.len();
    ensure!(
        added <= MOST_CRATES_FOR_CODEGEN,
        "the build script adds {added} crates, over {MOST_CRATES_FOR_CODEGEN}"
    );
    let is_stray = |line: &&str| {
        ["merchant-client", "shopeazy-fake", "shopeazy-journal", "rusqlite", "xtask"]
            .iter()
            .any(|n| line.starts_with(n))
    };
    ensure!(
        !crates.iter().any(is_stray),
        "a storefront app builds more of our crates than it needs"
    );
    ensure!(
        crates.len() <= MOST_CRATES,
        "a storefront app builds {} crates, over {MOST_CRATES}",
        crates.len()
    );
    println!(
        "From {title}: one checkout paid, by an app of {} crates, itself included. Its build script adds {added}.",
        crates.len()
    );
    Ok(())
}

fn first_program(project: &Project) -> Result<String> {
    let readme = fs::read_to_string(project.root.join("README.md"))?;
    let (_, rest) = readme.split_once("```rust\n").context("the README has no program")?;
    let (program, _) = rest.split_once("```").context("the README's program has no end")?;
    Ok(program.to_owned())
}

fn crates_in(tree: &str) -> BTreeSet<&str> {
    tree.lines().map(|line| line.trim_end_matches(" (*)")).collect()
}
