//! What a shopper is told.

use std::fmt;
use std::sync::Arc;

use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::Failure;
use shopeazy_core::Error;
use storefront_client::models::{NewOrder, Order, Payment};

use crate::journal::Journal;
use crate::record::cart::{self, Cart, OrderState, Report, Verdict};
use crate::record::{Likeness, StoredResponse, damaged};
use crate::slot::{Memory, Slot, Step};

/// How a call of [`pay`](crate::Checkout::pay) ended. It is exhaustive on purpose: a shop must
/// handle each.
#[derive(Debug)]
#[must_use = "a payment must be acted on, and then acknowledged"]
pub enum Outcome {
    /// This input is paid for, by this call or an earlier one.
    Paid(Paid),
    /// The cart was paid with another input, which is [`Paid::input`]. Nothing more was charged.
    PaidEarlier(Paid),
    /// ShopEazy declined the payment. Another card, or an edit, may follow.
    Declined(Error),
    /// It is not known yet. It is safe to call `pay` again, and recovery reports how the cart ends.
    Pending(Error),
}

/// A cart's one payment. It is reported again until it is [acknowledged](Self::acknowledge).
#[derive(Clone)]
pub struct Paid(Arc<Details>);

struct Details {
    receipt: Receipt,
    request: Likeness,
    input: NewOrder,
    order: Order,
    payment: Option<Payment>,
}

/// Names one report of one cart.
#[derive(Clone)]
pub(super) struct Receipt {
    pub journal: Journal,
    pub cart: String,
    pub id: u64,
    /// It was given to another store than the cart's.
    pub is_stray: bool,
    pub memory: Option<Memory<Cart>>,
}

impl Paid {
    /// `None` unless the cart is paid.
    pub(super) fn of(
        journal: &Journal,
        name: &str,
        cart: &Cart,
        memory: Option<Memory<Cart>>,
    ) -> Result<Option<Self>, Cause> {
        let Some(Report { id, verdict: Verdict::Paid { order, response }, .. }) = &cart.report
        else {
            return Ok(None);
        };
        let order = cart.order(order).ok_or_else(damaged)?;
        Ok(Some(Self(Arc::new(Details {
            receipt: Receipt { memory, ..Receipt::new(journal, name, *id) },
            request: order.request.clone(),
            input: serde_json::from_str(&order.input).map_err(|_| damaged())?,
            order: placed(order)?,
            payment: response.as_ref().and_then(StoredResponse::model),
        }))))
    }

    pub(super) fn is_for(&self, request: &Likeness) -> bool {
        self.0.request == *request
    }

    /// The cart's name.
    pub fn cart(&self) -> &str {
        &self.0.receipt.cart
    }

    /// What was paid for. **Ship this**, and not what the cart holds now: the shopper may have
    /// edited it since.
    pub fn input(&self) -> &NewOrder {
        &self.0.input
    }

    /// The order that was paid.
    pub fn order(&self) -> &Order {
        &self.0.order
    }

    /// ShopEazy's response to the payment. `None` if a person marked the cart as paid, or if the
    /// response was not a JSON object.
    pub fn payment(&self) -> Option<&Payment> {
        self.0.payment.as_ref()
    }

    /// Says that your own records now have this payment, so that recovery need not report it.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage). The payment is then reported again.
    pub async fn acknowledge(&self) -> Result<(), Error> {
        self.0.receipt.acknowledge().await
    }

    /// Says that this 2xx was not a payment, as when it only hands over to a provider's page that the
    /// shopper then leaves. **The cart can then pay again**, under a new key.
    ///
    /// It undoes only this payment. If the cart has paid again since, that stands.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage). It is safe to call again.
    pub async fn reopen(&self) -> Result<(), Error> {
        let id = self.0.receipt.id;
        self.0.receipt.change("reopening a cart", move |cart, now| cart.reopen(id, now)).await
    }
}

impl Receipt {
    pub(super) fn new(journal: &Journal, cart: &str, id: u64) -> Self {
        Self { journal: journal.clone(), cart: cart.to_owned(), id, is_stray: false, memory: None }
    }

    pub(super) async fn acknowledge(&self) -> Result<(), Error> {
        let (id, is_stray) = (self.id, self.is_stray);
        self.change("acknowledging a cart", move |cart, _| cart.acknowledge(id, is_stray)).await
    }

    async fn change(
        &self,
        activity: &'static str,
        change: impl Fn(&mut Cart, u64) -> bool + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let change = move |cart: &mut Option<Cart>, now| {
            let has_changed = cart.as_mut().is_some_and(|cart| change(cart, now));
            Ok(if has_changed { Step::Changed(()) } else { Step::Unchanged(()) })
        };
        let mut slot = Slot::new(&self.journal.books, &self.cart);
        if let Some(memory) = &self.memory {
            slot.recall(memory.clone());
        }
        slot.update(change).await.map_err(|cause| Failure::outside_action(activity, cause))
    }
}

/// ShopEazy's response to an order that was placed.
pub(super) fn placed(order: &cart::Order) -> Result<Order, Cause> {
    let OrderState::Placed { response, .. } = &order.state else { return Err(damaged()) };
    response.model().ok_or_else(damaged)
}

/// Leaves out the input, which is personal data.
impl fmt::Debug for Paid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Paid")
            .field("cart", &self.cart())
            .field("order", &self.order().id)
            .finish_non_exhaustive()
    }
}
