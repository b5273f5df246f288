//! When to send: delays, the budget and pacing. Whether a resend is safe is for `error::advice`.

mod budget;
mod pace;
mod pacer;
mod policy;
mod retries;
mod schedule;

pub use budget::RetryBudget;
pub(crate) use pacer::{Pacer, Turn};
pub use policy::{RetryEvent, RetryPolicy};
pub(crate) use retries::{Resend, Retries};
