//! A payment's key, and what each response to a payment means.

use serde::{Deserialize, Serialize};
use shopeazy_core::__private::journal::Evidence;
use shopeazy_core::__private::{Cause, key_expired, key_life_left};
use shopeazy_core::IdempotencyKey;

use super::{Cart, PaymentState, PlacedOrder, StartedPayment};
use crate::format::{StoredResponse, random_id};
use crate::keys::{Purpose, RequestHash, Signer};
use crate::lease::SenderId;
use crate::status::Reason;

/// One key pays for the cart, whichever order and card, so the server refuses a second payment.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct PaymentKey {
    /// How many were retired before it.
    pub number: u64,
    /// `None` until it is first sent.
    pub key: Option<IdempotencyKey>,
    /// When the latest send under it began.
    pub send_began: u64,
    /// It was last sent under another store key, and so prevents nothing under this one.
    pub is_inherited: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum LastFailure {
    Declined(StoredResponse),
    /// It was started or processing, and a lookup then said `Failed`.
    Failed,
}

/// A payment that has been recorded, and may be sent.
#[derive(Clone)]
pub(crate) struct PaymentAttempt {
    pub order: PlacedOrder,
    pub request: RequestHash,
    pub key: IdempotencyKey,
    key_number: u64,
}

/// A send that got no 2xx.
pub(crate) struct FailedPayment {
    pub evidence: Evidence,
    /// `None` unless the server refused its last request.
    pub rejection: Option<(Rejection, StoredResponse)>,
}

/// What the server's refusal of a payment is about.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rejection {
    KeyReused,
    /// A 402.
    Card,
    /// A 400 or 422 that is not `validation_error`, which may be about either.
    CardOrOrder,
    /// Any other refusal of the request itself, such as a 404.
    Order,
    /// A 409 with a code of its own, which may well say that the order is paid.
    OrderConflict,
    /// It says nothing about the request, as a 401 does.
    Other,
}

impl FailedPayment {
    /// Beside a request that may have been done, a refusal may only mean "already paid", or come from
    /// something on the way. A 402 is about the card in any case.
    fn believed_rejection(&self, was_in_doubt: bool) -> Option<Rejection> {
        let (rejection, _) = self.rejection.as_ref()?;
        let is_believed = match rejection {
            Rejection::Card => true,
            Rejection::CardOrOrder => !was_in_doubt,
            _ => !was_in_doubt && !self.evidence.may_be_repeated,
        };
        is_believed.then_some(*rejection)
    }

    fn is_about_the_order(&self) -> bool {
        use Rejection::{CardOrOrder, Order, OrderConflict};
        matches!(self.rejection, Some((CardOrOrder | Order | OrderConflict, _)))
    }
}

impl PaymentKey {
    pub(super) fn retire(&mut self) {
        self.number = self.number.wrapping_add(1);
        self.key = None;
    }
}

impl Cart {
    /// The commit before a payment. `name` is the cart's own.
    pub(crate) fn begin_payment(
        &mut self,
        order: &PlacedOrder,
        request: &RequestHash,
        name: &str,
        signer: &Signer,
        now: u64,
    ) -> Result<PaymentAttempt, Cause> {
        // Only the key stands between such an order and a second charge.
        let mut unseen = self.orders.iter().filter(|it| it.is_in_doubt() && it.failing.is_some());
        if unseen.any(|it| !self.key_still_covers(it, now)) {
            return Err(key_expired());
        }
        if let Some(order) = self.order_mut(&order.id) {
            order.is_marked = false;
            order.note_change();
        }
        self.sending = Some(order.id.clone());
        self.payment_key.send_began = now;
        self.payment_key.is_inherited = false;
        let number = self.payment_key.number;
        let derive = || signer.key(name, Purpose::Payment { number });
        let key = self.payment_key.key.get_or_insert_with(derive).clone();
        Ok(PaymentAttempt {
            order: order.clone(),
            request: request.clone(),
            key,
            key_number: number,
        })
    }

    /// Whether the server would still refuse a second payment, had a request for `order` been done.
    pub(crate) fn key_still_covers(&self, order: &PlacedOrder, now: u64) -> bool {
        let is_being_sent = self.sending.as_ref() == Some(&order.id);
        let first_sent = order.unheard_since.unwrap_or(self.payment_key.send_began);
        let key_lives = key_life_left(first_sent, now).is_ok_and(|left| !left.is_zero());
        (order.is_in_doubt() || is_being_sent) && key_lives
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
        if is_sender {
            self.sending = None;
        }
        self.keep_order(&attempt.order);
        self.last_response = Some(response.summary());
        let has_room =
            self.started_order().is_none() && attempt.key_number == self.payment_key.number;
        let turn = self.senders.last_turn();
        let Some(order) = self.order_mut(&attempt.order.id) else { return };
        let is_awaited = is_sender || order.is_in_doubt();
        order.note_send(attempt.key_number, now);
        order.accepted.get_or_insert_with(|| response.clone());
        order.is_spent = true;
        if is_awaited && has_room && order.payment != PaymentState::Paid {
            order.payment = PaymentState::Started;
            order.started = Some(StartedPayment { id: format!("{:016x}", random_id()), turn });
        } else {
            // The cart has moved on, and another payment may be open. Nobody must be sent to this one.
            order.watch(now);
        }
        self.rule_out_other_requests(attempt, now);
    }

