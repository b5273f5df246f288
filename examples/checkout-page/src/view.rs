//! From how a cart stands to what its shopper is told.

use shopeazy_journal::{
    Advice, Conflict, Error, ErrorKind, MAX_ORDERS_PER_CART, Outcome, Stage, Started, Status,
};
use storefront_client::models::NewOrder;
use wasm_bindgen::prelude::*;

/// How a purchase stands.
#[wasm_bindgen(getter_with_clone)]
#[derive(Debug, Default)]
pub struct View {
    /// `new`, `open`, `started`, `checking`, `review` or `paid`.
    pub state: String,
    /// What to tell the shopper.
    pub text: String,
    /// The provider's page, for "Continue".
    pub page: Option<String>,
    /// The payment that "Start again" gives up.
    pub payment: Option<String>,
    /// Whether the cart may have placed all the orders that it can today.
    #[wasm_bindgen(js_name = isAtLimit)]
    pub is_at_limit: bool,
}

impl View {
    fn new(state: &str, text: impl Into<String>) -> Self {
        Self { state: state.into(), text: text.into(), ..Self::default() }
    }

    pub(crate) fn unused() -> Self {
        Self::new("new", "")
    }

    pub(crate) fn of(status: &Status, outcome: Result<Outcome, Error>) -> Result<Self, Error> {
        let is_at_limit = status.order_ids().len() >= MAX_ORDERS_PER_CART;
        let open = |text| Self { is_at_limit, ..Self::new("open", text) };
        Ok(match outcome? {
            // What was paid for, which an edit in another tab does not change.
            Outcome::Paid(paid) | Outcome::PaidEarlier(paid) => {
                let (goods, order) = (goods(paid.input()), &paid.order().id);
                Self::new("paid", format!("Thank you. We will send {goods} ({order})."))
            }
            Outcome::Started(it) | Outcome::StartedEarlier(it) => Self::started(&it),
            Outcome::NeedsReview(_) => Self::review(status),
            Outcome::Pending(_) | Outcome::Processing(_) => Self::new(
                "checking",
                "This can take a few minutes, and this page will tell you how it ends. You can also pay again now. You will not be charged twice.",
            ),
            Outcome::Declined(why) => {
                let why = why.message().unwrap_or("The payment failed.");
                open(format!("Declined: {why} You can try another card."))
            }
            Outcome::Unpaid(_) => open("You have not been charged.".into()),
        })
    }

    fn started(started: &Started) -> Self {
        let (goods, page) = (goods(started.input()), provider_page(started));
        let view = match page {
            Some(_) => Self::new(
                "started",
                format!(
                    "You have begun to pay for {goods}. If you have just paid, this page will soon say so."
                ),
            ),
            // The card may have been charged at once, while the lookup was down.
            None => Self::new(
                "checking",
                format!("It is for {goods}. This page will tell you how it ends."),
            ),
        };
        Self { page, payment: Some(started.id().into()), ..view }
    }

    fn review(status: &Status) -> Self {
        let quote = match status.order_ids() {
            [] => String::new(),
            orders => format!(" and quote {}", orders.join(" and ")),
        };
        let text = "We cannot tell whether this was paid. Before you buy it again, contact us";
        Self::new("review", format!("{text}{quote}."))
    }
}

fn goods(input: &NewOrder) -> String {
    format!("{} × rooibos tea", input.lines.iter().map(|line| line.quantity).sum::<i64>())
}

/// No field of a payment is documented. This one is the fake's.
pub(crate) fn provider_page(started: &Started) -> Option<String> {
    let url = started.payment()?.field("redirectUrl")?.as_str()?.to_owned();
    // A `javascript:` address would run in this page.
    (url.starts_with("https://") || url.starts_with("http://")).then_some(url)
}

/// Whether no payment is open, or in doubt for more than its decline. In a page even a decline leaves
/// `may_have_applied`, since the browser may have sent the request twice.
fn is_unpaid(status: &Status) -> bool {
    matches!(status.state(), Stage::NotPaid | Stage::InDoubt) && !status.awaits_payment()
}

/// `None` if the cart may have been charged, which its view tells. The error's own text is for a developer.
pub(crate) fn advice(error: &Error, status: Option<&Status>) -> Option<String> {
    if error.kind() == ErrorKind::Storage {
        return Some("This browser's storage is full or blocked. Free it, and try again.".into());
    }
    if error.may_have_applied() && !status.is_some_and(is_unpaid) {
        return None;
    }
    let last_order = status.and_then(|it| it.order_ids().last());
    let advice = match (error.retry_after(), error.message(), last_order) {
        (_, _, Some(order)) if error.conflict() == Some(Conflict::TooManyOrders) => format!(
            "This purchase was changed too often today. Start a new one, or contact us and quote {order}."
        ),
        (Some(wait), ..) => {
            format!("Please try again in {} min.", wait.as_secs().div_ceil(60).max(1))
        }
        _ if error.advice() == Advice::Retry => "Please try again in a minute.".into(),
        (_, Some(reason), _) if error.declined() => format!("The order was refused: {reason}"),
        _ => "We cannot take payments at the moment. Please try again later.".into(),
    };
    Some(format!("You have not been charged. {advice}"))
}
