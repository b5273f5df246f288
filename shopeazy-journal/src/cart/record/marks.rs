//! What a person, or the app, decides about a cart.

use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::Owner;
use shopeazy_core::Conflict;

use super::{Cart, CartState, PaymentState, PlacedOrder, Subject};
use crate::format::Record;
use crate::lease::Leased;
use crate::status::Reason;

impl Cart {
    /// Gives up the started payment, if it is the one of this id.
    pub(crate) fn abandon(&mut self, started_id: &str) {
        let is_it = |order: &&mut PlacedOrder| {
            order.payment == PaymentState::Started
                && order.started_id.as_deref() == Some(started_id)
        };
        if let Some(order) = self.orders.iter_mut().find(is_it) {
            order.give_up();
            self.payment_key.retire();
        }
    }

    pub(crate) fn mark_paid(&mut self, order_id: &str, now: u64) -> Result<(), Cause> {
        self.begin_mark(now)?;
        let may_be_unknown =
            matches!(self.state, CartState::UnderReview(Reason::Unexplained | Reason::HeldByOnce));
        match &self.state {
            CartState::Paid(id) if id != order_id => return Err(already_paid()),
            CartState::Paid(_) => {}
            _ if self.order(order_id).is_some() => self.note_money(order_id, now, now),
            // The journal has lost that order or never had it, so the review is all that it can report.
            _ if may_be_unknown => {
                self.set_state(CartState::Paid(order_id.to_owned()), now);
            }
            _ => return Err(Cause::invalid_request("that is not one of this cart's orders")),
        }
        // The person has seen for themselves what no lookup can.
        self.orders.iter_mut().filter(|order| order.is_overdue).for_each(end_watch);
        self.retract(&Subject::Review(Reason::LookupsFailing));
        Ok(())
    }

    /// Ends every payment and its watch.
    pub(crate) fn mark_not_paid(&mut self, now: u64) -> Result<(), Cause> {
        self.begin_mark(now)?;
        if self.is_paid() {
            return Err(already_paid());
        }
        let is_unexplained = self.state == CartState::UnderReview(Reason::Unexplained);
        if is_unexplained && now <= self.since.saturating_add(self.timing.quiet) {
            let why =
                "the request that holds the key may still be running, so wait for the quiet period";
            return Err(Cause::conflict(Conflict::InDoubt, why));
        }
        if is_unexplained || self.started_order().is_some() {
            self.payment_key.retire();
        }
        self.is_owed_an_event |= self.is_bound_to_owner();
        self.orders.iter_mut().for_each(end_watch);
        self.notices.retain(|notice| notice.subject == Subject::NotPaid);
        self.set_state(CartState::Unpaid, now);
        Ok(())
    }

    /// Drops its inputs and responses. A paid cart stays paid. Says whether there was a cart.
    pub(crate) fn erase(&mut self) -> Result<bool, Cause> {
        if !self.is_finished() {
            let why = "the cart is still watched or under review, or has an event that is not acknowledged";
            return Err(Cause::conflict(Conflict::InDoubt, why));
        }
        if !self.orders.is_empty() {
            // A payment that was given up may hold the key, and its order is no longer there to explain that.
            self.payment_key.retire();
        }
        if self.is_paid() {
            self.order_keys.clear();
        }
        self.orders.clear();
        self.senders.forget_declines();
        (self.setback, self.last_response) = (None, None);
        Ok(self.exists())
    }

    /// What `prune` leaves of a cart that was finished a day ago or more. Only a paid one leaves
    /// anything, since the server has forgotten its keys by then.
    pub(crate) fn pruned(mut self) -> Option<Self> {
        (self.is_paid() && self.erase().is_ok()).then_some(self)
    }

    /// Makes it `new`'s, if it is `old`'s. Says whether it did.
    pub(crate) fn pass_on(&mut self, new: &Owner, old: &Owner) -> bool {
        let is_due = self.is_of(old) && !self.is_of(new);
        is_due.then(|| self.change_owner(new)).is_some()
    }

    fn begin_mark(&mut self, now: u64) -> Result<(), Cause> {
        if !self.exists() {
            return Err(Cause::invalid_request("the journal has no cart of this name"));
        }
        self.senders.check_idle(now)?;
        if self.senders.lapses_at().is_some() {
            self.end_lapsed_turn(now);
            self.refresh(now);
        }
        Ok(())
    }
}

fn end_watch(order: &mut PlacedOrder) {
    if order.is_watched() {
        (order.payment, order.unanswered_since, order.is_overdue) =
            (PaymentState::Over, None, false);
    }
}

fn already_paid() -> Cause {
    Cause::conflict(Conflict::Changed, "the cart is already paid")
}
