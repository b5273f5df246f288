//! The order of a call of `pay`.

use serde_json::Value;
use shopeazy_core::__private::journal::{Evidence, Failure, Refusal, Report, Write};
use shopeazy_core::__private::{Cause, RawResponse};
use shopeazy_core::{ErrorKind, IdempotencyKey};
use storefront_client::models::Order;

use super::Sender;
use super::ending::Ending;
use crate::cart::checkout::Checkout;
use crate::cart::purchase::decode;
use crate::cart::record::{Cart, Input, OrderChoice, PlacedOrder};
use crate::format::LastResponse;

/// The order to pay for.
#[derive(Clone)]
pub(super) struct Chosen {
    pub order: PlacedOrder,
    /// Its key, if it has just been placed. It is then stored with its payment, which saves a commit.
    pub placed_under: Option<IdempotencyKey>,
}

/// The rule that chooses an order for this call.
pub(super) fn chooser(
    checkout: &Checkout,
    input: &Input,
) -> impl Fn(&mut Cart, u64) -> Result<OrderChoice, Cause> + use<> {
    let (name, input) = (checkout.cart.clone(), input.clone());
    let signer = checkout.payments.journal.signer.clone();
    move |cart, now| cart.choose_order(&input, &name, &signer, now)
}

impl Sender<'_> {
    pub(super) async fn choose_order(&mut self) -> Result<OrderChoice, Cause> {
        self.go_on(chooser(self.checkout, self.input)).await
    }

    /// Places the order, unless the cart has it. `None` if the call must look up and choose again.
    pub(super) async fn get_order(
        &mut self,
        write: &mut Write<Value>,
        choice: OrderChoice,
    ) -> Result<Option<Chosen>, Ending> {
        let (asked, is_new) = match choice {
            OrderChoice::Use(order) => {
                return Ok(Some(Chosen { order: *order, placed_under: None }));
            }
            OrderChoice::Place { order, is_new } => (order, is_new),
        };
        let (key, mut gate) = (asked.key, self.turn.keeper.clone());
        let Report { evidence, success, result } =
            write.send(&self.app.owner, &key, &mut gate).await;
        let (response, raw) = match (result, success) {
            (Ok(response), Some(raw)) => (response, raw),
            (result, _) => {
                let failure = result.err().unwrap_or_else(|| write.not_sent(not_an_order()));
                return self.order_failed(key, is_new, evidence, failure).await.map(|()| None);
            }
        };
        // An order that is only replayed was placed when it was first sent, and may have been paid since.
        let is_old = response.replayed() && !(is_new && evidence.is_unproven);
        let placed = if is_old { asked.first_sent } else { self.turn.slot.seen_at };
        let order = self.read_order(response.into_inner(), raw, placed, write)?;
        if !is_old {
            return Ok(Some(Chosen { order, placed_under: Some(key) }));
        }
        let keep = move |cart: &mut Cart, now| {
            cart.use_up_order_key(&key, now);
            cart.keep_order(&order);
            Ok(None)
        };
        Ok(self.go_on(keep).await?)
    }

    /// Succeeds if the next key may do: this one is held by the same lines in another order.
    async fn order_failed(
        &mut self,
        key: IdempotencyKey,
        is_new: bool,
        evidence: Evidence,
        failure: Failure,
    ) -> Result<(), Ending> {
        let is_reused = evidence.refusal == Some(Refusal::KeyReused);
        let last_response = LastResponse::of(&failure);
        let note = move |cart: &mut Cart, now| {
            if is_reused {
                cart.use_up_order_key(&key, now);
            } else if is_new && !evidence.leaves_doubt() {
                cart.free_order_key(&key);
            }
            cart.last_response = last_response.clone().or(cart.last_response.take());
            Ok(())
        };
        self.go_on(note).await?;
        if is_reused { Ok(()) } else { Err(failure.into()) }
    }

    fn read_order(
        &self,
        json: Value,
        response: RawResponse,
        placed: u64,
        write: &Write<Value>,
    ) -> Result<PlacedOrder, Failure> {
        let json = match &self.checkout.payments.read_order {
            Some(reshape) => reshape(json).to_string(),
            None => String::from_utf8_lossy(&response.body).into_owned(),
        };
        match decode::<Order>(json.as_bytes()) {
            Ok(order) => Ok(PlacedOrder::new(order.id, self.input.clone(), json.into(), placed)),
            Err(_) => Err(Failure::undecodable(write.operation(), response, not_an_order())),
        }
    }
}

fn not_an_order() -> Cause {
    let why = "the response is not an object with a string `id` and an `accessToken`, \
               so say how to read it with `Payments::read_order`";
    Cause::new(ErrorKind::Decode, why)
}
