//! A cart, as the place where the attempts of its orders and its payment are recorded.

use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::{Owner, Said};
use shopeazy_core::IdempotencyKey;

use crate::attempt::{Draft, Place, Recorded, Settled};
use crate::record::cart::{Cart, Order, OrderState, Stop, Visit};
use crate::record::{Ending, Failed, StoredResponse, Turn, damaged};
use crate::slot::{Slot, Step};

pub(super) struct Ordering<'a, 'books> {
    pub slot: &'a mut Slot<'books, Cart>,
    pub visit: Visit,
    /// It is stored with the call's next commit. Until then, a resend would get it again.
    pub success: Option<StoredResponse>,
}

/// A payment's attempt, with what its record said when it began.
#[derive(Clone)]
pub(super) struct Charge {
    pub attempt: Recorded,
    pub order: Order,
    pub owner: Owner,
    /// `None` for recovery's.
    visit: Option<Visit>,
    /// How many questions had been asked, unless one may have been running.
    questions: Option<u64>,
}

pub(super) struct Charging<'a, 'books> {
    pub slot: &'a mut Slot<'books, Cart>,
    pub charge: &'a Charge,
    /// A question may have held the key, so `idempotency_key_reused` proves nothing.
    pub met_a_question: bool,
    /// Why a success could not be stored.
    pub unstored: Option<Cause>,
}

impl Place for Ordering<'_, '_> {
    async fn reload(&mut self) -> Result<(), Cause> {
        self.slot.load().await.map(drop)
    }

    fn may_send(&self, attempt: &Recorded) -> Result<bool, Cause> {
        let cart = self.slot.last_seen()?.filter(|cart| !cart.is_paid());
        let state = cart.and_then(|cart| Some(&cart.order(&attempt.key)?.state));
        Ok(matches!(state, Some(OrderState::InDoubt(doubt)) if doubt.may_send(&attempt.ticket)))
    }

    async fn settle(&mut self, attempt: &Recorded, ending: Ending) -> Result<Settled, Cause> {
        let (attempt, visit) = (attempt.clone(), self.visit);
        let failed = match ending {
            Ending::Failed(failed) => failed,
            Ending::Succeeded(response) => {
                self.success = Some(response);
                return Ok(Settled::default());
            }
        };
        let fail = move |cart: &mut Option<Cart>, now| {
            let Some(cart) = cart else { return Ok(Step::Unchanged(Settled::default())) };
            let order = cart.orders.iter_mut().find(|order| order.keyed.key == attempt.key);
            let Some(OrderState::InDoubt(doubt)) = order.map(|order| &mut order.state) else {
                return Ok(Step::Unchanged(Settled::default()));
            };
            let settled = Settled::fail(doubt, &attempt.ticket, &failed);
            let is_gone = settled.is_clean && !doubt.keeps_key();
            cart.orders.retain(|order| !is_gone || order.keyed.key != attempt.key);
            cart.heard = failed.heard.clone().or(cart.heard.take());
            cart.touch(Some(visit), now);
            Ok(Step::Changed(settled))
        };
        self.slot.update(fail).await
    }
}

impl Charge {
    /// Adds an attempt to the payment of a cart that is about to be committed.
    pub(super) fn record(
        cart: &mut Cart,
        (draft, order): (&Draft, &Order),
        (visit, turn): (Option<Visit>, Turn),
        now: u64,
    ) -> Result<Self, Cause> {
        let questions = (!cart.may_be_asking(now)).then(|| cart.questions_asked());
        let payment = match turn {
            Turn::Asked => cart.payment_for(
                (&draft.likeness, order),
                draft.request.call.key(),
                &draft.owner,
                now,
            ),
            Turn::Resent => cart.payment.as_mut().ok_or_else(damaged)?,
        };
        let key = (&payment.keyed.key, payment.keyed.first_sent);
        let attempt = draft.record(&mut payment.doubt, key, turn, now)?;
        Ok(Self { attempt, order: order.clone(), owner: draft.owner.clone(), visit, questions })
    }

    fn stop(&self, cart: &Cart) -> Option<Stop> {
        cart.stop_of(self.visit?, &self.attempt.ticket.request)
    }

