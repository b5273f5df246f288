//! Where entries are kept. A store knows no rule: it loads an entry, and replaces it atomically.

#[cfg(feature = "postgres")]
mod postgres;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use shopeazy_core::__private::{BoxFuture, Cause};
use shopeazy_core::ErrorKind;

/// A database that has gone silent must not hold a checkout for ever.
const TIMEOUT: Duration = Duration::from_secs(20);

/// The outcome of a store's work. After an error, a change may or may not have been made.
pub type Stored<'a, T> = BoxFuture<'a, Result<T, Cause>>;

/// An entry's name, its operation, and when its key was first sent.
pub type Listed = (String, String, i64);

/// An entry as a table holds it. Times are in Unix seconds.
#[derive(Clone)]
#[expect(missing_debug_implementations, missing_docs, reason = "plain data, with secrets")]
pub struct Row {
    /// Random, and new with each change.
    pub revision: i64,
    pub operation: String,
    pub first_sent: i64,
    pub finished: Option<i64>,
    pub details: String,
}

/// Every change is on disk before it is reported.
pub trait Store: Send + Sync {
    /// The entry of this name.
    fn load<'a>(&'a self, name: &'a str) -> Stored<'a, Option<Row>>;

    /// The database's time, if it has a clock of its own.
    fn now(&self) -> Stored<'_, Option<SystemTime>>;

    /// Stores `row` if there is no entry. If this fails and yet lands, it does so before any later
    /// change of the name. Otherwise it could bring back a request that was declined meanwhile,
    /// whose entry is gone again.
    fn create<'a>(&'a self, name: &'a str, row: &'a Row) -> Stored<'a, bool>;

    /// Stores `row` if the entry is at `revision`, or with `None`, if there is none. If this fails,
    /// it may still land at any time.
    fn put<'a>(&'a self, name: &'a str, revision: Option<i64>, row: &'a Row) -> Stored<'a, bool>;

    /// Deletes the entry if it is at `revision`.
    fn delete<'a>(&'a self, name: &'a str, revision: i64) -> Stored<'a, bool>;

    /// The entries that are not finished, oldest first.
    fn unfinished(&self) -> Stored<'_, Vec<Listed>>;

    /// Deletes some of the entries that finished before this time: few enough not to hold up a
    /// write.
    fn prune_some(&self, before: i64) -> Stored<'_, u64>;
}

pub(crate) async fn open(url: &str) -> Result<Arc<dyn Store>, Cause> {
    let needs =
        |feature| format!("this database needs the `{feature}` feature of shopeazy-journal");
    Err(Cause::invalid_config(match url.split_once(':').map(|(scheme, _)| scheme) {
        #[cfg(feature = "sqlite")]
        Some("sqlite") => return Ok(Arc::new(in_time(sqlite::open(url)).await?)),
        #[cfg(feature = "postgres")]
        Some("postgres" | "postgresql") => {
            return Ok(Arc::new(in_time(postgres::open(url)).await?));
        }
        Some(scheme) if scheme == "sqlite" => needs("sqlite"),
        Some(scheme) if ["postgres", "postgresql"].contains(&scheme) => needs("postgres"),
        _ => "the database's URL must start with sqlite:// or postgres://".to_owned(),
    }))
}

pub(crate) async fn in_time<T>(work: impl Future<Output = Result<T, Cause>>) -> Result<T, Cause> {
    tokio::time::timeout(TIMEOUT, work).await.unwrap_or_else(|_| {
        let why = format!("the journal's database did not respond within {TIMEOUT:?}");
        Err(Cause::new(ErrorKind::Storage, why))
    })
}
