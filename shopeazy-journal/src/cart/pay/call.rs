//! The state of one call of `pay`, and the commits that each of its steps makes.

use serde::de::IgnoredAny;
use serde_json::Value;
use shopeazy_core::__private::journal::{Began, Failure, Owner, Write};
use shopeazy_core::__private::{ApiClient, Cause};
use shopeazy_core::{Call, RetryPolicy};

use crate::cart::api::{self, NewOrder, Order, PAYING};
use crate::cart::context::Context;
use crate::cart::outcome::{Paying, ThisCall};
use crate::cart::purchase::decode;
use crate::cart::record::{App, Cart, Input};
use crate::keys::RequestHash;
use crate::lease::stopped;
use crate::turn::Turn;

/// Any JSON is a 2xx, since no field of it is known.
pub(super) type PaymentWrite = Write<IgnoredAny>;

/// The app's function that makes the payment for an order.
pub(crate) struct BuildPayment(Box<BuildFunction>);

type BuildFunction = dyn FnMut(&Order, &RetryPolicy) -> Result<PaymentWrite, Failure> + Send;

pub(super) struct PayCall {
    pub context: Context,
    pub turn: Turn<Cart>,
    pub began: Began,
    pub input: Input,
    /// The request that places an order for `input`, until it is used.
    pub order_request: Option<Write<Value>>,
    pub build_payment: BuildPayment,
    pub learned: ThisCall,
    /// The order that it has sent a payment for, if a response came and no lookup has followed.
    pub responded: Option<String>,
    /// The order and the request of its payment, if that got a 2xx.
    pub accepted: Option<(String, RequestHash)>,
}

impl BuildPayment {
    pub(crate) fn new<T, Kind>(
        mut build: impl FnMut(&Order) -> Call<T, Kind> + Send + 'static,
    ) -> Self {
        Self(Box::new(move |order, policy| {
            Write::take(build(order).decode_as().retry(policy)).map_err(|untaken| untaken.failure)
        }))
    }
}

impl PayCall {
    /// The call counts as waiting from now.
    pub(super) fn new(
        context: Context,
        input: &NewOrder,
        build_payment: BuildPayment,
    ) -> Result<Self, Failure> {
        let began = Began::now(context.shop.core());
        let order_request = order_request(&context, input, began)?;
        let body = order_request.compared().body;
        if decode::<NewOrder>(body).is_err() {
            let why = "the order does not read back as a `NewOrder`, so its payment could not be reported";
            return Err(order_request.not_sent(Cause::invalid_request(why)));
        }
        let input = Input::new(&String::from_utf8_lossy(body));
        let turn = Turn::new(context.journal(), &context.name);
        let paying = Paying {
            input: input.clone(),
            sender: turn.keeper.sender,
            first_turn: None,
            is_declined: false,
        };
        Ok(Self {
            context,
            turn,
            began,
            input,
            order_request: Some(order_request),
            build_payment,
            learned: ThisCall::of_pay(paying),
            responded: None,
            accepted: None,
        })
    }

    /// The cart as this call last saw it.
    pub(super) fn cart(&self) -> &Cart {
        self.turn.slot.seen()
    }

    /// Learns the store key, which a function may give.
    pub(super) async fn fetch_store_key(&mut self) -> Result<App, Cause> {
        let Context { payments, shop, policy, .. } = &self.context;
        let app = payments.app(shop, Some(policy)).await?;
        self.learned.owner = Some(app.owner.clone());
        Ok(app)
    }

    pub(super) fn owner(&self) -> Result<Owner, Cause> {
        self.learned.owner.clone().ok_or_else(stopped)
    }

    pub(super) fn payment_request(&mut self, order: &Order) -> Result<PaymentWrite, Failure> {
        let mut write = (self.build_payment.0)(order, &self.context.policy)?;
        write.began = self.began;
        write.may_be_empty = false;
        Ok(write)
    }

    /// Reads the cart anew, and fails unless this call may still send.
    pub(super) async fn check_may_still_send(&mut self) -> Result<(), Cause> {
        let cart = self.turn.slot.read().await?;
        cart.check_may_send(self.turn.keeper.sender, &self.owner()?)
    }

    /// A commit that is made only if this call may still send.
    pub(super) async fn commit_if_sending<T: Send + Sync + 'static>(
        &mut self,
        rule: impl Fn(&mut Cart, u64) -> Result<T, Cause> + Send + Sync + 'static,
    ) -> Result<T, Cause> {
        let owner = self.owner()?;
        let rule = move |cart: &mut Cart, sender, now| {
            cart.check_may_send(sender, &owner)?;
            rule(cart, now)
        };
        self.turn.update(rule).await
    }
}

/// Its response is read as plain JSON, since `Payments::read_order` may have to reshape it.
pub(super) fn order_request(
    context: &Context,
    input: &NewOrder,
    began: Began,
) -> Result<Write<Value>, Failure> {
    let call = api::create_order(&context.shop, input).decode_as().retry(&context.policy);
    let mut write = Write::take(call).map_err(|untaken| untaken.failure)?;
    write.began = began;
    write.may_be_empty = false;
    Ok(write)
}

/// For what stops a call between its requests.
pub(super) fn failure(cause: Cause) -> Failure {
    Failure::new(PAYING, cause)
}
