//! Where records are kept. A store knows no rule: it applies a function to rows, and commits what
//! that leaves.
//!
//! A caller hands its function to the [`Store`] and waits. A worker takes what has arrived, and has
//! a [`Database`] commit it all at once.

mod batch;
mod database;
mod job;
mod open;
#[cfg(feature = "postgres")]
mod postgres;
mod queue;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
#[cfg(feature = "sqlite")]
mod sqlite;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod thread;

pub use database::{Change, Commit, Database, Key, Listed, Query, Row, Table, Trouble};
pub(crate) use job::Rows;
pub(crate) use open::{Settings, open, schema_sql};
pub(crate) use queue::Store;
