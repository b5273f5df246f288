//! When to send: delays, the budget and pacing. Whether a resend is safe is for `error::advice`.

mod budget;
mod decide;
mod line;
mod onset;
mod pace;
mod pacer;
mod places;
mod policy;
mod retries;
mod schedule;
mod tenant;

pub use budget::RetryBudget;
pub(crate) use line::{CallClass, Operation};
pub(crate) use pacer::PacerTurn;
pub(crate) use places::{Place, Places};
pub use policy::{RetryEvent, RetryPolicy};
pub(crate) use retries::Retries;
pub(crate) use tenant::Tenant;
