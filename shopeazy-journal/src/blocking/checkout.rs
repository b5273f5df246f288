//! The checkout, for an app with no runtime.

use std::thread::sleep;
use std::time::Duration;

use shopeazy_core::{Call, Error};
use storefront_client::models::{NewOrder, Order, PayOrder, Payment};

use super::block_on;
use crate::{Checkout, Event, Journal, Outcome, Paid, Recovery, Status};

/// With the feature `blocking`.
impl Checkout {
    /// [`pay`](Self::pay), blocking.
    ///
    /// # Errors
    ///
    /// As for [`pay`](Self::pay).
    pub fn pay_blocking(&self, input: &NewOrder, card: &PayOrder) -> Result<Outcome, Error> {
        block_on(self.pay(input, card))
    }

    /// [`pay_with`](Self::pay_with), blocking.
    ///
    /// # Errors
    ///
    /// As for [`pay_with`](Self::pay_with).
    pub fn pay_with_blocking(
        &self,
        input: &NewOrder,
        payment: impl FnMut(&Order) -> Call<Payment> + Send,
    ) -> Result<Outcome, Error> {
        block_on(self.pay_with(input, payment))
    }

    /// [`outcome`](Self::outcome), blocking.
    ///
    /// # Errors
    ///
    /// As for [`outcome`](Self::outcome).
    pub fn outcome_blocking(&self) -> Result<Option<Outcome>, Error> {
        block_on(self.outcome())
    }

    /// [`confirm`](Self::confirm), blocking.
    ///
    /// # Errors
    ///
    /// As for [`confirm`](Self::confirm).
    pub fn confirm_blocking(&self) -> Result<Option<Outcome>, Error> {
        block_on(self.confirm())
    }

    /// [`abandon`](Self::abandon), blocking.
    ///
    /// # Errors
    ///
    /// As for [`abandon`](Self::abandon).
    pub fn abandon_blocking(&self, id: &str) -> Result<Option<Outcome>, Error> {
        block_on(self.abandon(id))
    }
}

/// With the feature `blocking`.
impl Paid {
    /// [`acknowledge`](Self::acknowledge), blocking.
    ///
    /// # Errors
    ///
    /// As for [`acknowledge`](Self::acknowledge).
    pub fn acknowledge_blocking(&self) -> Result<(), Error> {
        block_on(self.acknowledge())
    }
}

/// With the feature `blocking`.
impl Event {
    /// [`acknowledge`](Self::acknowledge), blocking.
    ///
    /// # Errors
    ///
    /// As for [`acknowledge`](Self::acknowledge).
    pub fn acknowledge_blocking(&self) -> Result<(), Error> {
        block_on(self.acknowledge())
    }
}

/// With the feature `blocking`.
impl Recovery {
    /// [`next`](Self::next), blocking.
    pub fn next_blocking(&mut self) -> Event {
        loop {
            // It fails only if the system has no thread or file descriptor to spare.
            match block_on(async { Ok(self.next().await) }) {
                Ok(event) => return event,
                Err(_) => sleep(Duration::from_secs(1)),
            }
        }
    }

    /// [`pass`](Self::pass), blocking.
    ///
    /// # Errors
    ///
    /// As for [`pass`](Self::pass).
    pub fn pass_blocking(&mut self) -> Result<Vec<Event>, Error> {
        block_on(self.pass())
    }
}

/// With the feature `blocking`.
impl Journal {
    /// [`open_carts`](Self::open_carts), blocking.
    ///
    /// # Errors
    ///
    /// As for [`open_carts`](Self::open_carts).
    pub fn open_carts_blocking(&self) -> Result<Vec<Status>, Error> {
        block_on(self.open_carts())
    }

    /// [`cart_status`](Self::cart_status), blocking.
    ///
    /// # Errors
    ///
    /// As for [`cart_status`](Self::cart_status).
    pub fn cart_status_blocking(&self, cart: impl AsRef<str>) -> Result<Option<Status>, Error> {
        block_on(self.cart_status(cart.as_ref()))
    }

    /// [`mark_paid`](Self::mark_paid), blocking.
    ///
    /// # Errors
    ///
    /// As for [`mark_paid`](Self::mark_paid).
    pub fn mark_paid_blocking(
        &self,
        cart: impl AsRef<str>,
        order_id: impl AsRef<str>,
    ) -> Result<(), Error> {
        block_on(self.mark_paid(cart.as_ref(), order_id.as_ref()))
    }

    /// [`mark_not_paid`](Self::mark_not_paid), blocking.
    ///
    /// # Errors
    ///
    /// As for [`mark_not_paid`](Self::mark_not_paid).
    pub fn mark_not_paid_blocking(&self, cart: impl AsRef<str>) -> Result<(), Error> {
        block_on(self.mark_not_paid(cart.as_ref()))
    }

    /// [`erase`](Self::erase), blocking.
    ///
    /// # Errors
    ///
    /// As for [`erase`](Self::erase).
    pub fn erase_blocking(&self, cart: impl AsRef<str>) -> Result<bool, Error> {
        block_on(self.erase(cart.as_ref()))
    }
}
