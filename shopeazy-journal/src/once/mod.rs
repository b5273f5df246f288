//! Named actions: `once`, and what goes with it.
//!
//! An action with no entry has done nothing, so an entry is deleted once that is proven.

mod finish;
mod housekeeping;
mod named;
mod send;

pub use housekeeping::Unfinished;
