//! The order of a call of `pay`.

use serde_json::Value;
use shopeazy_core::__private::journal::{Failure, Refusal, Report, Write};
use shopeazy_core::__private::{Cause, RawResponse};
use shopeazy_core::{Conflict, ErrorKind, IdempotencyKey};

use super::call::{PayCall, failure, order_request};
use crate::cart::api::{self, Order};
use crate::cart::purchase::{decode, read_input};
use crate::cart::record::{Cart, OrderAttempt, OrderChoice, PlacedOrder};
use crate::format::LastResponse;

/// The order to pay for.
#[derive(Clone)]
pub(super) struct ChosenOrder {
    pub order: PlacedOrder,
    /// Its key, if it has just been placed. It is then stored with its payment, which saves a commit.
    pub placed_under: Option<IdempotencyKey>,
}

/// What the server said to a request for an order.
enum OrderResponse {
    Placed(PlacedOrder),
    /// An earlier request placed it, so it may have been paid since.
    Replayed(PlacedOrder),
    /// The journal knows of no such earlier request.
    Lost(PlacedOrder),
    KeyReused,
    /// The server has refused the order itself.
    Refused(Failure),
}

impl PayCall {
    /// The rule that chooses an order for this call.
    pub(super) fn order_chooser(
        &self,
    ) -> impl Fn(&mut Cart, u64) -> Result<OrderChoice, Cause> + use<> {
        let (name, input) = (self.context.name.clone(), self.input.clone());
        let signer = self.context.journal().signer.clone();
        move |cart, now| cart.choose_order(&input, &name, &signer, now)
    }

    /// Places the order, unless the cart has it. `None` if the call must look up and choose again.
    pub(super) async fn get_order(
        &mut self,
        choice: OrderChoice,
    ) -> Result<Option<ChosenOrder>, Failure> {
        let attempt = match choice {
            OrderChoice::Use(order) => {
                return Ok(Some(ChosenOrder { order: *order, placed_under: None }));
            }
            OrderChoice::Place(attempt) => attempt,
        };
        let key = attempt.key.clone();
        match self.send_order(attempt).await? {
            OrderResponse::Placed(order) => {
                self.learned.note_placed(&order);
                return Ok(Some(ChosenOrder { order, placed_under: Some(key) }));
            }
            OrderResponse::Replayed(order) => self.store_order(key, order).await?,
            OrderResponse::Lost(order) => self.store_lost_order(key, order).await?,
            OrderResponse::KeyReused => self.fetch_the_order_that_holds(key).await?,
            OrderResponse::Refused(refusal) => return Err(refusal),
        }
        Ok(None)
    }

    pub(super) async fn store_order(
        &mut self,
        key: IdempotencyKey,
        order: PlacedOrder,
    ) -> Result<(), Failure> {
        let store = move |cart: &mut Cart, _| {
            cart.order_placed(&key, &order);
            Ok(())
        };
        self.commit_if_sending(store).await.map_err(failure)
    }

    async fn store_lost_order(
        &mut self,
        key: IdempotencyKey,
        order: PlacedOrder,
    ) -> Result<(), Failure> {
        let store = move |cart: &mut Cart, now| {
            cart.lost_order_found(&key, &order, now);
            Ok(())
        };
        self.commit_if_sending(store).await.map_err(failure)
    }

