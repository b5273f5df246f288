//! A cart that needs a person.

use std::fmt;

use super::receipt::Receipt;
use super::record::{Cart, Subject};
use crate::slot::Slot;
use crate::status::Reason;

/// A cart that a person must look up at ShopEazy, and then [mark as paid](crate::Journal::mark_paid)
/// or [not](crate::Journal::mark_not_paid), or refund. Its `Display` gives the reason, the note and
/// the orders on one line.
#[derive(Clone)]
pub struct Review {
    pub(super) receipt: Receipt,
    order_ids: Vec<String>,
    reason: Reason,
    note: Option<String>,
}

impl Review {
    pub(super) fn of(slot: &Slot<Cart>, reason: Reason) -> Self {
        let cart = slot.seen();
        Self {
            receipt: Receipt::of(slot, &Subject::Review(reason)),
            order_ids: cart.order_ids(),
            reason,
            note: cart.review_note().filter(|_| reason == Reason::Flagged).map(String::from),
        }
    }

    pub(super) fn paid_twice(slot: &Slot<Cart>, first: &str, second: &str) -> Self {
        Self {
            receipt: Receipt::of(slot, &Subject::PaidTwice(second.to_owned())),
            order_ids: vec![first.to_owned(), second.to_owned()],
            reason: Reason::PaidTwice,
            note: None,
        }
    }

    /// No acknowledgement stops it, since it may stand for a payment.
    pub(super) fn unreadable(slot: &Slot<Cart>) -> Self {
        Self { receipt: Receipt::of_nothing(slot), ..Self::of(slot, Reason::Unreadable) }
    }

    /// The cart's name.
    pub fn cart(&self) -> &str {
        self.receipt.cart()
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

    /// For [`Flagged`](Reason::Flagged), the text that your lookup gave in
    /// [`Standing::NeedsReview`](crate::Standing::NeedsReview). Escape it before you show it.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }
}

impl fmt::Debug for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Review")
            .field("cart", &self.cart())
            .field("reason", &self.reason)
            .field("order_ids", &self.order_ids)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.reason)?;
        if let Some(note) = &self.note {
            write!(f, " ({note:?})")?;
        }
        write!(f, "; its orders are {:?}", self.order_ids)
    }
}
