//! The payment of a call of `pay`.

use serde::de::IgnoredAny;
use shopeazy_core::__private::journal::{Evidence, Failure, Gate, Owner, Refusal, Report, Write};
use shopeazy_core::__private::{BoxFuture, Cause};
use shopeazy_core::{Call, Conflict, ErrorCode};
use storefront_client::models::Payment;

use super::Sender;
use super::ending::Ending;
use super::ordering::Chosen;
use crate::cart::checkout::Checkout;
use crate::cart::record::{AfterFailure, Cart, PaymentAttempt, PlacedOrder, Rejection};
use crate::format::{Digest, LastResponse, StoredResponse};
use crate::keys::{Purpose, RequestHash};
use crate::lease::stopped;

/// Any JSON is a 2xx, since no field of it is known.
type PaymentWrite = Write<IgnoredAny>;

pub(super) struct Paying<'a, 'b> {
    sender: &'a mut Sender<'b>,
    chosen: Chosen,
    write: PaymentWrite,
    owner: Owner,
}

/// Asked by the core before each of a payment's requests.
struct PaymentGate<'a, 'b> {
    sender: &'a mut Sender<'b>,
    order_id: &'a str,
}

pub(super) fn take(checkout: &Checkout, call: Call<Payment>) -> Result<PaymentWrite, Failure> {
    Write::take(call.decode_as().retry(&checkout.policy)).map_err(|untaken| untaken.failure)
}

pub(super) fn hash(checkout: &Checkout, write: &PaymentWrite) -> RequestHash {
    checkout.payments.journal.signer.hash(&Digest::of(&write.compared()))
}

impl<'a, 'b> Paying<'a, 'b> {
    pub(super) async fn new(
        sender: &'a mut Sender<'b>,
        chosen: Chosen,
        call: Call<Payment>,
    ) -> Result<Self, Failure> {
        let mut write = take(sender.checkout, call)?;
        (write.began, write.may_be_empty) = (sender.began, false);
        let owner = write.owner().await.map_err(|cause| write.not_sent(cause))?;
        if !sender.turn.slot.seen().is_of(&owner) {
            let why = "the payment is under another store key or base URL than its order";
            return Err(write.not_sent(Cause::conflict(Conflict::OtherOwner, why)));
        }
        Ok(Self { sender, chosen, write, owner })
    }

    pub(super) async fn send(mut self) -> Result<Ending, Ending> {
        let (request, mut is_key_held) = (hash(self.sender.checkout, &self.write), false);
        loop {
            let attempt = self.record(is_key_held).await?;
            let mut gate = PaymentGate { sender: self.sender, order_id: &attempt.order.id };
            let Report { evidence, success, result } =
                self.write.send(&self.owner, &attempt.key, &mut gate).await;
            let is_this_order = |order: &PlacedOrder| order.id == self.chosen.order.id;
            let failure = match (success, result) {
                (Some(response), _) => {
                    accepted(self.sender, attempt, StoredResponse::of(&response)).await?;
                    return Ok(Ending::Accepted {
                        request,
                        answers: self.sender.look_up(is_this_order).await,
                    });
                }
                (None, result) => result.err().unwrap_or_else(|| self.write.not_sent(stopped())),
            };
            let after = failed(self.sender, attempt, evidence, &failure).await?;
            let may_be_paid = self.sender.turn.slot.seen().may_be_paid();
            let answers = self
                .sender
                .look_up(|order| may_be_paid && (order.is_watched() || is_this_order(order)));
            match after {
                AfterFailure::KeyIsHeld if !is_key_held => is_key_held = true,
                AfterFailure::KeyIsHeld | AfterFailure::Unknown => {
                    return Ok(Ending::Pending { failure, answers: answers.await });
                }
                AfterFailure::Declined => {
                    return Ok(Ending::Declined { failure, request, answers: answers.await });
                }
                AfterFailure::OrderRefused => return Ok(Ending::OrderRefused(failure)),
                AfterFailure::Failed => return Ok(Ending::Failed(failure)),
            }
            drop(answers);
            // What holds the key may have taken the money since the last lookup.
            self.sender.look_up_until_answered(None, |_| true).await?;
        }
    }

    async fn record(&mut self, is_key_held: bool) -> Result<PaymentAttempt, Cause> {
        let (Chosen { order, placed_under }, checkout) =
            (self.chosen.clone(), self.sender.checkout);
        let (name, signer) = (checkout.cart.clone(), checkout.payments.journal.signer.clone());
        let begin = move |cart: &mut Cart, now| {
            placed_under.iter().for_each(|key| cart.use_up_order_key(key, now));
            let derive_key = |number| signer.key(&name, Purpose::Payment { number });
            Ok(cart.begin_payment(&order, is_key_held, derive_key))
        };
        self.sender.go_on(begin).await
    }
}

/// A shopper is sent to a page only once that is on record.
async fn accepted(
    sender: &mut Sender<'_>,
    attempt: PaymentAttempt,
    response: StoredResponse,
) -> Result<(), Cause> {
    let app = sender.app.clone();
    let accept = move |cart: &mut Cart, sender, now| {
        // A restore may have lost the whole cart.
        if !cart.exists() {
            cart.open_for(&app, now);
        }
        cart.payment_accepted(&attempt, &response, sender, now);
        Ok(())
    };
    sender.turn.update(accept).await
}

async fn failed(
    sender: &mut Sender<'_>,
    attempt: PaymentAttempt,
    evidence: Evidence,
    failure: &Failure,
) -> Result<AfterFailure, Cause> {
    let (rejection, last_response) = (rejection(evidence, failure), LastResponse::of(failure));
    let fail = move |cart: &mut Cart, sender, now| {
        // Whoever took over has counted the request as in doubt, and may have sent another since.
        if !cart.senders.is_held_by(sender) {
            return Err(stopped());
        }
        cart.last_response = last_response.clone().or(cart.last_response.take());
        Ok(cart.payment_failed(&attempt, evidence, rejection, now))
    };
    sender.turn.update(fail).await
}

fn rejection(evidence: Evidence, failure: &Failure) -> Option<Rejection> {
    let is_invalid = failure.code_and_request_id().0 == Some(ErrorCode::ValidationError.as_str());
    Some(match (evidence.refusal?, failure.response()?.status.as_u16()) {
        (Refusal::KeyReused, _) => Rejection::KeyReused,
        (Refusal::Declined, 402) => Rejection::Card,
        (Refusal::Declined, 400 | 422) if !is_invalid => Rejection::CardOrOrder,
        (Refusal::Declined, 409) => Rejection::OrderConflict,
        (Refusal::Declined, _) => Rejection::Order,
        (Refusal::MentionsKeyReused | Refusal::Other, _) => Rejection::Other,
    })
}

impl Gate for PaymentGate<'_, '_> {
    fn before_send(&mut self) -> BoxFuture<'_, Result<(), Cause>> {
        self.sender.turn.keeper.before_send()
    }

    /// This catches most of a server that charged, failed and forgot the key.
    fn before_resend(&mut self, so_far: Evidence) -> BoxFuture<'_, Result<(), Cause>> {
        let unproven = so_far.leaves_doubt().then_some(self.order_id);
        Box::pin(self.sender.look_up_until_answered(unproven, |_| false))
    }
}
