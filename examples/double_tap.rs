//! An axum checkout in which a shopper's double tap pays once.
//!
//! A double tap is two requests to your app, so two calls. They are one action only if they share
//! their keys, so the keys are made when the form is shown and travel in it.

use std::time::Duration;

use anyhow::Result;
use axum::extract::{Form, State};
use axum::http::StatusCode;
use axum::response::Html;
use axum::{Router, routing};
use serde::Deserialize;
use shopeazy_fake::{FakeShopEazy, Fault, Ledger};
use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};
use storefront_client::{Advice, Client, Error, IdempotencyKey, RetryPolicy, new_idempotency_key};
use tokio::net::TcpListener;

#[derive(Deserialize)]
struct Checkout {
    name: String,
    order_key: IdempotencyKey,
    payment_key: IdempotencyKey,
}

async fn show_form() -> Html<String> {
    let (order_key, payment_key) = (new_idempotency_key(), new_idempotency_key());
    Html(format!(
        r#"<form method="post">
  <input type="hidden" name="order_key" value="{order_key}">
  <input type="hidden" name="payment_key" value="{payment_key}">
  <input name="name"> <button>Pay</button>
</form>"#
    ))
}

async fn submit(State(shop): State<Client>, Form(form): Form<Checkout>) -> (StatusCode, String) {
    match place_and_pay(&shop, &form).await {
        Ok(order_id) => (StatusCode::OK, format!("Paid for {order_id}")),
        Err(error) if error.advice() == Advice::Retry => {
            (StatusCode::SERVICE_UNAVAILABLE, "Please tap Pay again. You will pay once.".into())
        }
        // Never a fresh form here: its new keys could pay a second time.
        Err(_) => {
            (StatusCode::CONFLICT, "We are checking this order, and will be in touch.".into())
        }
    }
}

async fn place_and_pay(shop: &Client, form: &Checkout) -> Result<String, Error> {
    let policy = RetryPolicy::default();
    let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new(&form.name));
    // The other tap may have sent these keys already, which this call cannot know by itself.
    let create = shop.orders().create(&input).idempotency_key(&form.order_key).in_doubt();
    let order = create.retry(&policy).await?.into_inner();
    let pay = shop
        .orders()
        .pay(&order.id, &PayOrder::new())
        .idempotency_key(&form.payment_key)
        .in_doubt();
    pay.retry(&policy).await?;
    Ok(order.id)
}

/// Starts the app and plays the shopper. Returns what each tap was told, and the ledger.
async fn double_tap() -> Result<([String; 2], Ledger)> {
    let fake = FakeShopEazy::start().await;
    let shop = Client::builder("sez_pub_example").base_url(fake.url()).build()?;
    let app = Router::new().route("/", routing::get(show_form).post(submit)).with_state(shop);
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, app).into_future());

    let browser = reqwest::Client::builder().no_proxy().build()?;
    let page = browser.get(&url).send().await?.text().await?;
    let keys = page.split("value=\"").skip(1).filter_map(|rest| rest.split('"').next());
    let mut fields: Vec<_> = ["order_key", "payment_key"].into_iter().zip(keys).collect();
    fields.push(("name", "Sipho Dlamini"));

    // A slow server is what makes a shopper tap again.
    fake.inject(Fault::Slow(Duration::from_millis(300)));
    let tap = async || browser.post(&url).form(&fields).send().await?.text().await;
    Ok((tokio::try_join!(tap(), tap())?.into(), fake.ledger()))
}

#[tokio::main]
async fn main() -> Result<()> {
    let ([first, second], ledger) = double_tap().await?;
    println!("First tap:  {first}\nSecond tap: {second}");
    println!("Ledger: orders {}, payments {}", ledger.orders.len(), ledger.payments.len());
    Ok(())
}

#[tokio::test]
async fn both_taps_succeed_and_pay_once() {
    let (taps, ledger) = double_tap().await.unwrap();
    assert_eq!(taps, ["Paid for order_1"; 2]);
    assert_eq!((ledger.orders.len(), ledger.payments.len()), (1, 1));
}
