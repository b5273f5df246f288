//! Looking for the request that holds a payment's key, by resending those that may.

use shopeazy_core::__private::journal::{Failure, Owner};
use shopeazy_core::__private::{Cause, Decoder, Instant};
use shopeazy_core::{IdempotencyKey, RetryPolicy};
use storefront_client::models::Payment;

use super::places::{Charge, Charging};
use crate::attempt::{Judged, Sending, stopped};
use crate::record::cart::{Cart, Visit};
use crate::record::{Likeness, Request, Turn};
use crate::slot::{Slot, Step};

/// Each request is sent once, with no retries.
#[derive(Clone)]
pub(super) struct Search {
    owner: Owner,
    policy: RetryPolicy,
    started: Instant,
    /// `None` for recovery's.
    visit: Option<Visit>,
    /// The key that was seen to be held.
    key: IdempotencyKey,
    tried: Vec<(Likeness, Request)>,
}

/// What came of a payment's attempt.
pub(super) struct Charged {
    /// `Ok` if it succeeded and the cart has been told.
    pub result: Result<(), Judged>,
    pub met_a_question: bool,
}

impl Search {
    pub(super) fn new(
        (key, owner): (&IdempotencyKey, &Owner),
        (policy, started): (&RetryPolicy, Instant),
        visit: Option<Visit>,
    ) -> Self {
        let policy = policy.clone().max_attempts(1);
        Self { owner: owner.clone(), policy, started, visit, key: key.clone(), tried: Vec::new() }
    }

    pub(super) fn skip(&mut self, likeness: &Likeness, request: &Request) {
        self.tried.push((likeness.clone(), request.clone()));
    }

    /// Sends the next request, if one is left and the cart as it now is `allows` that.
    pub(super) async fn next(
        &mut self,
        slot: &mut Slot<'_, Cart>,
        allows: impl Fn(&Cart) -> bool + Send + Sync + 'static,
    ) -> Result<Option<Charged>, Cause> {
        let search = self.clone();
        let record =
            move |cart: &mut Option<Cart>, now| match cart.as_mut().filter(|cart| allows(cart)) {
                Some(cart) => search.record(cart, now),
                None => Err(stopped()),
            };
        let Some((mut sending, charge, request)) = slot.update(record).await? else {
            return Ok(None);
        };
        self.skip(&sending.likeness, &request);
        Ok(Some(send(slot, &mut sending, &charge).await))
    }

    fn record(&self, cart: &mut Cart, now: u64) -> Result<Step<Option<Resend>>, Cause> {
        let is_late = self.visit.is_some_and(|visit| now > visit.deadline);
        if is_late || cart.payment.as_ref().is_none_or(|payment| payment.keyed.key != self.key) {
            return Err(stopped());
        }
        let is_untried = |likeness: &Likeness, request: &Request| {
            !self
                .tried
                .iter()
                .any(|(tried, with)| tried == likeness && with.has_headers_of(request))
        };
        let Some((likeness, request, order)) = cart.next_holder(is_untried, now) else {
            return Ok(Step::Unchanged(None));
        };
        let time = (Some(&self.policy), self.started);
        let sending = Sending::again(
            (&likeness, &request),
            Decoder::checking::<Payment>(),
            &self.owner,
            time,
        );
        cart.touch(self.visit, now);
        let charge = Charge::record(
            cart,
            (&sending.draft(&self.owner), &order),
            (self.visit, Turn::Resent),
            now,
        )?;
        Ok(Step::Changed(Some((sending, charge, request))))
    }
}

type Resend = (Sending<()>, Charge, Request);

/// Sends a recorded attempt of a payment, and settles it.
pub(super) async fn send(
    slot: &mut Slot<'_, Cart>,
    sending: &mut Sending<()>,
    charge: &Charge,
) -> Charged {
    let mut place = Charging::new(slot, charge);
    let result = sending.send(&charge.attempt, &charge.owner, &mut place).await;
    let result = match place.unstored {
        // The app is told of a payment only with a report that it can acknowledge.
        Some(cause) => {
            Err(Judged::in_doubt(Failure::new(sending.write.operation().clone(), cause)))
        }
        None => result.map(drop),
    };
    Charged { result, met_a_question: place.met_a_question }
}
