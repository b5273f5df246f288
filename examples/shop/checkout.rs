//! Paying for a cart, and recovering the carts whose payment was cut short.

use anyhow::Result;
use shopeazy_journal::{Error, Event, Journal, Outcome, RetryPolicy};
use storefront_client::Client;
use storefront_client::models::{NewOrder, PayOrder};

use crate::orders::Orders;

#[derive(Clone)]
pub struct App {
    pub shop: Client,
    pub journal: Journal,
    pub policy: RetryPolicy,
    pub orders: Orders,
}

impl App {
    /// Safe to run again at any time, with any input and any card.
    pub async fn pay(
        &self,
        cart: &str,
        input: &NewOrder,
        card: &PayOrder,
    ) -> Result<Outcome, Error> {
        let checkout = self.journal.checkout(&self.shop, cart).retry(&self.policy);
        let outcome = checkout.pay(input, card).await?;
        if let Outcome::Paid(paid) | Outcome::PaidEarlier(paid) = &outcome {
            self.handle(Event::Paid(paid.clone())).await;
        }
        Ok(outcome)
    }

    pub async fn recover(&self) -> ! {
        let mut recovery = self.journal.recovery(&self.shop);
        loop {
            self.handle(recovery.next().await).await;
        }
    }

    /// An error is only logged: the event was not acknowledged, so it comes again.
    async fn handle(&self, event: Event) {
        if let Err(error) = self.record(&event).await {
            eprintln!("Cart {} will be reported again: {error:#}", event.cart());
        }
    }

    async fn record(&self, event: &Event) -> Result<()> {
        match event {
            Event::Paid(paid) => self.orders.set_paid(paid).await?,
            Event::NotPaid(_) => self.orders.set_not_paid(event.cart()).await?,
            Event::NeedsReview(review) => eprintln!("Cart {} needs review: {review}", event.cart()),
        }
        Ok(event.acknowledge().await?)
    }
}
