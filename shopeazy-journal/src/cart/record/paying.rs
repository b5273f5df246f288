//! What a call of `pay` may do to a cart, and what each response to it means.

use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::Evidence;
use shopeazy_core::{Conflict, IdempotencyKey};

use super::{
    App, Cart, CartState, Input, LastFailure, OrderKey, PaymentState, PlacedOrder, Subject,
    UnansweredOrder,
};
use crate::format::{DAY, HOUR, StoredResponse, random_id};
use crate::keys::{Purpose, RequestHash, Signer};
use crate::lease::{Leased, SenderId, stopped};
use crate::status::Reason;
use crate::turn::Caller;

/// The most orders that one cart can place in a day. Each edit places one.
pub const MAX_ORDERS_PER_CART: usize = 20;

pub(crate) enum OrderChoice {
    Use(Box<PlacedOrder>),
    /// `is_new` unless an earlier call may have placed it.
    Place {
        order: UnansweredOrder,
        is_new: bool,
    },
}

/// A payment that has been recorded, and may be sent.
#[derive(Clone)]
pub(crate) struct PaymentAttempt {
    pub order: PlacedOrder,
    pub key: IdempotencyKey,
    key_number: u64,
}

/// How the server refused a payment.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rejection {
    KeyReused,
    /// A 402.
    Card,
    /// A decline with 400 or 422, which may be about either.
    CardOrOrder,
    /// Any other decline, such as a 404.
    Order,
    /// A 409 with a code of its own, which may well say that the order is paid.
    OrderConflict,
    /// It says nothing about the request, as a 401 does.
    Other,
}

/// What a payment that got no 2xx leads to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AfterFailure {
    Declined,
    /// Only a lookup, or time, can tell.
    Unknown,
    /// A payment that was given up holds the key, which can be retired.
    KeyIsHeld,
    /// Another order may do.
    OrderRefused,
    /// The error says whether the same call may help.
    Failed,
}

/// How a call of `pay` ends, unless it finds the cart paid or started.
#[derive(Clone)]
pub(crate) enum CallEnd {
    /// Its payment got a 2xx.
    Accepted(RequestHash),
    Declined(RequestHash, StoredResponse),
    Pending,
    /// It leaves nothing open.
    Closed,
}

impl Cart {
    /// The first commit of a call, while the lease is free. Says whether it took the lease: there is
    /// no need if the cart is paid, or was started by the call that this one waited for.
    pub(crate) fn begin_call(
        &mut self,
        app: &App,
        caller: Caller,
        now: u64,
    ) -> Result<bool, Cause> {
        if !self.is_of(&app.owner) {
            if self.is_bound_to_owner() {
                let why = "the cart is paid or watched under another store key or base URL";
                return Err(Cause::conflict(Conflict::OtherOwner, why));
            }
            self.change_owner(&app.owner);
        }
        self.open_for(app, now);
        if self.is_paid() || (self.state == CartState::Started && caller.has_waited) {
            return Ok(false);
        }
        self.senders.take(caller.sender, now);
        self.is_owed_an_event |= self.retract(&Subject::NotPaid);
        Ok(true)
    }

