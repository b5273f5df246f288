//! The fake against ShopEazy's documented behaviour.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use futures_util::future::join_all;

use crate::*;

#[tokio::test]
async fn a_success_is_replayed_with_its_access_token() {
    let fake = FakeShopEazy::start().await;
    let (first, body) = exchange(order(&fake)).await;
    assert_eq!(first, "201");
    assert!(body["accessToken"].is_string());
    assert_eq!(exchange(order(&fake)).await, ("201 replay".into(), body));
    assert_eq!(fake.ledger().orders.len(), 1);
}

#[tokio::test]
async fn the_storefront_deduplicates_nothing_without_a_key() {
    let fake = FakeShopEazy::start().await;
    for _ in 0..2 {
        let keyless = |path| request(&fake.url(), Method::POST, path, STORE_KEY);
        assert_eq!(outcome(keyless(ORDERS).body(ORDER)).await, "201");
        assert_eq!(outcome(keyless("/v1/store/orders/order_1/pay").body("{}")).await, "200");
    }
    assert_eq!((fake.ledger().orders.len(), fake.ledger().payments.len()), (2, 2));
}

#[tokio::test]
async fn a_merchant_write_needs_one_well_formed_key() {
    let fake = FakeShopEazy::start().await;
    let with = |key: &str| keyless_update(&fake, "token").header("Idempotency-Key", key.as_bytes());
    assert_eq!(outcome(keyless_update(&fake, "token")).await, "422 validation_error");
    assert_eq!(outcome(with(KEY).header("Idempotency-Key", KEY)).await, "422 validation_error");
    for key in ["", "1234567", &"k".repeat(129), "order 12345", "ordér-12345"] {
        assert_eq!(outcome(with(key)).await, "422 validation_error", "{key}");
    }
    assert_eq!(fake.ledger().product_updates, []);
    for key in ["a-B_5678", &"k".repeat(128)] {
        assert_eq!(outcome(with(key)).await, "200");
    }
}

#[tokio::test]
async fn a_merchant_read_needs_no_key_and_sees_the_update() {
    let fake = FakeShopEazy::start().await;
    outcome(update(&fake, "token")).await;
    let (_, product) = exchange(request(&fake.url(), Method::GET, PRODUCT, "token")).await;
    assert_eq!([&product["id"], &product["title"]], ["prod_1", "Rooibos tea"]);
}

#[tokio::test]
async fn of_many_at_once_one_claims_the_key() {
    let fake = FakeShopEazy::start().await;
    fake.inject(Fault::Slow(HOUR));
    let hasty = || outcome(order(&fake).timeout(Duration::from_secs(2)));
    let mut outcomes = join_all((0..20).map(|_| hasty())).await;
    outcomes.retain(|outcome| outcome != "409 in_flight");
    assert_eq!(outcomes, ["no answer"]);

    fake.advance_clock(HOUR);
    assert_eq!(outcome(order(&fake)).await, "201 replay");
    assert_eq!(fake.ledger().orders.len(), 1);
}

#[tokio::test]
async fn another_method_path_query_or_body_is_a_reuse() {
    let fake = FakeShopEazy::start().await;
    fake.add_endpoint(Endpoint::storefront(Method::PUT, ORDERS).honouring_keys());
    outcome(order(&fake)).await;
    let others = [
        request(&fake.url(), Method::PUT, ORDERS, STORE_KEY)
            .header("Idempotency-Key", KEY)
            .body(ORDER),
        post(&fake, "/v1/store/orders/order_1/pay").body(ORDER),
        post(&fake, "/v1/store/orders?gift=1").body(ORDER),
        post(&fake, ORDERS).body(ORDER.replace("456", "457")),
    ];
    for other in others {
        assert_eq!(outcome(other).await, "409 idempotency_key_reused");
    }
    let ledger = fake.ledger();
    assert_eq!((ledger.orders.len(), ledger.payments.len(), ledger.other_writes.len()), (1, 0, 0));
}

#[tokio::test]
async fn json_order_and_spacing_are_ignored() {
    let fake = FakeShopEazy::start().await;
    outcome(order(&fake)).await;
    let respelled = r#"{ "customer": {"name": "Sipho Dlamini"}, "lines": [{"quantity": 1, "itemId": "item_456"}] }"#;
    assert_eq!(outcome(post(&fake, ORDERS).body(respelled)).await, "201 replay");
}

#[tokio::test]
async fn a_multipart_body_is_not_compared() {
    let fake = FakeShopEazy::start().await;
    fake.add_endpoint(Endpoint::storefront(Method::POST, "/upload").honouring_keys());
    let upload = |file| {
        post(&fake, "/upload").header("Content-Type", "multipart/form-data; boundary=b").body(file)
    };
    assert_eq!(outcome(upload("one file")).await, "201");
    assert_eq!(outcome(upload("another")).await, "201 replay");
    assert_eq!(
        fake.ledger().other_writes.iter().map(|w| &*w.body).collect::<Vec<_>>(),
        [b"one file"]
    );
}

