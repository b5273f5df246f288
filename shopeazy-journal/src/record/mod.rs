//! What the journal knows of an action, and the rules that change it. Nothing here does I/O.
//!
//! The types are a stored format: see `docs/journal.md`.

mod doubt;
mod entry;
mod likeness;
mod response;
mod rules;

pub(crate) use doubt::{InDoubt, Request};
pub(crate) use entry::{Entry, State};
pub(crate) use likeness::Likeness;
pub(crate) use response::StoredResponse;
pub(crate) use rules::{Ending, Ticket, Turn};
use shopeazy_core::__private::Cause;
use shopeazy_core::ErrorKind;

/// serde's own message may quote a body.
pub(crate) fn damaged() -> Cause {
    Cause::new(ErrorKind::Storage, "the journal's entry for this name is damaged")
}
