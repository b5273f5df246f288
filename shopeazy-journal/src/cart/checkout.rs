//! The methods of one cart.

use std::fmt;

use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::Failure;
use shopeazy_core::{Call, Conflict, Error, ErrorKind, RetryPolicy};
use storefront_client::Client;
use storefront_client::models::{NewOrder, Order, PayOrder, Payment};
use tracing::Instrument;

use super::outcome::Outcome;
use super::pay::{self, PAYING};
use super::payments::Payments;
use super::record::{App, Cart, CartState, LastFailure};
use crate::name::check_name;
use crate::slot::Slot;
use crate::trace;

/// One cart, which is paid at most once. From [`Payments::checkout`].
#[derive(Clone)]
#[must_use = "a checkout does nothing until it is told to pay"]
pub struct Checkout {
    pub(super) payments: Payments,
    pub(super) shop: Client,
    pub(super) cart: String,
    pub(super) policy: RetryPolicy,
}

/// What is done to a cart before its outcome is read.
enum Before {
    Nothing,
    LookUp,
    Abandon(String),
}

impl Payments {
    /// The checkout of the cart with this name, which is any text of 1 to 512 bytes without a NUL.
    ///
    /// All stores share the names, and a name unlocks its orders. So take it from the shopper's
    /// session, and give each purchase its own.
    pub fn checkout(&self, shop: &Client, cart: impl AsRef<str>) -> Checkout {
        let (cart, policy) = (cart.as_ref().to_owned(), RetryPolicy::default());
        Checkout { payments: self.clone(), shop: shop.clone(), cart, policy }
    }
}

impl Checkout {
    /// Retries by this policy, in place of the default one. Its `max_elapsed` is for the whole of
    /// [`pay`](Self::pay), though a lookup that has begun gets its ten seconds.
    pub fn retry(mut self, policy: &RetryPolicy) -> Self {
        self.policy = policy.clone();
        self
    }

