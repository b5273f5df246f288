//! What a call of `pay` may do to a cart.

use shopeazy_core::__private::journal::Owner;
use shopeazy_core::__private::{Cause, key_expired};
use shopeazy_core::{Conflict, IdempotencyKey};

use super::{Cart, Decline, Keyed, Order, OrderState, Payment, Verdict};
use crate::record::{InDoubt, Likeness, Reason, Request, StoredResponse};

pub(crate) const MAX_ORDERS: usize = 20;
const MOST_DECLINES: usize = 4;

/// One call of `pay`, as the cart knows it.
#[derive(Clone, Copy)]
pub(crate) struct Visit {
    /// The step of its first commit.
    began: u64,
    /// The step at which it was counted as open.
    counted: u64,
    /// Its time ends then. Its own clock may stand still while its machine sleeps.
    pub deadline: u64,
}

/// Why a call may send no more.
pub(crate) enum Stop {
    /// The same request was declined after the call began.
    Declined(StoredResponse),
    /// A later call was declined, or the cart was reopened or marked.
    Superseded,
}

impl Cart {
    /// A payment in doubt can go on only under its own key, while that means something.
    pub(crate) fn check_owner(&self, owner: &Owner) -> Result<(), Cause> {
        let is_anothers = match self.is_paid() {
            true => !self.is_visible_to(owner),
            false => self.payment_in_doubt().is_some_and(|payment| !payment.keyed.is_of(owner)),
        };
        let why = "the cart is paid or in doubt under another store key or base URL";
        if is_anothers { Err(Cause::conflict(Conflict::OtherOwner, why)) } else { Ok(()) }
    }

    /// Puts the cart under review if its payment can no longer be settled.
    pub(crate) fn check_key_lives(&mut self, now: u64) -> Result<(), Cause> {
        if self.payment_in_doubt().is_none_or(|payment| payment.keyed.lives(now)) {
            return Ok(());
        }
        let reason = match self.verdict() {
            Some(Verdict::NeedsReview(reason)) => *reason,
            _ => Reason::KeyExpired,
        };
        self.hold_for_review(reason, now);
        Err(key_expired())
    }

    /// Recovery reports it at once, and again if it had been acknowledged: a shopper is waiting.
    pub(crate) fn hold_for_review(&mut self, reason: Reason, now: u64) {
        let is_untold = self.report.as_ref().is_some_and(|report| {
            !report.is_acknowledged
                && matches!(report.verdict, Verdict::NeedsReview(its) if its == reason)
        });
        if !is_untold {
            self.conclude_unasked(Verdict::NeedsReview(reason), now);
        }
    }

    /// Notes that a call is at work on a cart that is not paid. Any verdict is then out of date.
    pub(crate) fn enter(&mut self, visit: Option<Visit>, now: u64) -> Visit {
        self.step += 1;
        (self.active, self.questions.fruitless, self.questions.wait_from) = (now, 0, 0);
        if self.report.take().is_some_and(|report| !report.is_acknowledged) {
            self.calls.open += 1;
        }
        if let Some(visit) = visit.filter(|visit| visit.counted > self.calls.counted_from) {
            return visit;
        }
        let began = visit.map_or(self.step, |visit| visit.began);
        (self.calls.open, self.calls.latest) =
            (self.calls.open.saturating_add(1), self.calls.latest.max(began));
        Visit {
            began,
            counted: self.step,
            deadline: visit.map_or(u64::MAX, |visit| visit.deadline),
        }
    }

    /// Notes the end of a call that did not find the cart paid. One that is `Pending` stays open.
    pub(crate) fn leave(&mut self, visit: Visit, (is_declined, is_open): (bool, bool), now: u64) {
        if is_declined {
            self.calls.declined = self.calls.declined.max(visit.began);
        }
        let is_pending = is_open && !is_declined;
        let is_counted = visit.counted > self.calls.counted_from;
        if is_counted && !is_pending {
            self.calls.open = self.calls.open.saturating_sub(1);
        } else if is_pending && !is_counted && self.finished().is_some() {
            self.enter(Some(visit), now);
        }
    }

    /// The order for this request, which is new unless the cart has one that can still be used.
    pub(crate) fn order_for(
        &mut self,
        (request, input): (&Likeness, &str),
        key: &IdempotencyKey,
        owner: &Owner,
        now: u64,
    ) -> Result<&mut Order, Cause> {
        self.take_over(owner, now);
        self.orders.retain(|order| order.id().is_some() || order.keyed.lives(now));
        let fits =
            |it: &Order| it.request == *request && it.keyed.lives(now) && it.keyed.is_of(owner);
        let at = self.orders.iter().position(fits).unwrap_or(self.orders.len());
        if at == self.orders.len() {
            if at >= MAX_ORDERS {
                let why = format!(
                    "the cart has {MAX_ORDERS} orders, which is the limit, so start a new cart"
                );
                return Err(Cause::invalid_request(why));
            }
            let (keyed, state) =
                (Keyed::new(key, owner, now), OrderState::InDoubt(InDoubt::default()));
            self.orders.push(Order { keyed, request: request.clone(), input: input.into(), state });
        }
        Ok(&mut self.orders[at])
    }

