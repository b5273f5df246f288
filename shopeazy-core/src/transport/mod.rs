//! One request in, one response out. Nothing outside this module names an HTTP library.

mod base_url;
mod body;
mod exchange;
#[cfg(target_arch = "wasm32")]
mod fetch;
#[cfg(not(target_arch = "wasm32"))]
mod native;

pub(crate) use base_url::BaseUrl;
pub use exchange::{BoxFuture, RawRequest, RawResponse, Transport};
pub(crate) use exchange::{IDEMPOTENT_REPLAY, TransportSettings, is_replay, request_id};
#[cfg(target_arch = "wasm32")]
pub(crate) use fetch::FetchTransport as PlatformTransport;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use native::NativeTransport as PlatformTransport;
