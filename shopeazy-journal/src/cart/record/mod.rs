//! A cart as it is stored, and the rules that change it. Nothing here does I/O.
//!
//! | File | The rules of |
//! |---|---|
//! | `order.rs` | One order, and when it is next looked up |
//! | `paying.rs` | A call of `pay` |
//! | `answers.rs` | What a lookup's answer changes |
//! | `events.rs` | What the app is told, and when |
//! | `marks.rs` | What a person or the app decides |

mod answers;
mod events;
mod marks;
mod order;
mod paying;

use std::collections::BTreeMap;

pub use answers::Standing;
pub(crate) use answers::{Answer, LookupRequest};
pub(crate) use events::{PendingEvent, Subject};
pub(crate) use order::{Input, OrderKey, PaymentState, PlacedOrder, UnansweredOrder};
pub use paying::MAX_ORDERS_PER_CART;
pub(crate) use paying::{AfterFailure, CallEnd, OrderChoice, PaymentAttempt, Rejection};
use serde::{Deserialize, Serialize};
use shopeazy_core::__private::journal::Owner;
use shopeazy_core::__private::{Cause, KeyScope};
use shopeazy_core::{IdempotencyKey, new_idempotency_key};

use crate::format::{self, DAY, LastResponse, MINUTE, NEVER, Record, StoredResponse, damaged};
use crate::keys::RequestHash;
use crate::lease::{Leased, Senders};
use crate::name::check_name;
use crate::status::Reason;
use crate::store::{Row, Table};

/// Ends the label of a row with events, so that recovery finds those without reading the others.
pub(crate) const HAS_EVENTS: &str = "+events";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Cart {
    pub state: CartState,
    /// When it came into that state.
    pub since: u64,
    /// 0 for a name with no row.
    pub created: u64,
    pub changed: u64,
    /// `None` until a call of `pay` has learned its store key.
    pub owner: Option<StoreIdentity>,
    /// That of the app which last worked on it. The marks have no other.
    pub timing: Timing,
    pub senders: Senders,
    /// Oldest first.
    pub orders: Vec<PlacedOrder>,
    /// For each input.
    pub order_keys: BTreeMap<RequestHash, OrderKey>,
    pub payment_key: PaymentKey,
    /// The id of the order that the holder of the lease is sending a payment for.
    pub sending: Option<String>,
    /// The events that the app has yet to acknowledge.
    pub notices: Vec<PendingEvent>,
    /// A call was `Started` or `Pending`, or never returned, and no `Paid` or `NotPaid` has followed.
    pub is_owed_an_event: bool,
    /// Another store's recovery has reported that its own has left it lying.
    pub is_stray: bool,
    /// How the last payment failed, until another is tried.
    pub setback: Option<LastFailure>,
    pub last_response: Option<LastResponse>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum CartState {
    /// No payment is started or in doubt. One that was given up may still be watched.
    #[default]
    Unpaid,
    /// A payment is being sent, or may have been done with no 2xx heard.
    InDoubt,
    /// One payment has got a 2xx, and the money has not been seen.
    Started,
    /// By the order of this id, as a lookup or a person has said. Nothing leads back from here.
    Paid(String),
    /// No payment is sent until a lookup or a person has ended the review.
    UnderReview(Reason),
}

/// Whose a cart is, without the store key itself.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StoreIdentity {
    /// It is never sent, and only salts the fingerprint in `scope`.
    pub salt: IdempotencyKey,
    pub scope: KeyScope,
    /// For a person to read.
    pub fingerprint: Option<String>,
}

/// In seconds.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Timing {
    /// No request arrives, or goes on running, for longer than this after we gave up on it.
    pub quiet: u64,
    /// How long a provider's page can be paid.
    pub open_for: u64,
}

/// One key pays for the cart, whichever order and card, so the server refuses a second payment.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct PaymentKey {
    /// How many were retired before it.
    pub number: u64,
    /// `None` until it is first sent.
    pub key: Option<IdempotencyKey>,
    /// It was last sent under another store key, and so prevents nothing under this one.
    pub is_inherited: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum LastFailure {
    Declined(StoredResponse),
    /// It was started, and a lookup then said `Failed`.
    Failed,
}

/// An app that works on carts, under one store key.
#[derive(Clone)]
pub(crate) struct App {
    pub owner: Owner,
    pub timing: Timing,
}

impl Default for Timing {
    fn default() -> Self {
        Self { quiet: 15 * MINUTE, open_for: DAY }
    }
}

impl StoreIdentity {
    fn of(owner: &Owner) -> Self {
        let salt = new_idempotency_key();
        Self { scope: owner.scope(&salt), salt, fingerprint: Some(owner.short_fingerprint()) }
    }
}

impl PaymentKey {
    fn retire(&mut self) {
        (self.number, self.key) = (self.number.wrapping_add(1), None);
    }
}

impl Cart {
    pub(crate) fn exists(&self) -> bool {
        self.created != 0
    }

    pub(crate) fn is_paid(&self) -> bool {
        matches!(self.state, CartState::Paid(_))
    }

    pub(crate) fn order(&self, id: &str) -> Option<&PlacedOrder> {
        self.orders.iter().find(|order| order.id == id)
    }

    pub(crate) fn order_ids(&self) -> Vec<String> {
        self.orders.iter().map(|order| order.id.clone()).collect()
    }

    pub(crate) fn started_order(&self) -> Option<&PlacedOrder> {
        self.orders.iter().find(|order| matches!(order.payment, PaymentState::Started))
    }

