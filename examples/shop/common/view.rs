//! From how a cart stands to what its shopper is told.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shopeazy_journal::{Conflict, Error, Outcome, Paid, Pending, Started};

use super::form::goods;

pub const NOT_CHARGED: &str = "You have not been charged.";
const NEW_PURCHASE: &str = "Start a new purchase";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum State {
    #[default]
    Open,
    Started,
    Processing,
    Checking,
    Review,
    Paid,
}

/// All of it is plain text, some of which is ShopEazy's.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    pub state: State,
    pub title: &'static str,
    pub text: String,
    pub alerts: Vec<String>,
    pub has_form: bool,
    /// The provider's page, for "Continue".
    pub page: Option<String>,
    /// The payment that "Start again" gives up. A provider's page may load only once.
    pub payment: Option<String>,
    /// The button that begins another cart. Before this one has ended, that could pay for it twice.
    pub another: Option<&'static str>,
}

/// Why the shopper's last click led nowhere, which the journal does not keep.
#[derive(Debug, Serialize, Deserialize)]
pub struct Note {
    pub text: String,
    /// In any other state the cart has moved on, and the note is out of date.
    pub shown_in: Vec<State>,
    /// Whether the cart can place no more orders.
    pub is_at_limit: bool,
}

impl Note {
    pub fn new(text: impl Into<String>, shown_in: &[State]) -> Self {
        Self { text: text.into(), shown_in: shown_in.into(), is_at_limit: false }
    }
}

impl View {
    /// `is_new` is whether Pay has never been pressed for this cart.
    pub fn of(outcome: &Outcome, cart: &str, is_new: bool) -> Self {
        match outcome {
            Outcome::Unpaid(_) if is_new => Self::open(None),
            Outcome::Unpaid(_) => Self::open(Some(NOT_CHARGED.into())),
            Outcome::Declined(error) => {
                let why = error.message().unwrap_or("The payment failed.");
                Self::open(Some(format!("Declined: {why} You can try another card.")))
            }
            Outcome::Started(it) | Outcome::StartedEarlier(it) => Self::started(it),
            Outcome::Processing(it) => {
                let text = format!(
                    "Your bank is sending the money for {}. That can take a few days. There is no need to pay again.",
                    goods(it.input())
                );
                Self::new(State::Processing, text)
            }
            Outcome::Paid(it) | Outcome::PaidEarlier(it) => Self::paid(it),
            // The shop's store key has changed, so no wait will help.
            Outcome::Pending(it) if is_of_another_store(it) => Self::review(cart),
            Outcome::Pending(it) => Self::pending(it),
            Outcome::NeedsReview(it) if it.order_ids().is_empty() => Self::review(cart),
            Outcome::NeedsReview(it) => Self::review(&it.order_ids().join(" and ")),
        }
    }

    pub fn with(mut self, note: Option<&Note>) -> Self {
        let Some(note) = note.filter(|note| note.shown_in.contains(&self.state)) else {
            return self;
        };
        if self.state == State::Open {
            // An earlier decline would read as the answer to this click.
            self.alerts.clear();
        }
        self.alerts.push(note.text.clone());
        if note.is_at_limit {
            self.another = Some(NEW_PURCHASE);
        }
        self
    }

    pub fn thanks(text: String) -> Self {
        Self { another: Some("Buy another"), ..Self::new(State::Paid, text) }
    }

    fn new(state: State, text: String) -> Self {
        let title = match state {
            State::Open => "Your cart",
            State::Started => "Your payment is not finished",
            State::Processing => "Your payment is on its way",
            State::Checking => "We are checking your payment",
            State::Review => "Please contact us",
            State::Paid => "Paid",
        };
        Self { state, title, text, ..Self::default() }
    }

    fn open(alert: Option<String>) -> Self {
        let alerts = Vec::from_iter(alert);
        Self { alerts, has_form: true, ..Self::new(State::Open, String::new()) }
    }

    fn started(started: &Started) -> Self {
        let (goods, page) = (goods(started.input()), provider_page(started));
        let view = if page.is_some() {
            let text = "If you have just paid, this page will soon say so.";
            Self::new(State::Started, format!("You have begun to pay for {goods}. {text}"))
        } else {
            // The card may have been charged at once, while the lookup was behind.
            let text = "This page will tell you how it ends.";
            Self::new(State::Checking, format!("It is for {goods}. {text}"))
        };
        Self { page, payment: Some(started.id().into()), ..view }
    }

    /// It names what may be charged, which may not be what the shopper typed last.
    fn pending(pending: &Pending) -> Self {
        let what = pending.input().map(|input| format!("It is for {}. ", goods(input)));
        let when = pending.in_doubt_for().map(|wait| {
            let wait = minutes(wait);
            format!(" That can take {wait}. You can try again sooner, but another card or quantity may have to wait.")
        });
        let (what, when) = (what.unwrap_or_default(), when.unwrap_or_default());
        let text = format!(
            "{what}This page will tell you how it ends.{when} You will not be charged twice."
        );
        Self { has_form: true, ..Self::new(State::Checking, text) }
    }

    fn paid(paid: &Paid) -> Self {
        let (goods, order) = (goods(paid.input()), &paid.order().id);
        let mut view =
            Self::thanks(format!("Thank you. We will send {goods}. Your order is {order}."));
        if !paid.also_paid().is_empty() {
            let (count, others) = (paid.also_paid().len() + 1, paid.also_paid().join(" and "));
            view.alerts.push(format!(
                "{count} payments were taken for this purchase. We owe you a refund for {others}. Please contact us if it does not come."
            ));
        }
        view
    }

    fn review(quote: &str) -> Self {
        let text = format!(
            "We cannot tell whether this was paid. Before you buy it again, contact us and quote {quote}."
        );
        Self { another: Some(NEW_PURCHASE), ..Self::new(State::Review, text) }
    }
}

fn is_of_another_store(pending: &Pending) -> bool {
    pending.error().and_then(Error::conflict) == Some(Conflict::OtherOwner)
}

/// No field of a payment is documented. This one is the fake's.
pub fn provider_page(started: &Started) -> Option<String> {
    let url = started.payment()?.field("redirectUrl")?.as_str()?.to_owned();
    // A `javascript:` address would run in the shop's page, and a control character fits in no header.
    let is_web = url.starts_with("https://") || url.starts_with("http://");
    (is_web && !url.contains(char::is_control)).then_some(url)
}

pub fn minutes(wait: Duration) -> String {
    format!("{} min", wait.as_secs().div_ceil(60).max(1))
}
