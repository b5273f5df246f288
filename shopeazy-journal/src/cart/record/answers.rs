//! What a lookup's answer changes. Only this, and a person, make a cart paid.

use super::{Cart, CartState, LastFailure, PaymentState, PlacedOrder, Subject};
use crate::format::DAY;
use crate::status::Reason;

/// How an order stands, as your [lookup](crate::Journal::payments) has found. If you cannot tell, give
/// an error, which changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Standing {
    /// The money is in.
    Paid,
    /// It is not, and the order can still be paid.
    NotYet,
    /// ShopEazy says that this order, or its payment, is over.
    Failed,
}

/// An order as it was before its lookup began.
#[derive(Clone)]
pub(crate) struct LookupRequest {
    pub order: PlacedOrder,
    pub began: u64,
}

#[derive(Clone)]
pub(crate) struct Answer {
    pub question: LookupRequest,
    /// `None` if the lookup failed.
    pub standing: Option<Standing>,
}

impl Cart {
    /// For the orders that `is_wanted` and that are not known to be paid. `now` is when it was read.
    pub(crate) fn questions(
        &self,
        now: u64,
        is_wanted: impl Fn(&PlacedOrder) -> bool,
    ) -> Vec<LookupRequest> {
        let orders =
            self.orders.iter().filter(|it| it.payment != PaymentState::Paid && is_wanted(it));
        orders.map(|order| LookupRequest { order: order.clone(), began: now }).collect()
    }

    /// The lookups that recovery should make now.
    pub(crate) fn due_questions(&self, now: u64) -> Vec<LookupRequest> {
        let is_due =
            |order: &PlacedOrder| order.next_lookup(self.timing).is_some_and(|at| at <= now);
        self.questions(now, |order| !self.senders.is_busy(now) && is_due(order))
    }

    /// Takes those on, so that no other replica does. Each counts as failed until it has answered.
    pub(crate) fn take_due_questions(&mut self, now: u64) -> Vec<LookupRequest> {
        let questions = self.due_questions(now);
        for question in &questions {
            self.order_mut(&question.order.id).into_iter().for_each(|it| note_lookup(it, now));
        }
        questions
    }

    /// If an answer pays the cart, recovery reports that at `report_at`.
    pub(crate) fn note_answers(&mut self, answers: &[Answer], report_at: u64, now: u64) {
        for Answer { question, standing } in answers {
            let id = &question.order.id;
            let Some(order) = self.order_mut(id) else { continue };
            note_lookup(order, question.began);
            if standing.is_some() {
                (order.unanswered_since, order.is_overdue) = (None, false);
            }
            match standing {
                Some(Standing::Paid) => self.note_money(id, report_at, now),
                Some(standing) => self.note_no_money(question, *standing),
                None => self.note_failure(id, now),
            }
        }
        if !self.orders.iter().any(|order| order.is_watched() && order.is_overdue) {
            self.end_review(Reason::LookupsFailing, now);
        }
    }

    /// This always counts, whatever has happened since the lookup began.
    pub(super) fn note_money(&mut self, id: &str, report_at: u64, now: u64) {
        let Some(order) = self.order_mut(id).filter(|it| it.payment != PaymentState::Paid) else {
            return;
        };
        order.payment = PaymentState::Paid;
        if self.is_paid() {
            self.notify(Subject::PaidTwice(id.to_owned()), now);
        } else {
            self.notices.clear();
            self.notify(Subject::Paid, report_at);
            self.set_state(CartState::Paid(id.to_owned()), now);
        }
    }

    fn note_no_money(&mut self, question: &LookupRequest, standing: Standing) {
        let (id, timing) = (&question.order.id, self.timing);
        let is_being_sent = self.sending.as_ref() == Some(id);
        let Some(order) = self.order_mut(id) else { return };
        // The answer may be from before a request that has since been done.
        if is_being_sent || order.sends != question.order.sends {
            return;
        }
        let is_late =
            |order: &PlacedOrder| order.deadline(timing).is_some_and(|at| question.began > at);
        let (was_started, has_failed) =
            (order.payment == PaymentState::Started, standing == Standing::Failed);
        order.is_spent |= has_failed;
        // `Failed` does not end a payment in doubt, whose request may still be running.
        let is_given_up = is_late(order) || (was_started && has_failed);
        if is_given_up {
            order.give_up();
        }
        if order.payment == PaymentState::GivenUp && is_late(order) {
            order.payment = PaymentState::Over;
        }
        if was_started && is_given_up {
            self.payment_key.retire();
            self.setback = has_failed.then_some(LastFailure::Failed);
        }
    }

    fn note_failure(&mut self, id: &str, now: u64) {
        let Some(order) = self.order_mut(id).filter(|it| it.is_watched() && !it.is_overdue) else {
            return;
        };
        order.is_overdue =
            order.unanswered_since.is_some_and(|since| now >= since.saturating_add(DAY));
        if order.is_overdue {
            self.begin_review(Reason::LookupsFailing, now);
        }
    }
}

fn note_lookup(order: &mut PlacedOrder, began: u64) {
    if order.is_watched() {
        order.looked_up = order.looked_up.max(began);
        order.unanswered_since.get_or_insert(began);
    }
}
