//! A cart as it is stored, and the rules that change it. Nothing here does I/O.
//!
//! | File | The rules of |
//! |---|---|
//! | `order.rs` | One order, and its payment |
//! | `schedule.rs` | When an order is next looked up |
//! | `owner.rs` | Which store key a cart belongs to |
//! | `calls.rs` | The beginning and the end of a call of `pay` |
//! | `ordering.rs` | Which order a call uses, and under which key it places one |
//! | `paying.rs` | A payment's key, and what each response to a payment means |
//! | `answers.rs` | What a lookup's answer changes |
//! | `events.rs`, `reviews.rs` | What the app is told, and when a person is needed |
//! | `marks.rs` | What a person or the app decides |
//! | `row.rs`, `version_2.rs` | How a cart is written to its row, and read from it |

mod answers;
mod calls;
mod events;
mod marks;
mod order;
mod ordering;
mod owner;
mod paying;
mod reviews;
mod row;
mod schedule;
mod version_2;

pub use answers::Standing;
pub(crate) use answers::{Answer, Heard, LookupRequest, NoAnswer};
pub(crate) use events::{PendingEvent, Subject};
pub(crate) use order::{Input, PaymentState, PlacedOrder, StartedPayment};
pub use ordering::MAX_ORDERS_PER_CART;
pub(crate) use ordering::{OrderAttempt, OrderChoice, OrderKey, UnansweredOrder};
pub(crate) use owner::{App, StoreIdentity, of_another_store};
pub(crate) use paying::{FailedPayment, LastFailure, PaymentAttempt, PaymentKey, Rejection};
use reviews::OpenReview;
pub(crate) use row::Label;
pub(crate) use schedule::Timing;
use serde::{Deserialize, Serialize};

use crate::format::LastResponse;
use crate::lease::Senders;
use crate::status::Reason;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Cart {
    /// 0 for a name with no row.
    pub created: u64,
    pub changed: u64,
    /// The state that the last commit left, and when that began.
    pub entered: (CartState, u64),
    /// When a shopper last paid or abandoned.
    pub last_activity: u64,
    /// `None` until a call of `pay` has learned its store key.
    pub owner: Option<StoreIdentity>,
    /// Stored because `mark_not_paid` has no `Payments` to read it from.
    pub timing: Timing,
    pub senders: Senders,
    /// Oldest first.
    pub orders: Vec<PlacedOrder>,
    pub order_key: OrderKey,
    pub payment_key: PaymentKey,
    /// The id of the order that the holder of the lease is sending a payment for.
    pub sending: Option<String>,
    /// The id of the order that paid it, as a lookup or a person has said. It never changes again.
    pub paid_by: Option<String>,
    /// Oldest first.
    pub reviews: Vec<OpenReview>,
    /// The events that the app has yet to acknowledge.
    pub events: Vec<PendingEvent>,
    /// A shopper was left waiting, and no `Paid` or `NotPaid` has followed.
    pub is_owed_an_event: bool,
    /// Another store's recovery has reported that this cart's own recovery has left it lying.
    pub is_stray: bool,
    /// How the last payment failed, until another is tried.
    pub last_failure: Option<LastFailure>,
    pub last_response: Option<LastResponse>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum CartState {
    /// No payment is started, processing or in doubt. One that was given up may still be watched.
    #[default]
    Unpaid,
    /// A payment is being sent, or may have been done with no 2xx heard.
    InDoubt,
    /// One payment has got a 2xx, and the money has not been seen.
    Started,
    /// A lookup has said that money is on its way.
    Processing,
    /// No payment is sent until a lookup or a person has ended the review.
    UnderReview(Reason),
    Paid,
}

impl Cart {
    pub(crate) fn state(&self) -> CartState {
        if self.is_paid() {
            CartState::Paid
        } else if let Some(review) = self.reviews.first() {
            CartState::UnderReview(review.reason)
        } else if self.held_order().is_some() {
            CartState::Processing
        } else if self.started_order().is_some() {
            CartState::Started
        } else if self.sending.is_some() || self.has_payment_in_doubt() {
            CartState::InDoubt
        } else {
            CartState::Unpaid
        }
    }

    pub(crate) fn exists(&self) -> bool {
        self.created != 0
    }

    pub(crate) fn is_paid(&self) -> bool {
        self.paid_by.is_some()
    }

    pub(crate) fn may_be_paid(&self) -> bool {
        self.state() != CartState::Unpaid
    }

    pub(crate) fn order(&self, id: &str) -> Option<&PlacedOrder> {
        self.orders.iter().find(|order| order.id == id)
    }

    pub(crate) fn order_ids(&self) -> Vec<String> {
        self.orders.iter().map(|order| order.id.clone()).collect()
    }

    /// The ids of the orders that took money besides the one that paid the cart.
    pub(crate) fn also_paid(&self) -> Vec<String> {
        let paid = self.orders.iter().filter(|order| order.payment == PaymentState::Paid);
        let ids = paid.map(|order| order.id.clone());
        ids.filter(|id| Some(id) != self.paid_by.as_ref()).collect()
    }

    pub(crate) fn started_order(&self) -> Option<&PlacedOrder> {
        self.orders.iter().find(|order| order.payment == PaymentState::Started)
    }

    /// An order whose money is on its way, or which a lookup has flagged.
    pub(crate) fn held_order(&self) -> Option<&PlacedOrder> {
        self.orders.iter().find(|order| order.hold.is_some())
    }

    pub(crate) fn has_payment_in_doubt(&self) -> bool {
        self.orders.iter().any(PlacedOrder::is_in_doubt)
    }

    /// When recovery next has something to do. It leaves a cart to its sender, while it has one.
    pub(crate) fn due(&self) -> Option<u64> {
        let lookups = self.orders.iter().filter_map(|order| order.next_lookup(self.timing));
        let events = self.events.iter().map(|event| event.due);
        self.senders.lapses_at().or_else(|| lookups.chain(events).min())
    }

    /// Keeps what the server last said, for a person to quote.
    pub(crate) fn note_response(&mut self, response: Option<LastResponse>) {
        if response.is_some() {
            self.last_response = response;
        }
    }

    fn order_mut(&mut self, id: &str) -> Option<&mut PlacedOrder> {
        self.orders.iter_mut().find(|order| order.id == id)
    }

    /// Whether nobody has anything left to do.
    fn is_finished(&self) -> bool {
        self.due().is_none() && !matches!(self.state(), CartState::UnderReview(_))
    }

    /// Brings up to date all that follows from the other fields. It runs after every change.
    fn settle(&mut self, now: u64) {
        if !self.exists() {
            self.created = now.max(1);
            self.entered.1 = now;
        }
        self.changed = now;
        self.give_up_needless_payments();
        self.retire_payment_key_if_unused();
        self.end_reviews_without_a_cause();
        self.give_what_is_owed(now);
        if self.entered.0 != self.state() {
            self.entered = (self.state(), now);
        }
    }
}
