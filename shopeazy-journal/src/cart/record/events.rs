//! What the app is told of a cart, until it acknowledges that.

use serde::{Deserialize, Serialize};

use super::{App, Cart, CartState, PlacedOrder};
use crate::format::{DAY, random_id};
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

impl Cart {
    /// Whether `claim_due_events` would give any, or withdraw one that no longer holds. `app` is `None`
    /// if no client could be had.
    pub(crate) fn has_due_events(&self, app: Option<&App>, now: u64) -> bool {
        let mut claimed = self.clone();
        claimed.claim_due_events(app, now);
        claimed.events != self.events
    }

    /// Takes on the events that are due, so that no other replica gives them too.
    pub(crate) fn claim_due_events(&mut self, app: Option<&App>, now: u64) -> Vec<PendingEvent> {
        if !self.exists() || self.senders.is_busy(now) {
            return Vec::new();
        }
        let is_ours = app.is_some_and(|app| self.open_for(app, now));
        if !is_ours && self.is_left_lying(now) {
            self.report_as_stray(now);
        }
        // The end of a lapsed turn has just put `NotPaid` off.
        self.give_what_is_owed(now);
        let mut claimed = Vec::new();
        for event in &mut self.events {
            let may_be_given = is_ours || event.subject == Subject::Review(Reason::OtherStore);
            if event.due <= now && may_be_given {
                event.due = self.timing.redelivery(now);
                claimed.push(event.clone());
            }
        }
        claimed
    }

    /// Whether its own store's recovery has had work on it for a day, and nobody has said so.
    pub(crate) fn is_left_lying(&self, now: u64) -> bool {
        !self.is_stray && self.due().is_some_and(|due| now > due.saturating_add(DAY))
    }

    pub(crate) fn acknowledge(&mut self, id: u64) {
        self.events.retain(|event| event.id != id);
    }

    pub(crate) fn notify(&mut self, subject: Subject, due: u64) {
        if self.events.iter().all(|event| event.subject != subject) {
            self.events.push(PendingEvent { id: random_id(), subject, due });
        }
    }

    /// Says whether there was such an event.
    pub(super) fn retract(&mut self, subject: &Subject) -> bool {
        let before = self.events.len();
        self.events.retain(|event| event.subject != *subject);
        self.events.len() < before
    }

    /// `NotPaid` comes once nothing is under way, and the shopper has been gone for the quiet period.
    /// So an app can release whatever it reserved before that.
    pub(super) fn give_what_is_owed(&mut self, now: u64) {
        let has_open_payment = self.orders.iter().any(|it| it.is_awaited() || it.hold.is_some());
        self.is_owed_an_event |= has_open_payment;

        let is_over = self.state() == CartState::Unpaid && self.senders.lapses_at().is_none();
        if self.is_owed_an_event || !is_over {
            // A handler that has the old event must not be able to acknowledge the new one.
            self.is_owed_an_event |= self.retract(&Subject::NotPaid);
        }
        if is_over && self.is_owed_an_event {
            self.notify(Subject::NotPaid, now);
        }
        if is_over || self.is_paid() {
            self.is_owed_an_event = false;
        }

        let shopper_is_gone = self.last_activity.saturating_add(self.timing.quiet);
        for event in self.events.iter_mut().filter(|event| event.subject == Subject::NotPaid) {
            event.due = event.due.max(shopper_is_gone);
        }
    }

    fn report_as_stray(&mut self, now: u64) {
        self.is_stray = true;
        if self.orders.iter().any(PlacedOrder::may_take_money) {
            self.begin_review(Reason::OtherStore, now);
        } else {
            self.notify(Subject::Review(Reason::OtherStore), now);
        }
    }
}