    /// Fails unless this sender may send an order or a payment.
    pub(crate) fn check_may_send(&self, sender: SenderId) -> Result<(), Cause> {
        match self.state {
            CartState::UnderReview(reason) => {
                Err(Cause::conflict(Conflict::InDoubt, format!("the cart needs review: {reason}")))
            }
            _ if !(self.needs_sending() && self.senders.is_held_by(sender)) => Err(stopped()),
            _ if self.payment_key.is_inherited && self.has_payment_in_doubt() => {
                let why = "a payment is still in doubt under the cart's earlier store key";
                Err(Cause::conflict(Conflict::OtherOwner, why))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn choose_order(
        &mut self,
        input: &Input,
        name: &str,
        signer: &Signer,
        now: u64,
    ) -> Result<OrderChoice, Cause> {
        self.setback = None;
        if let Some(order) = self.orders.iter().rfind(|order| order.can_serve(input, now)) {
            return Ok(OrderChoice::Use(Box::new(order.clone())));
        }
        // By then the server has forgotten every key that a counter has made.
        self.order_keys.retain(|_, key| now <= key.used.saturating_add(DAY + HOUR));
        let (hash, is_at_limit) =
            (signer.hash(&input.digest), self.orders_today(now) >= MAX_ORDERS_PER_CART);
        let OrderKey { number, used, unanswered } =
            self.order_keys.entry(hash.clone()).or_default();
        let is_new = unanswered.is_none();
        if is_new && is_at_limit {
            let why = format!(
                "the cart has placed {MAX_ORDERS_PER_CART} orders in a day, which is the limit"
            );
            return Err(Cause::conflict(Conflict::TooManyOrders, why));
        }
        *used = now;
        let order = unanswered.get_or_insert_with(|| UnansweredOrder {
            key: signer.key(name, Purpose::Order { input: &hash, number: *number }),
            first_sent: now,
        });
        Ok(OrderChoice::Place { order: order.clone(), is_new })
    }

    /// The order under `key` was placed, or the key is held by one with its lines in another order.
    /// Either way the next order for that input needs another key.
    pub(crate) fn use_up_order_key(&mut self, key: &IdempotencyKey, now: u64) {
        if let Some(order_key) = self.order_key_mut(key) {
            *order_key =
                OrderKey { number: order_key.number.wrapping_add(1), used: now, unanswered: None };
        }
    }

    /// No order was placed under `key`.
    pub(crate) fn free_order_key(&mut self, key: &IdempotencyKey) {
        self.order_key_mut(key).into_iter().for_each(|order_key| order_key.unanswered = None);
        self.order_keys.retain(|_, key| key.number > 0 || key.unanswered.is_some());
    }

    pub(crate) fn keep_order(&mut self, order: &PlacedOrder) {
        if self.order(&order.id).is_none() {
            self.orders.push(order.clone());
        }
    }

    /// The commit before a payment. With `is_key_held`, it first retires the key.
    pub(crate) fn begin_payment(
        &mut self,
        order: &PlacedOrder,
        is_key_held: bool,
        derive_key: impl FnOnce(u64) -> IdempotencyKey,
    ) -> PaymentAttempt {
        if is_key_held && !self.has_payment_in_doubt() {
            self.payment_key.retire();
        }
        self.keep_order(order);
        self.order_mut(&order.id).into_iter().for_each(PlacedOrder::note_send);
        self.sending = Some(order.id.clone());
        self.payment_key.is_inherited = false;
        let key_number = self.payment_key.number;
        let key = self.payment_key.key.get_or_insert_with(|| derive_key(key_number)).clone();
        PaymentAttempt { order: order.clone(), key, key_number }
    }

    /// The payment got a 2xx. That is stored even if the lease has passed on, or the database was
    /// restored meanwhile.
    pub(crate) fn payment_accepted(
        &mut self,
        attempt: &PaymentAttempt,
        response: &StoredResponse,
        sender: SenderId,
        now: u64,
    ) {
        let is_sender = self.senders.is_held_by(sender);
        self.sending.take_if(|_| is_sender);
        self.keep_order(&attempt.order);
        self.last_response = Some(response.summary());
        let has_room =
            self.started_order().is_none() && attempt.key_number == self.payment_key.number;
        let Some(order) = self.order_mut(&attempt.order.id) else { return };
        let was_in_doubt = is_sender || order.is_in_doubt();
        order.note_send();
        order.accepted.get_or_insert_with(|| response.clone());
        (order.is_spent, order.key_number) = (true, Some(attempt.key_number));
        if order.payment == PaymentState::Paid {
            return;
        }
        if !(was_in_doubt && has_room) {
            // The cart has moved on, and another payment may be open. Nobody must be sent to this one.
            return order.watch(now);
        }
        order.started_id = Some(format!("{:016x}", random_id()));
        (order.payment, order.last_sent) = (PaymentState::Started, now);
        // It holds the key, so no other request in doubt can succeed.
        self.orders.iter_mut().filter(|order| order.is_in_doubt()).for_each(PlacedOrder::give_up);
    }

    /// The payment got no 2xx. `rejection` is `None` unless its last request was refused.
    pub(crate) fn payment_failed(
        &mut self,
        attempt: &PaymentAttempt,
        evidence: Evidence,
        rejection: Option<Rejection>,
        now: u64,
    ) -> AfterFailure {
        self.sending = None;
        let was_in_doubt = self.has_payment_in_doubt() || evidence.is_unproven;
        let is_explained = self.orders.iter().any(|it| it.key_number == Some(attempt.key_number));
        let Some(order) = self.order_mut(&attempt.order.id) else { return AfterFailure::Unknown };
        let after = match rejection {
            None => AfterFailure::Failed,
            Some(Rejection::Card) => AfterFailure::Declined,
            Some(_) if was_in_doubt => AfterFailure::Unknown,
            Some(Rejection::CardOrOrder) => AfterFailure::Declined,
            Some(_) if evidence.may_be_repeated => AfterFailure::Unknown,
            Some(Rejection::KeyReused) if is_explained => AfterFailure::KeyIsHeld,
            Some(Rejection::KeyReused) => {
                order.watch(now);
                self.begin_review(Reason::Unexplained, now);
                return AfterFailure::Unknown;
            }
            Some(Rejection::Order | Rejection::OrderConflict) => AfterFailure::OrderRefused,
            Some(Rejection::Other) => AfterFailure::Failed,
        };
        let is_about_the_order = matches!(
            rejection,
            Some(Rejection::CardOrOrder | Rejection::Order | Rejection::OrderConflict)
        );
        order.is_spent |= is_about_the_order && !was_in_doubt;
        let is_only_declined = after == AfterFailure::Declined
            && !evidence.is_unproven
            && order.payment != PaymentState::InDoubt;
        if evidence.leaves_doubt() {
            order.leave_in_doubt(attempt.key_number, now);
            if is_only_declined && order.is_in_doubt() {
                order.payment = PaymentState::DeclinedInPage;
            }
        } else if rejection == Some(Rejection::OrderConflict) {
            order.watch(now);
        }
        after
    }

    /// The last commit of a call, whether or not it has the lease.
    pub(crate) fn call_ended(&mut self, end: &CallEnd, sender: SenderId, now: u64) {
        let was_sender = self.senders.release(sender);
        match end {
            CallEnd::Declined(request, response) if was_sender => {
                self.senders.note_decline(request, Some(response.clone()));
                self.setback = Some(LastFailure::Declined(response.clone()));
            }
            CallEnd::Accepted(request) if self.setback == Some(LastFailure::Failed) => {
                if was_sender {
                    self.senders.note_decline(request, None);
                }
            }
            CallEnd::Accepted(_) | CallEnd::Pending => self.is_owed_an_event = !self.is_paid(),
            CallEnd::Declined(..) | CallEnd::Closed => {}
        }
        let leaves_a_payment = was_sender && self.state_of_payments() != CartState::Unpaid;
        self.is_owed_an_event |= leaves_a_payment && !self.is_paid();
        self.repeat_review(now);
    }

    fn orders_today(&self, now: u64) -> usize {
        let placed = self.orders.iter().filter(|order| now < order.placed.saturating_add(DAY));
        placed.count() + self.order_keys.values().filter(|key| key.unanswered.is_some()).count()
    }

    fn order_key_mut(&mut self, key: &IdempotencyKey) -> Option<&mut OrderKey> {
        self.order_keys
            .values_mut()
            .find(|it| it.unanswered.as_ref().is_some_and(|it| it.key == *key))
    }
}
