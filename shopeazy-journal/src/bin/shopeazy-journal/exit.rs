//! How the tool ends.

use std::fmt::Display;

use shopeazy_journal::{Error, ErrorKind};

/// Monitors depend on these numbers, which `--help` lists.
#[derive(Clone, Copy)]
pub enum Exit {
    Fine = 0,
    NeedsPerson = 1,
    Usage = 2,
    NotFoundOrRefused = 3,
    Failed = 4,
}

pub struct ToolError {
    pub exit: Exit,
    pub message: String,
}

impl ToolError {
    pub fn new(exit: Exit, message: impl Display) -> Self {
        Self { exit, message: message.to_string() }
    }
}

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        let exit = match error.kind() {
            ErrorKind::InvalidConfig => Exit::Usage,
            ErrorKind::InvalidRequest => Exit::NotFoundOrRefused,
            _ => Exit::Failed,
        };
        Self::new(exit, error)
    }
}