    /// Starts a payment for `input`, unless the cart has one that is started or paid. It is safe to
    /// call at any time and from any process, with any input and any card.
    ///
    /// It first looks up the orders that the cart has, and sends nothing until each that may be paid
    /// has answered. It then places an order, unless a recent one has the same input, and sends the
    /// payment. Unpaid orders are left behind, as no way to cancel one is known.
    ///
    /// A second call waits for the first. It gets the same payment, or the same decline if it has
    /// the same input and card. Otherwise it takes its turn.
    ///
    /// Dropping the future is like a crash: [recovery](Payments::recovery) reports how the cart ended.
    ///
    /// # Errors
    ///
    /// This call has charged nothing, and the same call will not help: the name is bad, the order or
    /// the payment's body was refused, the store key is wrong, the cart has placed
    /// [`MAX_ORDERS_PER_CART`](crate::MAX_ORDERS_PER_CART) orders in a day, or it was paid and then
    /// [erased](crate::Journal::erase). Any other failure is an [`Outcome`].
    pub fn pay<'a>(
        &self,
        input: &'a NewOrder,
        card: &'a PayOrder,
    ) -> impl Future<Output = Result<Outcome, Error>> + Send + use<'a> {
        let shop = self.shop.clone();
        self.pay_with(input, move |order| shop.orders().pay(&order.id, card))
    }

    /// As [`pay`](Self::pay), with a payment that you build for the order, such as one with the order's
    /// access token in a header. Use the checkout's own client. Its policy and key are set for you.
    ///
    /// # Errors
    ///
    /// As for [`pay`](Self::pay).
    pub fn pay_with<'a, Build: FnMut(&Order) -> Call<Payment>>(
        &self,
        input: &'a NewOrder,
        mut payment: Build,
    ) -> impl Future<Output = Result<Outcome, Error>> + use<'a, Build> {
        let checkout = self.clone();
        async move {
            check_name(&checkout.cart).map_err(|cause| Failure::new(PAYING, cause).judge(false))?;
            let span = trace::span("checkout", &checkout.cart);
            let paying = Box::pin(pay::pay(&checkout, input, &mut payment));
            let outcome = paying.instrument(span.clone()).await;
            span.record(trace::OUTCOME, outcome.as_ref().map_or("not_paid", Outcome::label));
            outcome
        }
    }

    /// Looks up the cart's orders now, and then gives its [`outcome`](Self::outcome). Call it when the
    /// shopper comes back from the provider's page, and for any webhook, whatever those say.
    ///
    /// It sends no payment. A lookup that fails changes nothing, and recovery looks again at each
    /// order that is watched.
    ///
    /// # Errors
    ///
    /// [`Lookup`](crate::ErrorKind::Lookup) if the cart seems unpaid, and the lookup of one of its
    /// orders has failed, so that it may be paid after all. Call it again later: a webhook should
    /// answer with a 5xx. Otherwise as for [`outcome`](Self::outcome).
    pub fn confirm(&self) -> impl Future<Output = Result<Option<Outcome>, Error>> + Send + use<> {
        self.clone().read(Before::LookUp)
    }

    /// Gives up the payment whose [`Started::id`](crate::Started::id) this is, so that the shopper can
    /// start again, and then gives the cart's [`outcome`](Self::outcome). Any later payment stands.
    ///
    /// It looks the order up first. So the cart may turn out `Paid`, and it stays `Started` if the
    /// lookup fails. The provider may still take the money, so the order is watched, and you hear of that.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) if the cart never had a payment of this
    /// id, and as for [`outcome`](Self::outcome).
    pub fn abandon(
        &self,
        id: &str,
    ) -> impl Future<Output = Result<Option<Outcome>, Error>> + Send + use<> {
        self.clone().read(Before::Abandon(id.to_owned()))
    }

    /// How the cart stands, by the journal alone. Nothing is sent or looked up.
    ///
    /// It is never `PaidEarlier` or `StartedEarlier`. `None` is for a cart that has paid nothing and
    /// has nothing under way, unless its last payment was declined or has failed.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for a bad name, and with
    /// [`AlreadyPaid`](crate::Conflict::AlreadyPaid) for a cart that was paid and then erased.
    /// [`Credentials`](crate::ErrorKind::Credentials) and [`Storage`](crate::ErrorKind::Storage).
    pub fn outcome(&self) -> impl Future<Output = Result<Option<Outcome>, Error>> + Send + use<> {
        self.clone().read(Before::Nothing)
    }

    async fn read(self, before: Before) -> Result<Option<Outcome>, Error> {
        check_name(&self.cart).map_err(|cause| Failure::new(READING, cause).judge(false))?;
        let mut slot = Slot::<Cart>::new(&self.payments.journal, &self.cart);
        let outcome = async {
            let cart = slot.read().await?;
            let app = self.payments.app(&self.shop, None).await?;
            if !cart.is_of(&app.owner) {
                let why = "the cart is paid or watched under another store key or base URL";
                return Ok(cart
                    .is_bound_to_owner()
                    .then(|| pending(&cart, Conflict::OtherOwner, why.into())));
            }
            match before {
                Before::Nothing => {}
                Before::LookUp => self.look_up(&mut slot, app, None).await?,
                Before::Abandon(id) => self.look_up(&mut slot, app, Some(id)).await?,
            }
            standing(&slot)
        };
        let outcome = outcome.instrument(trace::span("confirm", &self.cart)).await;
        let may_be_paid = !slot.is_in_touch() || slot.seen().may_be_paid();
        outcome.map_err(|cause| {
            let failure = Failure::new(READING, cause);
            let is_unanswered = failure.kind() == ErrorKind::Lookup;
            failure.judge(may_be_paid || is_unanswered)
        })
    }

    async fn look_up(
        &self,
        slot: &mut Slot<Cart>,
        app: App,
        abandoned: Option<String>,
    ) -> Result<(), Cause> {
        let cart = slot.seen();
        if abandoned.is_some()
            && !cart.is_paid()
            && cart.orders.iter().all(|it| it.started_id != abandoned)
        {
            return Err(Cause::invalid_request("the cart has no payment of this id"));
        }
        let questions = cart.questions(slot.seen_at, |_| true);
        if questions.is_empty() {
            return Ok(());
        }
        let answers = self.payments.lookup.ask(&self.shop, &self.cart, questions).await;
        let has_answered = |id: &&String| {
            answers.iter().any(|it| {
                it.standing.is_some() && it.question.order.started_id.as_ref() == Some(id)
            })
        };
        let is_unchecked = abandoned.is_none() && answers.iter().any(|it| it.standing.is_none());
        let abandoned = abandoned.as_ref().filter(has_answered).cloned();
        let note = move |cart: &mut Cart, now| {
            if cart.exists() && cart.open_for(&app, now) {
                cart.note_answers(&answers, app.timing.redelivery(now), now);
                abandoned.iter().for_each(|id| cart.abandon(id));
            }
            Ok(())
        };
        slot.update(note).await?;
        // Nobody may be told that it is unpaid, and a webhook must fail so that it is sent again.
        match is_unchecked && !slot.seen().may_be_paid() {
            true => Err(Cause::temporary(ErrorKind::Lookup, "the lookup of an order has failed")),
            false => Ok(()),
        }
    }
}

const READING: &str = "reading a cart";

/// By what `slot` last saw.
fn standing(slot: &Slot<Cart>) -> Result<Option<Outcome>, Cause> {
    if let Some(outcome) = Outcome::of(slot, None)? {
        return Ok(Some(outcome));
    }
    let cart = slot.seen();
    let unknown = |why: String| Ok(Some(pending(cart, Conflict::InDoubt, why)));
    if let CartState::UnderReview(reason) = cart.state {
        return unknown(format!("the cart needs review: {reason}"));
    }
    let response = match &cart.setback {
        _ if cart.senders.is_busy(slot.seen_at) => return unknown("a payment is under way".into()),
        Some(LastFailure::Declined(response)) => Some(response.replay()?),
        Some(LastFailure::Failed) => None,
        None if cart.may_be_paid() => return unknown("the cart's payment is being checked".into()),
        None => return Ok(None),
    };
    Ok(Some(Outcome::Declined(Failure::declined(PAYING, response).judge(cart.may_be_paid()))))
}

fn pending(cart: &Cart, conflict: Conflict, why: String) -> Outcome {
    Outcome::Pending(
        Failure::new(READING, Cause::conflict(conflict, why)).judge(cart.may_be_paid()),
    )
}

impl fmt::Debug for Checkout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkout")
            .field("cart", &self.cart)
            .field("retry", &self.policy)
            .finish_non_exhaustive()
    }
}
