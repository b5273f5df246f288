//! The routes. Each POST ends in a redirect, so a reload sends nothing again.

use anyhow::Result;
use axum::Router;
use axum::body::Bytes;
use axum::extract::{Form, State};
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use serde::Deserialize;
use shopeazy_journal::{Conflict, Outcome};
use storefront_client::models::PayOrder;

use crate::form::PayForm;
use crate::session::{Purchase, Session};
use crate::view::{self, View};
use crate::{App, pages};

pub fn router(app: App) -> Router {
    Router::new()
        .route("/", get(home))
        .route("/purchases/{number}", get(show).post(pay))
        .route("/purchases/{number}/form", get(show_form))
        .route("/purchases/{number}/return", get(came_back))
        .route("/purchases/{number}/restart", post(start_again))
        .route("/purchases/{number}/another", post(buy_another))
        .route("/webhook", post(webhook))
        .with_state(app)
}

/// An error for the log, and an apology for the shopper.
struct Failure(anyhow::Error);

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        pages::failure(self.0)
    }
}

async fn home(State(app): State<App>, headers: HeaderMap) -> Result<Response, Failure> {
    let session = Session::of(&headers).unwrap_or_else(Session::new);
    let shopper = session.shopper();
    let latest = Purchase { number: app.records.latest_purchase(&shopper).await?, shopper };
    Ok(([(SET_COOKIE, session.cookie())], Redirect::to(&latest.path())).into_response())
}

async fn show(State(app): State<App>, purchase: Purchase) -> Result<Response, Failure> {
    let (draft, note) = app.records.draft(&purchase).await?;
    Ok(pages::purchase(&purchase, &draft, &app.view(&purchase, note).await?))
}

/// For a shopper who will not wait while a payment is checked.
async fn show_form(State(app): State<App>, purchase: Purchase) -> Result<Response, Failure> {
    let (draft, note) = app.records.draft(&purchase).await?;
    Ok(match app.view(&purchase, note).await? {
        View::Checking => pages::try_again(&purchase, &draft),
        _ => Redirect::to(&purchase.path()).into_response(),
    })
}

async fn pay(
    State(app): State<App>,
    purchase: Purchase,
    Form(form): Form<PayForm>,
) -> Result<Redirect, Failure> {
    // axum drops a handler when the browser hangs up, as on a double click. A task runs to its end.
    let paying = app.paying.clone();
    Ok(Redirect::to(&paying.spawn(async move { app.pay(&purchase, &form).await }).await??))
}

/// The shopper's coming back proves nothing, so the page that follows looks the order up.
async fn came_back(State(app): State<App>, purchase: Purchase) -> Result<Redirect, Failure> {
    let (draft, _) = app.records.draft(&purchase).await?;
    app.records.save_draft(&purchase, &draft, None).await?;
    Ok(Redirect::to(&purchase.path()))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Webhook {
    order_id: String,
}

/// Anyone can post here, so this too only looks the order up. A 503 asks for the webhook again.
async fn webhook(State(app): State<App>, body: Bytes) -> Result<StatusCode, Failure> {
    let Ok(Webhook { order_id }) = serde_json::from_slice(&body) else {
        return Ok(StatusCode::BAD_REQUEST);
    };
    app.keep(app.payments.confirm_order(&app.shop, order_id).await?.as_ref()).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
struct RestartForm {
    payment: String,
}

/// The form names its payment, so an old tab cannot give up a later one.
async fn start_again(
    State(app): State<App>,
    purchase: Purchase,
    Form(RestartForm { payment }): Form<RestartForm>,
) -> Result<Redirect, Failure> {
    let outcome = app.checkout(&purchase.cart()).abandon(&payment).await?;
    app.keep(Some(&outcome)).await?;
    Ok(match outcome {
        Outcome::Started(it) if it.id() == payment => {
            Redirect::to(&format!("{}#unchecked", purchase.path()))
        }
        _ => Redirect::to(&purchase.path()),
    })
}

async fn buy_another(State(app): State<App>, purchase: Purchase) -> Result<Redirect, Failure> {
    if app.view(&purchase, None).await?.allows_another() {
        app.records.begin_purchase_after(&purchase).await?;
    }
    Ok(Redirect::to("/"))
}

impl App {
    /// Gives the address to send the shopper to.
    async fn pay(&self, purchase: &Purchase, form: &PayForm) -> Result<String> {
        let (cart, order) = (purchase.cart(), form.order());
        let mistake = order.as_ref().err().map(ToString::to_string);
        self.records.save_draft(purchase, &form.draft, mistake).await?;
        let Ok(order) = order else { return Ok(purchase.path()) };
        // A journal that was restored may have forgotten the sale.
        if self.records.has_sale(&cart).await? {
            return Ok(purchase.path());
        }
        // No field of a payment is documented. These two are the fake's.
        let payment = PayOrder::new()
            .with_extra("card", form.card.trim())
            .with_extra("returnUrl", format!("{}{}/return", self.url, purchase.path()));

        let outcome = self.checkout(&cart).pay(&order, &payment).await;
        self.keep(outcome.as_ref().ok()).await?;
        if let Err(error) | Ok(Outcome::Unpaid(Some(error))) = &outcome {
            eprintln!("Cart {cart}: {error}");
            let status = self.journal.cart_status(&cart).await?;
            let last_order = status.as_ref().and_then(|status| status.order_ids().last());
            let note = (!error.may_have_applied()).then(|| view::not_charged(error, last_order));
            self.records.save_draft(purchase, &form.draft, note).await?;
        }
        let page = match &outcome {
            Ok(Outcome::Started(started)) => view::provider_page(started),
            _ => None,
        };
        Ok(page.map_or_else(|| purchase.path(), String::from))
    }

    async fn view(&self, purchase: &Purchase, note: Option<String>) -> Result<View> {
        let cart = purchase.cart();
        let outcome = match self.checkout(&cart).confirm().await {
            Err(error) if error.conflict() == Some(Conflict::AlreadyPaid) => {
                return Ok(View::PaidInThePast);
            }
            outcome => outcome?,
        };
        self.keep(Some(&outcome)).await?;
        Ok(match View::of(outcome, self.journal.cart_status(&cart).await?, note) {
            View::Open { .. } if self.records.has_sale(&cart).await? => View::PaidInThePast,
            view => view,
        })
    }
}
