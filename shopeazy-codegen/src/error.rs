//! An error that reads well when a build script's `main` returns it.

use std::fmt;

/// Why no code was generated. Its message names the file, the place in it and the cause.
pub struct Error(String);

impl Error {
    pub(crate) fn new(causes: anyhow::Error) -> Self {
        Self(format!("{causes:#}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The message alone, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
