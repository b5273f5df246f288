//! Asking the app how an order stands.

use std::fmt::{self, Display};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};
use shopeazy_core::__private::journal::client_for_lookup;
use shopeazy_core::__private::{BoxFuture, Cause, timeout};
use shopeazy_core::ErrorKind;
use storefront_client::Client;
use storefront_client::models::{NewOrder, Order, Payment};

use super::purchase::Purchase;
use super::record::{Answer, LookupRequest, Standing};

const TIME_TO_ANSWER: Duration = Duration::from_secs(10);
/// Of one cart.
const AT_ONCE: usize = 20;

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
    pub fn payment(&self) -> Option<&Payment> {
        self.purchase.payment.as_ref()
    }
}

impl fmt::Debug for Lookup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.purchase.debug("Lookup", f)
    }
}

/// A function of the app's, which may fail, panic or hang.
pub(super) struct AppFunction<In, Out>(
    Arc<dyn Fn(In) -> BoxFuture<'static, Result<Out, String>> + Send + Sync>,
);

impl<In, Out> AppFunction<In, Out> {
    pub(super) fn new<Work, Failed>(function: impl Fn(In) -> Work + Send + Sync + 'static) -> Self
    where
        Work: Future<Output = Result<Out, Failed>> + Send + 'static,
        Failed: Display,
    {
        Self(Arc::new(move |input| {
            let work = function(input);
            Box::pin(async { work.await.map_err(|error| error.to_string()) })
        }))
    }

    /// Fails with the reason in words.
    pub(super) async fn call(&self, input: In) -> Result<Out, String> {
        let work = AssertUnwindSafe(async { (self.0)(input).await }).catch_unwind();
        match timeout(TIME_TO_ANSWER, work).await {
            Ok(Ok(result)) => result,
            Ok(Err(_)) => Err("it panicked".into()),
            Err(_) => Err(format!("it gave nothing in {TIME_TO_ANSWER:?}")),
        }
    }
}

impl<In, Out> Clone for AppFunction<In, Out> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl AppFunction<Lookup, Standing> {
    /// Gives the answers in the order of the questions. Each failure is logged.
    pub(super) async fn ask(
        &self,
        shop: &Client,
        cart: &str,
        questions: Vec<LookupRequest>,
    ) -> Vec<Answer> {
        let ask = |question| self.ask_one(shop, cart, question);
        stream::iter(questions).map(ask).buffered(AT_ONCE).collect().await
    }

    async fn ask_one(&self, shop: &Client, cart: &str, question: LookupRequest) -> Answer {
        let standing = match Purchase::of(cart, &question.order) {
            Ok(purchase) => self.call(Lookup { shop: client_for_lookup(shop), purchase }).await,
            Err(cause) => Err(cause.to_string()),
        };
        if let Err(why) = &standing {
            let (id, why) = (&question.order.id, why.escape_debug());
            tracing::warn!(target: "shopeazy", "the lookup of {id:?} failed: {why}");
        }
        Answer { standing: standing.ok(), question }
    }
}

/// It leaves out the lookup's own error, which may quote a response.
pub(super) fn unanswered() -> Cause {
    let why = "nothing more was sent, as the lookup of an order that may be paid has failed";
    Cause::temporary(ErrorKind::Lookup, why)
}
