//! SQLite, for the processes of one machine. It has one writer at a time, so one connection is all
//! that helps.

mod connect;
mod files;
mod forks;
mod rows;
mod schema;
mod url;

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use shopeazy_core::__private::Cause;

use self::files::Files;
use self::forks::OpenFile;
use super::database::Settings;
use super::database::{Commit, Database, DatabaseError, Key, Listed, Query, Row, Table, storage};
use super::queue::Store;
use super::sql::failed;
use super::thread::Thread;

/// Other processes cannot write while a checkpoint waits for a reader.
const CHECKPOINT_PATIENCE: Duration = Duration::from_millis(100);

struct Sqlite {
    /// Until it is closed.
    connection: Mutex<Option<Connection>>,
    /// It must outlast the connection.
    open_file: Mutex<Option<OpenFile>>,
    files: Files,
    secret: String,
    /// How long a statement waits for another process.
    patience: Duration,
}

pub(super) async fn open(url: &str, settings: Settings) -> Result<Store, Cause> {
    let (location, thread) = (url::parse(url)?, Thread::start()?);
    let opening = thread.handle.spawn_blocking(move || connect::connect(&location, settings));
    let database = opening.await.map_err(failed)??;
    let (mut store, worker) = Store::new(database, 1, settings.timeout);
    // Its calls block, and must not hold up the timers by which callers give up on a stalled disk.
    let handle = thread.handle.clone();
    thread.handle.spawn_blocking(move || handle.block_on(worker));
    store.host = Some(Box::new(thread));
    Ok(store)
}

/// Until then the files hold what was deleted. Another connection may be reading, so it can only be
/// tried. The caller must set the busy timeout back.
fn empty_log(connection: &Connection) -> rusqlite::Result<()> {
    connection.busy_timeout(CHECKPOINT_PATIENCE)?;
    connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
}

impl Sqlite {
    fn with<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T, DatabaseError>,
    ) -> Result<T, DatabaseError> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let closed = || DatabaseError::Unavailable(storage("the journal has been closed"));
        self.files.check().map_err(DatabaseError::Unavailable)?;
        work(connection.as_mut().ok_or_else(closed)?)
    }
}

impl Database for Sqlite {
    async fn load(&self, keys: &[&Key]) -> Result<Vec<Option<Row>>, DatabaseError> {
        self.with(|connection| keys.iter().map(|key| Ok(rows::load(connection, key)?)).collect())
    }

    async fn commit(&self, Commit { changes, .. }: Commit<'_>) -> Result<Vec<bool>, DatabaseError> {
        self.with(|connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let applied = changes.iter().map(|change| rows::apply(&transaction, change));
            let applied: Vec<_> = applied.collect::<Result<_, _>>()?;
            let landed = transaction.commit().map_err(failed).and_then(|()| self.files.check());
            landed.map(|()| applied).map_err(DatabaseError::Unavailable)
        })
    }

    async fn list(&self, table: Table, query: Query) -> Result<Vec<Listed>, DatabaseError> {
        self.with(|connection| Ok(rows::list(connection, table, query)?))
    }

    async fn drop_deleted_data(&self) -> Result<(), DatabaseError> {
        self.with(|connection| {
            let emptied = empty_log(connection);
            connection.busy_timeout(self.patience)?;
            Ok(emptied?)
        })
    }

    fn secret(&self) -> &str {
        &self.secret
    }

    async fn close(&self) -> Result<(), DatabaseError> {
        // The log stays if another connection is open.
        let _ = self.drop_deleted_data().await;
        let _open_file = self.open_file.lock().unwrap_or_else(PoisonError::into_inner).take();
        let connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner).take();
        connection.map_or(Ok(()), |it| it.close().map_err(|(_, error)| error.into()))
    }
}

impl From<rusqlite::Error> for DatabaseError {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::{ConstraintViolation, TooBig, Unknown};
        match error.sqlite_error_code() {
            None | Some(ConstraintViolation | TooBig | Unknown) => Self::Statement(failed(error)),
            Some(_) => Self::Unavailable(failed(error)),
        }
    }
}
