//! From how a cart stands to what its shopper is told.

use reqwest::Url;
use shopeazy_journal::{
    Advice, Conflict, Error, MAX_ORDERS_PER_CART, Outcome, Paid, Started, Status,
};

pub enum View {
    /// The form, under what there is to say of the last try.
    Open {
        message: Option<String>,
        is_at_limit: bool,
    },
    Started(Started),
    Checking,
    /// With the orders to quote.
    Review(Vec<String>),
    Paid(Box<Paid>),
    /// The journal has erased its details, or has lost them.
    PaidInThePast,
}

impl View {
    /// `note` is why the last try led to no payment, which the journal does not keep.
    pub fn of(outcome: Outcome, status: Option<Status>, note: Option<String>) -> Self {
        let orders = status.as_ref().map_or(&[][..], Status::order_ids);
        let open = |message: Option<String>| Self::Open {
            message: note.or(message),
            is_at_limit: orders.len() >= MAX_ORDERS_PER_CART,
        };
        match outcome {
            Outcome::Paid(paid) | Outcome::PaidEarlier(paid) => Self::Paid(paid.into()),
            Outcome::Started(started) | Outcome::StartedEarlier(started) => Self::Started(started),
            Outcome::NeedsReview(review) => Self::Review(review.order_ids().to_vec()),
            Outcome::Pending(_) | Outcome::Processing(_) => Self::Checking,
            Outcome::Declined(why) => {
                let why = why.message().unwrap_or("The payment failed.");
                open(Some(format!("Declined: {why} You can try another card.")))
            }
            Outcome::Unpaid(_) => {
                open(status.is_some().then(|| "You have not been charged.".into()))
            }
        }
    }

    /// A new name before this could pay for the same goods twice.
    pub fn allows_another(&self) -> bool {
        matches!(
            self,
            Self::Paid(_)
                | Self::PaidInThePast
                | Self::Review(_)
                | Self::Open { is_at_limit: true, .. }
        )
    }
}

/// No field of a payment is documented. This one is the fake's.
pub fn provider_page(started: &Started) -> Option<Url> {
    let url = Url::parse(started.payment()?.field("redirectUrl")?.as_str()?).ok()?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}

/// For an error that has charged nothing. Its own text is for the log.
pub fn not_charged(error: &Error, last_order: Option<&String>) -> String {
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
    format!("You have not been charged. {advice}")
}
