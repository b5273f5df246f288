//! [manual]: manual
//! [checkout]: manual::checkout
//! [guarantees]: manual::guarantees
//! [other-writes]: manual::checkout#any-other-write
//!
#![doc = include_str!("../README.md")]

mod action;
#[cfg(feature = "blocking")]
mod blocking;
mod builder;
mod cart;
mod clock;
mod format;
mod journal;
mod keys;
mod lease;
mod migration;
mod name;
mod slot;
mod status;
mod store;
mod tasks;
mod trace;
mod turn;
mod upkeep;
mod waiting;

pub use action::Unfinished;
pub use builder::JournalBuilder;
#[cfg(feature = "checkout")]
pub use cart::{
    Checkout, Event, Lookup, MAX_ORDERS_PER_CART, NotPaid, Outcome, Paid, Payments, Pending,
    Processing, Recovery, Review, Standing, Started,
};
pub use journal::Journal;
pub use name::MAX_NAME_BYTES;
#[doc(inline)]
pub use shopeazy_core::manual;
pub use shopeazy_core::{
    Advice, ApiClient, Call, Conflict, Error, ErrorKind, Response, RetryPolicy,
};
pub use status::{Reason, Stage, Status};

/// What the simulation builds on. Not a public API: it may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::store::{
        Change, Commit, Database, DatabaseError, Key, Listed, Query, Row, Table,
    };
}
