//! A click on "Pay" or "Start again", and what there is to say of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use shopeazy_journal::{Advice, Checkout, Conflict, Error, ErrorKind, Outcome};
use storefront_client::ErrorCode;
use storefront_client::models::PayOrder;

use super::form::PayForm;
use super::view::{NOT_CHARGED, Note, State, minutes, provider_page};

/// A click on "Pay".
pub struct Attempt {
    pub result: Result<Outcome, Error>,
    /// Whether it got as far as sending its own card.
    used_card: bool,
}

impl Attempt {
    /// It is safe to repeat, with any form. It fails if the form has a mistake.
    pub async fn pay(checkout: Checkout, form: &PayForm, return_url: &str) -> Result<Self, Note> {
        let with_form = [State::Open, State::Checking];
        let input = form.order().map_err(|mistake| Note::new(mistake, &with_form))?;
        // These two fields are the fake's. Send a provider's token, and never a card's number.
        let card = PayOrder::new()
            .with_extra("card", form.card.trim())
            .with_extra("returnUrl", return_url);

        // An order is put up for approval only if this call is about to pay for it.
        let was_asked = Arc::new(AtomicBool::new(false));
        let asked = Arc::clone(&was_asked);
        let checkout = checkout.approve(move |_order| {
            asked.store(true, Relaxed);
            true
        });
        let result = checkout.pay(&input, &card).await;
        Ok(Self { result, used_card: was_asked.load(Relaxed) })
    }

    /// The provider's page, if the shopper should go there now.
    pub fn page(&self) -> Option<String> {
        match &self.result {
            Ok(Outcome::Started(started)) if self.used_card => provider_page(started),
            _ => None,
        }
    }

    pub fn note(&self) -> Option<Note> {
        match &self.result {
            Ok(Outcome::Unpaid(Some(error))) | Err(error) => Some(not_charged(error)),
            Ok(Outcome::Pending(pending)) => self.why_pending(pending.error()?),
            Ok(Outcome::Started(_) | Outcome::Processing(_) | Outcome::Paid(_)) => {
                (!self.used_card).then(not_used)
            }
            Ok(Outcome::StartedEarlier(_) | Outcome::PaidEarlier(_)) => Some(not_used()),
            Ok(Outcome::Unpaid(None) | Outcome::Declined(_) | Outcome::NeedsReview(_)) => None,
        }
    }

    fn why_pending(&self, error: &Error) -> Option<Note> {
        if error.kind() == ErrorKind::Storage {
            let text = "Your payment could not be saved, as storage is full or out of reach.";
            return Some(Note::new(text, &[State::Open, State::Checking]));
        }
        let text = match reason(error) {
            _ if error.conflict() == Some(Conflict::InDoubt) => {
                "This card was not used, because your earlier payment has reached the bank.".into()
            }
            Some(reason) => reason,
            None if self.used_card => return None,
            None => "This card was not used. Please try again in a minute.".into(),
        };
        Some(Note::new(text, &[State::Checking]))
    }
}

/// For what `abandon` gave. It gives up no payment whose lookup has failed.
pub fn note_on_starting_again(outcome: &Outcome) -> Option<Note> {
    let text = "We cannot check this payment now, so you cannot start again yet.";
    matches!(outcome, Outcome::Pending(_)).then(|| Note::new(text, &[State::Checking]))
}

pub fn not_used() -> Note {
    let text = "This purchase already had a payment, so the card and the quantity that you entered last were not used.";
    Note::new(text, &[State::Started, State::Processing, State::Checking, State::Paid])
}

fn not_charged(error: &Error) -> Note {
    let is_at_limit = error.conflict() == Some(Conflict::TooManyOrders);
    let advice = match reason(error) {
        _ if is_at_limit => "This purchase was changed too often. Please start a new one.".into(),
        Some(reason) => reason,
        None if error.advice() == Advice::Retry => "Please try again in a minute.".into(),
        None => "We cannot take payments at the moment. Please try again later.".into(),
    };
    Note { is_at_limit, ..Note::new(format!("{NOT_CHARGED} {advice}"), &[State::Open]) }
}

/// What a shopper can act on. The error's own text is for a developer.
fn reason(error: &Error) -> Option<String> {
    if let Some(wait) = error.retry_after() {
        return Some(format!(
            "Our payment service is busy. Please try again in {}.",
            minutes(wait)
        ));
    }
    let is_refused = error.declined() || error.code() == Some(&ErrorCode::ValidationError);
    error.message().filter(|_| is_refused).map(|message| format!("It was refused: {message}"))
}
