//! Paying, showing a purchase and recording a sale.

use anyhow::Result;
use shopeazy_journal::{Checkout, Conflict, Event};

use crate::App;
use crate::common::attempt::{Attempt, not_used, note_on_starting_again};
use crate::common::form::PayForm;
use crate::common::view::{State, View};
use crate::purchase::Purchase;

impl App {
    /// Gives the provider's page, if the shopper should go there now.
    pub async fn pay(&self, purchase: &Purchase, form: &PayForm) -> Result<Option<String>> {
        self.records.save_form(purchase, form).await?;
        // A journal that was restored may have forgotten the sale.
        if self.records.has_sale(&purchase.cart).await? {
            self.records.save_note(purchase, Some(not_used())).await?;
            return Ok(None);
        }
        let return_url = format!("{}{}/return", self.url, purchase.path());
        let (page, note) = match Attempt::pay(self.checkout(purchase), form, &return_url).await {
            Ok(attempt) => {
                if let Err(error) = &attempt.result {
                    eprintln!("Cart {}: {error}", purchase.cart);
                }
                (attempt.page(), attempt.note())
            }
            Err(mistake) => (None, Some(mistake)),
        };
        // With nothing to say, it leaves the note that another tab has saved meanwhile.
        if note.is_some() {
            self.records.save_note(purchase, note).await?;
        }
        Ok(page)
    }

    pub async fn start_again(&self, purchase: &Purchase, payment: &str) -> Result<()> {
        let outcome = self.checkout(purchase).abandon(payment).await?;
        self.records.save_note(purchase, note_on_starting_again(&outcome)).await
    }

    /// Looks the purchase's orders up, and sends no payment.
    pub async fn view(&self, purchase: &Purchase) -> Result<View> {
        let paid_in_the_past = || View::thanks("This purchase is paid.".into());
        let mut view = match self.checkout(purchase).confirm().await {
            Ok(outcome) => View::of(&outcome, &purchase.cart, purchase.is_new),
            // The journal has erased its details.
            Err(error) if error.conflict() == Some(Conflict::AlreadyPaid) => paid_in_the_past(),
            Err(error) => return Err(error.into()),
        };
        if view.state == State::Open && self.records.has_sale(&purchase.cart).await? {
            view = paid_in_the_past();
        }
        Ok(view.with(purchase.note.as_ref()))
    }

    /// The one place in which a sale is recorded. Recovery calls it again until it gives `Ok`.
    pub async fn record(self, event: Event) -> Result<()> {
        match event {
            Event::Paid(paid) => self.records.add_sale(&paid).await,
            Event::NotPaid(_) => Ok(()), // A shop that reserves stock would release it here.
            Event::NeedsReview(review) => {
                eprintln!("Cart {} needs a person: {review}", review.cart());
                self.records.add_review(&review).await
            }
        }
    }

    fn checkout(&self, purchase: &Purchase) -> Checkout {
        self.payments.checkout(&self.shop, &purchase.cart).retry(&self.policy)
    }
}
