//! One order of a cart, with its payment.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::format::{Digest, MINUTE, StoredResponse};
use crate::status::Reason;

/// An older order may have old prices.
const FRESH_FOR: u64 = 15 * MINUTE;

/// What a cart orders: the JSON of a `NewOrder`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Input {
    pub json: Arc<str>,
    pub digest: Digest,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct PlacedOrder {
    pub id: String,
    pub input: Input,
    /// The JSON of an `Order`.
    pub json: Arc<str>,
    pub placed: u64,
    /// Goes up with each change that a lookup which began earlier could have missed.
    pub revision: u64,

    /// No payment is sent for it again.
    pub is_spent: bool,
    pub payment: PaymentState,
    /// The number of the payment key under which a request for it may have succeeded.
    pub key_number: Option<u64>,
    /// Counts the sends that may have been done.
    pub sends: u64,
    /// The last moment at which one of those can have left.
    pub last_sent: u64,
    /// When the first request left that may have been done, and whose response is not known.
    pub unheard_since: Option<u64>,
    /// The 2xx of its payment.
    pub accepted: Option<StoredResponse>,
    /// It stays after the payment is given up.
    pub started: Option<StartedPayment>,

    pub hold: Option<Hold>,
    /// A person has settled it. Only `Paid` counts for it, until a payment or a webhook comes for it.
    pub is_marked: bool,
    /// When recovery's latest lookup began, or the first of those that have failed.
    pub looked_up: u64,
    pub failing: Option<FailingLookups>,
    /// A webhook has named it, so it is looked up once more from this time.
    pub recheck_at: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum PaymentState {
    /// Nothing was sent, or all that was sent was refused.
    None,
    /// A request may have been done, and no 2xx was heard.
    InDoubt,
    /// In doubt only because a browser may have sent a declined request twice.
    DeclinedInPage,
    /// A 2xx was heard while it was in doubt.
    Started,
    /// The cart has moved on, but the provider's page may still be paid.
    GivenUp,
    /// It was given up and its page has closed, but slow money may still arrive.
    Closed,
    /// It was given up, and is no longer watched.
    Over,
    Paid,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StartedPayment {
    /// Names the payment to `abandon`.
    pub id: String,
    /// The turn in which its 2xx came.
    pub turn: u64,
}

/// A lookup has said `Processing` or `NeedsReview`. The payment's own state waits until that ends.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Hold {
    pub since: u64,
    /// `Flagged`, or `StillProcessing` once it has taken too long.
    pub review: Option<Reason>,
    /// What the lookup said when it flagged the order.
    pub note: Option<String>,
}

/// Lookups have begun, and none of them has answered.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FailingLookups {
    pub since: u64,
    /// `Unreadable`, or `LookupsFailing` once that has gone on for too long.
    pub review: Option<Reason>,
}

impl Input {
    pub(crate) fn new(json: &str) -> Self {
        Self { json: json.into(), digest: Digest::of_input(json) }
    }
}

impl PlacedOrder {
    pub(crate) fn new(id: String, input: Input, json: Arc<str>, placed: u64) -> Self {
        Self {
            id,
            input,
            json,
            placed,
            revision: 0,
            is_spent: false,
            payment: PaymentState::None,
            key_number: None,
            sends: 0,
            last_sent: 0,
            unheard_since: None,
            accepted: None,
            started: None,
            hold: None,
            is_marked: false,
            looked_up: 0,
            failing: None,
            recheck_at: None,
        }
    }

    pub(crate) fn is_in_doubt(&self) -> bool {
        matches!(self.payment, PaymentState::InDoubt | PaymentState::DeclinedInPage)
    }

    /// Whether its payment is started or in doubt, and so may hold the cart's payment key.
    pub(crate) fn is_awaited(&self) -> bool {
        self.is_in_doubt() || self.payment == PaymentState::Started
    }

    /// Whether something is known that may yet take money for it.
    pub(crate) fn may_take_money(&self) -> bool {
        let is_given_up = matches!(self.payment, PaymentState::GivenUp | PaymentState::Closed);
        self.is_awaited() || is_given_up || self.hold.is_some()
    }

    /// Whether recovery goes on looking it up.
    pub(crate) fn is_watched(&self) -> bool {
        self.may_take_money() || self.failing.is_some()
    }

    /// Whether a webhook or a lookup that failed has left it open whether money came.
    pub(crate) fn awaits_an_answer(&self) -> bool {
        self.recheck_at.is_some() || self.failing.is_some()
    }

    /// Whether the database lost it, and it was then found with no record of its payment.
    pub(super) fn was_lost(&self) -> bool {
        self.unheard_since.is_some() && self.key_number.is_none()
    }

    /// Why it needs a person, if it does.
    pub(super) fn review_reason(&self) -> Option<Reason> {
        let of_hold = self.hold.as_ref().and_then(|hold| hold.review);
        of_hold.or(self.failing.as_ref().and_then(|failing| failing.review))
    }

    /// One in doubt is used however old it is, since only the same request can fetch its response.
    pub(super) fn can_serve(&self, input: &Input, now: u64) -> bool {
        let is_fresh = now < self.placed.saturating_add(FRESH_FOR);
        self.input.digest == input.digest && !self.is_spent && (self.is_in_doubt() || is_fresh)
    }

    pub(super) fn note_change(&mut self) {
        self.revision = self.revision.wrapping_add(1);
    }

    /// A request for it was done, or may have been.
    pub(super) fn note_send(&mut self, key_number: u64, last_sent: u64) {
        self.note_change();
        self.sends = self.sends.wrapping_add(1);
        self.last_sent = self.last_sent.max(last_sent);
        self.key_number = Some(key_number);
        self.is_marked = false;
    }

    /// A request for it may have been done. The first of those left at `first_sent` or later.
    pub(crate) fn leave_in_doubt(&mut self, key_number: u64, first_sent: u64, last_sent: u64) {
        self.note_send(key_number, last_sent);
        // A payment that was started once is never in doubt again: any copy of it is a replay.
        if self.started.is_none() && self.payment != PaymentState::Paid {
            self.payment = PaymentState::InDoubt;
            self.unheard_since.get_or_insert(first_sent);
        }
    }

    pub(super) fn give_up(&mut self) {
        if self.is_awaited() {
            self.payment = PaymentState::GivenUp;
            self.is_spent = true;
            self.note_change();
        }
    }

    /// Something suggests that it may take money, though the cart does not wait for that.
    pub(crate) fn watch(&mut self, now: u64) {
        if !self.is_awaited() && self.payment != PaymentState::Paid {
            self.payment = PaymentState::GivenUp;
            self.is_spent = true;
            self.is_marked = false;
            self.last_sent = self.last_sent.max(now);
            self.note_change();
        }
    }

    /// Nothing is looked up for it any more, unless a shopper or a webhook asks.
    pub(super) fn end_watch(&mut self) {
        if !matches!(self.payment, PaymentState::None | PaymentState::Paid) {
            self.payment = PaymentState::Over;
        }
        self.unheard_since = None;
        self.hold = None;
        self.failing = None;
        self.recheck_at = None;
        self.note_change();
    }
}
