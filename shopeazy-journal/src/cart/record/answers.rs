//! What a lookup's answer changes. Only this, and a person, make a cart paid.

use super::order::{FailingLookups, Hold};
use super::{Cart, LastFailure, PaymentState, PlacedOrder, Subject};
use crate::format::DAY;
use crate::status::Reason;

/// An order whose lookups have failed for this long needs review.
const LONGEST_FAILING: u64 = DAY;
/// So does one that has been processing for this long.
const LONGEST_PROCESSING: u64 = 14 * DAY;
const LONGEST_NOTE: usize = 500;

/// How an order stands, as your [lookup](crate::Journal::payments) has found. If you cannot tell, give
/// an error, and the order is looked up again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Standing {
    /// The money is in.
    Paid,
    /// No money is in or on its way, and the order can still be paid.
    NotYet,
    /// This order, or its payment, is over.
    Failed,
    /// The money is on its way or held, as with a debit, a transfer or an authorisation. The cart
    /// takes no other payment meanwhile.
    Processing,
    /// A person must look at the order, as when the wrong amount was paid. The cart takes no other
    /// payment meanwhile. The first 500 bytes of the text become the [`note`](crate::Review::note).
    NeedsReview(String),
    /// The lookup cannot tell without [`Lookup::payment`](crate::Lookup::payment), which is `None`.
    ///
    /// This counts as `NotYet` if no payment for the order can have been done. Otherwise it counts as
    /// an error, except that for 23 hours `pay` may send again under the same key, which fetches the
    /// lost response.
    NeedsResponse,
}

/// An order as it was before its lookup began.
#[derive(Clone)]
pub(crate) struct LookupRequest {
    pub order: PlacedOrder,
    pub began: u64,
}

#[derive(Clone)]
pub(crate) struct Answer {
    pub request: LookupRequest,
    pub standing: Result<Standing, NoAnswer>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum NoAnswer {
    /// The lookup gave an error, panicked or took too long.
    Failed,
    /// The stored order does not read as its model, so there was nothing to ask about.
    Unreadable,
}

/// What a lookup has told its caller, once the answer is recorded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Heard {
    /// The answer counts. It covers so many of the order's sends.
    Answer {
        sends: u64,
    },
    /// Only the response to a request that may have been done could tell.
    NeedsResponse,
    Nothing,
}

impl Answer {
    /// Whether it speaks against telling a shopper that nothing was charged.
    pub(crate) fn tells_of_money(&self) -> bool {
        matches!(
            self.standing,
            Ok(Standing::Paid | Standing::Processing | Standing::NeedsReview(_))
        )
    }
}

impl Cart {
    /// For the orders that `is_wanted` and that are not known to be paid. `now` is when it was read.
    pub(crate) fn lookup_requests(
        &self,
        now: u64,
        is_wanted: impl Fn(&PlacedOrder) -> bool,
    ) -> Vec<LookupRequest> {
        let unpaid = self.orders.iter().filter(|order| order.payment != PaymentState::Paid);
        let wanted = unpaid.filter(|order| is_wanted(order));
        wanted.map(|order| LookupRequest { order: order.clone(), began: now }).collect()
    }

    /// The lookups that recovery should make now.
    pub(crate) fn due_lookups(&self, now: u64) -> Vec<LookupRequest> {
        if self.senders.is_busy(now) {
            return Vec::new();
        }
        self.lookup_requests(now, |order| {
            order.next_lookup(self.timing).is_some_and(|at| at <= now)
        })
    }

    /// Takes those on, so that no other replica does. Each counts as failing until it has answered.
    pub(crate) fn claim_due_lookups(&mut self, now: u64) -> Vec<LookupRequest> {
        let requests = self.due_lookups(now);
        for request in &requests {
            let Some(order) = self.order_mut(&request.order.id) else { continue };
            order.looked_up = now;
            order.failing.get_or_insert(FailingLookups { since: now, review: None });
        }
        requests
    }

    /// A webhook has named this order, and may be ahead of the lookup. Something has happened to it, so
    /// a person's mark no longer speaks for it.
    pub(crate) fn recheck_later(&mut self, order_id: &str, now: u64) {
        let at = self.timing.recheck(now);
        if let Some(order) = self.order_mut(order_id).filter(|it| it.payment != PaymentState::Paid)
        {
            order.recheck_at = Some(at);
            order.is_marked = false;
        }
    }

    /// Gives the id of each order, with what its lookup has told.
    pub(crate) fn record_answers(&mut self, answers: &[Answer], now: u64) -> Vec<(String, Heard)> {
        let mut heard = Vec::new();
        for answer in answers {
            let id = &answer.request.order.id;
            let review_reason = |cart: &Self| cart.order(id).and_then(PlacedOrder::review_reason);
            let reason_before = review_reason(self);
            heard.push((id.clone(), self.record_answer(answer, now)));
            if let Some(reason) = review_reason(self).filter(|it| Some(*it) != reason_before) {
                self.begin_review(reason, now);
            }
        }
        heard
    }

