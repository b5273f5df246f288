//! One call of `pay`: the order, the payment, and what the shopper is told.

use shopeazy_core::__private::journal::{Failure, Owner, Said, Write};
use shopeazy_core::__private::{Cause, Decode, Instant, sleep};
use shopeazy_core::{Advice, Call, Conflict, Error, RetryPolicy};
use storefront_client::models::{self, Payment};

use super::commits::{Begun, begin_order, begin_payment};
use super::outcome::{Outcome, Paid, placed};
use super::places::Ordering;
use super::resend::{self, Charged, Search};
use crate::attempt::{Judged, Sending, stopped};
use crate::journal::{Journal, claim_of};
use crate::record::Likeness;
use crate::record::cart::{Cart, Order, OrderState, Visit};
use crate::slot::{Slot, Step};

pub(super) const PAYING: &str = "orders.pay";
/// How often a call starts afresh because its store key has changed.
const MOST_STARTS: usize = 3;

pub(super) struct Paying<'a> {
    journal: &'a Journal,
    name: &'a str,
    policy: &'a RetryPolicy,
    slot: Slot<'a, Cart>,
    started: Instant,
    /// Each is `None` until the call has got that far.
    wanted: Option<(Likeness, Owner)>,
    visit: Option<Visit>,
    order: Option<Order>,
    /// An order can be declined too, and that is not `Outcome::Declined`.
    is_at_payment: bool,
}

/// Why a call goes no further. `None` if nothing failed, as when the cart is paid.
type Ended = Option<Judged>;

impl<'a> Paying<'a> {
    pub(super) fn new(journal: &'a Journal, name: &'a str, policy: &'a RetryPolicy) -> Self {
        let (slot, started) = (Slot::new(&journal.books, name), Instant::now());
        Self {
            journal,
            name,
            policy,
            slot,
            started,
            wanted: None,
            visit: None,
            order: None,
            is_at_payment: false,
        }
    }

    pub(super) async fn run(
        mut self,
        order: impl Fn() -> Call<models::Order>,
        payment: &mut impl FnMut(&models::Order) -> Call<Payment>,
    ) -> Result<Outcome, Error> {
        let mut starts = 0;
        let ended = loop {
            (starts, self.is_at_payment) = (starts + 1, false);
            let ended = match self.place(order()).await {
                Ok((visit, order, placed)) => {
                    self.pay(visit, order, payment(&placed)).await.unwrap_or_else(|it| it)
                }
                Err(ended) => ended,
            };
            let conflict = ended.as_ref().and_then(|judged| judged.failure.conflict());
            let is_free = self.cart().is_some_and(|cart| !cart.may_be_paid());
            if conflict != Some(Conflict::OtherOwner) || !is_free || starts == MOST_STARTS {
                break ended;
            }
        };
        self.end(ended).await
    }

    fn take(&self, call: Call<impl Decode>) -> Result<Write<()>, Ended> {
        let taken = Write::take_checking(call.retry(self.policy));
        let mut write = taken.map_err(|(failure, in_doubt)| Judged {
            failure,
            in_doubt,
            said: Said::Nothing,
        })?;
        // A payment's type would take nearly any JSON.
        (write.started, write.is_wary) = (self.started, self.is_at_payment);
        Ok(write)
    }

