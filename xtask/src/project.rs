//! Where the project's files are, and how its commands are run.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, path};

use anyhow::{Context, Result, ensure};
pub use shopeazy_codegen::generator::emit::Files;
use walkdir::{DirEntry, WalkDir};

pub struct Project {
    pub root: PathBuf,
}

impl Project {
    /// The project at `root`, or else the one that this program is part of.
    pub fn at(root: Option<PathBuf>) -> Result<Self> {
        let xtask = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
        let root = root.or_else(|| Path::new(&xtask).parent().map(Into::into));
        Ok(Self { root: path::absolute(root.context("cannot find the project")?)? })
    }

    /// A folder for work that is not kept.
    pub fn scratch(&self, name: &str) -> PathBuf {
        let target = env::var_os("CARGO_TARGET_DIR").and_then(|folder| path::absolute(folder).ok());
        target.unwrap_or_else(|| self.root.join("target")).join("scratch").join(name)
    }

    /// Cargo, for a package in a scratch folder. All of them share one build.
    pub fn scratch_cargo(&self, package: &Path, arguments: &str) -> Command {
        let mut command = self.cargo(arguments);
        command.current_dir(package).env("CARGO_TARGET_DIR", self.scratch("build"));
        command
    }

    /// Cargo with these arguments, which are split at spaces.
    pub fn cargo(&self, arguments: &str) -> Command {
        let mut command = self.command(env::var_os("CARGO").unwrap_or("cargo".into()));
        command.args(arguments.split_whitespace());
        command
    }

    /// A program, to run in the project's root.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root);
        // `cargo run` describes xtask in these. Build scripts that watch them would run again.
        let is_about_xtask =
            |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
        for (name, _) in env::vars_os().filter(|(name, _)| is_about_xtask(&name.to_string_lossy()))
        {
            command.env_remove(name);
        }
        command
    }
}

pub fn run(command: &mut Command) -> Result<()> {
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// Runs a command for its standard output. Its errors go to ours.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {}", describe(command)))?;
    ensure!(output.status.success(), "`{}` failed", describe(command));
    Ok(String::from_utf8(output.stdout)?)
}

fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_stem().unwrap_or_default();
    let words = [program].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

/// Every file below `folder`, which need not exist, but for hidden ones and Cargo's output.
pub fn read_files(folder: &Path) -> Result<Files> {
    let is_source = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_built = name == "target" || entry.path().join("CACHEDIR.TAG").exists();
        entry.depth() == 0 || !(name.starts_with('.') || is_built)
    };
    let entries = WalkDir::new(folder).into_iter().filter_entry(is_source).flatten();
    let entries = entries.filter(|entry| entry.path().is_file());
    let read = |path: &Path| -> Result<_> {
        let text =
            fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok((path.strip_prefix(folder)?.to_owned(), text))
    };
    entries.map(|entry| read(entry.path())).collect()
}

/// Makes `folder` hold exactly `files`, unless `only_check`. Returns the paths that differed.
pub fn mirror(folder: &Path, files: &Files, only_check: bool) -> Result<Vec<PathBuf>> {
    let existing = read_files(folder)?;
    let changed = files.iter().filter(|(path, text)| existing.get(*path) != Some(text));
    let stale = existing.keys().filter(|path| !files.contains_key(*path));
    let differing: Vec<_> = changed.map(|(path, _)| path).chain(stale).collect();
    for path in differing.iter().filter(|_| !only_check) {
        let target = folder.join(path);
        match files.get(*path) {
            Some(text) => fs::create_dir_all(target.parent().unwrap_or(folder))
                .and_then(|()| fs::write(&target, text)),
            None => fs::remove_file(&target),
        }
        .with_context(|| format!("cannot write {}", target.display()))?;
    }
    Ok(differing.into_iter().map(|path| folder.join(path)).collect())
}
