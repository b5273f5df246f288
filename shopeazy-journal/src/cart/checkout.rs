//! The methods of one cart.

use std::fmt;
use std::sync::Arc;

use shopeazy_core::__private::journal::Failure;
use shopeazy_core::{Call, Error, RetryPolicy};
use storefront_client::Client;
use tracing::Instrument;

use super::api::{self, NewOrder, Order, PAYING, PayOrder};
use super::confirm::{CONFIRMING, Visit};
use super::context::Context;
use super::outcome::Outcome;
use super::pay::{BuildPayment, pay};
use super::payments::Payments;
use crate::name::check_name;
use crate::trace;

/// One cart, which is paid at most once. From [`Payments::checkout`].
#[derive(Clone)]
#[must_use = "a checkout does nothing until it is told to pay"]
pub struct Checkout {
    context: Context,
}

impl Payments {
    /// The checkout of the cart with this name, which is any text of 1 to 512 bytes without a NUL.
    ///
    /// All stores share the names, and a name unlocks its orders. So give each purchase a random id,
    /// and store that with the purchase. Do not make it from the session, whose id changes at login.
    pub fn checkout(&self, shop: &Client, cart: impl AsRef<str>) -> Checkout {
        Checkout { context: Context::new(self, shop, cart.as_ref()) }
    }

    /// For a webhook, whatever that claims: [confirms](Checkout::confirm) the cart that has this order.
    /// Gives `None`, and sends nothing, if no cart of this store has it.
    ///
    /// A webhook can be ahead of the lookup. So unless the order is paid, recovery looks it up once
    /// more a minute later, and then until it answers. Recovery also reports the payment as an event,
    /// so the webhook's handler need only answer 200.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage) if the database fails, or if the order is not found while
    /// the carts of 0.2 are still being indexed. Answer with a 5xx, so that the webhook comes again.
    pub async fn confirm_order(
        &self,
        shop: &Client,
        order_id: impl AsRef<str>,
    ) -> Result<Option<Outcome>, Error> {
        let order_id = order_id.as_ref();
        let failed = |cause| Failure::new(CONFIRMING, cause).judge(true);
        let found = self.journal.find_order(order_id).await.map_err(failed)?;
        let mut carts = found.carts.as_slice();
        if carts.len() > 1 {
            carts = self.narrow_to_store(shop, carts).await;
        }
        // This is stored first, so that it holds even if the handler is dropped, or the cart is still
        // under the store's old key.
        let mut visits = Vec::new();
        for name in carts {
            let mut visit = Visit::new(Context::new(self, shop, name));
            visit.recheck_later(order_id).await.map_err(failed)?;
            visits.push((name, visit));
        }
        for (name, visit) in visits {
            let span = trace::span("confirm", name);
            if let Some(outcome) = visit.confirm_order(order_id).instrument(span.clone()).await? {
                span.record(trace::OUTCOME, outcome.label());
                return Ok(Some(outcome));
            }
        }
        found.check_miss().map_err(failed)?;
        Ok(None)
    }

    /// Stores may share an order's id. Gives this store's cart, or all of them if none is known to be.
    async fn narrow_to_store<'a>(&self, shop: &Client, carts: &'a [String]) -> &'a [String] {
        for name in carts {
            if let Ok(true) = Visit::new(Context::new(self, shop, name)).is_of_its_store().await {
                return std::slice::from_ref(name);
            }
        }
        carts
    }
}

impl Checkout {
    /// Retries by this policy, in place of the default one. Its `max_elapsed` is for the whole of
    /// [`pay`](Self::pay), though a lookup that has begun gets its ten seconds.
    pub fn retry(mut self, policy: &RetryPolicy) -> Self {
        self.context.policy = policy.clone();
        self
    }

    /// Has [`pay`](Self::pay) show each order to `approve` before it sends a payment, such as to check
    /// that the total is what the shopper saw. On `false` it sends none, and gives
    /// [`NotApproved`](crate::Conflict::NotApproved), unless an earlier payment decides the outcome.
    pub fn approve(mut self, approve: impl Fn(&Order) -> bool + Send + Sync + 'static) -> Self {
        self.context.approve = Some(Arc::new(approve));
        self
    }

