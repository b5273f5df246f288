//! The HTML. All text from a shopper or from ShopEazy goes through `escape`.

use axum::http::StatusCode;
use axum::http::header::CACHE_CONTROL;
use axum::response::{Html, IntoResponse, Response};

use crate::common::form::PRICE;
use crate::common::view::View;
use crate::purchase::Purchase;

const STYLE: &str = include_str!("common/style.css");
const SCRIPT: &str = include_str!("follow.js");

pub fn purchase(purchase: &Purchase, view: &View) -> Response {
    let (path, title, text) = (purchase.path(), view.title, escape(&view.text));
    let alerts = String::from_iter(view.alerts.iter().map(|it| format!("<p>{}</p>", escape(it))));
    let (form, actions) = (form(purchase, view), actions(&path, view));
    let body = format!(
        r#"<div id="status" role="status"><h1>{title}</h1><p>{text}</p></div>
<div id="alerts" role="alert">{alerts}</div>
{form}
<div id="actions">{actions}</div>
<noscript><a href="{path}">Check again</a></noscript>
<script type="module">{SCRIPT}</script>"#
    );
    page(title, &body)
}

fn form(purchase: &Purchase, view: &View) -> String {
    let (quantity, name) = (escape(&purchase.quantity), escape(&purchase.name));
    let hidden = if view.has_form { "" } else { "hidden" };
    format!(
        r#"<form name="pay" method="post" {hidden}>
<label>Boxes of rooibos tea, at R{PRICE} each <input id="quantity" name="quantity" type="number" min="1" max="99" value="{quantity}" required></label>
<label>Name <input id="name" name="name" value="{name}" required></label>
<label>Card <input id="card" name="card" placeholder="good, empty, soft or offline" autocomplete="off" required></label>
<output id="total" data-price="{PRICE}"></output>
<button id="submit">Pay</button>
</form>"#
    )
}

fn actions(path: &str, view: &View) -> String {
    let mut html = String::new();
    if let Some(url) = view.page.as_deref().map(escape) {
        html += &format!(r#"<a id="continue" href="{url}">Continue</a>"#);
    }
    if let Some(payment) = view.payment.as_deref().map(escape) {
        html += &format!(
            r#"<form method="post" action="{path}/restart">
<button id="restart" name="payment" value="{payment}">Start again</button>
<small>If you start again, close the earlier payment page. Paying on both would charge you twice.</small>
</form>"#
        );
    }
    if let Some(label) = view.another {
        html += &format!(
            r#"<form method="post" action="{path}/another"><button id="another">{label}</button></form>"#
        );
    }
    html
}

/// It cannot say whether the cart was charged, so it does not.
pub fn failure(error: anyhow::Error) -> Response {
    eprintln!("A request has failed: {error:#}");
    problem(StatusCode::SERVICE_UNAVAILABLE, "Something went wrong. Please try again in a moment.")
}

pub fn not_found() -> Response {
    problem(StatusCode::NOT_FOUND, "The shop has no such page.")
}

fn problem(status: StatusCode, text: &str) -> Response {
    let body = format!(r#"<h1>Sorry</h1><p>{text}</p><a id="home" href="/">Back to the shop</a>"#);
    (status, page("Sorry", &body)).into_response()
}

/// It is never cached, so that Back shows how the purchase stands now.
fn page(title: &str, body: &str) -> Response {
    let html = format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{STYLE}</style>
{body}
</html>"#
    );
    ([(CACHE_CONTROL, "no-store")], Html(html)).into_response()
}

fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('"', "&quot;").replace('\'', "&#39;")
}
