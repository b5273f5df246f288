//! The beginning and the end of a call of `pay`, and whether it may send in between.

use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::Owner;
use shopeazy_core::Conflict;

use super::{App, Cart, CartState};
use crate::lease::{Caller, Leased, SenderId, Senders, stopped};

impl Cart {
    /// The first commit of a call, while the lease is free. Says whether it took the lease: there is
    /// no need if the cart is paid, or was started by a call that this one waited for.
    pub(crate) fn begin_call(
        &mut self,
        app: &App,
        caller: Caller,
        now: u64,
    ) -> Result<bool, Cause> {
        self.open_for_shopper(app, now)?;
        let is_shared =
            self.state() == CartState::Started && self.was_started_since(caller.first_turn);
        if self.is_paid() || is_shared {
            return Ok(false);
        }
        self.senders.take(caller.sender, now);
        Ok(true)
    }

    /// Whether its started payment got its 2xx in this turn or a later one.
    pub(crate) fn was_started_since(&self, turn: u64) -> bool {
        let started = self.started_order().and_then(|order| order.started.as_ref());
        started.is_some_and(|started| started.turn >= turn)
    }

    /// Fails unless this sender may send an order or a payment as `owner`.
    pub(crate) fn check_may_send(&self, sender: SenderId, owner: &Owner) -> Result<(), Cause> {
        if !(self.needs_sending() && self.senders.is_held_by(sender)) {
            return Err(stopped());
        }
        // `inherit` takes no lease. The new owner would trust a key that only the old one has sent.
        if !self.is_of(owner) {
            let why = "the cart was passed on to another store key during this call";
            return Err(Cause::conflict(Conflict::OtherOwner, why));
        }
        if self.payment_key.is_inherited && self.has_payment_in_doubt() {
            let why = "a payment is still in doubt under the cart's earlier store key";
            return Err(Cause::conflict(Conflict::OtherOwner, why));
        }
        Ok(())
    }

    /// The last commit of a call, whether or not it has the lease. A call that `leaves_open` how the
    /// cart ends is owed an event.
    pub(crate) fn end_call(&mut self, sender: SenderId, leaves_open: bool, now: u64) {
        let was_sender = self.senders.release(sender);
        if was_sender || (leaves_open && !self.is_paid()) {
            self.is_owed_an_event |= leaves_open;
            self.last_activity = now;
            self.repeat_review(now);
        }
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
        matches!(self.state(), CartState::Unpaid | CartState::InDoubt)
    }

    fn sender_vanished(&mut self, last_sent: u64) {
        self.is_owed_an_event = true;
        self.last_activity = self.last_activity.max(last_sent);
        self.repeat_review(last_sent);
        let key_number = self.payment_key.number;
        let first_sent = self.payment_key.send_began;
        if let Some(order) = self.sending.take().and_then(|id| self.order_mut(&id)) {
            order.leave_in_doubt(key_number, first_sent, last_sent);
        }
    }
}
