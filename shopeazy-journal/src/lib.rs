#![doc = include_str!("../README.md")]

mod attempt;
#[cfg(feature = "blocking")]
mod blocking;
mod builder;
#[cfg(feature = "checkout")]
mod checkout;
mod journal;
// Its snippets need other crates too, so the workspace's tests compile them.
#[cfg(all(doc, not(doctest)))]
pub mod manual;
mod once;
mod record;
mod slot;
mod status;
mod store;
mod stored;
mod trace;
mod upkeep;

pub use builder::JournalBuilder;
#[cfg(feature = "checkout")]
pub use checkout::{
    Checkout, Event, MAX_ORDERS_PER_CART, NotPaid, Outcome, Paid, Recovery, Review,
};
pub use journal::{Journal, MAX_NAME_BYTES};
pub use once::Unfinished;
pub use record::Reason;
pub use shopeazy_core::{
    Advice, ApiClient, Call, Conflict, Error, ErrorKind, Response, RetryPolicy,
};
pub use status::{Stage, Status};

/// What the simulation builds on. Not a public API: it may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::store::{Change, Commit, Database, Key, Listed, Query, Row, Table, Trouble};
}
