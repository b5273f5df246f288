//! The HTML. All text from a shopper or from ShopEazy goes through `escape`.

use axum::http::StatusCode;
use axum::http::header::CACHE_CONTROL;
use axum::response::{Html, IntoResponse, Response};
use shopeazy_journal::Started;
use storefront_client::models::NewOrder;

use crate::form::{Draft, quantity};
use crate::session::Purchase;
use crate::view::{View, provider_page};

const CHECKING: &str = "We are checking your payment";
const STYLE: &str = "
    body { max-width: 26rem; margin: 3rem auto; padding: 0 1rem; font: 1rem/1.5 system-ui; overflow-wrap: anywhere }
    h1 { font-size: 1.6rem; line-height: 1.2 }
    label { display: grid; margin: 1rem 0 }
    input { min-width: 0; padding: .5rem; font: inherit }
    button, .button { display: block; box-sizing: border-box; width: 100%; margin: .75rem 0; padding: .6rem;
        border: 0; border-radius: .5rem; font: inherit; text-align: center; text-decoration: none;
        color: white; background: #9a3412; cursor: pointer }
    #restart { color: #222; background: #e7e5e4 }
    [role=alert] { padding: .75rem; border-radius: .5rem; background: #fef3c7 }
    #unchecked:not(:target) { display: none }";

pub fn purchase(purchase: &Purchase, draft: &Draft, view: &View) -> Response {
    let path = purchase.path();
    let another = |label| {
        format!(
            r#"<form method="post" action="{path}/another"><button id="another">{label}</button></form>"#
        )
    };
    match view {
        View::Open { message, is_at_limit } => {
            let message = message.as_deref().map(alert).unwrap_or_default();
            let way_on = if *is_at_limit { another("Start a new purchase") } else { String::new() };
            page("Your cart", "", &(message + &form(purchase, draft) + &way_on))
        }
        View::Started(started) => open_payment(&path, started),
        View::Checking => {
            let body = format!(
                r#"<p>It is for {} × rooibos tea. This can take a few minutes, and this page will tell you how it ends.</p>
<p>You can also <a id="retry" href="{path}/form">try again now</a>. You will not be charged twice.</p>"#,
                escape(&draft.quantity)
            );
            page(CHECKING, &refresh(&path, 2), &body)
        }
        View::Review(orders) => {
            let quote = if orders.is_empty() { purchase.cart() } else { orders.join(" and ") };
            let body = format!(
                "<p>We cannot tell whether this was paid. Before you buy it again, contact us and quote {}.</p>",
                escape(&quote)
            );
            page("Please contact us", "", &(body + &another("Start a new purchase")))
        }
        View::PaidInThePast => {
            page("Paid", "", &format!("<p>This purchase is paid.</p>{}", another("Buy another")))
        }
        View::Paid(paid) => {
            let (goods, order) = (goods(paid.input()), escape(&paid.order().id));
            let body = format!("<p>Thank you. We will send {goods} ({order}).</p>");
            page("Paid", "", &(body + &another("Buy another")))
        }
    }
}

/// A provider's page may load only once, so "Start again" stands beside "Continue".
fn open_payment(path: &str, started: &Started) -> Response {
    let (goods, id) = (goods(started.input()), escape(started.id()));
    let restart = format!(
        r#"<form method="post" action="{path}/restart">
<button id="restart" name="payment" value="{id}">Start again</button>
</form>
<p id="unchecked" role="alert">We cannot check this payment now. Please try again in a minute.</p>"#
    );
    match provider_page(started) {
        Some(url) => {
            let url = escape(url.as_str());
            let body = format!(
                r#"<p>You have begun to pay for {goods}. If you have just paid, this page will soon say so.</p>
<a id="continue" class="button" href="{url}">Continue</a>{restart}"#
            );
            page("Your payment is not finished", &refresh(path, 20), &body)
        }
        // The card may have been charged at once, while the lookup was down.
        None => {
            let body = format!("<p>It is for {goods}. This page will tell you how it ends.</p>");
            page(CHECKING, &refresh(path, 2), &(body + &restart))
        }
    }
}

pub fn try_again(purchase: &Purchase, draft: &Draft) -> Response {
    let message = alert("Your last payment is being checked. You will not be charged twice.");
    page("Your cart", "", &(message + &form(purchase, draft)))
}

/// It cannot say whether the cart was charged, so it does not.
pub fn failure(error: anyhow::Error) -> Response {
    eprintln!("A request has failed: {error:#}");
    problem(StatusCode::SERVICE_UNAVAILABLE, "Something went wrong. Please try again in a moment.")
}

pub fn problem(status: StatusCode, text: &str) -> Response {
    let body = format!(r#"<p>{}</p><p><a href="/">Back to the shop</a></p>"#, escape(text));
    (status, page("Sorry", "", &body)).into_response()
}

/// Loads the page again, with no script.
fn refresh(path: &str, seconds: u32) -> String {
    format!(r#"<meta http-equiv="refresh" content="{seconds}; url={path}">"#)
}

fn goods(input: &NewOrder) -> String {
    format!("{} × rooibos tea", quantity(input))
}

fn alert(text: &str) -> String {
    format!(r#"<p role="alert">{}</p>"#, escape(text))
}

fn form(purchase: &Purchase, draft: &Draft) -> String {
    let (path, quantity, name) = (purchase.path(), escape(&draft.quantity), escape(&draft.name));
    format!(
        r#"<form method="post" action="{path}">
<label>Boxes of rooibos tea <input id="quantity" name="quantity" type="number" min="1" max="99" value="{quantity}" required></label>
<label>Name <input id="name" name="name" value="{name}" required></label>
<label>Card <input id="card" name="card" placeholder="good, empty, soft or offline" autocomplete="off" required></label>
<button id="submit">Pay</button>
</form>"#
    )
}

/// It is never cached, so that Back shows how the purchase stands now.
fn page(title: &str, head: &str, body: &str) -> Response {
    let html = format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<link rel="icon" href="data:,">{head}
<title>{title}</title>
<style>{STYLE}</style>
<h1>{title}</h1>
{body}
</html>"#
    );
    ([(CACHE_CONTROL, "no-store")], Html(html)).into_response()
}

fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('"', "&quot;").replace('\'', "&#39;")
}
