//! A cart as 0.2 stored it. Such a row is read as it is, and rewritten by its next change.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use shopeazy_core::IdempotencyKey;

use super::order::FailingLookups;
use super::reviews::OpenReview;
use super::{
    Cart, Input, Label, LastFailure, OrderKey, PaymentKey, PaymentState, PendingEvent, PlacedOrder,
    StartedPayment, StoreIdentity, Timing, UnansweredOrder,
};
use crate::format::{LastResponse, StoredResponse};
use crate::keys::RequestHash;
use crate::lease::Senders;
use crate::status::Reason;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct OldCart {
    state: OldState,
    since: u64,
    created: u64,
    changed: u64,
    owner: Option<StoreIdentity>,
    timing: Timing,
    senders: Senders,
    orders: Vec<OldOrder>,
    /// By the hash of each input.
    order_keys: BTreeMap<RequestHash, OldOrderKey>,
    payment_key: OldPaymentKey,
    sending: Option<String>,
    notices: Vec<PendingEvent>,
    is_owed_an_event: bool,
    is_stray: bool,
    setback: Option<LastFailure>,
    last_response: Option<LastResponse>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum OldState {
    Unpaid,
    InDoubt,
    Started,
    Paid(String),
    UnderReview(Reason),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct OldOrder {
    id: String,
    input: Input,
    json: Arc<str>,
    placed: u64,
    is_spent: bool,
    payment: PaymentState,
    key_number: Option<u64>,
    last_sent: u64,
    sends: u64,
    accepted: Option<StoredResponse>,
    started_id: Option<String>,
    looked_up: u64,
    unanswered_since: Option<u64>,
    is_overdue: bool,
}

#[derive(Deserialize)]
struct OldOrderKey {
    unanswered: Option<OldUnansweredOrder>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct OldUnansweredOrder {
    key: IdempotencyKey,
    first_sent: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct OldPaymentKey {
    number: u64,
    key: Option<IdempotencyKey>,
    is_inherited: bool,
}

/// `None` if it is damaged.
pub(super) fn read(details: &str, label: &Label<'_>) -> Option<Cart> {
    let old: OldCart = serde_json::from_str(details).ok()?;
    let state = match old.state {
        OldState::Unpaid => "notPaid",
        OldState::InDoubt => "inDoubt",
        OldState::Started => "started",
        OldState::Paid(_) => "paid",
        OldState::UnderReview(_) => "needsReview",
    };
    let is_whole = *label == Label { state, has_events: !old.notices.is_empty(), store: "" };
    is_whole.then(|| old.upgrade())
}

impl OldCart {
    fn upgrade(self) -> Cart {
        let (paid_by, review) = match self.state {
            OldState::Paid(order_id) => (Some(order_id), None),
            OldState::UnderReview(reason) => (None, Some(OpenReview { reason, since: self.since })),
            OldState::Unpaid | OldState::InDoubt | OldState::Started => (None, None),
        };
        let unanswered = self.order_keys.into_iter().filter_map(|(input_hash, order_key)| {
            let OldUnansweredOrder { key, first_sent } = order_key.unanswered?;
            Some(UnansweredOrder { key, first_sent, input_hash, input: None })
        });
        let OldPaymentKey { number, key, is_inherited } = self.payment_key;
        let mut cart = Cart {
            created: self.created,
            changed: self.changed,
            entered: Default::default(),
            // The time was not stored. With 0, a `NotPaid` that is due stays due.
            last_activity: 0,
            owner: self.owner,
            timing: self.timing,
            senders: self.senders,
            orders: self.orders.into_iter().map(OldOrder::upgrade).collect(),
            order_key: OrderKey { number: 0, unanswered: unanswered.collect() },
            payment_key: PaymentKey { number, key, send_began: self.since, is_inherited },
            sending: self.sending,
            paid_by,
            reviews: Vec::from_iter(review),
            events: self.notices,
            is_owed_an_event: self.is_owed_an_event,
            is_stray: self.is_stray,
            last_failure: self.setback,
            last_response: self.last_response,
        };
        cart.entered = (cart.state(), self.since);
        cart.retire_payment_key_if_unused();
        cart
    }
}

impl OldOrder {
    fn upgrade(self) -> PlacedOrder {
        let review = self.is_overdue.then_some(Reason::LookupsFailing);
        let is_watched =
            !matches!(self.payment, PaymentState::None | PaymentState::Over | PaymentState::Paid);
        let is_unheard = is_watched && self.accepted.is_none();
        PlacedOrder {
            is_spent: self.is_spent
                || matches!(self.payment, PaymentState::GivenUp | PaymentState::Over),
            payment: self.payment,
            key_number: self.key_number,
            sends: self.sends,
            last_sent: self.last_sent,
            // The time of the first request was not stored, and it left no earlier than this.
            unheard_since: is_unheard.then_some(self.placed),
            accepted: self.accepted,
            started: self.started_id.map(|id| StartedPayment { id, turn: 0 }),
            looked_up: self.looked_up,
            failing: self
                .unanswered_since
                .filter(|_| is_watched)
                .map(|since| FailingLookups { since, review }),
            ..PlacedOrder::new(self.id, self.input, self.json, self.placed)
        }
    }
}