    /// Also says whether a question may have been running.
    fn fail(&self, cart: &mut Cart, failed: &Failed, now: u64) -> Step<(Settled, bool)> {
        let (ticket, stop) = (&self.attempt.ticket, self.stop(cart));
        let (met_a_question, may_be_paid) =
            (self.questions != Some(cart.questions_asked()), cart.may_be_paid());
        let Some(payment) = cart.payment.as_mut().filter(|it| it.keyed.key == self.attempt.key)
        else {
            return Step::Unchanged((
                Settled { is_clean: !may_be_paid, was_stopped: true, ..Settled::default() },
                false,
            ));
        };
        let mut failed = failed.clone();
        if met_a_question && failed.facts.said == Said::KeyReused {
            failed.facts.said = Said::Nothing;
        }
        let mut settled = Settled::fail(&mut payment.doubt, ticket, &failed);
        settled.was_stopped |= stop.is_some();
        if let Some(Stop::Declined(decline)) = stop {
            settled.twins_decline = Some(decline);
        }
        cart.heard = failed.heard.or(cart.heard.take());
        cart.touch(self.visit, now);
        if let (Some(decline), Some(visit)) = (&failed.decline, self.visit) {
            cart.note_decline(
                (self.attempt.turn == Turn::Asked).then_some(visit),
                &ticket.request,
                decline,
            );
        }
        Step::Changed((settled, met_a_question))
    }
}

impl<'a, 'books> Charging<'a, 'books> {
    pub(super) fn new(slot: &'a mut Slot<'books, Cart>, charge: &'a Charge) -> Self {
        Self { slot, charge, met_a_question: false, unstored: None }
    }

    /// A success is never thrown away, even if the database was restored while it was on its way.
    async fn store_success(&mut self, response: StoredResponse) -> Result<(), Cause> {
        let Charge { attempt, order, owner, .. } = self.charge.clone();
        let succeed = move |cart: &mut Option<Cart>, now| {
            let was_kept = cart.as_ref().is_some_and(|cart| is_under(cart, &attempt.key));
            let cart = cart.get_or_insert_with(|| Cart::new(&attempt.key, &owner, now));
            Ok(match cart.succeed((&attempt.key, &owner), (&order, &response), now) {
                true => Step::Changed(was_kept),
                false => Step::Unchanged(was_kept || cart.has_retired(&attempt.key)),
            })
        };
        if !self.slot.update(succeed).await? {
            tracing::warn!(
                target: "shopeazy",
                "a payment succeeded under a key that its cart no longer had, so check that it was not made twice",
            );
        }
        Ok(())
    }
}

fn is_under(cart: &Cart, key: &IdempotencyKey) -> bool {
    cart.payment.as_ref().is_some_and(|payment| payment.keyed.key == *key)
}

impl Place for Charging<'_, '_> {
    async fn reload(&mut self) -> Result<(), Cause> {
        self.slot.load().await.map(drop)
    }

    fn may_send(&self, attempt: &Recorded) -> Result<bool, Cause> {
        let cart = self
            .slot
            .last_seen()?
            .filter(|cart| is_under(cart, &attempt.key) && self.charge.stop(cart).is_none());
        Ok(cart
            .and_then(|cart| cart.payment.as_ref())
            .is_some_and(|payment| payment.doubt.may_send(&attempt.ticket)))
    }

    async fn settle(&mut self, _: &Recorded, ending: Ending) -> Result<Settled, Cause> {
        let failed = match ending {
            Ending::Failed(failed) => failed,
            Ending::Succeeded(response) => {
                self.unstored = self.store_success(response).await.err();
                return Ok(Settled::default());
            }
        };
        let charge = self.charge.clone();
        let fail = move |cart: &mut Option<Cart>, now| {
            let unpaid = cart.as_mut().filter(|cart| !cart.is_paid());
            Ok(unpaid.map_or(Step::Unchanged(Default::default()), |cart| {
                charge.fail(cart, &failed, now)
            }))
        };
        let settled;
        (settled, self.met_a_question) = self.slot.update(fail).await?;
        Ok(settled)
    }
}
