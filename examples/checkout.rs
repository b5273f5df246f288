//! An order through a lost response, a declined card, and one payment with another card.

use std::time::Duration;

use merchant_client::models::ProductUpdate;
use shopeazy_fake::{FakeShopEazy, Fault, Ledger, route};
use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};
use storefront_client::{Error, Response, RetryPolicy, StatusCode, new_idempotency_key};

#[tokio::main]
async fn main() -> Result<(), Error> {
    let ledger = checkout().await?;
    println!("\nThe fake's ledger");
    println!("  orders: {}", ledger.orders.len());
    println!("  payments: {}", ledger.payments.len());
    println!("  product updates: {}", ledger.product_updates.len());
    Ok(())
}

async fn checkout() -> Result<Ledger, Error> {
    let fake = FakeShopEazy::start().await;
    let shop =
        storefront_client::Client::builder("sez_pub_example").base_url(fake.url()).build()?;
    let api = merchant_client::Client::builder("example-token").base_url(fake.url()).build()?;
    let policy = RetryPolicy::default()
        .initial_delay(Duration::from_millis(50))
        .on_retry(|event| println!("  attempt {}: {}", event.attempt, event.error));

    println!("Placing an order, whose first response is lost");
    fake.inject(Fault::LoseAnswer);
    let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
    let order = shop.orders().create(&input).retry(&policy).await?;
    report(&order);

    // No field of a payment is documented, so `card` stands in for the real ones.
    let pay = |card| shop.orders().pay(&order.id, &PayOrder::new().with_extra("card", card));

    println!("\nPaying for {} with a card that is declined, after a broken connection", order.id);
    fake.inject(Fault::LoseRequest);
    fake.refuse(route::PAY_ORDER, StatusCode::PAYMENT_REQUIRED, "card_declined", "No funds.");
    match pay("first").retry(&policy).await {
        Ok(payment) => report(&payment),
        Err(error) if error.declined() => {
            println!("  {error}");
            println!("\nPaying with another card, on a server that is slow to finish");
            fake.inject(Fault::StayInFlight(1));
            // The first attempt might still go through, so `correcting` keeps its key.
            report(&pay("second").correcting(&error).retry(&policy).await?);
        }
        Err(error) => return Err(error),
    }

    println!("\nRenaming a product to \"Rooibos tea\", while the key store is down");
    fake.inject(Fault::KeyStoreDown);
    let (patch, key) = (ProductUpdate::new().title("Rooibos tea"), new_idempotency_key());
    report(&api.update_product("store_1", "prod_1", &patch, &key).retry(&policy).await?);

    Ok(fake.ledger())
}

fn report<T>(response: &Response<T>) {
    let replay = if response.replayed() { ", a replay of the first attempt's work" } else { "" };
    println!("  attempt {}: {}{replay}", response.attempts(), response.http_status());
}

#[tokio::test]
async fn each_write_is_done_once() {
    let ledger = checkout().await.unwrap();
    assert_eq!(
        (ledger.orders.len(), ledger.payments.len(), ledger.product_updates.len()),
        (1, 1, 1)
    );
    assert_eq!(ledger.payments[0].body["card"], "second");
    assert_eq!(ledger.product_updates[0].body["title"], "Rooibos tea");
}