    /// The payment got no 2xx. Gives what its refusal is about, if that can be believed.
    pub(crate) fn payment_failed(
        &mut self,
        attempt: &PaymentAttempt,
        failed: &FailedPayment,
        now: u64,
    ) -> Option<Rejection> {
        self.sending = None;
        let was_in_doubt = self.has_payment_in_doubt() || failed.evidence.is_unproven;
        let rejection = failed.believed_rejection(was_in_doubt);
        let is_key_explained = self.is_key_in_use();
        let first_sent = self.payment_key.send_began;
        let order = self.order_mut(&attempt.order.id)?;

        if failed.evidence.leaves_doubt() {
            order.record_doubt(attempt.key_number, failed, rejection, first_sent, now);
        }
        order.is_spent |= failed.is_about_the_order() && !was_in_doubt;
        match rejection? {
            Rejection::OrderConflict => order.watch(now),
            Rejection::KeyReused if !is_key_explained => {
                order.watch(now);
                self.begin_review(Reason::Unexplained, now);
            }
            _ => {}
        }
        if let Some((Rejection::Card | Rejection::CardOrOrder, response)) = &failed.rejection {
            self.senders.note_decline(&attempt.request, Some(response.clone()));
            self.last_failure = Some(LastFailure::Declined(response.clone()));
        }
        rejection
    }

    /// If this order's payment got a 2xx and a lookup then said `Failed`, a waiting call with the same
    /// request shares that. Says whether it has failed.
    pub(crate) fn record_failure_for_twins(
        &mut self,
        order_id: &str,
        request: &RequestHash,
        sender: SenderId,
    ) -> bool {
        let has_failed = self.last_failure == Some(LastFailure::Failed)
            && self.order(order_id).is_some_and(|order| !order.is_awaited());
        if has_failed && self.senders.is_held_by(sender) {
            self.senders.note_decline(request, None);
        }
        has_failed
    }

    /// A paid cart awaits no payment, and one whose money is on its way awaits no other.
    pub(super) fn give_up_needless_payments(&mut self) {
        let (is_paid, is_held) = (self.is_paid(), self.held_order().is_some());
        for order in &mut self.orders {
            let is_another_page = order.payment == PaymentState::Started && order.hold.is_none();
            if is_paid || (is_held && is_another_page) {
                order.give_up();
            }
        }
    }

    /// The key is retired when its last payment is given up, since that payment may hold it.
    pub(super) fn retire_payment_key_if_unused(&mut self) {
        let is_awaited = self.sending.is_some() || self.orders.iter().any(PlacedOrder::is_awaited);
        if self.is_key_in_use() && !is_awaited {
            self.payment_key.retire();
        }
    }

    /// Whether one of the cart's own requests may hold the present key.
    fn is_key_in_use(&self) -> bool {
        self.orders.iter().any(|order| order.key_number == Some(self.payment_key.number))
    }

    /// A 2xx shows that no other request under its key was done, unless the server has since forgotten
    /// that request.
    fn rule_out_other_requests(&mut self, attempt: &PaymentAttempt, now: u64) {
        let is_remembered =
            |since: &mut u64| key_life_left(*since, now).is_ok_and(|it| !it.is_zero());
        for order in &mut self.orders {
            if order.key_number == Some(attempt.key_number) {
                order.unheard_since.take_if(is_remembered);
                if order.is_in_doubt() {
                    order.give_up();
                }
            }
        }
    }
}

impl PlacedOrder {
    /// A send for it has ended, and one of its requests may have been done.
    fn record_doubt(
        &mut self,
        key_number: u64,
        failed: &FailedPayment,
        rejection: Option<Rejection>,
        first_sent: u64,
        now: u64,
    ) {
        let was_unheard = self.unheard_since;
        let is_only_a_repeat =
            !failed.evidence.is_unproven && self.payment != PaymentState::InDoubt;
        self.leave_in_doubt(key_number, first_sent, now);
        let is_declined = matches!(rejection, Some(Rejection::Card | Rejection::CardOrOrder));
        if is_only_a_repeat && is_declined && self.is_in_doubt() {
            self.payment = PaymentState::DeclinedInPage;
        }
        // Had the browser's first copy been done, the second would have been replayed.
        if is_only_a_repeat && rejection == Some(Rejection::Card) {
            self.unheard_since = was_unheard;
        }
    }
}
