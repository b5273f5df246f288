//! A checkout that ends: `pay`, recovery, and what a person does.

mod call;
mod commits;
mod event;
mod examine;
mod handle;
mod outcome;
mod people;
mod places;
mod question;
mod recovery;
mod resend;
mod row;

pub use event::{Event, NotPaid, Review};
pub use handle::Checkout;
pub use outcome::{Outcome, Paid};
pub use recovery::Recovery;

/// The most orders that one cart can place. Each distinct input is one.
pub const MAX_ORDERS_PER_CART: usize = crate::record::cart::MAX_ORDERS;
