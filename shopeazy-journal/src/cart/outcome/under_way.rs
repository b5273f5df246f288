//! A payment that has begun, and whose money is not in.

use std::fmt;
use std::sync::Arc;

use shopeazy_core::__private::Cause;

use crate::cart::api::{NewOrder, Order, Payment};
use crate::cart::purchase::Purchase;
use crate::cart::record::{Cart, PlacedOrder};
use crate::format::damaged;
use crate::slot::Slot;

/// A payment that has got a 2xx, and whose money has not been seen.
#[derive(Clone)]
pub struct Started {
    id: String,
    purchase: Arc<Purchase>,
}

/// A payment whose money is on its way, as your lookup has said.
#[derive(Clone)]
pub struct Processing {
    purchase: Arc<Purchase>,
}

impl Started {
    pub(super) fn of(cart: &str, order: &PlacedOrder) -> Result<Self, Cause> {
        let started = order.started.as_ref().ok_or_else(damaged)?;
        Ok(Self { id: started.id.clone(), purchase: Purchase::of(cart, order)?.into() })
    }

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

    /// The order that the payment is for.
    pub fn order(&self) -> &Order {
        &self.purchase.order
    }

    /// ShopEazy's response to the payment, or `None` if that was not a JSON object. It need not lead
    /// to a page: the card may have been charged at once, while your lookup was down.
    pub fn payment(&self) -> Option<&Payment> {
        self.purchase.payment.as_ref()
    }
}

impl Processing {
    pub(super) fn of(slot: &Slot<Cart>) -> Result<Self, Cause> {
        let order = slot.seen().held_order().ok_or_else(damaged)?;
        Ok(Self { purchase: Purchase::of(&slot.key.name, order)?.into() })
    }

    /// The cart's name.
    pub fn cart(&self) -> &str {
        &self.purchase.cart
    }

    /// What the money is for. It may differ from what the cart holds now.
    pub fn input(&self) -> &NewOrder {
        &self.purchase.input
    }

    /// The order that the money is for.
    pub fn order(&self) -> &Order {
        &self.purchase.order
    }
}

impl fmt::Debug for Started {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.purchase.debug("Started", f)
    }
}

impl fmt::Debug for Processing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.purchase.debug("Processing", f)
    }
}
