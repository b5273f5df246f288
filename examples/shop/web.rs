//! The routes, and the name of a shopper's cart.

use axum::extract::{Form, State};
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Router, routing};
use serde::Deserialize;
use shopeazy_journal::Outcome;
use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};
use uuid::Uuid;

use crate::checkout::App;
use crate::pages;

#[derive(Default, Deserialize)]
pub struct CartForm {
    /// Which of the shopper's purchases the form was shown for. So an old tab cannot pay for the next.
    pub purchase: u32,
    pub quantity: u16,
    pub name: String,
    card: String,
}

struct Session(Uuid);

impl Session {
    fn of(headers: &HeaderMap) -> Option<Self> {
        let lines = headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok());
        let mut cookies = lines.flat_map(|line| line.split(';'));
        cookies.find_map(|cookie| cookie.trim().strip_prefix("session=")?.parse().ok()).map(Self)
    }

    /// A hash, since names go into logs and the cookie must not.
    fn shopper(&self) -> String {
        let hash = hmac_sha256::Hash::hash(self.0.as_bytes());
        hash[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    fn cart(&self, purchase: u32) -> String {
        format!("{}/{purchase}", self.shopper())
    }
}

pub fn router(app: App) -> Router {
    Router::new().route("/", routing::get(show).post(pay)).with_state(app)
}

async fn show(State(app): State<App>, headers: HeaderMap) -> Response {
    let session = Session::of(&headers).unwrap_or_else(|| Session(Uuid::new_v4()));
    // Behind HTTPS, add `Secure`.
    let cookie = format!("session={}; HttpOnly; SameSite=Lax; Path=/", session.0);
    match current_cart(&app, &session).await {
        Ok(page) => ([(SET_COOKIE, cookie)], page).into_response(),
        Err(error) => {
            eprintln!("A cart could not be shown: {error:#}");
            pages::problem(StatusCode::SERVICE_UNAVAILABLE, "Please try again in a moment.")
        }
    }
}

/// The name changes only once the cart is paid. A new name before that could pay a second time.
async fn current_cart(app: &App, session: &Session) -> anyhow::Result<Response> {
    let paid = app.orders.paid(&session.shopper()).await?;
    let mut form = CartForm { purchase: 1, quantity: 1, ..CartForm::default() };
    while paid.iter().any(|order| order.cart == session.cart(form.purchase)) {
        form.purchase += 1;
    }
    Ok(match app.journal.checkout(&app.shop, session.cart(form.purchase)).outcome().await? {
        None | Some(Outcome::Declined(_)) => pages::cart(&form, &paid),
        Some(outcome) => pages::outcome(&form, &Ok(outcome)),
    })
}

async fn pay(State(app): State<App>, headers: HeaderMap, Form(form): Form<CartForm>) -> Response {
    let Some(session) = Session::of(&headers) else {
        return pages::problem(StatusCode::BAD_REQUEST, "This shop needs cookies.");
    };
    let lines = vec![OrderLine::new("item_456", form.quantity.into())];
    let input = NewOrder::new(lines, Customer::new(&form.name));
    // No field of a payment is documented, so `card` stands in for the real ones.
    let card = PayOrder::new().with_extra("card", &form.card);
    let cart = session.cart(form.purchase);
    let outcome = app.pay(&cart, &input, &card).await;
    if let Err(error) | Ok(Outcome::Pending(error)) = &outcome {
        eprintln!("Cart {cart}: {error}");
    }
    pages::outcome(&form, &outcome)
}
