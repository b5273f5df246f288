//! What the journal asks of a database.

#![expect(missing_debug_implementations, missing_docs, reason = "plain data, with secrets")]

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use shopeazy_core::__private::Cause;
use shopeazy_core::ErrorKind;

use super::upgrade::BeginUpgrade;

/// The name of a row among the carts that is there only while the index by order id is not full. Its
/// details are the name of the last cart that was indexed. No cart can have this name.
pub(crate) const INDEX_PROGRESS: &str = "";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub connections: usize,
    pub timeout: Duration,
    pub may_create: bool,
    /// Rewrites the rows of version 1. `None` if no earlier version may be migrated.
    pub upgrade: Option<BeginUpgrade>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Table {
    Entries,
    Carts,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub table: Table,
    pub name: Arc<str>,
}

/// A record as a table holds it. Times are in Unix seconds.
#[derive(Clone)]
pub struct Row {
    /// Random, and new with each change.
    pub revision: i64,
    /// An entry's operation, or a cart's state.
    pub label: String,
    /// When an entry's key was first sent, or when a cart is next due.
    pub time: i64,
    /// `None` while the record is open.
    pub finished: Option<i64>,
    /// Shared, since a row is cloned several times on its way.
    pub details: Arc<str>,
    /// The orders of a cart, if the index by order id must change with this revision. They are added
    /// to the index, and an empty list takes the cart out of it. A row that was read has `None`.
    pub order_ids: Option<Arc<[String]>>,
}

/// Replaces one row, if it is still as it was read.
pub struct Change<'a> {
    pub key: &'a Key,
    /// The revision that it must have, or `None` if it must be missing.
    pub from: Option<i64>,
    /// `None` deletes it.
    pub to: Option<&'a Row>,
}

impl Change<'_> {
    /// Whether the index by order id must drop this row's cart.
    pub fn clears_index(&self) -> bool {
        let has_no_orders = |row: &Row| row.order_ids.as_ref().is_some_and(|ids| ids.is_empty());
        self.key.table == Table::Carts && self.to.is_none_or(has_no_orders)
    }

    /// The ids that the index must have for this row's cart.
    pub fn ids_to_index(&self) -> &[String] {
        self.to.and_then(|row| row.order_ids.as_deref()).unwrap_or_default()
    }
}

/// Changes to make in one transaction, each of a different row.
pub struct Commit<'a> {
    pub changes: &'a [Change<'a>],
    /// It is for several callers, and so must not wait long for a row that one of them needs.
    pub is_shared: bool,
}

#[derive(Clone)]
pub enum Query {
    /// At most `limit` of the rows that are not finished and whose time is at most `until`. They come
    /// by time and then by name, from the first that is `after` this time and name.
    Open { until: i64, after: (i64, String), limit: u16 },
    /// The carts that may have an order of this id. Their records say which of them do.
    WithOrder { id: String },
    /// At most `limit` of those that finished before this time.
    Finished { before: i64, limit: u16 },
    /// At most `limit` of all rows, from the first whose name comes after this one.
    After { name: String, limit: u16 },
}

/// A row without its details.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Listed {
    pub name: String,
    pub label: String,
    pub time: i64,
}

pub enum DatabaseError {
    /// Nothing was changed, and a single row or table may be to blame.
    Statement(Cause),
    /// The database failed. A commit may have landed, or may yet.
    Unavailable(Cause),
}

/// Every change is on disk before it is reported.
pub trait Database: Send + Sync + 'static {
    /// The time, if it has a clock of its own.
    fn now(&self) -> impl Future<Output = Result<Option<SystemTime>, DatabaseError>> + Send {
        async { Ok(None) }
    }

    /// A result for each key.
    fn load(
        &self,
        keys: &[&Key],
    ) -> impl Future<Output = Result<Vec<Option<Row>>, DatabaseError>> + Send;

    /// Says which of the changes applied. The others met another revision.
    fn commit(
        &self,
        commit: Commit<'_>,
    ) -> impl Future<Output = Result<Vec<bool>, DatabaseError>> + Send;

    fn list(
        &self,
        table: Table,
        query: Query,
    ) -> impl Future<Output = Result<Vec<Listed>, DatabaseError>> + Send;

    /// Removes the copies of deleted data that the database's own files still hold, if it can.
    fn drop_deleted_data(&self) -> impl Future<Output = Result<(), DatabaseError>> + Send {
        async { Ok(()) }
    }

    /// The random text that was made with the journal, from which its keys are derived.
    fn secret(&self) -> &str;

    /// Comes after everything else.
    fn close(&self) -> impl Future<Output = Result<(), DatabaseError>> + Send {
        async { Ok(()) }
    }
}

impl Key {
    pub(crate) fn new(table: Table, name: &str) -> Self {
        Self { table, name: name.into() }
    }
}

impl From<DatabaseError> for Cause {
    fn from(error: DatabaseError) -> Self {
        let (DatabaseError::Statement(cause) | DatabaseError::Unavailable(cause)) = error;
        cause
    }
}

pub(super) fn storage(why: impl Into<Cow<'static, str>>) -> Cause {
    Cause::new(ErrorKind::Storage, why)
}

#[cfg(any(feature = "sqlite", feature = "postgres", target_arch = "wasm32"))]
pub(super) fn no_journal() -> Cause {
    storage("there is no journal in this database, and creating its tables is turned off")
}

/// `obstacle` is why it was not migrated.
#[cfg(any(feature = "sqlite", feature = "postgres", target_arch = "wasm32"))]
pub(super) fn needs_migration(obstacle: impl std::fmt::Display) -> Cause {
    storage(format!(
        "the journal is of an earlier release, and was not migrated, as {obstacle}: run \
         `shopeazy-journal migrate` or `Journal::migrate`, as the owner of its tables"
    ))
}

pub(super) fn no_response_within(time: Duration) -> Cause {
    storage(format!("the journal's database did not respond within {time:?}"))
}
