//! When a cart needs a person. A cart that is paid only gets the events.

use serde::{Deserialize, Serialize};

use super::{Cart, CartState, Subject};
use crate::status::Reason;

/// These last for as long as one of the cart's orders has them as its reason.
const OF_AN_ORDER: [Reason; 4] =
    [Reason::Flagged, Reason::StillProcessing, Reason::LookupsFailing, Reason::Unreadable];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OpenReview {
    pub reason: Reason,
    pub since: u64,
}

impl Cart {
    /// What the lookup said of an order that it has flagged.
    pub(crate) fn review_note(&self) -> Option<&str> {
        self.orders.iter().rev().find_map(|order| order.hold.as_ref()?.note.as_deref())
    }

    pub(crate) fn begin_review(&mut self, reason: Reason, now: u64) {
        self.retract(&Subject::Review(reason));
        self.notify(Subject::Review(reason), now);
        self.is_owed_an_event = true;
        if self.open_review(reason).is_none() {
            self.reviews.push(OpenReview { reason, since: now });
        }
    }

    pub(super) fn open_review(&self, reason: Reason) -> Option<&OpenReview> {
        self.reviews.iter().find(|review| review.reason == reason)
    }

    /// For a shopper who has just called. It is a new event, which a handler of the old one cannot
    /// acknowledge.
    pub(super) fn repeat_review(&mut self, now: u64) {
        if let CartState::UnderReview(reason) = self.state() {
            self.begin_review(reason, now);
        }
    }

    pub(super) fn end_review(&mut self, reason: Reason) {
        self.retract(&Subject::Review(reason));
        self.reviews.retain(|review| review.reason != reason);
    }

    pub(super) fn end_reviews_without_a_cause(&mut self) {
        for reason in OF_AN_ORDER {
            if self.orders.iter().all(|order| order.review_reason() != Some(reason)) {
                self.end_review(reason);
            }
        }
    }
}
