//! An axum checkout on the journal, which survives a double tap, a declined card and a restart.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use axum::extract::{Form, State};
use axum::http::StatusCode;
use axum::response::Html;
use axum::{Router, routing};
use serde::Deserialize;
use shopeazy_fake::{FakeShopEazy, Fault, Ledger, Reply, route};
use shopeazy_journal::Journal;
use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder, Payment};
use storefront_client::{Advice, Client, Error, RetryPolicy};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use uuid::Uuid;

#[derive(Clone)]
struct App {
    shop: Client,
    journal: Journal,
    policy: RetryPolicy,
}

#[derive(Deserialize)]
struct Checkout {
    /// A name unlocks its stored response, so this must be unguessable, or come from the session.
    cart: Uuid,
    name: String,
    card: String,
}

impl App {
    async fn start(shop_url: &str, folder: &Path) -> Result<Self, Error> {
        let shop = Client::builder("sez_pub_example").base_url(shop_url).build()?;
        let journal = Journal::open(format!("sqlite://{}/shop.db", folder.display())).await?;
        let policy = RetryPolicy::default();
        for entry in journal.unfinished().await? {
            match journal.finish(&shop, entry.name(), &policy).await {
                Ok(_) => println!("Start-up: finished {}", entry.operation()),
                Err(error) => println!("Start-up: {error}"),
            }
        }
        Ok(Self { shop, journal, policy })
    }

    /// Safe to run again at any time, with the same card or with another.
    async fn checkout(&self, form: &Checkout) -> Result<String, Error> {
        let Self { shop, journal, policy } = self;
        let (order_name, pay_name) = (format!("{}/order", form.cart), format!("{}/pay", form.cart));
        let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new(&form.name));
        // No field of a payment is documented, so `card` stands in for the real ones.
        let card = PayOrder::new().with_extra("card", &form.card);

        let order = journal.once(order_name, shop.orders().create(&input).retry(policy)).await?;
        match journal.once(&pay_name, shop.orders().pay(&order.id, &card).retry(policy)).await {
            Ok(_) => {}
            // Another card may have paid. If so, this finds that payment.
            Err(error) if error.advice() == Advice::CheckFirst && !error.refused() => {
                journal.finish(shop, &pay_name, policy).await?;
            }
            Err(error) => return Err(error),
        }
        Ok(order.into_inner().id)
    }
}

async fn show_form() -> Html<String> {
    Html(format!(
        r#"<form method="post">
  <input type="hidden" name="cart" value="{}">
  <input name="name"> <input name="card"> <button>Pay</button>
</form>"#,
        Uuid::new_v4()
    ))
}

/// Responds in plain text, so that the server's message cannot become markup.
async fn submit(State(app): State<App>, Form(form): Form<Checkout>) -> (StatusCode, String) {
    let error = match app.checkout(&form).await {
        Ok(order_id) => return (StatusCode::OK, format!("Paid for {order_id}")),
        Err(error) => error,
    };
    match error.advice() {
        _ if error.declined() => {
            let why = error.message().unwrap_or("It was declined.");
            (StatusCode::PAYMENT_REQUIRED, format!("{why} Please go back and try another card."))
        }
        Advice::Retry | Advice::FixRequest => (
            StatusCode::SERVICE_UNAVAILABLE,
            "Please tap Pay again later. You will pay once.".into(),
        ),
        _ => (StatusCode::CONFLICT, "We are checking this order, and will be in touch.".into()),
    }
}

async fn serve(app: App) -> Result<(String, JoinHandle<std::io::Result<()>>)> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    let router = Router::new().route("/", routing::get(show_form).post(submit)).with_state(app);
    Ok((url, tokio::spawn(axum::serve(listener, router).into_future())))
}

/// Plays the shopper. Returns what each tap was told, and the ledger.
async fn shop_once() -> Result<([String; 4], Ledger)> {
    let (fake, folder) = (FakeShopEazy::start().await, TempDir::new()?);
    fake.respond(route::PAY_ORDER, |request, usual| match request.json()["card"] == "empty" {
        true => Reply::error(StatusCode::PAYMENT_REQUIRED, "card_declined", "No funds."),
        false => usual,
    });
    let (url, server) = serve(App::start(&fake.url(), folder.path()).await?).await?;
    let browser = reqwest::Client::builder().no_proxy().build()?;
    let page = browser.get(&url).send().await?.text().await?;
    let cart = page.split("value=\"").nth(1).and_then(|rest| rest.split('"').next());
    let tap = async |url: &str, card| {
        let fields = [("cart", cart), ("name", Some("Sipho Dlamini")), ("card", Some(card))];
        browser.post(url).form(&fields).send().await?.text().await
    };

    fake.inject_at(route::CREATE_ORDER, Fault::Slow(Duration::from_millis(100)));
    let (one, other) = tokio::try_join!(tap(&url, "empty"), tap(&url, "empty"))?;

    fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_secs(1)));
    let money_is_taken = async {
        while fake.ledger().payments.is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    // Hanging up drops the handler, which stands in for a crash: only the database is left.
    tokio::select! {
        _ = tap(&url, "good") => {}
        () = money_is_taken => println!("Crashed after the money was taken, before the response"),
    }
    server.abort();

    let app = App::start(&fake.url(), folder.path()).await?;
    let name = format!("{}/pay", cart.unwrap_or_default());
    println!(
        "The payment is stored: {}",
        app.journal.response::<Payment>(&app.shop, name).await?.is_some()
    );
    let (url, _server) = serve(app).await?;
    Ok(([one, other, tap(&url, "good").await?, tap(&url, "spare").await?], fake.ledger()))
}

#[tokio::main]
async fn main() -> Result<()> {
    let (told, ledger) = shop_once().await?;
    let taps = ["An empty card", "Its double tap", "The good card again", "A third card"];
    for (tap, told) in taps.iter().zip(told) {
        println!("{tap}: {told}");
    }
    println!("Ledger: orders {}, payments {}", ledger.orders.len(), ledger.payments.len());
    Ok(())
}

#[tokio::test]
async fn one_order_is_paid_once() {
    let (told, ledger) = shop_once().await.unwrap();
    assert_eq!(told[..2], ["No funds. Please go back and try another card."; 2]);
    assert_eq!(told[2..], ["Paid for order_1"; 2]);
    assert_eq!((ledger.orders.len(), ledger.payments.len()), (1, 1));
    assert_eq!(ledger.payments[0].body["card"], "good");
}
