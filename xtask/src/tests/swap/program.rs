//! A program that uses the released names, with the types of the other specs. The fake follows those.

use merchant_client::models::{Product, ProductUpdate};
use serde_json::json;
use shopeazy_fake::{FakeShopEazy, Reply};
use storefront_client::{models::*, *};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let fake = FakeShopEazy::start().await;
    let shop = Client::builder("sez_pub_test").base_url(fake.url()).build()?;
    let api = merchant_client::Client::builder("token").base_url(fake.url()).build()?;

    let lines = vec![OrderLine::new(1.0, None, "item_456")];
    let input = NewOrder::new(Currency::Zar, "hi", Customer::new("021", "Sipho Dlamini"), lines);
    let orders: resources::Orders = shop.orders();
    let order: Response<Order> = orders.create("web", &input).await?;
    assert_eq!((&*order.id, order.total), ("order_1", 1));
    let _: Call<Order> = orders.find_one("order_1");
    assert!(shop.test().keyed().key().is_some() && shop.test().unkeyed().key().is_none());

    let by_bank = PayOrder::Eft(PaymentsChargeRequestEft::new("a bank"));
    let payment = orders.pay(&order.id, &order.access_token, &by_bank).await?;
    assert!(matches!(&*payment, Payment::Paid(_)));
    assert_eq!(fake.requests()[1].header("x-test-secret"), Some(order.access_token.expose()));
    assert_eq!(fake.ledger().payments[0].body, json!({"method": "eft", "bank": "a bank"}));

    let update = ProductUpdate::new(3, None).note(None);
    assert_eq!(update.note, merchant_client::Nullable::Null);
    assert_eq!(api.update_product("s", "p", "7", &update, new_idempotency_key()).await?.id, "p");
    assert_eq!(fake.requests()[2].header("if-match"), Some("7"));

    let _: Call<Product> = api.get_product("s", "p");
    fake.respond("GET /v1/stores/{store}/products", |request, _| {
        let page = json!([{"id": request.query, "title": "Tea", "price": {"cents": 1}}]);
        Reply::new(StatusCode::OK, if request.query == "page=3" { json!([]) } else { page })
    });
    let (mut products, mut ids) = (api.products_get_product("s").items(), Vec::new());
    while let Some(product) = products.next().await {
        let product: Product = product?;
        ids.push(product.id);
    }
    assert_eq!(ids, ["", "page=2"]);

    let ledger = fake.ledger();
    println!("{} writes", ledger.orders.len() + ledger.payments.len() + ledger.product_updates.len());
    Ok(())
}
