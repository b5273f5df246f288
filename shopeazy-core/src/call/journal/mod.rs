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

use crate::client::{ApiClient, ClientCore};

/// The client that a checkout lends to its lookup. It has no default retry policy, and its errors,
/// which the journal traces, do not show the server's message.
pub fn client_for_lookup<Client: ApiClient>(client: &Client) -> Client {
    Client::from_core(ClientCore { is_for_lookup: true, ..client.core().clone() })
}
