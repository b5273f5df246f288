#![doc = include_str!("../README.md")]

mod error;
/// What the project's own tools build on. Not a public API: it may change in any release.
#[doc(hidden)]
#[allow(missing_debug_implementations)]
pub mod generator;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, ensure};

pub use error::Error;
use generator::emit::emit_for_app;
use generator::model::{Purpose, Side};
use generator::pins::Pins;
use generator::{describe_for, samples, select};

/// More would bury the rest of a build's output.
const MOST_WARNINGS: usize = 20;

/// Starts on an OpenAPI 3.0 or 3.1 file, in JSON or YAML, of the Storefront API. The app must depend
/// on `storefront-client`.
///
/// Placing and paying for an order take a key, as does any write that declares the header
/// `Idempotency-Key`. Other writes take none, and so are not resent once they may have applied.
pub fn storefront(spec: impl AsRef<Path>) -> Builder {
    Builder::new(Side::Storefront, spec.as_ref())
}

/// Starts on an OpenAPI 3.0 or 3.1 file, in JSON or YAML, of the Merchant API. The app must depend
/// on `merchant-client`.
///
/// Every operation but a GET takes a key, whatever the file says.
pub fn merchant(spec: impl AsRef<Path>) -> Builder {
    Builder::new(Side::Merchant, spec.as_ref())
}

/// What to generate from one file. Start with [`storefront`] or [`merchant`].
///
/// A relative path is from the folder of the app's `Cargo.toml`, in which Cargo runs `build.rs`.
#[derive(Clone, Debug)]
#[must_use = "nothing is written until `generate` is called"]
pub struct Builder {
    side: Side,
    spec: PathBuf,
    only: Option<Vec<String>>,
    pins: Option<PathBuf>,
    file_name: PathBuf,
    purpose: Purpose,
}

impl Builder {
    fn new(side: Side, spec: &Path) -> Self {
        Self {
            side,
            spec: spec.to_owned(),
            only: None,
            pins: None,
            file_name: format!("{}.rs", side.name()).into(),
            purpose: Purpose::Code,
        }
    }

    /// Generates only the operations with these ids or tags, and the models that they need. A large
    /// file then compiles much sooner. Names and types are the same as without it.
    ///
    /// A second call adds to the first. An entry that matches nothing is an error.
    pub fn only(mut self, ids_or_tags: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let entries = ids_or_tags.into_iter().map(|entry| entry.as_ref().to_owned());
        self.only.get_or_insert_default().extend(entries);
        self
    }

    /// Applies a pin file, which chooses names, says how a list pages, and fixes the spec's mistakes
    /// while the spec itself stays unedited. [The crate's page](crate#pins) has its format.
    pub fn pins(self, file: impl AsRef<Path>) -> Self {
        Self { pins: Some(file.as_ref().to_owned()), ..self }
    }

    /// Names the file in `OUT_DIR`, in the place of `storefront.rs` or `merchant.rs`. A second spec
    /// of one API needs this, or it would replace the first one's code.
    pub fn file_name(self, name: impl AsRef<Path>) -> Self {
        Self { file_name: name.as_ref().to_owned(), ..self }
    }

    /// Writes the code to a file in `OUT_DIR`, for `include!`. It has Cargo show any warnings, and
    /// run the build script again when the spec or the pins change.
    ///
    /// # Errors
    ///
    /// If the spec or the pins cannot be read or do not agree, if an entry of [`only`](Self::only)
    /// matches nothing, or if this is not a build script. Nothing is then written.
    pub fn generate(self) -> Result<(), Error> {
        for input in [&self.spec].into_iter().chain(&self.pins) {
            tell_cargo("rerun-if-changed", &input.display().to_string());
        }
        let (code, warnings) = self.__code().map_err(Error::new)?;
        let spec = self.spec.display();
        for warning in warnings.iter().take(MOST_WARNINGS) {
            tell_cargo("warning", &format!("{spec}: {warning}"));
        }
        if let Some(more @ 1..) = warnings.len().checked_sub(MOST_WARNINGS) {
            tell_cargo("warning", &format!("{spec}: {more} more warnings are not shown"));
        }
        self.write(&code).map_err(Error::new)
    }

    /// Also gives each example in the spec a type, for `cargo xtask try-spec`.
    #[doc(hidden)]
    pub fn __with_example_types(self) -> Self {
        Self { purpose: Purpose::Trial, ..self }
    }

    /// The code and the warnings, with nothing written.
    #[doc(hidden)]
    pub fn __code(&self) -> anyhow::Result<(String, Vec<String>)> {
        let pins = self.pins.as_deref().map(Pins::read).transpose()?.unwrap_or_default();
        let mut api = describe_for(self.purpose, &self.spec, self.side, &pins)?.api;
        if let Some(entries) = &self.only {
            select::keep_only(&mut api, entries)
                .with_context(|| format!("cannot generate from {}", self.spec.display()))?;
        }
        let samples = samples::samples(&api)?;
        let notes = api.fallbacks.iter().chain(&api.warnings).chain(&samples.warnings);
        Ok((emit_for_app(&api, &samples.json)?, notes.map(ToString::to_string).collect()))
    }

    fn write(&self, code: &str) -> anyhow::Result<()> {
        let name = self.file_name.as_os_str();
        ensure!(
            self.file_name.file_name() == Some(name),
            "`file_name` is {name:?}, but must be a name with no folder, such as \"orders.rs\""
        );
        let folder = env::var_os("OUT_DIR").context("OUT_DIR is not set: call this in build.rs")?;
        let file = Path::new(&folder).join(name);
        fs::write(&file, code).with_context(|| format!("cannot write {}", file.display()))
    }
}

/// On one line, or text from a spec could give Cargo an instruction of its own.
fn tell_cargo(instruction: &str, text: &str) {
    println!("cargo::{instruction}={}", text.replace(char::is_control, " "));
}
