//! An order, a payment and a product update, each through a fault, and each done once.

use std::time::Duration;

use merchant_client::models::ProductUpdate;
use shopeazy_fake::{FakeShopEazy, Fault, Ledger};
use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};
use storefront_client::{Error, Response, RetryPolicy, new_idempotency_key};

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

    println!("Placing an order, whose first answer is lost");
    fake.inject(Fault::LoseAnswer);
    let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
    let order = shop.orders().create(&input).retry(&policy).await?;
    report(&order);

    println!("\nPaying for {}, while the server is still busy with the first attempt", order.id);
    fake.inject(Fault::StayInFlight(1));
    report(&shop.orders().pay(&order.id, &PayOrder::new()).retry(&policy).await?);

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
    assert_eq!(ledger.product_updates[0].body["title"], "Rooibos tea");
}
