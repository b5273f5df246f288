//! A checkout: `pay`, the app's lookup, recovery, and what a person does.

// The record is needed without the checkout too, to migrate, prune and pass on carts.
#[cfg_attr(not(feature = "checkout"), allow(dead_code, unused_imports))]
pub(crate) mod record;

#[cfg(feature = "checkout")]
mod admin;
#[cfg(feature = "checkout")]
mod checkout;
#[cfg(feature = "checkout")]
mod event;
#[cfg(feature = "checkout")]
mod lookup;
#[cfg(feature = "checkout")]
mod outcome;
#[cfg(feature = "checkout")]
mod pay;
#[cfg(feature = "checkout")]
mod payments;
#[cfg(feature = "checkout")]
mod purchase;
#[cfg(feature = "checkout")]
mod recovery;

#[cfg(feature = "checkout")]
pub use self::{
    checkout::Checkout,
    event::{Event, NotPaid, Review},
    lookup::Lookup,
    outcome::{Outcome, Paid, Started},
    payments::Payments,
    record::{MAX_ORDERS_PER_CART, Standing},
    recovery::Recovery,
};
