//! Named actions: `once`, and what goes with it.
//!
//! An action with no entry has done nothing, so an entry is deleted once that is proven,
//! unless its key is worth keeping.

mod finish;
mod housekeeping;
mod named;
mod send;

pub use housekeeping::Unfinished;
