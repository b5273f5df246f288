//! The two clients alone, with no database. Each loses a response, and each write happens once.

use merchant_client::models::ProductUpdate;
use merchant_client::new_idempotency_key;
use shopeazy_fake::{FakeShopEazy, Fault};
use storefront_client::models::{Customer, NewOrder, OrderLine};
use storefront_client::{Error, RetryPolicy};

#[tokio::main]
async fn main() -> Result<(), Error> {
    let fake = FakeShopEazy::start().await;
    order_and_update(&fake).await?;
    let ledger = fake.ledger();
    println!("Ledger: orders {}, updates {}", ledger.orders.len(), ledger.product_updates.len());
    Ok(())
}

async fn order_and_update(fake: &FakeShopEazy) -> Result<(), Error> {
    let policy = RetryPolicy::default()
        .on_retry(|_| println!("  No response came, so it is sent again under the same key"));

    println!("A shopper places an order. The storefront client makes the key");
    let shop =
        storefront_client::Client::builder("sez_pub_example").base_url(fake.url()).build()?;
    let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
    fake.inject(Fault::LoseAnswer);
    let order = shop.orders().create(&input).retry(&policy).await?;
    println!("  Placed {}. The response is a replay: {}", order.id, order.replayed());

    println!("A merchant renames a product. The app makes the key");
    let api = merchant_client::Client::builder("a-token").base_url(fake.url()).build()?;
    let patch = ProductUpdate::new().title("Rooibos tea");
    fake.inject(Fault::LoseAnswer);
    let update = api.update_product("store_1", "prod_1", &patch, new_idempotency_key());
    let product = update.retry(&policy).await?;
    println!("  Renamed it. The response is a replay: {}", product.replayed());
    Ok(())
}

#[tokio::test]
async fn each_write_is_sent_twice_and_done_once() {
    let fake = FakeShopEazy::start().await;
    order_and_update(&fake).await.unwrap();
    let ledger = fake.ledger();
    assert_eq!(
        (fake.requests().len(), ledger.orders.len(), ledger.product_updates.len()),
        (4, 1, 1)
    );
}
