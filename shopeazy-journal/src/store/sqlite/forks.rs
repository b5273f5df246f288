//! Which files this process has open, or had when it was forked.
//!
//! SQLite notes its locks for the whole process. A forked child has the notes but not the locks, so a
//! connection that it opens to the same file takes none. The parent then thinks itself alone, and
//! deletes the log with the child's commits in it.

use std::path::{Path, PathBuf};
use std::process;
use std::sync::{Mutex, MutexGuard, PoisonError};

use shopeazy_core::__private::Cause;

use crate::store::database::storage;

/// Each with the process that opened it.
static OPEN: Mutex<Vec<(PathBuf, u32)>> = Mutex::new(Vec::new());

/// Lists a file as open, until it is dropped.
pub(super) struct OpenFile(PathBuf);

impl OpenFile {
    pub(super) fn note(path: &Path) -> Result<Self, Cause> {
        let path = path.canonicalize().map_err(|error| {
            storage(format!("the journal's file {path:?} cannot be used ({error})"))
        })?;
        let mut open = open_files();
        if open.iter().any(|(other, opener)| *other == path && *opener != process::id()) {
            return Err(storage(format!(
                "the journal's file {path:?} was open when this process was forked, and SQLite \
                 could lose commits here: close the journal before the fork, and open it after"
            )));
        }
        open.push((path.clone(), process::id()));
        Ok(Self(path))
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        let mut open = open_files();
        if let Some(index) = open.iter().position(|(path, _)| *path == self.0) {
            open.swap_remove(index);
        }
    }
}

fn open_files() -> MutexGuard<'static, Vec<(PathBuf, u32)>> {
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}
