//! The seam between the core and `shopeazy-journal`. The core reports, and the journal judges.
//!
//! The journal takes a call as a [`Write`], and has it sent under an entry's key. The core asks its
//! [`Gate`] before each request, and ends with a [`Report`] of [`Facts`]. Only when the journal has
//! judged those does a [`Failure`] become an `Error`, which is logged then.

mod owner;
mod report;
mod write;

pub use owner::Owner;
pub use report::{Failure, Report};
pub use write::{Compared, Write};

pub use super::decode::Expected;
pub use super::supervision::{Facts, Gate, Said};