    async fn place(
        &mut self,
        call: Call<models::Order>,
    ) -> Result<(Visit, Order, models::Order), Ended> {
        let (mut sending, owner) = prepare(self.take(call)?).await?;
        self.wanted = Some((sending.likeness.clone(), owner.clone()));
        let input = String::from_utf8_lossy(sending.write.compared().body).into_owned();
        if serde_json::from_str::<models::NewOrder>(&input).is_err() {
            let why = "the order does not read back as a `NewOrder`, so its payment could not be reported";
            return Err(not_sent(&sending.write, Cause::invalid_request(why)));
        }
        let (draft, visit) = (sending.draft(&owner), self.visit);
        let begin = move |cart: &mut _, claim: &mut _, now| {
            begin_order((cart, claim), (&draft, &input), visit, now)
        };
        let begun = self.slot.update_with(Some(claim_of(self.name)), begin).await;
        let (visit, (mut order, attempt)) = self.go_on(&sending.write, begun)?;

        if let Some(attempt) = attempt {
            let mut place = Ordering { slot: &mut self.slot, visit, success: None };
            match (sending.send(&attempt, &owner, &mut place).await, place.success) {
                (Ok(_), Some(response)) if let Some(placed) = response.model::<models::Order>() => {
                    order.state = OrderState::Placed { id: placed.id.as_str().into(), response };
                    self.order = Some(order.clone());
                    return Ok((visit, order, placed));
                }
                // A twin may have placed it meanwhile.
                (result, _) => {
                    let cart = self.cart().filter(|cart| !cart.is_paid());
                    let twins = cart.and_then(|cart| {
                        cart.order(&order.keyed.key).filter(|it| it.id().is_some()).cloned()
                    });
                    order = twins.ok_or(result.err())?;
                }
            }
        }
        let placed = placed(&order).map_err(|cause| not_sent(&sending.write, cause))?;
        Ok((visit, order, placed))
    }

    async fn pay(
        &mut self,
        mut visit: Visit,
        order: Order,
        call: Call<Payment>,
    ) -> Result<Ended, Ended> {
        self.is_at_payment = true;
        let (mut sending, owner) = prepare(self.take(call)?).await?;
        if !order.keyed.is_of(&owner) {
            let why = "the payment is under another store key or base URL than its order";
            return Err(not_sent(&sending.write, Cause::conflict(Conflict::OtherOwner, why)));
        }
        let mut sends = 0;
        loop {
            let (draft, order) = (sending.draft(&owner), order.clone());
            let request = draft.request.clone();
            let begun = self
                .slot
                .update(move |cart, now| begin_payment(cart, (&draft, &order), visit, now))
                .await;
            let charge;
            (visit, charge) = self.go_on(&sending.write, begun)?;
            let Charged { result, met_a_question } =
                resend::send(&mut self.slot, &mut sending, &charge).await;
            let reused = match result {
                Err(judged) if judged.said == Said::KeyReused => judged,
                result => return Ok(result.err()),
            };
            sends += 1;
            let mut search = Search::new(
                (&charge.attempt.key, &owner),
                (self.policy, self.started),
                Some(visit),
            );
            search.skip(&sending.likeness, &request);
            let is_over =
                !met_a_question && self.find_holder(search, visit, &sending.likeness).await;
            match sending.write.pause_after(sends).filter(|_| !is_over) {
                Some(pause) => sleep(pause).await,
                None => return Ok(Some(reused)),
            }
        }
    }

    /// Says whether there is no more to learn: the cart is paid, or no request of ours holds its key.
    async fn find_holder(&mut self, mut search: Search, visit: Visit, own: &Likeness) -> bool {
        loop {
            let own = own.clone();
            let allows = move |cart: &Cart| !cart.is_paid() && cart.stop_of(visit, &own).is_none();
            let is_exhausted = match search.next(&mut self.slot, allows).await {
                Ok(Some(Charged { result: Err(judged), met_a_question: false }))
                    if judged.said == Said::KeyReused =>
                {
                    continue;
                }
                found => matches!(found, Ok(None)),
            };
            let is_hopeless = |cart: &Cart| {
                is_exhausted && cart.payment.iter().any(|it| it.doubt.has_finished_holder())
            };
            return self.cart().is_some_and(|cart| cart.is_paid() || is_hopeless(cart));
        }
    }

