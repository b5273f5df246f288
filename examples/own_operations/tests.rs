//! An app's own calls are the stock ones in all but their types.

use serde_json::json;
use shopeazy_journal::Journal;

use super::*;

mod storefront {
    include!(concat!(env!("OUT_DIR"), "/storefront.rs"));
}

#[tokio::test]
async fn a_deletion_whose_response_is_lost_happens_once() {
    let (fake, api) = start().await.unwrap();
    fake.inject_at("DELETE /your/teas/{id}", Fault::LoseAnswer);
    delete_every_tea(&api).await.unwrap();
    assert_eq!((fake.requests().len(), fake.ledger().other_writes.len()), (3, 1));
}

#[tokio::test]
async fn the_wrapper_has_the_stock_methods_and_its_own_tenants() {
    let (fake, api) = start().await.unwrap();
    let tenant: merchant::Client = api.with_credentials("other-token").unwrap();
    tenant.list_teas().await.unwrap();
    tenant.get_product("store_1", "prod_1").await.unwrap();
    api.get("/your/teas").await.unwrap();
    let requests = fake.requests();
    let tokens = Vec::from_iter(requests.iter().filter_map(|it| it.header("authorization")));
    assert_eq!(tokens, ["Bearer other-token", "Bearer other-token", "Bearer a-token"]);
}

#[tokio::test]
async fn a_journal_takes_the_wrapper_and_its_calls() {
    let (fake, api) = start().await.unwrap();
    let journal = Journal::open("sqlite::memory:").await.unwrap();
    let deletion = || api.delete_tea("tea_1", new_idempotency_key());
    fake.inject(Fault::LoseAnswer);
    assert!(journal.once("delete", deletion()).await.unwrap_err().may_have_applied());
    journal.finish(&api, "delete", &RetryPolicy::default()).await.unwrap();
    journal.once("delete", deletion()).await.unwrap();
    assert_eq!((fake.requests().len(), fake.ledger().other_writes.len()), (2, 1));
}

#[tokio::test]
async fn the_specs_own_order_and_payment_work_at_the_fake() {
    let fake = FakeShopEazy::start().await;
    fake.serve(storefront::SAMPLES);
    let stock = storefront_client::Client::builder("sez_pub_test").base_url(fake.url());
    let orders = storefront::Client::from(stock.build().unwrap()).orders();
    let input = json!({"lines": [{"itemId": "tea", "quantity": 1}], "customer": {"name": "Sipho"}});

    let order = orders.create(&serde_json::from_value(input).unwrap()).await.unwrap();
    assert_eq!((&*order.id, order.invented_total), ("order_1", 1));
    let card = storefront::models::PaymentInput::new("tok_good");
    assert_eq!(orders.pay(&order.id, &card).await.unwrap().invented_receipt, "sample");
    assert_eq!(fake.ledger().payments.len(), 1);
}
