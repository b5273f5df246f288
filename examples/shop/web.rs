//! The routes. Each POST ends in a redirect, so a reload sends nothing again.

use anyhow::{Context, Result};
use axum::Router;
use axum::body::Bytes;
use axum::extract::{Form, State};
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use serde::Deserialize;

use crate::common::form::PayForm;
use crate::common::view;
use crate::purchase::{Purchase, token_in_cookie};
use crate::{App, pages};

pub fn router(app: App) -> Router {
    Router::new()
        .route("/", get(home))
        .route("/purchases/{token}", get(show).post(pay))
        .route("/purchases/{token}/return", get(came_back).post(came_back))
        .route("/purchases/{token}/restart", post(start_again))
        .route("/purchases/{token}/another", post(buy_another))
        .route("/webhook", post(webhook))
        .fallback(async || pages::not_found())
        .method_not_allowed_fallback(async || pages::not_found())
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
    let token = token_in_cookie(&headers).unwrap_or_default();
    let purchase = match app.records.latest_purchase(token).await? {
        Some(latest) => latest,
        None => app.records.begin_first_purchase().await?,
    };
    Ok(([(SET_COOKIE, purchase.cookie())], Redirect::to(&purchase.path())).into_response())
}

/// A browser that has no cookie, as when a bank's app opens another, remembers this purchase from now.
async fn show(
    State(app): State<App>,
    purchase: Purchase,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let cookie = token_in_cookie(&headers).is_none().then(|| [(SET_COOKIE, purchase.cookie())]);
    Ok((cookie, pages::purchase(&purchase, &app.view(&purchase).await?)).into_response())
}

async fn pay(
    State(app): State<App>,
    purchase: Purchase,
    Form(form): Form<PayForm>,
) -> Result<Redirect, Failure> {
    let provider_page = app.pay(&purchase, &form).await?;
    Ok(Redirect::to(&provider_page.unwrap_or_else(|| purchase.path())))
}

/// The shopper's coming back proves nothing, so the page that follows looks the order up.
async fn came_back(State(app): State<App>, purchase: Purchase) -> Result<Redirect, Failure> {
    app.records.save_note(&purchase, None).await?;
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
    app.payments.confirm_order(&app.shop, order_id).await?;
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
    app.start_again(&purchase, &payment).await?;
    Ok(Redirect::to(&purchase.path()))
}

/// An old tab joins a later purchase, unless that is paid too.
async fn buy_another(State(app): State<App>, purchase: Purchase) -> Result<Redirect, Failure> {
    let find_latest =
        async || app.records.latest_purchase(&purchase.token).await?.context("no purchase");
    let latest = find_latest().await?;
    let view = app.view(&latest).await?;
    let was_offered = latest.token == purchase.token && view.another.is_some();
    if was_offered || view.state == view::State::Paid {
        app.records.begin_purchase_after(&latest).await?;
    }
    Ok(Redirect::to(&find_latest().await?.path()))
}
