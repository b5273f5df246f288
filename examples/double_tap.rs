//! An axum checkout with no database, in which a double tap and a second card both pay once.
//!
//! A double tap is two requests to your app, so two calls. They are one action only if they share
//! their keys, so the keys are made when the form is shown and travel in it.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use axum::extract::{Form, State};
use axum::http::StatusCode;
use axum::response::Html;
use axum::{Router, routing};
use serde::Deserialize;
use shopeazy_fake::{FakeShopEazy, Fault, Ledger, route};
use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};
use storefront_client::{Advice, Client, Error, IdempotencyKey, RetryPolicy, new_idempotency_key};
use tokio::net::TcpListener;

/// In seconds. The server forgets a key after a day, and an older form would then pay again.
const FORM_LIFE: u64 = 22 * 60 * 60;
const CHECKING: &str = "We are checking this order, and will be in touch.";

#[derive(Deserialize)]
struct Checkout {
    name: String,
    card: String,
    order_key: IdempotencyKey,
    payment_key: IdempotencyKey,
    shown_at: u64,
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

async fn show_form() -> Html<String> {
    let (order_key, payment_key, now) = (new_idempotency_key(), new_idempotency_key(), now());
    Html(format!(
        r#"<form method="post">
  <input type="hidden" name="order_key" value="{order_key}">
  <input type="hidden" name="payment_key" value="{payment_key}">
  <input type="hidden" name="shown_at" value="{now}">
  <input name="name"> <input name="card"> <button>Pay</button>
</form>"#
    ))
}

/// No error leads to a fresh form, whose new keys could pay a second time. The shopper submits the
/// same form again, with the same card or with another.
async fn submit(State(shop): State<Client>, Form(form): Form<Checkout>) -> (StatusCode, String) {
    if now().abs_diff(form.shown_at) > FORM_LIFE {
        return (StatusCode::CONFLICT, CHECKING.into());
    }
    match place_and_pay(&shop, &form).await {
        Ok(order_id) => (StatusCode::OK, format!("Paid for {order_id}")),
        Err(error) if error.advice() == Advice::Retry => {
            (StatusCode::SERVICE_UNAVAILABLE, "Please tap Pay again. You will pay once.".into())
        }
        Err(error) if error.declined() => {
            // Plain text, so the server's message cannot become markup.
            let why = error.message().unwrap_or("It was declined.");
            (
                StatusCode::UNPROCESSABLE_ENTITY,
                format!("{why} Please go back and try another card."),
            )
        }
        Err(_) => (StatusCode::CONFLICT, CHECKING.into()),
    }
}

async fn place_and_pay(shop: &Client, form: &Checkout) -> Result<String, Error> {
    let (orders, policy) = (shop.orders(), RetryPolicy::default());
    let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new(&form.name));
    // These keys came as text, so the calls know that another tap may have sent them.
    let create = orders.create(&input).idempotency_key(&form.order_key);
    let order = create.retry(&policy).await?.into_inner();

    // No field of a payment is documented, so `card` stands in for the real ones.
    let card = PayOrder::new().with_extra("card", &form.card);
    orders.pay(&order.id, &card).idempotency_key(&form.payment_key).retry(&policy).await?;
    Ok(order.id)
}

/// Starts the app and plays the shopper. Returns what each tap was told, and the ledger.
async fn shop_once() -> Result<([String; 3], Ledger)> {
    let fake = FakeShopEazy::start().await;
    let shop = Client::builder("sez_pub_example").base_url(fake.url()).build()?;
    let app = Router::new().route("/", routing::get(show_form).post(submit)).with_state(shop);
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, app).into_future());

    let browser = reqwest::Client::builder().no_proxy().build()?;
    let page = browser.get(&url).send().await?.text().await?;
    let values = page.split("value=\"").skip(1).filter_map(|rest| rest.split('"').next());
    let hidden: Vec<_> = ["order_key", "payment_key", "shown_at"].into_iter().zip(values).collect();
    let tap = async |card| {
        let fields = [&hidden[..], &[("name", "Sipho Dlamini"), ("card", card)]].concat();
        browser.post(&url).form(&fields).send().await?.text().await
    };

    fake.refuse(route::PAY_ORDER, StatusCode::PAYMENT_REQUIRED, "card_declined", "No funds.");
    let declined = tap("first").await?;

    // A slow server is what makes a shopper tap again.
    fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_millis(300)));
    let (one, other) = tokio::try_join!(tap("second"), tap("second"))?;
    Ok(([declined, one, other], fake.ledger()))
}

#[tokio::main]
async fn main() -> Result<()> {
    let ([declined, one, other], ledger) = shop_once().await?;
    println!("First card:              {declined}");
    println!("Second card, first tap:  {one}\nSecond card, second tap: {other}");
    println!("Ledger: orders {}, payments {}", ledger.orders.len(), ledger.payments.len());
    Ok(())
}

#[tokio::test]
async fn a_decline_and_then_a_double_tap_pay_once() {
    let ([declined, paid @ ..], ledger) = shop_once().await.unwrap();
    assert_eq!(declined, "No funds. Please go back and try another card.");
    assert_eq!(paid, ["Paid for order_1"; 2]);
    assert_eq!((ledger.orders.len(), ledger.payments.len()), (1, 1));
    assert_eq!(ledger.payments[0].body["card"], "second");
}
