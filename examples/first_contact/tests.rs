//! Against fakes that break one guess each.

use axum::Router;
use axum::body::to_bytes;
use axum::extract::Request;
use axum::http::{HeaderMap, Method, StatusCode};
use clap::Parser;
use serde_json::{Value, json};
use shopeazy_fake::{FakeShopEazy, Fault, route};
use tokio::net::TcpListener;

use crate::report::{Finding, Guess, Report};
use crate::{Arguments, Store, try_guesses};

struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    body: Value,
}

type Change = fn(&mut Reply);

/// Serves the fake through `change`, which can rewrite each reply.
async fn front(fake: &FakeShopEazy, change: Change) -> String {
    let behind = fake.url();
    let forward = move |request: Request| {
        let url = format!("{behind}{}", request.uri());
        async move {
            let (head, body) = request.into_parts();
            let request = reqwest::Client::new().request(head.method, url).headers(head.headers);
            let response = request.body(to_bytes(body, 9999).await.unwrap()).send().await.unwrap();
            let (status, mut headers) = (response.status(), response.headers().clone());
            headers.remove("content-length");
            let body = serde_json::from_slice(&response.bytes().await.unwrap()).unwrap_or_default();
            let mut reply = Reply { status, headers, body };
            change(&mut reply);
            (reply.status, reply.headers, reply.body.to_string())
        }
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().fallback(forward)).into_future());
    url
}

async fn contact(fake: &FakeShopEazy, change: Change) -> Report {
    let report = try_guesses(&Store::fake(front(fake, change).await)).await.unwrap();
    let (ledger, text) = (fake.ledger(), report.to_string());
    assert!(ledger.orders.len() <= 1 && ledger.product_updates.is_empty());
    let is_harmless = |method, path| method == Method::GET || path == "/v1/store/orders";
    assert!(fake.requests().into_iter().all(|it| is_harmless(it.method, it.path)));
    for value in ["sez_pub", "merchant-token", "order_1", "item_456", "prod_1", "req_", "hidden"] {
        assert!(!text.contains(value), "{text}");
    }
    report
}

fn assert_wrong(report: &Report, guess: Guess) {
    assert_eq!((report.with(Finding::Wrong), report.exit_code()), (vec![guess], 1), "{report}");
    assert!(report.to_string().contains("What to do"));
}

#[tokio::test]
async fn the_fake_confirms_every_guess() {
    let report = contact(&FakeShopEazy::start().await, |_| {}).await;
    assert_eq!((report.with(Finding::Confirmed).len(), report.exit_code()), (10, 0), "{report}");
}

#[tokio::test]
async fn each_broken_reply_is_named() {
    let breaks: [(Guess, Change); _] = [
        (Guess::OrderShape, |reply| {
            if reply.body.get("accessToken").is_some() {
                reply.body = json!({ "order": reply.body, "hidden@example.com": ["hidden"] });
            }
        }),
        (Guess::Replay, |reply| drop(reply.headers.remove("idempotent-replay"))),
        (Guess::Replay, |reply| {
            if reply.headers.contains_key("idempotent-replay") {
                reply.body["id"] = json!("order_2");
            }
        }),
        (Guess::ReusedKey, |reply| {
            if reply.status == StatusCode::CONFLICT {
                reply.status = StatusCode::CREATED;
            }
        }),
        (Guess::ErrorShape, |reply| {
            if reply.status == StatusCode::UNPROCESSABLE_ENTITY {
                reply.body = json!({ "problems": ["hidden"] });
            }
        }),
        (Guess::RequestId, |reply| {
            reply.headers.remove("x-request-id");
            if reply.status == StatusCode::UNPROCESSABLE_ENTITY {
                reply.body = json!({ "error": { "code": "hidden", "message": "hidden" } });
            }
        }),
        (Guess::Cors, |reply| drop(reply.headers.remove("access-control-allow-origin"))),
        (Guess::Cors, |reply| drop(reply.headers.remove("access-control-allow-headers"))),
        (Guess::ProductShape, |reply| {
            if reply.body["id"] == "prod_1" {
                reply.body = json!({ "product": reply.body });
            }
        }),
    ];
    for (guess, change) in breaks {
        assert_wrong(&contact(&FakeShopEazy::start().await, change).await, guess);
    }
}

#[tokio::test]
async fn a_key_that_a_failure_keeps_is_named() {
    let fake = FakeShopEazy::start().await;
    fake.refuse(route::CREATE_ORDER, StatusCode::UNPROCESSABLE_ENTITY, "validation_error", "No");
    fake.refuse(route::CREATE_ORDER, StatusCode::CONFLICT, "idempotency_key_reused", "No");
    assert_wrong(&contact(&fake, |_| {}).await, Guess::KeyAfterFailure);
}

#[tokio::test]
async fn a_product_that_cannot_be_read_is_named() {
    for (status, guess) in [(401, Guess::MerchantToken), (404, Guess::ProductPath)] {
        let fake = FakeShopEazy::start().await;
        fake.inject_at(route::GET_PRODUCT, Fault::Reject(status.try_into().unwrap()));
        assert_wrong(&contact(&fake, |_| {}).await, guess);
    }
}

#[tokio::test]
async fn a_wrong_store_key_is_no_evidence() {
    let fake = FakeShopEazy::start().await;
    fake.inject_at(route::CREATE_ORDER, Fault::Reject(StatusCode::UNAUTHORIZED));
    let report = contact(&fake, |_| {}).await;
    assert_eq!((report.with(Finding::NotTried).len(), report.exit_code()), (6, 2), "{report}");
    assert!(fake.ledger().orders.is_empty());
}

#[test]
fn a_real_store_needs_both_an_item_and_agreement() {
    let parses = |line: &str| Arguments::try_parse_from(line.split(' ')).is_ok();
    assert!(parses("first_contact --item a --place-an-unpaid-order"));
    assert!(!parses("first_contact --item a") && !parses("first_contact --place-an-unpaid-order"));
}
