//! The retry helper's settings. Whether a resend is safe is decided in `error::advice`.

mod budget;
mod policy;
mod schedule;

pub use budget::RetryBudget;
pub(crate) use policy::Retries;
pub use policy::{RetryEvent, RetryPolicy};
