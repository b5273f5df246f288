//! The payment of a call of `pay`.

use shopeazy_core::__private::journal::{Evidence, Failure, Gate, Refusal, Report};
use shopeazy_core::__private::{BoxFuture, Cause};
use shopeazy_core::{Conflict, ErrorCode};

use super::call::{PayCall, PaymentWrite, failure};
use super::ordering::ChosenOrder;
use crate::cart::api::Order;
use crate::cart::purchase::Purchase;
use crate::cart::record::{App, Cart, FailedPayment, PaymentAttempt, PlacedOrder, Rejection};
use crate::format::{Digest, LastResponse, StoredResponse};
use crate::keys::RequestHash;
use crate::lease::stopped;

/// The ends of a payment that are not simply the call's failure.
pub(super) enum PaymentEnd {
    Accepted,
    /// Another order may do.
    OrderRefused(Failure),
}

/// Asked by the core before each of a payment's requests.
struct PaymentGate<'a> {
    call: &'a mut PayCall,
    order_id: &'a str,
}

impl PayCall {
    /// Fails with the decline of a call that this one waited for, if that had the same input and card.
    pub(super) fn share_a_twins_decline(&mut self) -> Result<(), Failure> {
        let cart = self.turn.slot.seen().clone();
        let declines =
            Vec::from_iter(cart.senders.declines_since(self.turn.first_turn().unwrap_or(u64::MAX)));
        if declines.is_empty() {
            return Ok(());
        }
        let digest = self.input.digest.clone();
        for order in cart.orders.iter().filter(|order| order.input.digest == digest) {
            let write = self.payment_request(&self.model_of(order)?)?;
            let request = self.hash(&write);
            if let Some(decline) = declines.iter().find(|decline| decline.request == request) {
                let response = decline.response.as_ref().map(StoredResponse::replay);
                let response = response.transpose().map_err(failure)?;
                self.learned.note_declined();
                return Err(write.declined(response));
            }
        }
        Ok(())
    }

    pub(super) async fn send_payment(
        &mut self,
        chosen: ChosenOrder,
    ) -> Result<PaymentEnd, Failure> {
        let mut write = match self.prepare_payment(&chosen).await {
            Ok(write) => write,
            Err(refusal) => {
                if let Some(key) = chosen.placed_under {
                    self.store_order(key, chosen.order).await?;
                }
                return Err(refusal);
            }
        };
        let owner = self.owner().map_err(failure)?;
        let attempt = self.record_payment(chosen, self.hash(&write)).await.map_err(failure)?;

        let mut gate = PaymentGate { call: self, order_id: &attempt.order.id };
        let Report { evidence, success, result } =
            write.send(&owner, &attempt.key, &mut gate).await;

        if let Some(response) = success {
            self.record_acceptance(attempt, StoredResponse::of(&response))
                .await
                .map_err(failure)?;
            return Ok(PaymentEnd::Accepted);
        }
        let failed = result.err().unwrap_or_else(|| write.not_sent(stopped()));
        match self.record_failure(attempt, evidence, &failed).await.map_err(failure)? {
            Some(Rejection::Card | Rejection::CardOrOrder) => {
                self.learned.note_declined();
                Err(failed)
            }
            Some(Rejection::Order | Rejection::OrderConflict) => {
                Ok(PaymentEnd::OrderRefused(failed))
            }
            _ if evidence.refusal == Some(Refusal::KeyReused) => {
                Err(failed.with_cause(key_is_held()))
            }
            _ => Err(failed),
        }
    }

    async fn prepare_payment(&mut self, chosen: &ChosenOrder) -> Result<PaymentWrite, Failure> {
        if chosen.placed_under.is_some() {
            self.look_up_after_ordering().await.map_err(failure)?;
        }
        self.approved_request(&chosen.order).await
    }

    /// The payment for this order, if the app approves of the order.
    async fn approved_request(&mut self, order: &PlacedOrder) -> Result<PaymentWrite, Failure> {
        let order = self.model_of(order)?;
        if self.context.approve.as_ref().is_some_and(|approve| !approve(&order)) {
            let why = "the app did not approve of the order, so no payment was sent";
            return Err(failure(Cause::conflict(Conflict::NotApproved, why)));
        }
        let write = self.payment_request(&order)?;
        let owner = write.owner().await.map_err(|cause| write.not_sent(cause))?;
        if !self.cart().is_of(&owner) {
            let why = "the payment is under another store key or base URL than its order";
            return Err(write.not_sent(Cause::conflict(Conflict::OtherOwner, why)));
        }
        Ok(write)
    }

