//! A checkout that runs in the shopper's page. The journal holds how each purchase stands, so that
//! survives a second tab, a reload and a visit to the provider's page. Start it with
//! `cargo checkout-page`. `index.html` has the form, and `purchases.js` the names of the carts.
#![cfg(target_arch = "wasm32")]

#[path = "../../shop/common/mod.rs"]
mod common;

use std::cell::RefCell;
use std::time::Duration;

use shopeazy_journal::{Checkout, Event, Journal, Outcome, Payments, RetryPolicy};
use storefront_client::Client;
use wasm_bindgen::prelude::*;

use crate::common::attempt::{Attempt, note_on_starting_again};
use crate::common::form::{PRICE, PayForm};
use crate::common::lookup::look_up;
use crate::common::view::{Note, View};

/// How long a shopper watches one try.
const PATIENCE: Duration = Duration::from_secs(10);

/// What one tab calls. Each view is a `View` as JSON.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Shop {
    client: Client,
    journal: Journal,
    payments: Payments,
    note: RefCell<Option<Note>>,
}

/// What follows a click on "Pay".
#[wasm_bindgen(getter_with_clone)]
#[derive(Debug)]
pub struct Next {
    /// The provider's page, if the shopper should go there now.
    pub page: Option<String>,
    /// What to show otherwise.
    pub view: String,
}

#[wasm_bindgen]
impl Shop {
    /// A store key is made to be published. A merchant's token never belongs in a page.
    pub async fn open(base_url: &str, store_key: &str) -> Result<Shop, JsError> {
        let client = Client::builder(store_key).base_url(base_url).build()?;
        let journal = Journal::open("indexeddb://shop").await?;
        Ok(Self { client, payments: journal.payments(look_up), journal, note: RefCell::default() })
    }

    /// Of one box, in rand.
    pub fn price() -> f64 {
        PRICE as f64
    }

    /// Whether Pay has ever been pressed for this cart.
    pub async fn knows(&self, cart: &str) -> Result<bool, JsError> {
        Ok(self.journal.cart_status(cart).await?.is_some())
    }

    /// Pays for a cart at most once, however often it is called.
    pub async fn pay(
        &self,
        cart: &str,
        quantity: String,
        name: String,
        card: String,
        return_url: &str,
    ) -> Result<Next, JsError> {
        let form = PayForm { quantity, name, card };
        let (page, note, outcome) = match Attempt::pay(self.checkout(cart), &form, return_url).await
        {
            Ok(attempt) => (attempt.page(), attempt.note(), attempt.result.ok()),
            Err(mistake) => (None, Some(mistake), None),
        };
        self.note.replace(note);
        let view = match outcome {
            Some(outcome) => self.view_of(&outcome, cart, false)?,
            None => self.view(cart).await?,
        };
        Ok(Next { page, view })
    }

    /// Gives up the payment that a view named, and gives the view that follows.
    pub async fn abandon(&self, cart: &str, payment: &str) -> Result<String, JsError> {
        let outcome = self.checkout(cart).abandon(payment).await?;
        self.note.replace(note_on_starting_again(&outcome));
        self.view_of(&outcome, cart, false)
    }

    /// Looks the cart's orders up, and sends no payment.
    pub async fn view(&self, cart: &str) -> Result<String, JsError> {
        let outcome = self.checkout(cart).confirm().await?;
        self.view_of(&outcome, cart, !self.knows(cart).await?)
    }

    /// Finds out how payments that were left or cut short have ended. It only reads. Gives a line for
    /// the staff on each cart that needs a person.
    pub async fn recover(&self) -> Result<Vec<String>, JsError> {
        let mut lines = Vec::new();
        for event in self.payments.recovery(&self.client).pass().await? {
            if let Event::NeedsReview(review) = &event {
                lines.push(format!("Cart {} needs a person: {review}", review.cart()));
            }
            // The page keeps no record of sales but the journal.
            event.acknowledge().await?;
        }
        Ok(lines)
    }

    fn view_of(&self, outcome: &Outcome, cart: &str, is_new: bool) -> Result<String, JsError> {
        let view = View::of(outcome, cart, is_new).with(self.note.borrow().as_ref());
        Ok(serde_json::to_string(&view)?)
    }

    fn checkout(&self, cart: &str) -> Checkout {
        let policy = RetryPolicy::default().max_elapsed(PATIENCE);
        self.payments.checkout(&self.client, cart).retry(&policy)
    }
}
