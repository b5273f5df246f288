//! The lookup, paying and recovery: all that a shop needs from the SDK.

use anyhow::{Result, bail};
use shopeazy_journal::{Checkout, Event, Lookup, Outcome, Standing};

use crate::App;

/// This path and these words are the fake's. If in doubt, give an error, which changes nothing.
pub async fn look_up(lookup: Lookup) -> Result<Standing> {
    let read = lookup.shop().get("/_fake/orders/{id}").path_param("id", &lookup.order().id);
    match read.await?["status"].as_str() {
        Some("paid") => Ok(Standing::Paid),
        Some("open") => Ok(Standing::NotYet),
        Some("failed") => Ok(Standing::Failed),
        other => bail!("unknown status {other:?}"),
    }
}

impl App {
    /// Its `pay`, `confirm` and `abandon` are safe to repeat. Pass what they give to `keep`.
    pub fn checkout(&self, cart: &str) -> Checkout {
        self.payments.checkout(&self.shop, cart).retry(&self.policy)
    }

    pub async fn keep(&self, outcome: Option<&Outcome>) -> Result<()> {
        if let Some(Outcome::Paid(paid) | Outcome::PaidEarlier(paid)) = outcome {
            self.handle(&Event::Paid(paid.clone())).await?;
        }
        Ok(())
    }

    /// Finds the payments of shoppers who never came back, and those that a crash hid.
    pub async fn recover(self) {
        let mut recovery = self.payments.recovery(&self.shop);
        loop {
            let event = recovery.next().await;
            if let Err(error) = self.handle(&event).await {
                eprintln!("Cart {} will be reported again: {error:#}", event.cart());
            }
        }
    }

    async fn handle(&self, event: &Event) -> Result<()> {
        match event {
            Event::Paid(paid) => self.records.add_sale(paid).await?,
            Event::NotPaid(_) => {} // A shop that reserves stock would release it here.
            Event::NeedsReview(review) => self.records.add_review(review).await?,
        }
        Ok(event.acknowledge().await?)
    }
}
