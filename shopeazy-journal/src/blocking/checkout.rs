//! The checkout, for an app with no runtime.

use std::fmt::Display;
use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use shopeazy_core::{Call, Error};
use storefront_client::Client;
use storefront_client::models::{NewOrder, Order, PayOrder};
use tokio::task::spawn_blocking;

use super::block_on;
use crate::{Checkout, Event, Journal, Outcome, Paid, Payments, Recovery, Status};

/// With the feature `blocking`.
impl Checkout {
    /// [`pay`](Self::pay), blocking.
    ///
    /// # Errors
    ///
    /// As for [`pay`](Self::pay).
    pub fn pay_blocking(&self, input: &NewOrder, card: &PayOrder) -> Result<Outcome, Error> {
        block_on(self.for_blocking().pay(input, card))
    }

    /// [`pay_with`](Self::pay_with), blocking.
    ///
    /// # Errors
    ///
    /// As for [`pay_with`](Self::pay_with).
    pub fn pay_with_blocking<T, Kind>(
        &self,
        input: &NewOrder,
        payment: impl FnMut(&Order) -> Call<T, Kind> + Send + 'static,
    ) -> Result<Outcome, Error> {
        block_on(self.for_blocking().pay_with(input, payment))
    }

    /// [`confirm`](Self::confirm), blocking.
    ///
    /// # Errors
    ///
    /// As for [`confirm`](Self::confirm).
    pub fn confirm_blocking(&self) -> Result<Outcome, Error> {
        block_on(self.confirm())
    }

    /// [`abandon`](Self::abandon), blocking.
    ///
    /// # Errors
    ///
    /// As for [`abandon`](Self::abandon).
    pub fn abandon_blocking(&self, id: &str) -> Result<Outcome, Error> {
        block_on(self.abandon(id))
    }
}

/// With the feature `blocking`.
impl Payments {
    /// [`confirm_order`](Self::confirm_order), blocking.
    ///
    /// # Errors
    ///
    /// As for [`confirm_order`](Self::confirm_order).
    pub fn confirm_order_blocking(
        &self,
        shop: &Client,
        order_id: impl AsRef<str>,
    ) -> Result<Option<Outcome>, Error> {
        block_on(self.confirm_order(shop, order_id.as_ref()))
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
    /// [`run`](Self::run), blocking for ever, so give it a thread of its own. `handler` may block, and
    /// is called on other threads.
    ///
    /// # Errors
    ///
    /// Only if the system has no thread or file descriptor to spare for it to start.
    pub fn run_blocking<Failed: Display>(
        self,
        handler: impl Fn(Event) -> Result<(), Failed> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let handler = Arc::new(handler);
        let on_a_thread = move |event| {
            let handler = Arc::clone(&handler);
            let handled = spawn_blocking(move || handler(event).map_err(|error| error.to_string()));
            async { handled.await.unwrap_or_else(|_| Err("it panicked".into())) }
        };
        block_on(async {
            self.run(on_a_thread).await;
            Ok(())
        })
    }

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

    /// [`carts_of_order`](Self::carts_of_order), blocking.
    ///
    /// # Errors
    ///
    /// As for [`carts_of_order`](Self::carts_of_order).
    pub fn carts_of_order_blocking(&self, order_id: impl AsRef<str>) -> Result<Vec<String>, Error> {
        block_on(self.carts_of_order(order_id.as_ref()))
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
