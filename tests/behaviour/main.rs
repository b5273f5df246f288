//! The SDK through its public API, a file per behaviour. They are one program, so it links once.

mod advice;
mod answers;
mod blocking;
mod budget;
mod configuration;
#[cfg(any(feature = "rustls", feature = "native-tls"))]
mod connections;
mod corrections;
mod credentials;
mod doubt;
mod error_bodies;
mod gzip;
mod hooks;
mod key_memory;
mod keys;
mod lists;
mod models;
mod numbers_in_traces;
mod odd_json;
mod one_request;
mod processes;
mod recipes;
mod requests;
mod retries;
mod saved_calls;
mod secrets;
mod shared_keys;
mod store_keys;
mod support;
#[cfg(any(feature = "rustls", feature = "native-tls"))]
mod tls;
mod traces;
