//! A SQLite database on disk, which in WAL mode is three files.

use std::fs::OpenOptions;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use shopeazy_core::__private::Cause;

use crate::store::database::storage;

/// The files as they were when the database was opened, each with its identity.
#[derive(Default)]
pub(super) struct Files(Vec<(PathBuf, u64)>);

impl Files {
    pub(super) fn of(database: &str) -> Self {
        let paths = ["", "-wal", "-shm"].map(|suffix| PathBuf::from(format!("{database}{suffix}")));
        Self(Vec::from_iter(
            paths
                .into_iter()
                .filter_map(|path| identity(&path).ok().map(|identity| (path, identity))),
        ))
    }

    /// SQLite goes on writing to a file that has been deleted, where no later process would look.
    pub(super) fn check(&self) -> Result<(), Cause> {
        match self.0.iter().find(|(path, opened)| identity(path).ok() != Some(*opened)) {
            Some((path, _)) => {
                Err(storage(format!("the journal's file {path:?} has been deleted or replaced")))
            }
            None => Ok(()),
        }
    }
}

/// Only its owner may read a new file, since a response holds an order's access token.
pub(super) fn create(path: &Path) -> Result<(), Cause> {
    // Closing a file drops this process's locks on it, so no other thread may have it open yet.
    static CREATING: Mutex<()> = Mutex::new(());
    let _only_one = CREATING.lock();
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path).map(drop) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            let why = format!("the journal's file {path:?} cannot be created ({error})");
            Err(storage(why).with_source(error))
        }
        _ => Ok(()),
    }
}

/// Asking Linux for a file's times too would make its next sync a third slower.
#[cfg(target_os = "linux")]
fn identity(path: &Path) -> io::Result<u64> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
    Ok(statx(CWD, path, AtFlags::empty(), StatxFlags::INO)?.stx_ino)
}

#[cfg(all(unix, not(target_os = "linux")))]
fn identity(path: &Path) -> io::Result<u64> {
    path.metadata().map(|file| std::os::unix::fs::MetadataExt::ino(&file))
}

/// Elsewhere an open file cannot be replaced.
#[cfg(not(unix))]
fn identity(path: &Path) -> io::Result<u64> {
    path.metadata().map(|_| 0)
}
