//! A cart of which it is not known yet whether it was charged.

use std::fmt;
use std::time::Duration;

use shopeazy_core::__private::journal::Failure;
use shopeazy_core::Error;

use super::table::ThisCall;
use crate::cart::api::NewOrder;
use crate::cart::purchase::read_input;
use crate::cart::record::{Cart, Input};
use crate::slot::Slot;

/// A cart that may have been charged, or may be about to be.
pub struct Pending {
    input: Option<Box<NewOrder>>,
    error: Option<Error>,
    in_doubt_for: Option<Duration>,
}

impl Pending {
    pub(super) fn of(slot: &Slot<Cart>, call: &ThisCall, failure: Option<Failure>) -> Self {
        let cart = slot.seen();
        let error = failure.map(|failure| failure.judge(true));
        if !call.owns(cart) {
            return Self { input: None, error, in_doubt_for: None };
        }
        let input = may_be_charged(cart, call).and_then(|input| read_input(input).ok());
        Self { input: input.map(Box::new), error, in_doubt_for: in_doubt_for(cart, slot.seen_at) }
    }

    /// With nothing of the cart in it.
    pub(super) fn because(failure: Failure) -> Self {
        Self { input: None, error: Some(failure.judge(true)), in_doubt_for: None }
    }

    /// What may have been charged, if that is known. It may differ from what the cart holds now.
    pub fn input(&self) -> Option<&NewOrder> {
        self.input.as_deref()
    }

    /// What went wrong in this call, if anything did.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// If a payment got no response, the time until the cart can move on from it. Until then the same
    /// input and card fetch that response, and any other gives `Pending` if that payment went through.
    /// `None` while its lookup gives no answer, since waiting is then not enough.
    pub fn in_doubt_for(&self) -> Option<Duration> {
        self.in_doubt_for
    }
}

/// The input that is nearest to taking money.
fn may_be_charged<'a>(cart: &'a Cart, call: &ThisCall) -> Option<&'a Input> {
    let being_sent = cart.sending.as_deref().and_then(|id| cart.order(id));
    let awaited = || cart.orders.iter().rfind(|order| order.is_awaited());
    let being_placed = || {
        let latest =
            cart.order_key.unanswered.last().filter(|_| cart.senders.lapses_at().is_some());
        latest?.input.as_ref()
    };
    let unknown = || cart.orders.iter().rfind(|order| !call.knows(order));
    let of_payment = being_sent.or_else(awaited).map(|order| &order.input);
    of_payment.or_else(being_placed).or_else(|| Some(&unknown()?.input))
}

fn in_doubt_for(cart: &Cart, now: u64) -> Option<Duration> {
    let in_doubt = cart.orders.iter().filter(|order| order.is_in_doubt());
    // Time alone ends no doubt while the lookup cannot tell.
    if in_doubt.clone().any(|order| order.failing.is_some()) {
        return None;
    }
    let deadline = in_doubt.filter_map(|order| order.deadline(cart.timing)).max()?;
    // Only a lookup that begins after the deadline ends the doubt.
    Some(Duration::from_secs(deadline.checked_sub(now)?.saturating_add(1)))
}

/// It leaves out the input, which is personal data.
impl fmt::Debug for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending")
            .field("error", &self.error)
            .field("in_doubt_for", &self.in_doubt_for)
            .finish_non_exhaustive()
    }
}