    /// Stores an order that has been placed.
    pub(crate) fn keep_order(&mut self, placed: &Order) {
        match self.orders.iter_mut().find(|order| order.keyed.key == placed.keyed.key) {
            Some(order) if order.id().is_some() => {}
            Some(order) => *order = placed.clone(),
            None => self.orders.push(placed.clone()),
        }
    }

    /// The payment, with `request` noted as being for `order`. It takes `key` only if nothing is in
    /// doubt and its own has no more use.
    pub(crate) fn payment_for(
        &mut self,
        (request, order): (&Likeness, &Order),
        key: &IdempotencyKey,
        owner: &Owner,
        now: u64,
    ) -> &mut Payment {
        self.take_over(owner, now);
        self.payment
            .take_if(|it| it.doubt.is_clean() && !(it.keyed.lives(now) && it.keyed.is_of(owner)));
        let payment = self.payment.get_or_insert_with(|| Payment {
            keyed: Keyed::new(key, owner, now),
            doubt: InDoubt::default(),
            orders: Default::default(),
        });
        // The server forgets failures, so a key that has only failed is as good as new.
        if payment.doubt.is_clean() && !payment.doubt.keeps_key() {
            payment.keyed.first_sent = now;
        }
        payment.orders.retain(|request, _| payment.doubt.has_request(request));
        payment.orders.insert(request.clone(), order.keyed.key.clone());
        payment
    }

    /// The next request to resend in search of the key's holder, with the order that it pays for.
    pub(crate) fn next_holder(
        &self,
        is_untried: impl Fn(&Likeness, &Request) -> bool,
        now: u64,
    ) -> Option<(Likeness, Request, Order)> {
        let payment = self.payment.as_ref()?;
        payment.doubt.holders(now).filter(|(likeness, it)| is_untried(likeness, it)).find_map(
            |(likeness, it)| {
                Some((
                    likeness.clone(),
                    it.clone(),
                    self.order(payment.orders.get(likeness)?)?.clone(),
                ))
            },
        )
    }

    /// Twins share a decline, even one that was still placing its order.
    pub(crate) fn stop_of(&self, visit: Visit, request: &Likeness) -> Option<Stop> {
        let shared =
            self.declines.iter().rfind(|it| it.step > visit.began && it.request == *request);
        let shared = shared.map(|decline| Stop::Declined(decline.response.clone()));
        shared.or((visit.began < self.calls.stopped_before).then_some(Stop::Superseded))
    }

    /// Notes that an attempt has ended.
    pub(crate) fn touch(&mut self, visit: Option<Visit>, now: u64) {
        self.step += u64::from(visit.is_some());
        self.active = now;
        let is_outdated =
            self.payment_in_doubt().is_some() && matches!(self.verdict(), Some(Verdict::NotPaid));
        self.report.take_if(|_| is_outdated);
    }

    /// `visit` is the call that was declined, unless that was a resend.
    pub(crate) fn note_decline(
        &mut self,
        visit: Option<Visit>,
        request: &Likeness,
        response: &StoredResponse,
    ) {
        self.declines.retain(|decline| decline.request != *request);
        self.declines.push(Decline {
            step: self.step,
            request: request.clone(),
            response: response.clone(),
        });
        // The twins of a decline that is forgotten are stopped instead.
        let forgotten = (self.declines.len() > MOST_DECLINES).then(|| self.declines.remove(0).step);
        let stop = forgotten.max(visit.map(|visit| visit.began));
        self.calls.stopped_before = self.calls.stopped_before.max(stop.unwrap_or(0));
    }

    pub(crate) fn awaits_payment(&self) -> bool {
        let is_declined =
            |request: &Likeness| self.declines.iter().any(|it| it.request == *request);
        self.payment_in_doubt().is_some_and(|payment| !payment.doubt.is_all_declined(is_declined))
    }

    /// The decline that the latest call ended in.
    pub(crate) fn latest_decline(&self) -> Option<&StoredResponse> {
        self.declines
            .last()
            .filter(|_| self.calls.declined == self.calls.latest)
            .map(|it| &it.response)
    }

    /// Stores a success under `key`, unless that was retired or the cart is paid already. Says
    /// whether it did.
    pub(crate) fn succeed(
        &mut self,
        (key, owner): (&IdempotencyKey, &Owner),
        (order, response): (&Order, &StoredResponse),
        now: u64,
    ) -> bool {
        if self.has_retired(key) || self.is_paid() {
            return false;
        }
        self.take_over(owner, now);
        self.keep_order(order);
        let (keyed, doubt) = (Keyed::new(key, owner, now), InDoubt::default());
        self.payment = Some(Payment { keyed, doubt, orders: Default::default() });
        self.declines.clear();
        self.heard = Some(response.heard());
        self.conclude(
            Verdict::Paid { order: order.keyed.key.clone(), response: Some(response.clone()) },
            now,
        );
        true
    }

    /// A cart that has paid nothing belongs to whoever last worked on it, less the other's orders.
    fn take_over(&mut self, owner: &Owner, now: u64) {
        let scope = owner.scope(&self.seal.key);
        if scope != self.seal.scope {
            (self.seal.scope, self.heir) = (scope, None);
            self.orders.retain(|order| order.keyed.is_of(owner));
        }
        self.seal.first_sent = now;
    }
}
