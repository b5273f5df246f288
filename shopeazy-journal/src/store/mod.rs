//! Where records are kept. A store knows no rule: it applies a function to a row, and commits what
//! that leaves.
//!
//! A caller hands its function to the [`Store`] and waits. A worker takes what has arrived, and has
//! a [`Database`] commit it all at once.

mod batch;
mod database;
#[cfg(target_arch = "wasm32")]
mod indexeddb;
mod job;
#[cfg(not(target_arch = "wasm32"))]
mod open;
mod pages;
#[cfg(all(feature = "postgres", not(target_arch = "wasm32")))]
mod postgres;
mod queue;
#[cfg(all(any(feature = "sqlite", feature = "postgres"), not(target_arch = "wasm32")))]
mod sql;
#[cfg(all(feature = "sqlite", not(target_arch = "wasm32")))]
mod sqlite;
#[cfg(all(any(feature = "sqlite", feature = "postgres"), not(target_arch = "wasm32")))]
mod thread;
#[cfg_attr(not(any(feature = "sqlite", feature = "postgres")), allow(dead_code))]
mod upgrade;

pub use database::{Change, Commit, Database, DatabaseError, Key, Listed, Query, Row, Table};
pub(crate) use database::{INDEX_PROGRESS, Settings};
#[cfg(target_arch = "wasm32")]
pub(crate) use indexeddb::{open, schema_sql};
pub(crate) use job::Guess;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use open::{open, schema_sql};
pub(crate) use pages::OpenRows;
pub(crate) use queue::Store;
pub(crate) use upgrade::Upgrade;
