//! A program that uses what the other specs add, beside what was released.

use merchant_client::models::{ProductUpdate, UpdateProductParams};
use serde_json::json;
use shopeazy_fake::{Endpoint, FakeShopEazy, Reply, route};
use storefront_client::{models::*, *};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let fake = FakeShopEazy::start().await;
    fake.add_endpoint(Endpoint::storefront(Method::POST, "/v1/store/test-keyed").honouring_keys());
    fake.add_endpoint(Endpoint::merchant(Method::DELETE, "/v1/stores/{store}/products/{product}"));
    let shop = Client::builder("sez_pub_test").base_url(fake.url()).build()?;
    let api = merchant_client::Client::builder("token").base_url(fake.url()).build()?;

    let customer = Customer::new("Sipho Dlamini").phone("021");
    let input =
        NewOrder::new(vec![OrderLine::new("item_456", 1)], customer).currency(Currency::Zar);
    let order = shop.orders().create(&input).await?;
    assert_eq!(order.total, None);
    let _: Call<Order> = shop.orders().find_one("order_1");
    assert!(shop.test().keyed().await?.idempotency_key().is_some());
    assert!(shop.test().unkeyed().key().is_none());

    let update =
        api.update_product("s", "p", &ProductUpdate::new().note(None), new_idempotency_key());
    update.params(&UpdateProductParams::new().if_match("7")).await?;
    api.products_remove("s", "p", new_idempotency_key()).await?;
    let update = &fake.requests()[2];
    assert_eq!((update.header("if-match"), &*update.body), (Some("7"), &br#"{"note":null}"#[..]));

    fake.respond(route::PAY_ORDER, |request, _| {
        Reply::new(StatusCode::OK, json!({"state": "redirect", "url": request.header("x-test-secret")}))
    });
    let by_bank = PaymentsChargeRequestEft::new("a bank").into();
    let paid = shop.orders().payments_charge(&order.id, &order.access_token, &by_bank).await?;
    let PaymentsChargeResponse::Redirect(redirect) = &*paid else { panic!("not a redirect") };
    assert_eq!(redirect.url, order.access_token.expose());
    assert_eq!(fake.ledger().payments[0].body, json!({"method": "eft", "bank": "a bank"}));

    fake.add_endpoint(Endpoint::merchant(Method::GET, "/v1/stores/{store}/products"));
    fake.respond("GET /v1/stores/{store}/products", |request, _| {
        let page = json!([{"id": request.query}]);
        Reply::new(StatusCode::OK, if request.query == "page=3" { json!([]) } else { page })
    });
    let (mut products, mut ids) = (api.products_get_product("s").items(), Vec::new());
    while let Some(product) = products.next().await {
        let product: merchant_client::models::Product = product?;
        ids.extend(product.id);
    }
    assert_eq!(ids, ["", "page=2"]);

    let ledger = fake.ledger();
    println!(
        "{} writes",
        ledger.orders.len() + ledger.payments.len() + ledger.product_updates.len() + ledger.other_writes.len()
    );
    Ok(())
}
