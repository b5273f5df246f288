//! What the app, or a person, says of a cart.

use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::Owner;
use shopeazy_core::{Conflict, IdempotencyKey};

use super::{Cart, Verdict};
use crate::record::still_running;

/// Only a request that is still on its way can succeed under one.
const MOST_RETIRED: usize = 32;

impl Cart {
    /// Marks the report of this id, and no later one. Says whether that changed anything.
    pub(crate) fn acknowledge(&mut self, id: u64, is_stray: bool) -> bool {
        let Some(report) = self.report.as_mut().filter(|report| report.id == id) else {
            return false;
        };
        let mark = if is_stray { &mut report.is_disowned } else { &mut report.is_acknowledged };
        !std::mem::replace(mark, true)
    }

    /// Undoes the payment of this report, and no later one. Says whether it did.
    pub(crate) fn reopen(&mut self, id: u64, now: u64) -> bool {
        if self.report.take_if(|report| report.id == id).is_none() {
            return false;
        }
        self.retired.extend(self.payment.take().map(|payment| payment.keyed.key));
        self.retired.drain(..self.retired.len().saturating_sub(MOST_RETIRED));
        self.stop_all_calls();
        self.active = now;
        true
    }

    pub(crate) fn has_retired(&self, key: &IdempotencyKey) -> bool {
        self.retired.contains(key)
    }

    pub(crate) fn mark_paid(&mut self, order_id: &str, now: u64) -> Result<(), Cause> {
        let order = self.orders.iter().find(|order| order.id() == Some(order_id));
        let order = order.ok_or(Cause::invalid_request("that is not one of this cart's orders"))?;
        let order = order.keyed.key.clone();
        if matches!(self.verdict(), Some(Verdict::Paid { order: paid, .. }) if *paid == order) {
            return Ok(());
        }
        self.mark(Verdict::Paid { order, response: None }, now)
    }

    /// Keeps the key, as recovery's own `NotPaid` does.
    pub(crate) fn mark_not_paid(&mut self, now: u64) -> Result<(), Cause> {
        match self.verdict() {
            Some(Verdict::NotPaid) => Ok(()),
            _ => self.mark(Verdict::NotPaid, now),
        }
    }

    /// Lets `new` have the results, if `old` may. Says whether that changed anything.
    pub(crate) fn pass_on(&mut self, new: &Owner, old: &Owner) -> bool {
        let is_due = self.is_visible_to(old) && !self.is_visible_to(new);
        is_due.then(|| self.heir = Some(new.scope(&self.seal.key))).is_some()
    }

    fn mark(&mut self, verdict: Verdict, now: u64) -> Result<(), Cause> {
        if self.is_paid() {
            return Err(Cause::conflict(Conflict::Changed, "the cart is already paid"));
        }
        if self.is_running(now) {
            return Err(still_running());
        }
        self.conclude_unasked(verdict, now);
        self.stop_all_calls();
        Ok(())
    }

    /// No event is being made now, so recovery makes one at once.
    pub(super) fn conclude_unasked(&mut self, verdict: Verdict, now: u64) {
        self.conclude(verdict, now);
        self.report.iter_mut().for_each(|report| report.told = 0);
    }

    fn stop_all_calls(&mut self) {
        self.step += 1;
        self.calls.stopped_before = self.step;
    }
}