    /// Sends again each input that got no response under `key`. The one that holds it is replayed.
    async fn fetch_the_order_that_holds(&mut self, key: IdempotencyKey) -> Result<(), Failure> {
        let mut attempts = self.cart().orders_sent_under(&key);
        // Its own goes last, since the holder may have been a request that has since failed.
        attempts.sort_by_key(|attempt| attempt.input.digest == self.input.digest);
        let mut has_each_met_the_holder = true;
        for attempt in attempts {
            let is_own = attempt.input.digest == self.input.digest;
            match self.send_order(attempt).await? {
                OrderResponse::Placed(order)
                | OrderResponse::Replayed(order)
                | OrderResponse::Lost(order) => {
                    return self.store_order(key, order).await;
                }
                OrderResponse::Refused(refusal) if is_own => return Err(refusal),
                OrderResponse::Refused(_) => has_each_met_the_holder = false,
                OrderResponse::KeyReused => {}
            }
        }
        // A held key gives a replay or `idempotency_key_reused`, so that refusal came from on the way.
        if !has_each_met_the_holder {
            let why = "an earlier order of this cart holds the key, and could not be fetched";
            return Err(failure(Cause::conflict(Conflict::InDoubt, why)));
        }
        let give_up = move |cart: &mut Cart, now| {
            cart.order_key_is_taken(&key, now);
            Ok(())
        };
        self.commit_if_sending(give_up).await.map_err(failure)
    }

    async fn send_order(&mut self, attempt: OrderAttempt) -> Result<OrderResponse, Failure> {
        let owner = self.owner().map_err(failure)?;
        let mut write = self.request_for(&attempt)?;
        let Report { evidence, success, result } =
            write.send(&owner, &attempt.key, &mut self.turn.keeper.clone()).await;
        let (response, raw) = match (result, success) {
            (Ok(response), Some(raw)) => (response, raw),
            _ if evidence.refusal == Some(Refusal::KeyReused) => {
                return Ok(OrderResponse::KeyReused);
            }
            (result, _) => {
                let failed = result.err().unwrap_or_else(|| write.not_sent(not_an_order()));
                self.record_order_failure(attempt, evidence.leaves_doubt(), &failed).await?;
                return match evidence.refusal {
                    Some(Refusal::Declined) => Ok(OrderResponse::Refused(failed)),
                    _ => Err(failed),
                };
            }
        };
        let is_replay = response.replayed();
        // A browser can send a request twice by itself.
        let is_first_request = attempt.is_new && !evidence.is_unproven && !owner.is_in_a_page();
        let placed = if is_replay { attempt.first_sent } else { self.turn.slot.seen_at };
        let (id, json) = self.read_order(response.into_inner(), raw, &write)?;
        let order = PlacedOrder::new(id, attempt.input, json.into(), placed);
        Ok(match (is_replay, is_first_request) {
            (false, _) => OrderResponse::Placed(order),
            (true, false) => OrderResponse::Replayed(order),
            (true, true) => OrderResponse::Lost(order),
        })
    }

    fn request_for(&mut self, attempt: &OrderAttempt) -> Result<Write<Value>, Failure> {
        match self.order_request.take_if(|_| attempt.input == self.input) {
            Some(write) => Ok(write),
            None => order_request(
                &self.context,
                &read_input(&attempt.input).map_err(failure)?,
                self.began,
            ),
        }
    }

    async fn record_order_failure(
        &mut self,
        attempt: OrderAttempt,
        may_be_placed: bool,
        failed: &Failure,
    ) -> Result<(), Failure> {
        let last_response = LastResponse::of(failed);
        let record = move |cart: &mut Cart, _| {
            if !may_be_placed {
                cart.order_not_placed(&attempt);
            }
            cart.note_response(last_response.clone());
            Ok(())
        };
        self.commit_if_sending(record).await.map_err(failure)
    }

    /// Gives the order's id, and its JSON as the cart keeps it.
    fn read_order(
        &self,
        json: Value,
        response: RawResponse,
        write: &Write<Value>,
    ) -> Result<(String, String), Failure> {
        let json = match &self.context.payments.read_order {
            Some(reshape) => reshape(json).to_string(),
            None => String::from_utf8_lossy(&response.body).into_owned(),
        };
        match decode::<Order>(json.as_bytes()) {
            Ok(order) => Ok((api::order_id(&order), json)),
            Err(_) => Err(Failure::undecodable(write.operation(), response, not_an_order())),
        }
    }
}

fn not_an_order() -> Cause {
    let why = "the response is not an object with a string `id` and an `accessToken`, \
               so say how to read it with `Payments::read_order`";
    Cause::new(ErrorKind::Decode, why)
}
