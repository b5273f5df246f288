//! SQLite, for the processes of one machine.

use std::fs::{self, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use shopeazy_core::__private::Cause;
use shopeazy_core::ErrorKind;
use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, SqliteConnection};
use tokio::sync::{Mutex, MutexGuard};

use super::sql::{self, failed, sql_store};

/// How long another process may keep the file locked.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
const BUSY_PAUSE: Duration = Duration::from_millis(10);

pub(super) struct Sqlite {
    /// SQLite has one writer at a time. A queue for one connection is fairer and faster than its
    /// lock.
    connection: Mutex<SqliteConnection>,
    /// The file with its identity, unless the database is in memory.
    file: Option<(PathBuf, u64)>,
}

sql_store!(Sqlite);

impl Sqlite {
    /// Its processes share a machine, and so a clock.
    async fn time(&self) -> Result<Option<std::time::SystemTime>, Cause> {
        Ok(None)
    }

    /// SQLite goes on writing to a file that has been deleted, where no later process would look.
    async fn connection(&self) -> Result<MutexGuard<'_, SqliteConnection>, Cause> {
        let connection = self.connection.lock().await;
        match &self.file {
            Some((path, opened)) if identity(path).ok() != Some(*opened) => Err(Cause::new(
                ErrorKind::Storage,
                "the journal's file has been deleted or replaced",
            )),
            _ => Ok(connection),
        }
    }
}

pub(super) async fn open(url: &str) -> Result<Sqlite, Cause> {
    let options: SqliteConnectOptions = url.parse().map_err(sql::bad_url)?;
    let is_in_memory = url.ends_with(":memory:") || url.contains("mode=memory");
    let file = if is_in_memory { None } else { Some(create_file(options.get_filename())?) };
    let options = options
        .busy_timeout(BUSY_TIMEOUT)
        .synchronous(SqliteSynchronous::Full)
        // A request may hold a card, so it must not stay in a free page.
        .pragma("secure_delete", "ON")
        .disable_statement_logging();
    let mut connection = options.connect().await.map_err(failed)?;

    // Before anything is written, so that a file which is not ours to use stays as it is.
    let has_tables = has_tables(&mut connection).await?;
    use_wal(&mut connection).await?;
    if !has_tables {
        create_tables(&mut connection).await?;
    }
    Ok(Sqlite { connection: connection.into(), file })
}

/// Only its owner may read a new file, since a response holds an order's access token.
fn create_file(path: &Path) -> Result<(PathBuf, u64), Cause> {
    if path.as_os_str().is_empty() {
        return Err(Cause::invalid_config("the database's URL names no file"));
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut create = || {
        // Closing a file drops this process's locks on it, so no other thread may have it open yet.
        static CREATING: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _only_one = CREATING.lock();
        match options.write(true).create_new(true).open(path) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => Ok((std::path::absolute(path)?, identity(path)?)),
        }
    };
    create().map_err(|error| {
        let why = format!("the journal's file {path:?} cannot be created ({error})");
        Cause::new(ErrorKind::Storage, why).with_source(error)
    })
}

#[cfg(unix)]
fn identity(path: &Path) -> io::Result<u64> {
    fs::metadata(path).map(|file| std::os::unix::fs::MetadataExt::ino(&file))
}

/// Elsewhere an open file cannot be replaced.
#[cfg(not(unix))]
fn identity(path: &Path) -> io::Result<u64> {
    fs::metadata(path).map(|_| 0)
}

/// Fails if they are of another version.
async fn has_tables(connection: &mut SqliteConnection) -> Result<bool, Cause> {
    let query = sqlx::query("SELECT 1 FROM sqlite_master WHERE name = 'shopeazy_journal_schema'");
    if query.fetch_optional(&mut *connection).await.map_err(failed)?.is_none() {
        return Ok(false);
    }
    let version =
        sqlx::query_scalar(sql::READ_VERSION).fetch_one(connection).await.map_err(failed)?;
    sql::check_version(version).map(|()| true)
}

/// This switch ignores the busy timeout, so processes that start together must wait by hand.
async fn use_wal(connection: &mut SqliteConnection) -> Result<(), Cause> {
    const SQLITE_BUSY: &str = "5";
    let give_up = tokio::time::Instant::now() + BUSY_TIMEOUT;
    loop {
        match sqlx::query("PRAGMA journal_mode = WAL").execute(&mut *connection).await {
            Err(sqlx::Error::Database(error))
                if error.code().as_deref() == Some(SQLITE_BUSY)
                    && tokio::time::Instant::now() < give_up =>
            {
                tokio::time::sleep(BUSY_PAUSE).await;
            }
            result => return result.map(drop).map_err(failed),
        }
    }
}

async fn create_tables(connection: &mut SqliteConnection) -> Result<(), Cause> {
    let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await.map_err(failed)?;
    if !has_tables(&mut transaction).await? {
        sqlx::Executor::execute(&mut *transaction, sql::CREATE_TABLES).await.map_err(failed)?;
    }
    transaction.commit().await.map_err(failed)
}