#[tokio::test]
async fn a_failure_is_forgotten() {
    let fake = FakeShopEazy::start().await;
    assert_eq!(outcome(post(&fake, ORDERS).body("{}")).await, "422 validation_error");
    assert_eq!(outcome(order(&fake)).await, "201");
}

#[tokio::test]
async fn a_key_lasts_24_hours() {
    let fake = FakeShopEazy::start().await;
    outcome(order(&fake)).await;
    fake.advance_clock(24 * HOUR - HOUR / 60);
    assert_eq!(outcome(order(&fake)).await, "201 replay");
    fake.advance_clock(HOUR / 60);
    assert_eq!(outcome(order(&fake)).await, "201");
    assert_eq!(fake.ledger().orders.len(), 2);
}

#[tokio::test]
async fn each_store_key_has_its_own_keys() {
    let fake = FakeShopEazy::start().await;
    outcome(order(&fake)).await;
    let other =
        request(&fake.url(), Method::POST, ORDERS, "sez_pub_b").header("Idempotency-Key", KEY);
    assert_eq!(outcome(other.body(ORDER)).await, "201");
    assert_eq!(fake.ledger().orders.len(), 2);
}

#[tokio::test]
async fn the_ledger_names_the_store_of_each_order_and_payment() {
    let fake = FakeShopEazy::start().await;
    let other = |path| request(&fake.url(), Method::POST, path, "sez_pub_b");
    outcome(order(&fake)).await;
    outcome(other(ORDERS).body(ORDER)).await;
    outcome(other("/v1/store/orders/order_2/pay").body("{}")).await;
    let ledger = fake.ledger();
    assert_eq!(
        Vec::from_iter(ledger.orders.iter().map(|o| &o.store_key)),
        [STORE_KEY, "sez_pub_b"]
    );
    assert_eq!(ledger.payments[0].store_key, "sez_pub_b");
}

#[tokio::test]
async fn keys_belong_to_the_person_or_connection_and_not_the_token() {
    let fake = FakeShopEazy::start().await;
    let (person, connection) =
        (|n: &str| Owner::Person(n.into()), |n: &str| Owner::Connection(n.into()));
    let steps = [
        (person("1"), "200"),
        (person("1"), "200 replay"),
        (person("2"), "200"),
        (connection("1"), "200"),
        (connection("1"), "200 replay"),
        (connection("2"), "200"),
    ];
    for (number, (owner, expected)) in steps.into_iter().enumerate() {
        let token = format!("token-{number}");
        fake.issue_token(&token, owner);
        assert_eq!(outcome(update(&fake, &token)).await, expected, "{token}");
    }
    assert_eq!(fake.ledger().product_updates.len(), 4);
}

#[tokio::test]
async fn a_revoked_token_or_one_of_the_other_api_is_refused() {
    let fake = FakeShopEazy::start().await;
    fake.revoke_token("old");
    assert_eq!(outcome(update(&fake, "old")).await, "401");
    assert_eq!(outcome(update(&fake, STORE_KEY)).await, "401");
    assert_eq!(
        outcome(request(&fake.url(), Method::POST, ORDERS, "token").body(ORDER)).await,
        "401"
    );
    assert_eq!(fake.ledger(), Default::default());
}

#[tokio::test]
async fn each_fault_does_the_work_or_not_as_it_says() {
    let faults: [(Fault, usize, &[&str]); 7] = [
        (Fault::LoseRequest, 0, &["no answer", "201"]),
        (Fault::LoseAnswer, 1, &["no answer", "201 replay"]),
        (Fault::StayInFlight(2), 1, &["no answer", "409 in_flight", "409 in_flight", "201 replay"]),
        (Fault::KeyStoreDown, 0, &["503 idempotency_unavailable", "201"]),
        (Fault::RateLimit(HOUR), 0, &["429", "201"]),
        (Fault::Reject(StatusCode::BAD_GATEWAY), 0, &["502", "201"]),
        (Fault::FailAfterWork(StatusCode::GATEWAY_TIMEOUT), 1, &["504", "201 replay"]),
    ];
    for (fault, orders_at_first, outcomes) in faults {
        let fake = FakeShopEazy::start().await;
        fake.inject(fault);
        assert_eq!(outcome(order(&fake)).await, outcomes[0]);
        assert_eq!(fake.ledger().orders.len(), orders_at_first, "{fault:?}");
        for expected in &outcomes[1..] {
            assert_eq!(outcome(order(&fake)).await, *expected, "{fault:?}");
        }
        assert_eq!(fake.ledger().orders.len(), 1, "{fault:?}");
    }
}

#[tokio::test]
async fn it_runs_alone_on_loopback() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shopeazy-fake"));
    let mut child = command.arg("0").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let url = lines.next().unwrap().rsplit(' ').next().unwrap().to_owned();
    let placed = outcome(request(&url, Method::POST, ORDERS, STORE_KEY).body(ORDER)).await;
    let ledger = (placed == "201").then(|| lines.next()).flatten();
    child.kill().and_then(|()| child.wait()).unwrap();

    assert!(url.starts_with("http://127.0.0.1:"));
    assert_eq!(ledger.unwrap(), "Ledger: orders 1, payments 0, product updates 0");
}