    async fn record_payment(
        &mut self,
        chosen: ChosenOrder,
        request: RequestHash,
    ) -> Result<PaymentAttempt, Cause> {
        let (name, signer) = (self.context.name.clone(), self.context.journal().signer.clone());
        let begin = move |cart: &mut Cart, now| {
            if let Some(key) = &chosen.placed_under {
                cart.order_placed(key, &chosen.order);
            }
            cart.begin_payment(&chosen.order, &request, &name, &signer, now)
        };
        self.commit_if_sending(begin).await
    }

    /// A shopper is sent to a page only once that is on record.
    async fn record_acceptance(
        &mut self,
        attempt: PaymentAttempt,
        response: StoredResponse,
    ) -> Result<(), Cause> {
        let (order_id, request) = (attempt.order.id.clone(), attempt.request.clone());
        let app = App { owner: self.owner()?, timing: self.context.payments.timing };
        let accept = move |cart: &mut Cart, sender, now| {
            // A restore may have lost the whole cart.
            if !cart.exists() {
                cart.open_for(&app, now);
            }
            cart.payment_accepted(&attempt, &response, sender, now);
            Ok(())
        };
        self.turn.update(accept).await?;
        self.responded = Some(order_id.clone());
        self.accepted = Some((order_id, request));
        Ok(())
    }

    /// A decline is stored here, before anyone is told of it.
    async fn record_failure(
        &mut self,
        attempt: PaymentAttempt,
        evidence: Evidence,
        failed: &Failure,
    ) -> Result<Option<Rejection>, Cause> {
        self.responded = failed.response().map(|_| attempt.order.id.clone());
        let last_response = LastResponse::of(failed);
        let failed = FailedPayment { evidence, rejection: rejection(evidence, failed) };
        let record = move |cart: &mut Cart, sender, now| {
            // Whoever took over has counted the request as in doubt, and may have sent another since.
            if !cart.senders.is_held_by(sender) {
                return Err(stopped());
            }
            cart.note_response(last_response.clone());
            Ok(cart.payment_failed(&attempt, &failed, now))
        };
        self.turn.update(record).await
    }

    fn model_of(&self, order: &PlacedOrder) -> Result<Order, Failure> {
        Ok(Purchase::of(&self.context.name, order).map_err(failure)?.order)
    }

    fn hash(&self, write: &PaymentWrite) -> RequestHash {
        self.context.journal().signer.hash(&Digest::of(&write.compared()))
    }
}

fn rejection(evidence: Evidence, failed: &Failure) -> Option<(Rejection, StoredResponse)> {
    let response = failed.response()?;
    let is_invalid = failed.code_and_request_id().0 == Some(ErrorCode::ValidationError.as_str());
    let rejection = match (evidence.refusal?, response.status.as_u16()) {
        (Refusal::KeyReused, _) => Rejection::KeyReused,
        (Refusal::Declined, 402) => Rejection::Card,
        (Refusal::Declined, 400 | 422) if !is_invalid => Rejection::CardOrOrder,
        (Refusal::Declined, 409) => Rejection::OrderConflict,
        (Refusal::Declined, _) => Rejection::Order,
        (Refusal::MentionsKeyReused | Refusal::Other, _) => Rejection::Other,
    };
    Some((rejection, StoredResponse::of(response)))
}

fn key_is_held() -> Cause {
    let why = "the server did nothing, since an earlier payment of this cart holds its key";
    Cause::conflict(Conflict::InDoubt, why)
}

impl Gate for PaymentGate<'_> {
    fn before_send(&mut self) -> BoxFuture<'_, Result<(), Cause>> {
        self.call.turn.keeper.before_send()
    }

    fn before_resend(&mut self, so_far: Evidence) -> BoxFuture<'_, Result<(), Cause>> {
        Box::pin(async move {
            // A webhook or another replica may have seen money since the last request.
            self.call.check_may_still_send().await?;
            // A lookup would use up the rate limit that the resend has just waited for.
            let is_needed = self.call.cart().orders.iter().any(PlacedOrder::awaits_an_answer);
            if so_far.was_rate_limited && !is_needed {
                return Ok(());
            }
            let in_doubt = so_far.leaves_doubt().then_some(self.order_id);
            self.call.look_up_before_resending(in_doubt).await
        })
    }
}
