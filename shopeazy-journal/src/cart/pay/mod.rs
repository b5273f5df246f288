//! One call of `pay`: it waits for its turn, looks up, orders and pays, and says how the cart stands.
//!
//! What each step may do, and what its result means, is in `record/paying.rs`.

mod ending;
mod lookups;
mod ordering;
mod payment;

use serde_json::Value;
use shopeazy_core::__private::journal::{Began, Failure, Gate, Write};
use shopeazy_core::__private::{ApiClient, BoxFuture, Cause};
use shopeazy_core::{Call, Conflict, Error};
use storefront_client::models::{NewOrder, Order, Payment};

use self::ending::Ending;
use self::payment::Paying;
use super::checkout::Checkout;
use super::outcome::Outcome;
use super::purchase::{Purchase, decode};
use super::record::{App, Cart, Input, MAX_ORDERS_PER_CART, OrderChoice};
use crate::lease::{Decline, SenderId};
use crate::turn::{Caller, Keeper, Turn, Waited};

pub(super) const PAYING: &str = "orders.pay";
/// How often a call starts afresh because its store key has changed.
const MOST_STARTS: usize = 3;

/// One call, under one store key.
struct Sender<'a> {
    checkout: &'a Checkout,
    turn: &'a mut Turn<Cart>,
    began: Began,
    app: App,
    input: &'a Input,
}

pub(super) async fn pay(
    checkout: &Checkout,
    input: &NewOrder,
    build: &mut impl FnMut(&Order) -> Call<Payment>,
) -> Result<Outcome, Error> {
    let began = Began::now(checkout.shop.core());
    let mut turn = Turn::new(&checkout.payments.journal, &checkout.cart);
    let (mut order, input) = prepare(checkout, input, began).map_err(|it| it.judge(false))?;
    let mut starts = 0;
    loop {
        starts += 1;
        let app = match order.owner().await {
            Ok(owner) => App { owner, timing: checkout.payments.timing },
            Err(cause) => return Ending::from(cause).end(&mut turn, None, &input).await,
        };
        let mut sender =
            Sender { checkout, turn: &mut turn, began, app: app.clone(), input: &input };
        let ending = sender.run(&mut order, build).await.unwrap_or_else(|ending| ending);
        let has_new_key =
            matches!(&ending, Ending::Failed(it) if it.conflict() == Some(Conflict::OtherOwner));
        let is_free = !turn.slot.seen().is_bound_to_owner();
        if !(has_new_key
            && is_free
            && starts < MOST_STARTS
            && ending::release(&mut turn).await.is_ok())
        {
            return ending.end(&mut turn, Some(&app), &input).await;
        }
    }
}

/// The order's request, and its body as the cart keeps it.
fn prepare(
    checkout: &Checkout,
    input: &NewOrder,
    began: Began,
) -> Result<(Write<Value>, Input), Failure> {
    let call = checkout.shop.orders().create(input).decode_as().retry(&checkout.policy);
    let mut write = Write::take(call).map_err(|untaken| untaken.failure)?;
    (write.began, write.may_be_empty) = (began, false);
    let body = write.compared().body;
    if decode::<NewOrder>(body).is_err() {
        let why =
            "the order does not read back as a `NewOrder`, so its payment could not be reported";
        return Err(write.not_sent(Cause::invalid_request(why)));
    }
    let input = Input::new(&String::from_utf8_lossy(body));
    Ok((write, input))
}

impl Sender<'_> {
    /// Either side of the result is how the call ends, so that each step can end it with `?`.
    async fn run(
        &mut self,
        order: &mut Write<Value>,
        build: &mut impl FnMut(&Order) -> Call<Payment>,
    ) -> Result<Ending, Ending> {
        let mut choice = self.take_turn(build).await?;
        let keeper = self.turn.keeper.clone();
        let steps = async {
            let mut has_restarted = false;
            // A round that does not end the call uses up an order or its key.
            for _ in 0..=MAX_ORDERS_PER_CART {
                let choice = match choice.take() {
                    Some(choice) => choice,
                    None => {
                        self.look_up_until_answered(None, |_| true).await?;
                        self.choose_order().await?
                    }
                };
                let Some(chosen) = self.get_order(order, choice).await? else { continue };
                let call = build(&Purchase::of(&self.checkout.cart, &chosen.order)?.order);
                let is_earlier_calls = chosen.placed_under.is_none();
                match Paying::new(self, chosen, call).await?.send().await? {
                    // It may have been cancelled since, so a new order is worth one try.
                    Ending::OrderRefused(_) if is_earlier_calls && !has_restarted => {
                        has_restarted = true
                    }
                    ending => return Ok(ending),
                }
            }
            Err(Cause::conflict(
                Conflict::TooManyOrders,
                "the server holds every key for this order",
            )
            .into())
        };
        keeper.during(steps).await
    }

    /// Waits for the lease. A cart with no order has nothing to look up, and gets its first at once.
    async fn take_turn(
        &mut self,
        build: &mut impl FnMut(&Order) -> Call<Payment>,
    ) -> Result<Option<OrderChoice>, Ending> {
        let Self { checkout, app, input, .. } = self;
        let is_same = |cart: &Cart, decline: &Decline| {
            let orders = cart.orders.iter().filter(|order| order.input.digest == input.digest);
            let purchases = orders.filter_map(|order| Purchase::of(&checkout.cart, order).ok());
            let writes = purchases.filter_map(|it| payment::take(checkout, build(&it.order)).ok());
            cart.is_of(&app.owner)
                && writes.map(|it| payment::hash(checkout, &it)).any(|it| it == decline.request)
        };
        let (app, choose) = (app.clone(), ordering::chooser(checkout, input));
        let begin = move |cart: &mut Cart, caller: Caller, now| {
            if !cart.begin_call(&app, caller, now)? {
                return Ok(None);
            }
            let is_first = cart.orders.is_empty() && cart.check_may_send(caller.sender).is_ok();
            Ok(Some(is_first.then(|| choose(cart, now)).transpose()?))
        };
        match self.turn.wait(self.began.time_left(&checkout.policy), is_same, begin).await? {
            Waited::Began(Some(first_order)) => Ok(first_order),
            Waited::Began(None) => Err(Ending::Settled),
            Waited::Declined(decline) => Err(Ending::shared(&decline)),
        }
    }

    /// A commit that is made only if this call may still send.
    async fn go_on<T: Send + Sync + 'static>(
        &mut self,
        rule: impl Fn(&mut Cart, u64) -> Result<T, Cause> + Send + Sync + 'static,
    ) -> Result<T, Cause> {
        let owner = self.app.owner.clone();
        let rule = move |cart: &mut Cart, sender: SenderId, now| {
            cart.check_may_send(sender)?;
            // `inherit` takes no lease. The new owner would trust a key that only the old one has sent.
            if !cart.is_of(&owner) {
                let why = "the cart was passed on to another store key during this call";
                return Err(Cause::conflict(Conflict::OtherOwner, why));
            }
            rule(cart, now)
        };
        self.turn.update(rule).await
    }
}

/// An order's gate. Nothing but the lease holds an order back.
impl Gate for Keeper<Cart> {
    fn before_send(&mut self) -> BoxFuture<'_, Result<(), Cause>> {
        Box::pin(async { self.check().await.map(drop) })
    }
}
