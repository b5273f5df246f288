//! The generator as a maintainer meets it. Its output per construct is tested in `tests/constructs`.

mod bad_input;
mod pins;
mod swap;
mod try_spec;

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use tempfile::TempDir;

use crate::generator::describe;
use crate::generator::model::{Api, Side};
use crate::generator::normalise::Examples;
use crate::generator::pins::Pins;
use crate::project::Project;

fn project() -> Project {
    Project::at(None).unwrap()
}

fn temporary_file(name: &str, content: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, content).unwrap();
    (folder, path)
}

fn api_of(name: &str, content: impl AsRef<[u8]>, side: Side, pins: &Pins) -> Result<Api> {
    let (_folder, path) = temporary_file(name, content);
    Ok(describe(&path, side, pins, Examples::Skip)?.api)
}

#[track_caller]
fn assert_fails_with<T>(result: Result<T>, parts: &[&str]) {
    let message =
        format!("{:#}", result.err().unwrap_or_else(|| panic!("no error, for {parts:?}")));
    for part in parts {
        assert!(message.contains(part), "{message:?} does not say {part:?}");
    }
}
