//! Opening a file, and making it a journal.

use std::path::Path;
use std::sync::Mutex;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags};
use shopeazy_core::__private::Cause;

use super::Sqlite;
use super::files::{self, Files};
use super::forks::OpenFile;
use super::schema;
use super::url::SqliteFile;
use crate::store::database::{Settings, storage};
use crate::store::sql::failed;

const BUSY_PAUSE: Duration = Duration::from_millis(10);
/// macOS needs `fullfsync` to reach the disk. A request may hold a card, so it must not stay in a
/// free page.
const DURABLE: &str = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
                       PRAGMA checkpoint_fullfsync = ON; PRAGMA secure_delete = ON;";
/// A long reader makes the log grow, and only this lets it shrink again. It is just over the size at
/// which SQLite starts the log anew, since to grow a file costs more than to overwrite it.
const BOUNDED_LOG: &str = "PRAGMA journal_size_limit = 4194304";
/// 3.51.3, which mended a race between connections that could lose commits when the log starts anew.
const OLDEST_SQLITE: i32 = 3_051_003;

pub(super) fn connect(location: &SqliteFile, settings: Settings) -> Result<Sqlite, Cause> {
    check_library(rusqlite::version_number())?;
    let path = Path::new(&location.name);
    let may_create = settings.may_create && !location.is_read_only;
    match (location.is_in_memory, may_create && !location.must_exist) {
        (false, true) => files::create(path)?,
        (false, false) if !path.metadata().is_ok_and(|file| file.len() > 0) => {
            return Err(storage(format!("there is no journal at {path:?}")));
        }
        _ => {}
    }
    let open_file = (!location.is_in_memory).then(|| OpenFile::note(path)).transpose()?;
    let mut flags = OpenFlags::SQLITE_OPEN_NO_MUTEX;
    flags.set(OpenFlags::SQLITE_OPEN_READ_ONLY, location.is_read_only);
    flags.set(OpenFlags::SQLITE_OPEN_READ_WRITE, !location.is_read_only);
    flags.set(OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_CREATE, location.is_in_memory);
    let opened = match &location.vfs {
        Some(vfs) => Connection::open_with_flags_and_vfs(path, flags, vfs.as_str()),
        None => Connection::open_with_flags(path, flags),
    };
    let mut connection = opened.map_err(failed)?;
    // Well within the caller's own limit, so that it hears why.
    let patience = settings.timeout / 4;
    connection.busy_timeout(patience).map_err(failed)?;
    connection.execute_batch(DURABLE).map_err(failed)?;
    connection.execute_batch(BOUNDED_LOG).map_err(failed)?;

    // Before anything is written, so that a file which is not ours to use stays as it is.
    let upgrade = settings.upgrade.filter(|_| !location.is_read_only);
    let settings = Settings { may_create, upgrade, ..settings };
    schema::check(&connection, settings)?;
    use_wal(&connection, patience).map_err(failed)?;
    // Its reads also make the log and its index, which are watched from now on.
    let secret = schema::prepare(&mut connection, settings)?;
    connection.busy_timeout(patience).map_err(failed)?;
    let files = connection.path().filter(|_| !location.is_in_memory).map(Files::of);
    Ok(Sqlite {
        connection: Mutex::new(Some(connection)),
        open_file: Mutex::new(open_file),
        files: files.unwrap_or_default(),
        secret,
        patience,
    })
}

/// An app's build can put the system's SQLite, or SQLCipher, in the place of the bundled one.
fn check_library(version: i32) -> Result<(), Cause> {
    if version >= OLDEST_SQLITE {
        return Ok(());
    }
    let (major, minor, patch) = (version / 1_000_000, version / 1000 % 1000, version % 1000);
    Err(storage(format!(
        "this program has SQLite {major}.{minor}.{patch}, which can lose commits: link 3.51.3 or \
         later, such as the one that rusqlite bundles"
    )))
}

/// This switch ignores the busy timeout, so processes that start together must wait by hand.
fn use_wal(connection: &Connection, patience: Duration) -> rusqlite::Result<()> {
    let give_up = Instant::now() + patience;
    loop {
        match connection.query_row("PRAGMA journal_mode = WAL", [], |_| Ok(())) {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && Instant::now() < give_up =>
            {
                sleep(BUSY_PAUSE);
            }
            result => return result,
        }
    }
}

#[cfg(test)]
mod tests {
    use shopeazy_core::__private::journal::Failure;

    use super::check_library;

    #[test]
    fn a_sqlite_that_can_lose_commits_is_refused() {
        let error = Failure::outside_action("opening", check_library(3_051_002).unwrap_err());
        assert!(error.to_string().contains("SQLite 3.51.2"), "{error}");
        assert!(check_library(3_051_003).is_ok());
    }
}
