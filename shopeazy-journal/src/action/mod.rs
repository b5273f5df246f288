//! Named actions: `once`, `latest`, and what goes with them.

pub(crate) mod doubt;
pub(crate) mod entry;
mod finish;
mod housekeeping;
mod once;
mod rules;
mod send;

pub use housekeeping::Unfinished;
mod versions;
