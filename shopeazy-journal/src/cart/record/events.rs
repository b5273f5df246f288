//! What the app is told of a cart, until it acknowledges that.

use serde::{Deserialize, Serialize};

use super::{App, Cart, CartState, PlacedOrder, Timing};
use crate::format::{DAY, MINUTE, random_id};
use crate::status::Reason;

/// An event, as it is stored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PendingEvent {
    /// Random, so that an acknowledgement cannot hide a later event.
    pub id: u64,
    pub subject: Subject,
    /// When recovery next gives it to the app.
    pub due: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Subject {
    /// This and the next go only by being acknowledged.
    Paid,
    /// The order of this id was paid too.
    PaidTwice(String),
    NotPaid,
    Review(Reason),
}

impl Timing {
    /// When an event that is given now comes again.
    pub(crate) fn redelivery(self, now: u64) -> u64 {
        now + self.quiet.clamp(1, 5 * MINUTE)
    }
}

impl Cart {
    /// Takes on the events that are due, so that no other replica gives them too. `app` is `None` if
    /// the cart's client could not be had.
    pub(crate) fn take_due_notices(&mut self, app: Option<&App>, now: u64) -> Vec<PendingEvent> {
        if !self.exists() || self.senders.is_busy(now) {
            return Vec::new();
        }
        let is_ours = app.is_some_and(|app| self.open_for(app, now));
        if !is_ours && self.is_left_lying(now) {
            self.is_stray = true;
            self.begin_review(Reason::OtherStore, now);
        }
        let again = self.timing.redelivery(now);
        let is_due = |notice: &&mut PendingEvent| {
            notice.due <= now && (is_ours || notice.subject == Subject::Review(Reason::OtherStore))
        };
        let due = self.notices.iter_mut().filter(is_due);
        due.map(|notice| {
            notice.due = again;
            notice.clone()
        })
        .collect()
    }

    /// Whether its own store's recovery has had work on it for a day, and nobody has said so.
    pub(crate) fn is_left_lying(&self, now: u64) -> bool {
        !self.is_stray && self.due().is_some_and(|due| now > due.saturating_add(DAY))
    }

    pub(crate) fn acknowledge(&mut self, id: u64) {
        self.notices.retain(|notice| notice.id != id);
    }

    pub(crate) fn notify(&mut self, subject: Subject, due: u64) {
        if self.notices.iter().all(|notice| notice.subject != subject) {
            self.notices.push(PendingEvent { id: random_id(), subject, due });
        }
    }

    /// Says whether there was such an event.
    pub(super) fn retract(&mut self, subject: &Subject) -> bool {
        self.notices.extract_if(.., |notice| notice.subject == *subject).count() > 0
    }

    /// `NotPaid` comes once nothing is started, in doubt or being sent.
    pub(super) fn give_what_is_owed(&mut self, now: u64) {
        let is_over = self.state == CartState::Unpaid && self.senders.lapses_at().is_none();
        if is_over && self.is_owed_an_event {
            self.notify(Subject::NotPaid, now);
        }
        self.is_owed_an_event &= !is_over && !self.is_paid();
    }

    /// A cart that is paid, or under review already, only gets the event.
    pub(crate) fn begin_review(&mut self, reason: Reason, now: u64) {
        self.notify(Subject::Review(reason), now);
        let has_nothing_to_find =
            reason == Reason::OtherStore && !self.orders.iter().any(PlacedOrder::is_watched);
        if !matches!(self.state, CartState::Paid(_) | CartState::UnderReview(_))
            && !has_nothing_to_find
        {
            self.retract(&Subject::NotPaid);
            self.set_state(CartState::UnderReview(reason), now);
            self.is_owed_an_event = true;
        }
    }

    /// For a shopper who has just called. It is a new event, which a handler of the old one cannot
    /// acknowledge.
    pub(super) fn repeat_review(&mut self, now: u64) {
        if let CartState::UnderReview(reason) = self.state {
            self.retract(&Subject::Review(reason));
            self.notify(Subject::Review(reason), now);
        }
    }

    pub(super) fn end_review(&mut self, reason: Reason, now: u64) {
        self.retract(&Subject::Review(reason));
        if self.state == CartState::UnderReview(reason) {
            self.set_state(self.state_of_payments(), now);
        }
    }
}
