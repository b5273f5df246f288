//! [manual]: manual
//!
#![doc = include_str!("../README.md")]

/// Opens a doc example with a running `fake`, a storefront client `shop` and an order `input`.
macro_rules! example {
    () => {
        r#" ```
 use shopeazy_fake::{FakeShopEazy, Fault};
 use storefront_client::{models::*, *};
 # use std::time::Duration;
 # #[tokio::main(flavor = "current_thread")]
 # async fn main() -> Result<(), Box<dyn std::error::Error>> {

 let fake = FakeShopEazy::start().await;
 let shop = Client::builder("sez_pub_test").base_url(fake.url()).build()?;
 let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
 "#
    };
}

// Its snippets need the other crates, so the workspace's tests compile them.
#[cfg(not(doctest))]
pub mod manual;

// Each paragraph is a layer, and imports only from the layers above it. `tests/layers.rs` checks.

mod clock;
mod conflict;
mod lock;
mod safety;
mod secret;

mod cause;

mod json;
mod owner;
mod paging;
mod runtime;
mod stage;
mod wait;

mod history;
mod transport;

mod lineage;

mod memory;

mod key;

mod request;

mod model;

mod error;

mod retry;

mod client;

mod call;

mod list;

pub use call::{Call, Raw, RawCall, Response, SavedCall, Typed};
pub use cause::ErrorKind;
pub use client::{ApiClient, Attempt, ClientBuilder, Credentials, TemporaryError, Token};
pub use conflict::Conflict;
pub use error::{Advice, Error, ErrorCode};
pub use http::{HeaderMap, Method, StatusCode};
pub use key::{IdempotencyKey, IntoIdempotencyKey, new_idempotency_key};
#[cfg(feature = "blocking")]
pub use list::BlockingItems;
pub use list::{Items, Page};
pub use model::Nullable;
pub use paging::Paging;
pub use request::{FilePart, Multipart, Params};
pub use retry::{RetryBudget, RetryEvent, RetryPolicy};
pub use secret::Secret;

/// What the client crates, their generated code and the journal build on. Not a public API: it may
/// change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::call::{Decoder, journal};
    pub use crate::cause::Cause;
    pub use crate::client::{ApiClient, ClientCore};
    pub use crate::clock::{Instant, SystemClock, WallClock, sleep, timeout, unix_seconds};
    pub use crate::history::{key_expired, key_life_left};
    pub use crate::key::random_uuid;
    pub use crate::list::Page;
    pub use crate::model::for_generated_code::*;
    pub use crate::model::{
        Case, Decode, Fields, Fit, Misfit, Object, Probe, Reader, Tag, Union, Unlisted,
        UnlistedCase, UnlistedText, Writer, deserialize_object, deserialize_union, fit_union,
        read_case, read_field, serialize_object, write_case,
    };
    pub use crate::new_idempotency_key;
    pub use crate::owner::{Api, KeyScope};
    pub use crate::request::{Location, Request, Style};
    #[cfg(feature = "blocking")]
    pub use crate::runtime::Background;
    pub use crate::runtime::spawn;
    pub use crate::transport::{BoxFuture, RawRequest, RawResponse, Transport};
    pub use crate::{
        __api_client as api_client, __client_methods as client_methods, __object as object,
        __open_enum as open_enum, __params as params, __union as union,
    };
    pub use crate::{Call, FilePart, IntoIdempotencyKey, Method, Nullable, Paging, Params, Secret};
    pub use serde;
    pub use serde_json::Value;
    pub use std::collections::BTreeMap;
}
