//! A cart whose money is in.

use std::fmt;
use std::sync::Arc;

use shopeazy_core::__private::Cause;
use shopeazy_core::Error;

use super::api::{NewOrder, Order, Payment};
use super::purchase::Purchase;
use super::receipt::Receipt;
use super::record::{Cart, PlacedOrder, Subject};
use crate::slot::Slot;

/// A cart whose money is in. Recovery reports it until it is [acknowledged](Self::acknowledge).
#[derive(Clone)]
pub struct Paid {
    receipt: Receipt,
    purchase: Arc<Purchase>,
    also_paid: Vec<String>,
}

impl Paid {
    pub(super) fn of(slot: &Slot<Cart>, order: &PlacedOrder) -> Result<Self, Cause> {
        Ok(Self {
            receipt: Receipt::of(slot, &Subject::Paid),
            purchase: Purchase::of(&slot.key.name, order)?.into(),
            also_paid: slot.seen().also_paid(),
        })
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

    /// The ids of the cart's other orders that took money, and so must be refunded. It is usually
    /// empty. Recovery also reports each of them, as [`PaidTwice`](crate::Reason::PaidTwice).
    pub fn also_paid(&self) -> &[String] {
        &self.also_paid
    }

    /// Says that your own records now have this payment, so that recovery need not report it.
    /// [`Recovery::run`](crate::Recovery::run) does this for you.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage). The payment is then reported again.
    pub async fn acknowledge(&self) -> Result<(), Error> {
        self.receipt.acknowledge().await
    }
}

impl fmt::Debug for Paid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.purchase.debug("Paid", f)
    }
}