    pub(crate) fn has_payment_in_doubt(&self) -> bool {
        self.orders.iter().any(PlacedOrder::is_in_doubt)
    }

    pub(crate) fn may_be_paid(&self) -> bool {
        self.state != CartState::Unpaid
    }

    /// Whether this owner may work on it, and have its results, which hold an order's access token.
    pub(crate) fn is_of(&self, owner: &Owner) -> bool {
        self.owner.as_ref().is_none_or(|seal| owner.scope(&seal.salt) == seal.scope)
    }

    /// A cart that is paid or watched belongs to its store key. Any other goes to whoever pays it.
    pub(crate) fn is_bound_to_owner(&self) -> bool {
        self.may_be_paid() || self.orders.iter().any(PlacedOrder::is_watched)
    }

    /// Comes before any other work of an app. `false`, with nothing changed, if it is another store's.
    pub(crate) fn open_for(&mut self, app: &App, now: u64) -> bool {
        if !self.is_of(&app.owner) {
            return false;
        }
        self.end_lapsed_turn(now);
        self.timing = app.timing;
        let seal = self.owner.get_or_insert_with(|| StoreIdentity::of(&app.owner));
        seal.fingerprint.get_or_insert_with(|| app.owner.short_fingerprint());
        self.is_stray = false;
        self.end_review(Reason::OtherStore, now);
        true
    }

    /// A damaged cart may be paid. This puts its row before recovery, which reports it.
    pub(crate) fn due_for_review(row: Row) -> Row {
        Row { revision: row.revision.wrapping_add(1), time: 0, finished: None, ..row }
    }

    fn order_mut(&mut self, id: &str) -> Option<&mut PlacedOrder> {
        self.orders.iter_mut().find(|order| order.id == id)
    }

    fn change_owner(&mut self, new: &Owner) {
        self.owner = Some(StoreIdentity::of(new));
        self.payment_key.is_inherited = true;
        self.orders.iter_mut().for_each(|order| order.is_spent = true);
    }

    fn set_state(&mut self, state: CartState, now: u64) {
        if self.state != state {
            (self.state, self.since) = (state, now);
        }
    }

    /// Of a cart that is neither paid nor under review.
    fn state_of_payments(&self) -> CartState {
        if self.started_order().is_some() {
            CartState::Started
        } else if self.sending.is_some() || self.has_payment_in_doubt() {
            CartState::InDoubt
        } else {
            CartState::Unpaid
        }
    }

    /// When recovery next has something to do. It leaves a cart to its sender, while it has one.
    pub(crate) fn due(&self) -> Option<u64> {
        let lookups = self.orders.iter().filter_map(|order| order.next_lookup(self.timing));
        let events = self.notices.iter().map(|notice| notice.due);
        self.senders.lapses_at().or_else(|| lookups.chain(events).min())
    }

    /// Whether nobody has anything left to do.
    fn is_finished(&self) -> bool {
        self.due().is_none() && !matches!(self.state, CartState::UnderReview(_))
    }

    fn label(&self) -> String {
        let state = match self.state {
            CartState::Unpaid => "notPaid",
            CartState::InDoubt => "inDoubt",
            CartState::Started => "started",
            CartState::Paid(_) => "paid",
            CartState::UnderReview(_) => "needsReview",
        };
        format!("{state}{}", if self.notices.is_empty() { "" } else { HAS_EVENTS })
    }
}

impl Record for Cart {
    const TABLE: Table = Table::Carts;

    fn from_row(row: &Row) -> Result<Self, Cause> {
        // Damage to a record could make a paid cart look like an unpaid one.
        let cart = serde_json::from_str::<Self>(&row.details).ok();
        cart.filter(|cart| cart.label() == row.label).ok_or_else(damaged)
    }

    fn to_row(&self) -> Result<Row, Cause> {
        let is_marker = self.is_paid() && self.orders.is_empty();
        let finished = self.is_finished().then_some(if is_marker { NEVER } else { self.changed });
        let row = format::row(&self.label(), self.due().unwrap_or(NEVER), finished, self)?;
        let order_ids = self.indexed_order_ids().into_iter().map(String::from).collect();
        Ok(Row { order_ids: Some(order_ids), ..row })
    }

    fn indexed_order_ids(&self) -> Vec<&str> {
        let ids = self.orders.iter().map(|order| order.id.as_str());
        ids.filter(|id| check_name(id).is_ok()).collect()
    }

    fn refresh(&mut self, now: u64) {
        if !self.exists() {
            (self.created, self.since) = (now.max(1), now);
        }
        self.changed = now;
        match self.state {
            CartState::Paid(_) => self.orders.iter_mut().for_each(PlacedOrder::give_up),
            CartState::UnderReview(_) => {}
            _ => self.set_state(self.state_of_payments(), now),
        }
        self.give_what_is_owed(now);
    }
}

impl Leased for Cart {
    fn senders(&self) -> &Senders {
        &self.senders
    }

    fn senders_mut(&mut self) -> &mut Senders {
        &mut self.senders
    }

    fn needs_sending(&self) -> bool {
        matches!(self.state, CartState::Unpaid | CartState::InDoubt)
    }

    fn sender_vanished(&mut self, last_sent: u64) {
        self.is_owed_an_event = true;
        self.repeat_review(last_sent);
        let key_number = self.payment_key.number;
        if let Some(order) = self.sending.take().and_then(|id| self.order_mut(&id)) {
            order.leave_in_doubt(key_number, last_sent);
        }
    }
}
