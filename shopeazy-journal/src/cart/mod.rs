//! A checkout: `pay`, the app's lookup, recovery, and what a person does.
//!
//! Each paragraph of modules imports only from those above it.

// The record is needed without the checkout too, to migrate, prune and pass on carts.
#[cfg_attr(not(feature = "checkout"), allow(dead_code, unused_imports))]
pub(crate) mod record;

#[cfg(feature = "checkout")]
mod api;
#[cfg(feature = "checkout")]
mod app_function;
#[cfg(feature = "checkout")]
pub(crate) mod rounds;

#[cfg(feature = "checkout")]
mod purchase;
#[cfg(feature = "checkout")]
mod receipt;

#[cfg(feature = "checkout")]
mod lookup;
#[cfg(feature = "checkout")]
mod paid;
#[cfg(feature = "checkout")]
mod review;

#[cfg(feature = "checkout")]
mod event;
#[cfg(feature = "checkout")]
mod outcome;
#[cfg(feature = "checkout")]
mod payments;

#[cfg(feature = "checkout")]
mod admin;
#[cfg(feature = "checkout")]
mod context;
#[cfg(feature = "checkout")]
mod recovery;

#[cfg(feature = "checkout")]
mod confirm;
#[cfg(feature = "checkout")]
mod pay;

#[cfg(feature = "checkout")]
mod checkout;

#[cfg(feature = "checkout")]
pub use self::{
    checkout::Checkout,
    event::{Event, NotPaid},
    lookup::Lookup,
    outcome::{Outcome, Pending, Processing, Started},
    paid::Paid,
    payments::Payments,
    record::{MAX_ORDERS_PER_CART, Standing},
    recovery::Recovery,
    review::Review,
};
