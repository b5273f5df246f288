// The first definition of a link wins, so these replace those of the README.
//! [manual]: manual
//! [other-writes]: manual::checkout#any-other-write
//! [testing]: manual::testing
//!
#![doc = include_str!("../README.md")]

mod client;
#[rustfmt::skip]
mod generated;

pub use client::Client;
pub use generated::models;
/// What the code from `shopeazy-codegen` builds on. Not a public API.
#[doc(hidden)]
pub use shopeazy_core::__private;
#[cfg(feature = "blocking")]
pub use shopeazy_core::BlockingItems;
#[doc(inline)]
pub use shopeazy_core::manual;
pub use shopeazy_core::{
    Advice, ApiClient, Attempt, Call, Conflict, Credentials, Error, ErrorCode, ErrorKind, FilePart,
    HeaderMap, IdempotencyKey, IntoIdempotencyKey, Items, Method, Multipart, Nullable, Page,
    Paging, Params, Raw, RawCall, Response, RetryBudget, RetryEvent, RetryPolicy, SavedCall,
    Secret, StatusCode, TemporaryError, Token, Typed, new_idempotency_key,
};

/// Sets up a [`Client`]. Start with [`Client::builder`].
pub type ClientBuilder = shopeazy_core::ClientBuilder<Client>;
