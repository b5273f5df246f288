//! What recovery tells the app.

use std::fmt;

use shopeazy_core::Error;

use super::outcome::{Paid, Receipt};
use crate::journal::Journal;
use crate::record::Reason;
use crate::record::cart::{Cart, Verdict};

/// How a cart ended, from [`Recovery::next`](crate::Recovery::next). It is exhaustive on purpose: a
/// shop must handle each.
///
/// An event comes at least once, and tells what was so when it was made. So a handler must be safe
/// to repeat, and must never turn a paid cart into an unpaid one.
#[derive(Clone, Debug)]
#[must_use = "an event comes again until it is acknowledged"]
pub enum Event {
    /// The cart is paid.
    Paid(Paid),
    /// The cart has paid nothing. It can still pay, if the shopper comes back.
    NotPaid(NotPaid),
    /// The journal cannot find out, so a person must.
    NeedsReview(Review),
}

/// A cart that has paid nothing.
#[derive(Clone)]
pub struct NotPaid {
    receipt: Receipt,
    order_ids: Vec<String>,
}

/// A cart that a person must look up at ShopEazy, and then
/// [mark as paid](Journal::mark_paid) or [not](Journal::mark_not_paid). Its `Display` gives the reason
/// and the orders.
#[derive(Clone)]
pub struct Review {
    receipt: Receipt,
    order_ids: Vec<String>,
    reason: Reason,
}

impl Event {
    /// `None` if the cart has no report.
    pub(super) fn of(journal: &Journal, name: &str, cart: &Cart, is_stray: bool) -> Option<Self> {
        let report = cart.report.as_ref()?;
        let receipt = Receipt { is_stray, ..Receipt::new(journal, name, report.id) };
        let order_ids = cart.order_ids();
        let reason = match report.verdict {
            _ if is_stray => Reason::OtherStore,
            Verdict::Paid { .. } => match Paid::of(journal, name, cart, None) {
                Ok(paid) => return paid.map(Self::Paid),
                Err(_) => Reason::Unreadable,
            },
            Verdict::NotPaid => return Some(Self::NotPaid(NotPaid { receipt, order_ids })),
            Verdict::NeedsReview(reason) => reason,
        };
        Some(Self::NeedsReview(Review { receipt, order_ids, reason }))
    }

    pub(super) fn unreadable(journal: &Journal, name: &str) -> Self {
        let receipt = Receipt::new(journal, name, 0);
        Self::NeedsReview(Review { receipt, order_ids: Vec::new(), reason: Reason::Unreadable })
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
            Self::NeedsReview(Review { reason: Reason::Unreadable, .. }) => Ok(()),
            Self::NotPaid(NotPaid { receipt, .. }) | Self::NeedsReview(Review { receipt, .. }) => {
                receipt.acknowledge().await
            }
        }
    }
}

impl NotPaid {
    /// The cart's name.
    pub fn cart(&self) -> &str {
        &self.receipt.cart
    }

    /// The unpaid orders that the cart is known to have placed.
    pub fn order_ids(&self) -> &[String] {
        &self.order_ids
    }
}

impl Review {
    /// The cart's name.
    pub fn cart(&self) -> &str {
        &self.receipt.cart
    }

    /// The orders to look up. At most one of them is paid.
    pub fn order_ids(&self) -> &[String] {
        &self.order_ids
    }

    /// Why the journal cannot tell.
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
