//! A program written for the first release. It prints all that it sends and learns.

use merchant_client::models::{Product, ProductUpdate};
use shopeazy_fake::{FakeShopEazy, Fault};
use storefront_client::{models::*, *};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let fake = FakeShopEazy::start().await;
    let shop = Client::builder("sez_pub_test").base_url(fake.url()).build()?;
    let api = merchant_client::Client::builder("token").base_url(fake.url()).build()?;
    let policy = RetryPolicy::default();

    fake.inject(Fault::LoseAnswer);
    let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
    let orders: resources::Orders = shop.orders();
    let order: Response<Order> =
        orders.create(&input.with_extra("note", "hi")).retry(&policy).await?;
    let pay = PayOrder::default().with_extra("accessToken", "t");
    let payment: Response<Payment> = orders.pay(&order.id, &pay).await?;
    let patch = ProductUpdate::new().title("Rooibos tea");
    api.update_product("store_1", "prod_1", &patch, new_idempotency_key()).await?;
    let product: Product = api.get_product("store_1", "prod_1").await?.into_inner();

    let (quantity, title): (i64, Option<String>) = (OrderLine::new("", 2).quantity, product.title);
    let built =
        (Order::new("id", "token").id, Payment::new().field("id"), Product::new().id("id").id);
    println!("{} {} {quantity} {title:?} {built:?}", order.id, order.access_token.expose().len());
    println!("{:?}", payment.field("fakePaymentNumber"));
    for request in fake.requests() {
        let body = String::from_utf8_lossy(&request.body);
        println!(
            "{} {}?{} {} {body}",
            request.method,
            request.path,
            request.query,
            request.key().is_some()
        );
    }
    let ledger = fake.ledger();
    assert_eq!(
        (ledger.orders.len(), ledger.payments.len(), ledger.product_updates.len()),
        (1, 1, 1)
    );
    Ok(())
}
