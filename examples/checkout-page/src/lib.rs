//! A checkout that runs in the shopper's page. The journal holds how each purchase stands, so that
//! survives a double click, a second tab, a reload and a visit to the provider's page. Start it with
//! `cargo checkout-page`. `index.html` has the form.
#![cfg(target_arch = "wasm32")]

mod view;

use std::time::Duration;

use shopeazy_journal::{Checkout, Journal, Lookup, Outcome, Payments, RetryPolicy, Standing};
use storefront_client::Client;
use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};
use wasm_bindgen::prelude::*;

pub use crate::view::View;

/// How long a shopper watches one try.
const PATIENCE: Duration = Duration::from_secs(10);

/// What the page calls.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Shop {
    client: Client,
    journal: Journal,
    payments: Payments,
}

/// This path and these words are the fake's. If in doubt, give an error, which changes nothing.
async fn look_up(lookup: Lookup) -> Result<Standing, String> {
    let read = lookup.shop().get("/_fake/orders/{id}").path_param("id", &lookup.order().id);
    match read.await.map_err(|error| error.to_string())?["status"].as_str() {
        Some("paid") => Ok(Standing::Paid),
        Some("open") => Ok(Standing::NotYet),
        Some("failed") => Ok(Standing::Failed),
        other => Err(format!("unknown status {other:?}")),
    }
}

#[wasm_bindgen]
impl Shop {
    /// A store key is made to be published. A merchant's token never belongs in a page.
    pub async fn open(base_url: &str, store_key: &str) -> Result<Shop, JsError> {
        let client = Client::builder(store_key).base_url(base_url).build()?;
        let journal = Journal::open("indexeddb://shop").await?;
        Ok(Self { client, payments: journal.payments(look_up), journal })
    }

    /// Pays for a purchase at most once, however often it is called. Gives the provider's page, if
    /// the shopper should go there now.
    ///
    /// # Errors
    ///
    /// Words for the shopper on why nothing was charged. `view` tells of any other end.
    pub async fn pay(
        &self,
        purchase: u32,
        quantity: &str,
        name: &str,
        card: &str,
        return_url: &str,
    ) -> Result<Option<String>, String> {
        let input = order(quantity, name)?;
        if card.trim().is_empty() {
            return Err("Please enter a card.".into());
        }
        // These two fields are the fake's. Send a provider's token, and never a card's number.
        let payment =
            PayOrder::new().with_extra("card", card.trim()).with_extra("returnUrl", return_url);
        match self.checkout(purchase).pay(&input, &payment).await {
            Ok(Outcome::Started(started)) => Ok(view::provider_page(&started)),
            Ok(Outcome::Unpaid(Some(error))) | Err(error) => {
                let status = self.journal.cart_status(cart(purchase)).await.unwrap_or_default();
                view::advice(&error, status.as_ref()).map_or(Ok(None), Err)
            }
            Ok(_) => Ok(None),
        }
    }

    /// Looks the purchase's orders up, as when the shopper is back from the provider's page.
    pub async fn confirm(&self, purchase: u32) -> Result<(), JsError> {
        Ok(self.checkout(purchase).confirm().await.map(drop)?)
    }

    /// Gives up the payment that a view named. Says whether it could be checked, and is out of the way.
    pub async fn abandon(&self, purchase: u32, payment: &str) -> Result<bool, JsError> {
        let outcome = self.checkout(purchase).abandon(payment).await?;
        Ok(!matches!(outcome, Outcome::Started(it) if it.id() == payment))
    }

    /// Looks the purchase up, and sends no payment.
    pub async fn view(&self, purchase: u32) -> Result<View, JsError> {
        let Some(status) = self.journal.cart_status(cart(purchase)).await? else {
            return Ok(View::unused());
        };
        Ok(View::of(&status, self.checkout(purchase).confirm().await)?)
    }

    /// Finds out how payments that were left or cut short have ended. It only reads.
    pub async fn recover(&self) -> Result<(), JsError> {
        for event in self.payments.recovery(&self.client).pass().await? {
            // The page keeps no records but the journal, which `view` reads.
            event.acknowledge().await?;
        }
        Ok(())
    }

    fn checkout(&self, purchase: u32) -> Checkout {
        let policy = RetryPolicy::default().max_elapsed(PATIENCE);
        self.payments.checkout(&self.client, cart(purchase)).retry(&policy)
    }
}

fn order(quantity: &str, name: &str) -> Result<NewOrder, &'static str> {
    let Ok(quantity @ 1..=99) = quantity.trim().parse() else {
        return Err("Please enter a whole number of boxes, from 1 to 99.");
    };
    match name.trim() {
        "" => Err("Please enter your name."),
        name => Ok(NewOrder::new(vec![OrderLine::new("item_456", quantity)], Customer::new(name))),
    }
}

fn cart(purchase: u32) -> String {
    format!("purchase-{purchase}")
}