    fn record_answer(&mut self, Answer { request, standing }: &Answer, now: u64) -> Heard {
        let id = &request.order.id;
        let is_being_sent = self.sending.as_ref() == Some(id);
        let Some(order) = self.order_mut(id) else { return Heard::Nothing };
        let answered = Heard::Answer { sends: order.sends };

        // Money counts whatever has happened since the lookup began.
        if *standing == Ok(Standing::Paid) || order.payment == PaymentState::Paid {
            self.record_money(id, now);
            return answered;
        }
        if order.is_marked {
            return Heard::Nothing;
        }
        let standing = match standing {
            Ok(Standing::NeedsResponse) if is_being_sent || order.may_have_been_sent() => {
                order.record_failure(NoAnswer::Failed, request.began, now);
                return Heard::NeedsResponse;
            }
            Err(no_answer) => {
                order.record_failure(*no_answer, request.began, now);
                return Heard::Nothing;
            }
            Ok(standing) => standing,
        };
        let is_a_hold = matches!(standing, Standing::Processing | Standing::NeedsReview(_));
        if order.revision != request.order.revision {
            // It may be out of date. If it tells of money, the order is watched until that is known.
            if is_a_hold && order.hold.is_none() {
                order.record_failure(NoAnswer::Failed, request.began, now);
            }
            return Heard::Nothing;
        }

        order.failing = None;
        order.recheck_at.take_if(|at| *at <= request.began);
        match standing {
            Standing::Processing => order.record_processing(now),
            Standing::NeedsReview(note) => order.record_flag(note, now),
            _ => self.record_no_money(request, *standing == Standing::Failed),
        }
        answered
    }

    pub(super) fn record_money(&mut self, id: &str, now: u64) {
        let Some(order) = self.order_mut(id).filter(|it| it.payment != PaymentState::Paid) else {
            return;
        };
        order.payment = PaymentState::Paid;
        order.end_watch();
        if self.is_paid() {
            self.notify(Subject::PaidTwice(id.to_owned()), now);
        } else {
            self.paid_by = Some(id.to_owned());
            self.end_review(Reason::Unexplained);
            self.end_review(Reason::HeldByOnce);
            self.notify(Subject::Paid, now);
        }
    }

    fn record_no_money(&mut self, request: &LookupRequest, has_failed: bool) {
        let timing = self.timing;
        let is_being_sent = self.sending.as_ref() == Some(&request.order.id);
        let Some(order) = self.order_mut(&request.order.id) else { return };
        let was_started = order.payment == PaymentState::Started;
        let was_held = order.hold.take().is_some();
        if was_held {
            order.note_change();
        }
        order.is_spent |= has_failed;
        // `Failed` does not end a payment in doubt, whose request may still be running.
        if has_failed && was_started {
            order.give_up();
        }
        if !is_being_sent {
            order.pass_deadlines(timing, request.began);
        }
        if has_failed && (was_started || was_held) {
            self.last_failure = Some(LastFailure::Failed);
        }
    }
}

impl PlacedOrder {
    /// Whether a request to pay for it was done, or may have been.
    fn may_have_been_sent(&self) -> bool {
        self.unheard_since.is_some() || self.accepted.is_some()
    }

    /// From now on it is watched, until it answers.
    fn record_failure(&mut self, why: NoAnswer, began: u64, now: u64) {
        if self.failing.is_none() {
            self.note_change();
        }
        let failing = self.failing.get_or_insert(FailingLookups { since: began, review: None });
        if why == NoAnswer::Unreadable {
            failing.review = Some(Reason::Unreadable);
            self.is_spent = true;
        } else if now >= failing.since.saturating_add(LONGEST_FAILING) {
            failing.review = Some(Reason::LookupsFailing);
        }
    }

    fn record_processing(&mut self, now: u64) {
        let since = self.hold.as_ref().map_or(now, |hold| hold.since);
        let is_overdue = now >= since.saturating_add(LONGEST_PROCESSING);
        self.set_hold(Hold {
            since,
            review: is_overdue.then_some(Reason::StillProcessing),
            note: None,
        });
    }

    fn record_flag(&mut self, note: &str, now: u64) {
        let since = self.hold.as_ref().map_or(now, |hold| hold.since);
        let note = note[..note.floor_char_boundary(LONGEST_NOTE)].to_owned();
        self.set_hold(Hold { since, review: Some(Reason::Flagged), note: Some(note) });
    }

    fn set_hold(&mut self, hold: Hold) {
        if self.hold.as_ref() != Some(&hold) {
            self.hold = Some(hold);
            self.note_change();
        }
    }
}
