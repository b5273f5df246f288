#![doc = include_str!("../README.md")]

mod attempt;
#[cfg(feature = "blocking")]
mod blocking;
mod builder;
mod journal;
mod once;
mod record;
mod slot;
mod store;

pub use builder::JournalBuilder;
pub use journal::{Journal, MAX_NAME_BYTES};
pub use once::Unfinished;
pub use shopeazy_core::{
    Advice, ApiClient, Call, Conflict, Error, ErrorKind, Response, RetryPolicy,
};

/// What the simulation builds on. Not a public API: it may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::store::{Change, Commit, Database, Key, Listed, Query, Row, Table, Trouble};
}
