//! What a person, or the app, decides about a cart.

use shopeazy_core::__private::Cause;
use shopeazy_core::Conflict;

use super::{Cart, PaymentState, PlacedOrder, Subject};
use crate::lease::Leased;
use crate::status::Reason;

impl Cart {
    /// The order whose payment was started with this id, even if that is over.
    pub(crate) fn order_started_as(&self, payment_id: &str) -> Option<&PlacedOrder> {
        self.orders
            .iter()
            .find(|order| order.started.as_ref().is_some_and(|it| it.id == payment_id))
    }

    /// Gives up the payment of this order, which has just answered a lookup, if it is still started.
    pub(crate) fn abandon(&mut self, order_id: &str) {
        if self.held_order().is_some() {
            return;
        }
        if let Some(order) = self.order_mut(order_id) {
            order.give_up();
        }
    }

    pub(crate) fn mark_paid(&mut self, order_id: &str, now: u64) -> Result<(), Cause> {
        self.begin_mark(now)?;
        let may_be_unknown = self.open_review(Reason::Unexplained).is_some()
            || self.open_review(Reason::HeldByOnce).is_some()
            || self.orders.iter().any(PlacedOrder::was_lost);
        match &self.paid_by {
            Some(id) if id != order_id => return Err(already_paid()),
            Some(_) => {}
            None if self.order(order_id).is_some() => self.record_money(order_id, now),
            // The journal has lost that order or never had it, so the review is all that it can report.
            None if may_be_unknown => self.paid_by = Some(order_id.to_owned()),
            None => return Err(Cause::invalid_request("that is not one of this cart's orders")),
        }
        // The person has seen for themselves what no lookup can settle.
        for order in self.orders.iter_mut().filter(|order| order.review_reason().is_some()) {
            order.mark();
        }
        Ok(())
    }

    /// Ends every payment and its watch.
    pub(crate) fn mark_not_paid(&mut self, now: u64) -> Result<(), Cause> {
        self.begin_mark(now)?;
        if self.is_paid() {
            return Err(already_paid());
        }
        if let Some(review) = self.open_review(Reason::Unexplained) {
            if now <= review.since.saturating_add(self.timing.quiet) {
                let why = "the request that holds the key may still be running, so wait for the quiet period";
                return Err(Cause::conflict(Conflict::InDoubt, why));
            }
            self.payment_key.retire();
        }
        self.is_owed_an_event |= self.is_bound_to_owner();
        for order in &mut self.orders {
            order.mark();
        }
        self.reviews.clear();
        self.events.retain(|event| event.subject == Subject::NotPaid);
        Ok(())
    }

    /// Drops its inputs and responses. A paid cart stays paid. Says whether there was a cart.
    ///
    /// It ends the watch of a payment that was given up, but only once that one's page has closed.
    pub(crate) fn erase(&mut self) -> Result<bool, Cause> {
        for order in self.orders.iter_mut().filter(|order| order.payment == PaymentState::Closed) {
            order.payment = PaymentState::Over;
        }
        if !self.is_finished() {
            let why = "the cart is still watched for a page that may be open, is under review, or has an event that is not acknowledged";
            return Err(Cause::conflict(Conflict::InDoubt, why));
        }
        self.orders.clear();
        self.drop_unanswered_orders();
        self.senders.forget_declines();
        self.last_failure = None;
        self.last_response = None;
        Ok(self.exists())
    }

    /// What `prune` leaves of a cart that was finished a day ago or more. Only a paid one leaves
    /// anything, since the server has forgotten its keys by then.
    pub(crate) fn pruned(mut self) -> Option<Self> {
        (self.is_paid() && self.erase().is_ok()).then_some(self)
    }

    fn begin_mark(&mut self, now: u64) -> Result<(), Cause> {
        if !self.exists() {
            return Err(Cause::invalid_request("the journal has no cart of this name"));
        }
        self.senders.check_idle(now)?;
        self.end_lapsed_turn(now);
        Ok(())
    }
}

impl PlacedOrder {
    fn mark(&mut self) {
        self.end_watch();
        self.is_marked = true;
        self.is_spent |= self.payment != PaymentState::None;
    }
}

fn already_paid() -> Cause {
    Cause::conflict(Conflict::Changed, "the cart is already paid")
}
