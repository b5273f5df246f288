//! Asking the app how an order stands.

use std::fmt;

use futures_util::{StreamExt, stream};
use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::client_for_lookup;
use shopeazy_core::ErrorKind;
use storefront_client::Client;

use super::api::{NewOrder, Order, Payment};
use super::app_function::{AppFunction, TIME_TO_ANSWER};
use super::purchase::Purchase;
use super::record::{Answer, LookupRequest, MAX_ORDERS_PER_CART, NoAnswer, Standing};

/// An order whose [`Standing`] the journal needs to know. See [`Journal::payments`](crate::Journal::payments).
pub struct Lookup {
    shop: Client,
    purchase: Purchase,
}

impl Lookup {
    /// The client of the cart's store.
    pub fn shop(&self) -> &Client {
        &self.shop
    }

    /// The cart's name.
    pub fn cart(&self) -> &str {
        &self.purchase.cart
    }

    /// The order to look up.
    pub fn order(&self) -> &Order {
        &self.purchase.order
    }

    /// What was ordered.
    pub fn input(&self) -> &NewOrder {
        &self.purchase.input
    }

    /// The 2xx of the order's payment, if one was heard. An order without one may still be paid.
    /// If your lookup cannot tell without it, give [`Standing::NeedsResponse`].
    pub fn payment(&self) -> Option<&Payment> {
        self.purchase.payment.as_ref()
    }
}

impl fmt::Debug for Lookup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.purchase.debug("Lookup", f)
    }
}

impl AppFunction<Lookup, Standing> {
    /// Gives the answers in the order of the requests. Each failure is logged.
    pub(super) async fn ask(
        &self,
        shop: &Client,
        cart: &str,
        requests: Vec<LookupRequest>,
    ) -> Vec<Answer> {
        let ask = async |request: LookupRequest| Answer {
            standing: self.ask_one(shop, cart, &request).await,
            request,
        };
        stream::iter(requests).map(ask).buffered(MAX_ORDERS_PER_CART).collect().await
    }

    async fn ask_one(
        &self,
        shop: &Client,
        cart: &str,
        request: &LookupRequest,
    ) -> Result<Standing, NoAnswer> {
        let purchase = Purchase::of(cart, &request.order).map_err(|_| NoAnswer::Unreadable)?;
        let lookup = Lookup { shop: client_for_lookup(shop), purchase };
        self.call(lookup, TIME_TO_ANSWER).await.map_err(|why| {
            let (id, why) = (&request.order.id, why.escape_debug());
            tracing::warn!(target: "shopeazy", "the lookup of {id:?} failed: {why}");
            NoAnswer::Failed
        })
    }
}

/// It leaves out the lookup's own error, which may quote a response.
pub(super) fn unanswered() -> Cause {
    Cause::temporary(ErrorKind::Lookup, "the lookup of an order that may be paid has not answered")
}
