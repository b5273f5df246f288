//! One order of a cart, with its payment.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shopeazy_core::IdempotencyKey;

use super::Timing;
use crate::format::{Digest, HOUR, MINUTE, StoredResponse};

/// An older order may have old prices.
const FRESH_FOR: u64 = 15 * MINUTE;
/// Recovery's first lookup comes this long after a send, unless the quiet period is shorter.
const FIRST_LOOKUP: u64 = 15;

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
    /// No payment is sent for it again.
    pub is_spent: bool,
    pub payment: PaymentState,
    /// The number of the payment key under which a request for it may have succeeded.
    pub key_number: Option<u64>,
    /// The last moment at which such a request can have left.
    pub last_sent: u64,
    /// Goes up as each send begins and ends, so that a lookup can tell that it overlapped one.
    pub sends: u64,
    /// The 2xx of its payment.
    pub accepted: Option<StoredResponse>,
    /// Names its payment to `abandon`, from when that was started.
    pub started_id: Option<String>,
    /// When its latest lookup began.
    pub looked_up: u64,
    /// When the first of the lookups began that have not answered.
    pub unanswered_since: Option<u64>,
    /// The app has been told that those have failed for a day.
    pub is_overdue: bool,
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
    /// The cart has moved on, but the provider may still take the money.
    GivenUp,
    /// It was given up, and is no longer watched.
    Over,
    Paid,
}

/// The keys of the orders for one input.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OrderKey {
    /// How many were used up before the present one.
    pub number: u64,
    pub used: u64,
    pub unanswered: Option<UnansweredOrder>,
}

/// An order that may have been placed. Its key fetches it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct UnansweredOrder {
    pub key: IdempotencyKey,
    pub first_sent: u64,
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
            is_spent: false,
            payment: PaymentState::None,
            key_number: None,
            last_sent: 0,
            sends: 0,
            accepted: None,
            started_id: None,
            looked_up: 0,
            unanswered_since: None,
            is_overdue: false,
        }
    }

    pub(crate) fn is_in_doubt(&self) -> bool {
        matches!(self.payment, PaymentState::InDoubt | PaymentState::DeclinedInPage)
    }

    /// Whether it may yet take money, as far as the journal knows.
    pub(crate) fn is_watched(&self) -> bool {
        self.is_in_doubt() || matches!(self.payment, PaymentState::Started | PaymentState::GivenUp)
    }

    /// One in doubt is used however old it is, since only the same request can fetch its response.
    pub(super) fn can_serve(&self, input: &Input, now: u64) -> bool {
        let is_fresh = now < self.placed.saturating_add(FRESH_FOR);
        self.input.digest == input.digest && !self.is_spent && (self.is_in_doubt() || is_fresh)
    }

    pub(super) fn note_send(&mut self) {
        self.sends = self.sends.wrapping_add(1);
    }

    /// A request for it may have been done.
    pub(crate) fn leave_in_doubt(&mut self, key_number: u64, last_sent: u64) {
        self.note_send();
        self.last_sent = self.last_sent.max(last_sent);
        // A payment that was started once is never in doubt again: any copy of it is a replay.
        if self.started_id.is_none() && self.payment != PaymentState::Paid {
            (self.payment, self.key_number) = (PaymentState::InDoubt, Some(key_number));
        }
    }

    pub(super) fn give_up(&mut self) {
        if self.is_watched() {
            self.payment = PaymentState::GivenUp;
        }
    }

    /// Something suggests that it may take money, though the cart does not wait for that.
    pub(crate) fn watch(&mut self, now: u64) {
        if matches!(self.payment, PaymentState::None | PaymentState::GivenUp | PaymentState::Over) {
            (self.payment, self.last_sent) = (PaymentState::GivenUp, self.last_sent.max(now));
        }
    }

    /// A lookup that begins after this, and sees no money, ends the payment's present state.
    pub(super) fn deadline(&self, timing: Timing) -> Option<u64> {
        let wait = match self.payment {
            PaymentState::InDoubt | PaymentState::DeclinedInPage => timing.quiet,
            PaymentState::Started => timing.open_for,
            // Its request may have arrived late, and opened a page only then.
            PaymentState::GivenUp => timing.open_for.saturating_add(timing.quiet),
            PaymentState::None | PaymentState::Over | PaymentState::Paid => return None,
        };
        Some(self.last_sent.saturating_add(wait))
    }

    /// Each pause is a third of the payment's age, which makes about 30 lookups in a day.
    pub(super) fn next_lookup(&self, timing: Timing) -> Option<u64> {
        let after_deadline = self.deadline(timing)?.saturating_add(1);
        let last = self.looked_up.max(self.last_sent);
        let pause = ((last - self.last_sent) / 3).max(timing.quiet.clamp(1, FIRST_LOOKUP));
        let has_missed_deadline = last >= after_deadline;
        let is_failing = self.unanswered_since.is_some() || has_missed_deadline;
        let next = last.saturating_add(if is_failing { pause.min(HOUR) } else { pause });
        Some(if has_missed_deadline { next } else { next.min(after_deadline) })
    }
}
