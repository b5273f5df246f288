//! One call of `pay`: it takes its turn, sends an order and a payment, and says how the cart stands.
//!
//! These files do the I/O. What each step may do, and what each response means, is in `record/`.

mod call;
mod lookups;
mod ordering;
mod payment;

use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::Failure;
use shopeazy_core::{Conflict, Error, ErrorKind};

pub(super) use self::call::BuildPayment;
use self::call::{PayCall, failure};
use self::payment::PaymentEnd;
use super::api::NewOrder;
use super::context::Context;
use super::outcome::{Outcome, Situation};
use super::record::{Answer, Cart, MAX_ORDERS_PER_CART, OrderChoice};
use crate::lease::{Caller, stopped};

/// How often a call starts afresh because its store key has changed.
const MOST_NEW_STORE_KEYS: usize = 2;

/// What a call found when its turn came.
enum Start {
    /// The cart is paid, or was started by a call that this one waited for.
    NothingToSend,
    /// It has the lease. A cart with no order has nothing to look up, so that commit chose its first.
    Sending(Option<OrderChoice>),
}

pub(super) async fn pay(
    context: Context,
    input: &NewOrder,
    build_payment: BuildPayment,
) -> Result<Outcome, Error> {
    let tasks = context.journal().tasks.clone();
    let is_blocking = context.is_blocking;
    let mut call = PayCall::new(context, input, build_payment).map_err(|it| it.judge(false))?;
    let first_order = match call.take_turn().await {
        Ok(Start::Sending(first_order)) => first_order,
        Ok(Start::NothingToSend) => return Outcome::of(&call.turn.slot, &call.learned, None),
        Err(cause) => return call.finish(Some(failure(cause))).await,
    };
    let slot = call.turn.slot.clone();
    let keeper = call.turn.keeper.clone();
    let work = async move {
        let send_and_finish = async {
            let sent = call.send(first_order).await;
            call.finish(sent.err()).await
        };
        keeper.during(send_and_finish).await
    };
    if is_blocking {
        // A blocking caller cannot be dropped, and its closures must not hold up the shared runtime.
        return tasks.run_here(work).await;
    }
    // From here a caller that is dropped must drop no payment.
    let in_its_own_task = tasks.run(work).await;
    in_its_own_task.unwrap_or_else(|cause| Ok(Outcome::out_of_touch(&slot, failure(cause))))
}

impl PayCall {
    async fn take_turn(&mut self) -> Result<Start, Cause> {
        let app = self.fetch_store_key().await?;
        let choose_order = self.order_chooser();
        let begin = move |cart: &mut Cart, caller: Caller, now| {
            if !cart.begin_call(&app, caller, now)? {
                return Ok(Start::NothingToSend);
            }
            let is_first =
                cart.orders.is_empty() && cart.check_may_send(caller.sender, &app.owner).is_ok();
            let first_order = is_first.then(|| choose_order(cart, now));
            Ok(Start::Sending(first_order.transpose()?))
        };
        let start = self.turn.wait(self.began.time_left(&self.context.policy), begin).await;
        if let Some(paying) = &mut self.learned.paying {
            paying.first_turn = self.turn.first_turn();
        }
        start
    }

    /// Succeeds once its payment has got a 2xx.
    async fn send(&mut self, first_order: Option<OrderChoice>) -> Result<(), Failure> {
        let mut sent = self.order_and_pay(first_order).await;
        for _ in 0..MOST_NEW_STORE_KEYS {
            let has_new_key =
                sent.as_ref().is_err_and(|it| it.conflict() == Some(Conflict::OtherOwner));
            if !has_new_key || self.cart().is_bound_to_owner() {
                break;
            }
            self.take_cart_to_new_store_key().await.map_err(failure)?;
            sent = self.order_and_pay(None).await;
        }
        sent
    }

    async fn order_and_pay(&mut self, mut first_order: Option<OrderChoice>) -> Result<(), Failure> {
        let mut may_try_another_order = true;
        // Each round but the last uses up an order or its key.
        for _ in 0..=2 * MAX_ORDERS_PER_CART {
            let choice = match first_order.take() {
                Some(choice) => choice,
                None => {
                    self.look_up_before_ordering().await.map_err(failure)?;
                    self.share_a_twins_decline()?;
                    self.commit_if_sending(self.order_chooser()).await.map_err(failure)?
                }
            };
            let Some(order) = self.get_order(choice).await? else { continue };
            let is_an_earlier_calls = order.placed_under.is_none();
            match self.send_payment(order).await? {
                PaymentEnd::Accepted => return Ok(()),
                // It may have been cancelled since, so a new order is worth one try.
                PaymentEnd::OrderRefused(_) if is_an_earlier_calls && may_try_another_order => {
                    may_try_another_order = false;
                }
                PaymentEnd::OrderRefused(refusal) => return Err(refusal),
            }
        }
        Err(failure(stopped()))
    }

    async fn take_cart_to_new_store_key(&mut self) -> Result<(), Cause> {
        let app = self.fetch_store_key().await?;
        self.turn.update(move |cart, _, now| cart.open_for_shopper(&app, now)).await
    }

    /// Makes the last lookup and the last commit. `stopped_by` is why the call went no further.
    async fn finish(&mut self, mut stopped_by: Option<Failure>) -> Result<Outcome, Error> {
        let has_lost_touch =
            |it: &mut Failure| it.kind() == ErrorKind::Storage && !self.turn.slot.is_in_touch();
        // A database that has just failed would only make the shopper wait again. The turn then ends
        // as that of a call which was killed.
        if let Some(storage) = stopped_by.take_if(has_lost_touch) {
            return Ok(Outcome::out_of_touch(&self.turn.slot, storage));
        }
        if !self.turn.slot.has_been_seen()
            && let Err(cause) = self.turn.slot.read().await
        {
            return Ok(Outcome::out_of_touch(&self.turn.slot, failure(cause)));
        }
        let answers = self.look_up_after_the_response().await;
        let is_settled = Situation::of(self.cart(), &self.learned).is_settled()
            && !answers.iter().any(Answer::tells_of_money);

        match self.commit_the_end(answers, is_settled).await {
            Err(cause) if !is_settled => Ok(Outcome::out_of_touch(&self.turn.slot, failure(cause))),
            _ => Outcome::of(&self.turn.slot, &self.learned, stopped_by),
        }
    }

    /// A commit can land and yet report a failure, and the call then goes by whether it `was_settled`
    /// before. So it is owed an event unless it is settled both before and after.
    async fn commit_the_end(
        &mut self,
        answers: Vec<Answer>,
        was_settled: bool,
    ) -> Result<(), Cause> {
        let (learned, accepted) = (self.learned.clone(), self.accepted.clone());
        let end = move |cart: &mut Cart, sender, now| {
            let mut learned = learned.clone();
            learned.note_heard(&cart.record_answers(&answers, now));
            if let Some((order_id, request)) = &accepted
                && cart.record_failure_for_twins(order_id, request, sender)
            {
                learned.note_declined();
            }
            let is_settled = was_settled && Situation::of(cart, &learned).is_settled();
            cart.end_call(sender, !is_settled, now);
            Ok(learned)
        };
        self.learned = self.turn.update(end).await?;
        Ok(())
    }
}
