//! What recovery tells the app.

use std::fmt;

use shopeazy_core::Error;

use super::paid::Paid;
use super::receipt::Receipt;
use super::record::{Cart, Subject};
use super::review::Review;
use crate::slot::Slot;

/// How a cart ended, from [`Recovery`](crate::Recovery). It is exhaustive on purpose: a shop must
/// handle each.
///
/// An event comes at least once, and tells what was so when it was made. So a handler must be safe
/// to repeat, and must never turn a paid cart into an unpaid one.
#[derive(Clone, Debug)]
#[must_use = "an event comes again until it is acknowledged"]
pub enum Event {
    /// The cart's money is in.
    Paid(Paid),
    /// Nothing is under way, no money has been seen, and the shopper has not called `pay` or `abandon`
    /// for the [quiet period](crate::Payments::quiet). `Paid` can still follow, if the shopper comes
    /// back or finishes a payment that was given up.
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

impl Event {
    /// By what `slot` last saw.
    pub(super) fn of(slot: &Slot<Cart>, subject: &Subject) -> Self {
        let cart = slot.seen();
        match (subject, &cart.paid_by) {
            (Subject::Paid, Some(id)) => match cart.order(id).map(|order| Paid::of(slot, order)) {
                Some(Ok(paid)) => Self::Paid(paid),
                _ => Self::NeedsReview(Review::unreadable(slot)),
            },
            (Subject::PaidTwice(second), Some(first)) => {
                Self::NeedsReview(Review::paid_twice(slot, first, second))
            }
            (Subject::Paid | Subject::PaidTwice(_), None) => {
                Self::NeedsReview(Review::unreadable(slot))
            }
            (Subject::NotPaid, _) => {
                let receipt = Receipt::of(slot, subject);
                Self::NotPaid(NotPaid { receipt, order_ids: cart.order_ids() })
            }
            (Subject::Review(reason), _) => Self::NeedsReview(Review::of(slot, *reason)),
        }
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
    /// changed since, that is still reported. [`Recovery::run`](crate::Recovery::run) does this for you.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage). The event then comes again.
    pub async fn acknowledge(&self) -> Result<(), Error> {
        match self {
            Self::Paid(paid) => paid.acknowledge().await,
            Self::NotPaid(not_paid) => not_paid.receipt.acknowledge().await,
            Self::NeedsReview(review) => review.receipt.acknowledge().await,
        }
    }
}

impl NotPaid {
    /// The cart's name.
    pub fn cart(&self) -> &str {
        self.receipt.cart()
    }

    /// The unpaid orders that the cart is known to have placed.
    pub fn order_ids(&self) -> &[String] {
        &self.order_ids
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