    /// Starts a payment for `input`, unless the cart has one that is started, processing or paid. It is
    /// safe to call at any time and from any process, with any input and any card.
    ///
    /// It first looks up the orders that the cart has, and sends nothing until each has answered. It
    /// then places an order, unless a recent one has the same input, and sends the payment. Unpaid
    /// orders are left behind, as no way to cancel one is known.
    ///
    /// A second call waits for the first. It gets the same payment, or the same decline if it has
    /// the same input and card. Otherwise it takes its turn.
    ///
    /// Once its turn has come, it goes on in a task of its own, even if the future is dropped, as a
    /// handler is when the shopper's phone hangs up. [`Journal::close`](crate::Journal::close) waits
    /// for that task.
    ///
    /// # Errors
    ///
    /// This call has charged nothing, and the same call will not help: the name is bad, the order or
    /// the payment's body was refused, the store key is wrong, the order was not
    /// [approved](Self::approve), the cart has placed [`MAX_ORDERS_PER_CART`](crate::MAX_ORDERS_PER_CART)
    /// orders, or it was paid and then [erased](crate::Journal::erase). Any other failure is an
    /// [`Outcome`].
    pub fn pay<'a>(
        &self,
        input: &'a NewOrder,
        card: &PayOrder,
    ) -> impl Future<Output = Result<Outcome, Error>> + Send + use<'a> {
        let (shop, card) = (self.context.shop.clone(), card.clone());
        self.pay_by(input, BuildPayment::new(move |order| api::pay_order(&shop, order, &card)))
    }

    /// As [`pay`](Self::pay), with a payment that you build for the order, such as one with the order's
    /// access token in a header, or an operation from your own spec. Use the checkout's own client. The
    /// call's policy and key are set for you, and its type of response does not matter.
    ///
    /// # Errors
    ///
    /// As for [`pay`](Self::pay).
    pub fn pay_with<'a, T, Kind, Build>(
        &self,
        input: &'a NewOrder,
        payment: Build,
    ) -> impl Future<Output = Result<Outcome, Error>> + Send + use<'a, T, Kind, Build>
    where
        Build: FnMut(&Order) -> Call<T, Kind> + Send + 'static,
    {
        self.pay_by(input, BuildPayment::new(payment))
    }

    /// Looks up the cart's orders now, and says how it stands. Call it for every page that shows the
    /// cart, and when the shopper comes back from the provider's page, whatever that claims.
    ///
    /// It sends no payment, and never gives `PaidEarlier` or `StartedEarlier`. It is safe to poll: in
    /// one process a cart's lookups begin at least a second apart, and callers share them.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for a bad name, and with
    /// [`AlreadyPaid`](crate::Conflict::AlreadyPaid) for a cart that was paid and then erased.
    /// [`Credentials`](crate::ErrorKind::Credentials) and [`Storage`](crate::ErrorKind::Storage). A
    /// lookup that fails gives `Pending`.
    pub fn confirm(&self) -> impl Future<Output = Result<Outcome, Error>> + Send + use<> {
        let context = self.context.clone();
        self.traced("confirm", CONFIRMING, async move { Visit::new(context).confirm().await })
    }

    /// Gives up the payment whose [`Started::id`](crate::Started::id) this is, so that the shopper can
    /// start again, and then says how the cart stands. Any later payment stays as it is.
    ///
    /// It looks the order up first, and gives up nothing if that is paid or processing, or does not
    /// answer. The provider may still take the money, so the order is watched, and you hear of that.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) if the cart never had a payment of this
    /// id, and as for [`confirm`](Self::confirm).
    pub fn abandon(&self, id: &str) -> impl Future<Output = Result<Outcome, Error>> + Send + use<> {
        let (context, id) = (self.context.clone(), id.to_owned());
        self.traced("abandon", CONFIRMING, async move { Visit::new(context).abandon(&id).await })
    }

    /// The same checkout, whose `pay` stays on the caller's thread.
    #[cfg(all(feature = "blocking", not(target_arch = "wasm32")))]
    pub(crate) fn for_blocking(&self) -> Self {
        Self { context: Context { is_blocking: true, ..self.context.clone() } }
    }

    fn pay_by<'a>(
        &self,
        input: &'a NewOrder,
        payment: BuildPayment,
    ) -> impl Future<Output = Result<Outcome, Error>> + Send + use<'a> {
        self.traced("checkout", PAYING, pay(self.context.clone(), input, payment))
    }

    /// Checks the cart's name, and does `work` in a span that records its outcome.
    fn traced<Work: Future<Output = Result<Outcome, Error>>>(
        &self,
        method: &'static str,
        operation: &'static str,
        work: Work,
    ) -> impl Future<Output = Result<Outcome, Error>> + use<Work> {
        let (name, work) = (Arc::clone(&self.context.name), Box::pin(work));
        async move {
            check_name(&name).map_err(|cause| Failure::new(operation, cause).judge(false))?;
            let span = trace::span(method, &name);
            let outcome = work.instrument(span.clone()).await;
            span.record(trace::OUTCOME, outcome.as_ref().map_or("error", Outcome::label));
            outcome
        }
    }
}

impl fmt::Debug for Checkout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkout")
            .field("cart", &self.context.name)
            .field("retry", &self.context.policy)
            .finish_non_exhaustive()
    }
}
