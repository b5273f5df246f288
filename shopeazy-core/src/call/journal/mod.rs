//! The seam between the core and `shopeazy-journal`. The core reports, and the journal judges.
//!
//! The journal takes a call as a [`Write`], and has it sent under a key of its own. The core asks the
//! journal's [`Gate`] before each request, and ends with a [`Report`]. It keeps no doubt between two
//! sends. Only when the journal has judged the report does a [`Failure`] become an `Error`.

mod owner;
mod report;
mod write;

pub use owner::Owner;
pub use report::{Failure, Report};
pub use write::{Compared, Untaken, Write};

pub use super::decode::Expected;
pub use super::supervision::{Began, Evidence, Gate, Refusal};
