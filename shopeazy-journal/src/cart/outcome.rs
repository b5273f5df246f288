//! What a shopper is told.

use std::fmt;
use std::sync::Arc;

use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::Failure;
use shopeazy_core::{Conflict, Error};
use storefront_client::models::{NewOrder, Order, Payment};

use super::purchase::Purchase;
use super::record::{Cart, CartState, Input, PlacedOrder, Subject};
use crate::slot::Slot;

/// How a cart stands, from [`Checkout`](crate::Checkout). It is exhaustive on purpose: a shop must
/// handle each.
#[derive(Debug)]
#[must_use = "a shopper must be sent on, and a payment acknowledged"]
pub enum Outcome {
    /// ShopEazy has accepted the payment for this input, and **no money has been seen**. Send the
    /// shopper to the provider's page, if there is one.
    Started(Started),
    /// A payment for another input is open, which is [`Started::input`]. The shopper can finish it, or
    /// you can [`abandon`](crate::Checkout::abandon) it.
    StartedEarlier(Started),
    /// The money for this input is in.
    Paid(Paid),
    /// The cart was paid with another input, which is [`Paid::input`]. Nothing more was charged.
    PaidEarlier(Paid),
    /// The payment was declined, or has failed. Another card, or an edit, may follow.
    Declined(Error),
    /// It is not known yet, or could not be tried: [`Error::may_have_applied`] says whether the cart
    /// may have been charged. It is safe to call `pay` again, and recovery reports how the cart ends.
    Pending(Error),
}

/// A payment that has got a 2xx, and whose money has not been seen.
#[derive(Clone)]
pub struct Started {
    id: String,
    purchase: Arc<Purchase>,
}

/// A cart whose money is in. It is reported again until it is [acknowledged](Self::acknowledge).
#[derive(Clone)]
pub struct Paid {
    receipt: Receipt,
    purchase: Arc<Purchase>,
}

/// Names one event of one cart.
#[derive(Clone)]
pub(super) struct Receipt {
    pub slot: Slot<Cart>,
    /// `None` if there is nothing to acknowledge.
    pub id: Option<u64>,
}

impl Outcome {
    /// Of a cart that was last seen paid or started, for a caller who wants `input`.
    pub(super) fn of(slot: &Slot<Cart>, input: Option<&Input>) -> Result<Option<Self>, Cause> {
        let cart = slot.seen();
        let is_earlier =
            |order: &PlacedOrder| input.is_some_and(|it| it.digest != order.input.digest);
        Ok(match (&cart.state, cart.started_order()) {
            (CartState::Paid(id), _) => {
                let order = cart.order(id).ok_or_else(erased)?;
                let paid = Paid::of(slot, order)?;
                Some(if is_earlier(order) { Self::PaidEarlier(paid) } else { Self::Paid(paid) })
            }
            (CartState::Started, Some(order)) => {
                let id = order.started_id.clone().unwrap_or_default();
                let started = Started { id, purchase: Purchase::of(&slot.key.name, order)?.into() };
                Some(if is_earlier(order) {
                    Self::StartedEarlier(started)
                } else {
                    Self::Started(started)
                })
            }
            _ => None,
        })
    }

    /// For a trace.
    pub(super) fn label(&self) -> &'static str {
        match self {
            Self::Started(_) => "started",
            Self::StartedEarlier(_) => "started_earlier",
            Self::Paid(_) => "paid",
            Self::PaidEarlier(_) => "paid_earlier",
            Self::Declined(_) => "declined",
            Self::Pending(_) => "pending",
        }
    }
}

fn erased() -> Cause {
    let why = "the cart was paid, and the journal no longer has its order, so start a new cart";
    Cause::conflict(Conflict::AlreadyPaid, why)
}

impl Started {
    /// Names this payment to [`abandon`](crate::Checkout::abandon). It is letters and digits.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The cart's name.
    pub fn cart(&self) -> &str {
        &self.purchase.cart
    }

    /// What the payment is for.
    pub fn input(&self) -> &NewOrder {
        &self.purchase.input
    }

    /// Its order. A webhook names an order, so note which cart that belongs to.
    pub fn order(&self) -> &Order {
        &self.purchase.order
    }

    /// ShopEazy's response to the payment, or `None` if that was not a JSON object. It need not lead
    /// to a page: the card may have been charged at once, while your lookup was down.
    pub fn payment(&self) -> Option<&Payment> {
        self.purchase.payment.as_ref()
    }
}

impl Paid {
    pub(super) fn of(slot: &Slot<Cart>, order: &PlacedOrder) -> Result<Self, Cause> {
        let notice = slot.seen().notices.iter().find(|notice| notice.subject == Subject::Paid);
        let receipt = Receipt { slot: slot.clone(), id: notice.map(|notice| notice.id) };
        Ok(Self { receipt, purchase: Purchase::of(&slot.key.name, order)?.into() })
    }

    /// The cart's name.
    pub fn cart(&self) -> &str {
        &self.purchase.cart
    }

    /// What was paid for. **Ship this**, and not what the cart holds now: the shopper may have
    /// edited it since.
    pub fn input(&self) -> &NewOrder {
        &self.purchase.input
    }

    /// The order that was paid.
    pub fn order(&self) -> &Order {
        &self.purchase.order
    }

    /// ShopEazy's response to the payment, if one was heard and was a JSON object.
    pub fn payment(&self) -> Option<&Payment> {
        self.purchase.payment.as_ref()
    }

    /// Says that your own records now have this payment, so that recovery need not report it.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage). The payment is then reported again.
    pub async fn acknowledge(&self) -> Result<(), Error> {
        self.receipt.acknowledge().await
    }
}

impl Receipt {
    pub(super) async fn acknowledge(&self) -> Result<(), Error> {
        let Some(id) = self.id else { return Ok(()) };
        let acknowledge = move |cart: &mut Cart, _| {
            cart.acknowledge(id);
            Ok(())
        };
        let acknowledged = self.slot.clone().update(acknowledge).await;
        acknowledged.map_err(|cause| Failure::outside_action("acknowledging a cart", cause))
    }
}

impl fmt::Debug for Started {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.purchase.debug("Started", f)
    }
}

impl fmt::Debug for Paid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.purchase.debug("Paid", f)
    }
}
