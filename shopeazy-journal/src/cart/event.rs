//! What recovery tells the app.

use std::fmt;

use shopeazy_core::Error;

use super::outcome::{Paid, Receipt};
use super::record::{Cart, CartState, PendingEvent, Subject};
use crate::slot::Slot;
use crate::status::Reason;

/// How a cart ended, from [`Recovery::next`](crate::Recovery::next). It is exhaustive on purpose: a
/// shop must handle each.
///
/// An event comes at least once, and tells what was so when it was made. So a handler must be safe
/// to repeat, and must never turn a paid cart into an unpaid one.
#[derive(Clone, Debug)]
#[must_use = "an event comes again until it is acknowledged"]
pub enum Event {
    /// The cart's money is in.
    Paid(Paid),
    /// Nothing is started or in doubt any more, and no money has been seen. `Paid` can still follow,
    /// if the shopper comes back or finishes a payment that was given up.
    NotPaid(NotPaid),
    /// A person must look at the cart.
    NeedsReview(Review),
}

/// A cart that has paid nothing.
#[derive(Clone)]
pub struct NotPaid {
    receipt: Receipt,
    order_ids: Vec<String>,
}

/// A cart that a person must look up at ShopEazy, and then [mark as paid](crate::Journal::mark_paid)
/// or [not](crate::Journal::mark_not_paid), or refund. Its `Display` gives the reason and the orders.
#[derive(Clone)]
pub struct Review {
    receipt: Receipt,
    order_ids: Vec<String>,
    reason: Reason,
}

impl Event {
    pub(super) fn of(slot: &Slot<Cart>, notice: &PendingEvent) -> Self {
        let (cart, receipt) = (slot.seen(), Receipt { slot: slot.clone(), id: Some(notice.id) });
        let review = |reason, order_ids| {
            Self::NeedsReview(Review { receipt: receipt.clone(), order_ids, reason })
        };
        match (&notice.subject, &cart.state) {
            (Subject::Paid, CartState::Paid(id)) => {
                let paid = cart.order(id).and_then(|order| Paid::of(slot, order).ok());
                paid.map_or_else(|| Self::unreadable(slot), Self::Paid)
            }
            (Subject::PaidTwice(second), CartState::Paid(first)) => {
                review(Reason::PaidTwice, vec![first.clone(), second.clone()])
            }
            (Subject::Paid | Subject::PaidTwice(_), _) => Self::unreadable(slot),
            (Subject::NotPaid, _) => {
                Self::NotPaid(NotPaid { receipt, order_ids: cart.order_ids() })
            }
            (Subject::Review(reason), _) => review(*reason, cart.order_ids()),
        }
    }

    /// No acknowledgement stops it, since it may stand for a payment.
    pub(super) fn unreadable(slot: &Slot<Cart>) -> Self {
        let (receipt, order_ids) =
            (Receipt { slot: slot.clone(), id: None }, slot.seen().order_ids());
        Self::NeedsReview(Review { receipt, order_ids, reason: Reason::Unreadable })
    }

    /// For a trace.
    pub(super) fn label(&self) -> &'static str {
        match self {
            Self::Paid(_) => "paid",
            Self::NotPaid(_) => "not_paid",
            Self::NeedsReview(_) => "needs_review",
        }
    }

    /// The cart's name.
    pub fn cart(&self) -> &str {
        match self {
            Self::Paid(paid) => paid.cart(),
            Self::NotPaid(not_paid) => not_paid.cart(),
            Self::NeedsReview(review) => review.cart(),
        }
    }

    /// Says that your app has dealt with this event, so that it need not come again. If the cart has
    /// changed since, that is still reported.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage). The event then comes again.
    pub async fn acknowledge(&self) -> Result<(), Error> {
        match self {
            Self::Paid(paid) => paid.acknowledge().await,
            Self::NotPaid(NotPaid { receipt, .. }) | Self::NeedsReview(Review { receipt, .. }) => {
                receipt.acknowledge().await
            }
        }
    }
}

impl NotPaid {
    /// The cart's name.
    pub fn cart(&self) -> &str {
        &self.receipt.slot.key.name
    }

    /// The unpaid orders that the cart is known to have placed.
    pub fn order_ids(&self) -> &[String] {
        &self.order_ids
    }
}

impl Review {
    /// The cart's name.
    pub fn cart(&self) -> &str {
        &self.receipt.slot.key.name
    }

    /// The orders to look up. For [`PaidTwice`](Reason::PaidTwice), the one that paid the cart, and
    /// then the one to refund.
    pub fn order_ids(&self) -> &[String] {
        &self.order_ids
    }

    /// Why it needs a person.
    pub fn reason(&self) -> Reason {
        self.reason
    }
}

impl fmt::Debug for NotPaid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NotPaid")
            .field("cart", &self.cart())
            .field("order_ids", &self.order_ids)
            .finish()
    }
}

impl fmt::Debug for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut debug = f.debug_struct("Review");
        debug
            .field("cart", &self.cart())
            .field("reason", &self.reason)
            .field("order_ids", &self.order_ids)
            .finish()
    }
}

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; its orders are {:?}", self.reason, self.order_ids)
    }
}
