//! What the shopper sees. All text from a shopper or from ShopEazy goes through `escape`.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use shopeazy_journal::{Error, Outcome, Paid};

use crate::orders::{PaidOrder, quantity};
use crate::web::CartForm;

const BACK: &str = r#"<p><a href="/">Back to the shop</a></p>"#;

pub fn cart(form: &CartForm, paid: &[PaidOrder]) -> Response {
    let line = |it: &PaidOrder| format!("<p>Paid: {}.</p>\n", order(&it.order_id, it.quantity));
    page(StatusCode::OK, "Your cart", &(paid.iter().map(line).collect::<String>() + &fields(form)))
}

pub fn outcome(form: &CartForm, outcome: &Result<Outcome, Error>) -> Response {
    let what = |paid: &Paid| order(&paid.order().id, quantity(paid));
    let why = |error: &Error| escape(error.message().unwrap_or("It could not be accepted."));
    let (status, title, text) = match outcome {
        Ok(Outcome::Paid(paid)) => {
            (StatusCode::OK, "Paid", format!("Thank you. We will send {}.", what(paid)))
        }
        Ok(Outcome::PaidEarlier(paid)) => (
            StatusCode::OK,
            "Already paid",
            format!("You paid for {} before this change. Nothing more was charged.", what(paid)),
        ),
        Ok(Outcome::Declined(error)) => (
            StatusCode::PAYMENT_REQUIRED,
            "Card declined",
            format!("{} Please try another card, or change your cart.", why(error)),
        ),
        Ok(Outcome::Pending(_)) => (
            StatusCode::ACCEPTED,
            "We are checking your payment",
            "It is safe to press Pay again: this cart is charged at most once.".into(),
        ),
        Err(error) => (
            StatusCode::UNPROCESSABLE_ENTITY,
            "Order refused",
            format!("{} Nothing was charged.", why(error)),
        ),
    };
    let is_paid = matches!(outcome, Ok(Outcome::Paid(_) | Outcome::PaidEarlier(_)));
    let form = if is_paid { String::new() } else { fields(form) };
    page(status, title, &format!("<p>{text}</p>\n{form}{BACK}"))
}

pub fn problem(status: StatusCode, text: &str) -> Response {
    page(status, "Sorry", &format!("<p>{}</p>\n{BACK}", escape(text)))
}

fn order(id: &str, quantity: i64) -> String {
    format!("{quantity} × rooibos tea ({})", escape(id))
}

/// The card is never sent back.
fn fields(CartForm { purchase, quantity, name, .. }: &CartForm) -> String {
    let name = escape(name);
    format!(
        r#"<form method="post" action="/">
<input type="hidden" name="purchase" value="{purchase}">
<label>Boxes of rooibos tea <input name="quantity" type="number" min="0" max="99" value="{quantity}" required></label>
<label>Name <input name="name" value="{name}" required></label>
<label>Card <input name="card" placeholder="good, empty, soft or offline" required></label>
<button>Pay</button>
</form>
"#
    )
}

fn page(status: StatusCode, title: &str, body: &str) -> Response {
    let html = format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>body {{ font: 1rem/1.5 system-ui; max-width: 30rem; margin: 3rem auto; padding: 0 1rem }}
label {{ display: grid; margin: 1rem 0 }} input, button {{ font: inherit; padding: .4rem }}</style>
<h1>{title}</h1>
{body}
</html>"#
    );
    (status, Html(html)).into_response()
}

fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('"', "&quot;").replace('\'', "&#39;")
}