    fn go_on<Then>(
        &mut self,
        write: &Write<()>,
        begun: Result<Begun<Then>, Cause>,
    ) -> Result<(Visit, Then), Ended> {
        match begun {
            Ok(Begun::Go(visit, then)) => Ok((*self.visit.insert(visit), then)),
            Ok(Begun::AlreadyPaid) => Err(None),
            Ok(Begun::Declined(decline)) => {
                let decline = decline.replay().map_err(|cause| not_sent(write, cause))?;
                let failure = write.not_sent(stopped()).with_response(decline);
                Err(Some(Judged { failure, in_doubt: false, said: Said::Declined }))
            }
            Ok(Begun::Blocked(cause)) | Err(cause) => Err(not_sent(write, cause)),
        }
    }

    async fn end(mut self, ended: Ended) -> Result<Outcome, Error> {
        let Judged { failure, in_doubt, said } = match (self.paid(), ended) {
            (Ok(Some(outcome)), _) => return Ok(outcome),
            (Err(cause), _) => Judged::in_doubt(Failure::new(PAYING, cause)),
            // Its success came under a key that has been retired.
            (Ok(None), None) => {
                Judged { in_doubt: false, ..Judged::in_doubt(Failure::new(PAYING, stopped())) }
            }
            (Ok(None), Some(judged)) => judged,
        };
        let is_declined = self.is_at_payment && said == Said::Declined;
        let may_help = failure.advice() == Advice::Retry
            || failure.conflict() == Some(Conflict::Stopped)
            || (self.is_at_payment && (in_doubt || said == Said::KeyReused));
        let may_be_paid =
            self.leave(is_declined, may_help).await.unwrap_or(in_doubt || !is_declined);
        if let Ok(Some(outcome)) = self.paid() {
            return Ok(outcome);
        }
        let error = failure.judge(in_doubt || may_be_paid);
        match (is_declined, may_be_paid || may_help) {
            (true, _) => Ok(Outcome::Declined(error)),
            (false, true) => Ok(Outcome::Pending(error)),
            (false, false) => Err(error),
        }
    }

    /// The call's last commit. Says whether the cart may be paid, if the database can tell.
    async fn leave(&mut self, is_declined: bool, may_help: bool) -> Option<bool> {
        if self.slot.is_out_of_touch() {
            return None;
        }
        let (visit, order) = (self.visit, self.order.take());
        // If the commit fails, the shopper is told by this. It may still land later.
        let as_last_seen = self.cart().filter(|_| visit.is_some()).map(Cart::may_be_paid);
        let is_owed_an_event = may_help || as_last_seen == Some(true);
        let leave = move |cart: &mut Option<Cart>, now| {
            let may_be_paid = cart.as_ref().is_some_and(Cart::may_be_paid);
            let Some((cart, visit)) = cart.as_mut().filter(|cart| !cart.is_paid()).zip(visit)
            else {
                return Ok(Step::Unchanged(may_be_paid));
            };
            order.iter().for_each(|order| cart.keep_order(order));
            cart.leave(visit, (is_declined, may_be_paid || is_owed_an_event), now);
            Ok(Step::Changed(may_be_paid))
        };
        self.slot.update(leave).await.ok().or(as_last_seen)
    }

    fn paid(&self) -> Result<Option<Outcome>, Cause> {
        let Some((cart, (wanted, owner))) = self.cart().zip(self.wanted.as_ref()) else {
            return Ok(None);
        };
        let paid = Paid::of(self.journal, self.name, cart, Some(self.slot.memory()))?
            .filter(|_| cart.is_visible_to(owner));
        Ok(paid.map(|paid| {
            if paid.is_for(wanted) { Outcome::Paid(paid) } else { Outcome::PaidEarlier(paid) }
        }))
    }

    /// As it was last seen.
    fn cart(&self) -> Option<&Cart> {
        self.slot.last_seen().ok().flatten()
    }
}

async fn prepare(write: Write<()>) -> Result<(Sending<()>, Owner), Ended> {
    match write.owner().await {
        Ok(owner) => Ok((Sending::new(write), owner)),
        Err(cause) => Err(not_sent(&write, cause)),
    }
}

fn not_sent(write: &Write<()>, cause: Cause) -> Ended {
    Some(Judged { failure: write.not_sent(cause), in_doubt: false, said: Said::Nothing })
}
