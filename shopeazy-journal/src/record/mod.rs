//! What the journal knows of an action, and the rules that change it. Nothing here does I/O.
//!
//! The types are a stored format: see `docs/internals/formats.md`.

mod by_request;
#[cfg(feature = "checkout")]
pub(crate) mod cart;
mod doubt;
mod entry;
mod likeness;
mod response;
mod review;
mod rules;

pub(crate) use doubt::{InDoubt, Request};
pub(crate) use entry::{CLAIM, Entry, State};
pub(crate) use likeness::Likeness;
pub(crate) use response::{Heard, StoredResponse};
pub use review::Reason;
pub(crate) use rules::{Ending, Failed, Ticket, Turn};
use shopeazy_core::__private::Cause;
use shopeazy_core::{Conflict, ErrorKind};

/// serde's own message may quote a body.
pub(crate) fn damaged() -> Cause {
    Cause::new(ErrorKind::Storage, "the journal's record for this name is damaged")
}

/// Why a person cannot mark something yet.
pub(crate) fn still_running() -> Cause {
    Cause::conflict(
        Conflict::InDoubt,
        "an attempt may still be running, so wait until its time is up",
    )
}
