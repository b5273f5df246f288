//! The routes under `/_fake/`.

use std::process::Command;

use crate::*;

pub fn control(fake: &FakeShopEazy, name: &str, body: impl ToString) -> RequestBuilder {
    request(&fake.url(), Method::POST, &format!("/_fake/{name}"), "").body(body.to_string())
}

pub async fn set(fake: &FakeShopEazy, name: &str, body: Value) {
    assert_eq!(exchange(control(fake, name, body)).await, ("200".into(), json!({})));
}

pub async fn read(fake: &FakeShopEazy, name: &str) -> Value {
    exchange(request(&fake.url(), Method::GET, &format!("/_fake/{name}"), "")).await.1
}

#[tokio::test]
async fn a_checkout_is_scripted_judged_and_reset() {
    let fake = FakeShopEazy::start().await;
    let decline = json!({"fault": "reject", "route": route::PAY_ORDER, "status": 402, "code": "card_declined"});
    set(&fake, "faults", json!([decline, {"fault": "lose_answer"}])).await;
    assert_eq!(outcome(order(&fake)).await, "no answer");
    assert_eq!(outcome(pay(&fake, "key-0002", "a")).await, "402 card_declined");
    assert_eq!(outcome(pay(&fake, "key-0002", "b")).await, "200");

    let paid = json!([{"orderId": "order_1", "storeKey": STORE_KEY, "key": "key-0002", "body": {"card": "b"}}]);
    assert_eq!(read(&fake, "ledger").await["payments"], paid);
    assert_eq!(read(&fake, "ledger").await["orders"][0]["storeKey"], STORE_KEY);
    assert_eq!(read(&fake, "requests").await.as_array().unwrap().len(), 3);

    set(&fake, "clock", json!({"advanceSeconds": 86400})).await;
    assert_eq!(outcome(order(&fake)).await, "201");
    set(&fake, "faults", json!({"fault": "key_store_down"})).await;
    assert_eq!(outcome(control(&fake, "reset", "")).await, "200");
    assert_eq!((outcome(order(&fake)).await, fake.ledger().orders.len()), ("201".into(), 1));
}

#[tokio::test]
async fn the_rest_of_the_set_up_can_be_said_in_json() {
    let fake = FakeShopEazy::start().await;
    let (when, error) = (json!({"card": "empty"}), json!({"error": {"code": "card_declined"}}));
    let decline =
        json!({"route": route::PAY_ORDER, "whenBody": when, "status": 402, "body": error});
    set(&fake, "responses", decline).await;
    set(&fake, "responses", json!({"route": route::CREATE_ORDER, "addFields": {"a": 1}})).await;
    assert_eq!(exchange(order(&fake)).await.1["a"], 1);
    assert_eq!(outcome(pay(&fake, "key-0002", "empty")).await, "402 card_declined");
    assert_eq!(outcome(pay(&fake, "key-0002", "good")).await, "200");

    set(&fake, "endpoints", json!({"route": "GET /list", "api": "merchant", "body": [1]})).await;
    set(&fake, "responses", json!({"route": "GET /list", "whenQuery": {"p": "2"}, "body": [2]}))
        .await;
    for (path, page) in [("/list", 1), ("/list?p=2", 2)] {
        assert_eq!(exchange(request(&fake.url(), Method::GET, path, "t")).await.1, json!([page]));
    }

    for (name, body, expected) in [
        ("products", json!({"storeId": "store_1", "productId": "prod_2"}), "404"),
        ("rate-limit", json!({"perSecond": 0, "retryAfter": false}), "429"),
        ("tokens", json!({"token": "t", "is": "revoked"}), "401"),
        ("reset", json!({"setUpToo": true}), "200"),
    ] {
        set(&fake, name, body).await;
        assert_eq!(outcome(update(&fake, "t")).await, expected, "{name}");
    }
}

#[tokio::test]
async fn a_bad_request_names_the_mistake_and_the_choices_and_changes_nothing() {
    let fake = FakeShopEazy::start().await;
    for (name, body, words) in [
        ("faults", r#"[{"fault":"lose_answer"},{"fault":"lose"}]"#, ["\"lose\"", "key_store_down"]),
        ("faults", r#"{"fault":"lose_answer","rout":"x"}"#, ["\"rout\"", "\"route\""]),
        (
            "faults",
            r#"{"fault":"lose_answer","route":"POST /pay"}"#,
            ["POST /pay", route::PAY_ORDER],
        ),
        ("faults", r#"{"fault":"reject","status":99}"#, ["\"status\"", "200 to 599"]),
        ("faults", r#"{"fault":"slow","second":1}"#, ["\"seconds\" is missing", "\"second\""]),
        ("faults", "{", ["not JSON", "line 1"]),
        ("clock", r#"{"advanceSeconds":-1}"#, ["advanceSeconds", "0 or more"]),
        ("random-faults", r#"{"seed":1,"share":30}"#, ["share", "0 to 1"]),
        ("fault", "{}", ["POST /_fake/fault\"", "POST /_fake/faults"]),
    ] {
        let (outcome, error) = exchange(control(&fake, name, body)).await;
        let message = error["error"]["message"].as_str().unwrap();
        assert!(
            outcome.starts_with("400") && words.iter().all(|w| message.contains(w)),
            "{message}"
        );
    }
    assert_eq!((outcome(order(&fake)).await, fake.requests().len()), ("201".into(), 1));
}

#[tokio::test]
async fn a_web_page_cannot_control_it() {
    let fake = FakeShopEazy::start().await;
    let request = control(&fake, "faults", json!({"fault": "lose_request"}));
    let refused = request.header("origin", "http://localhost:1").send().await.unwrap();
    assert_eq!(refused.status(), 403);
    assert!(!refused.headers().contains_key("access-control-allow-origin"));
    assert_eq!(outcome(order(&fake)).await, "201");
}

#[tokio::test]
async fn every_example_in_the_help_works() {
    let help = Command::new(env!("CARGO_BIN_EXE_shopeazy-fake")).arg("--help").output().unwrap();
    assert!(help.status.success());
    let (help, fake) = (String::from_utf8(help.stdout).unwrap(), FakeShopEazy::start().await);
    let routes =
        help.lines().filter_map(|line| line.strip_prefix("  POST /_fake/")?.split_once(' '));
    let examples: Vec<_> = routes.filter(|(_, body)| body.contains('{')).collect();
    assert_eq!(examples.len(), 21);
    fake.use_payment_pages(true);
    assert_eq!(
        [outcome(order(&fake)).await, outcome(pay(&fake, "key-0002", "a")).await],
        ["201", "200"]
    );
    for (name, body) in examples {
        set(&fake, name, serde_json::from_str(body).unwrap()).await;
    }
}

#[tokio::test]
async fn a_clock_that_was_handed_out_survives_a_full_reset() {
    let fake = FakeShopEazy::start().await;
    let (clock, start) = (fake.clock(), SystemTime::now());
    set(&fake, "clock", json!({"advanceSeconds": 3600})).await;
    set(&fake, "reset", json!({"setUpToo": true})).await;
    set(&fake, "clock", json!({"advanceSeconds": 3600})).await;
    assert_eq!(clock().duration_since(start).unwrap().as_secs() / 3600, 2);
}

#[tokio::test]
async fn errors_of_the_host_and_a_cdn_can_be_said_in_json() {
    let fake = FakeShopEazy::start().await;
    for (fault, expected) in [("host_error", "502 json host"), ("error_page", "502 html")] {
        set(&fake, "faults", json!({"fault": fault, "status": 502})).await;
        assert_eq!(look(order(&fake)).await, expected);
    }
}

#[tokio::test]
async fn an_outage_spares_the_control_routes_and_ends_at_a_reset() {
    let fake = FakeShopEazy::start().await;
    for (name, body) in [("outage", json!({"on": false})), ("reset", json!({}))] {
        set(&fake, "outage", json!({"on": true})).await;
        assert_eq!(look(order(&fake)).await, "503 html host");
        set(&fake, name, body).await;
        assert_eq!(outcome(order(&fake)).await, "201");
    }
}

#[tokio::test]
async fn cards_can_be_said_in_json_and_start_afresh_at_a_reset() {
    let fake = FakeShopEazy::start().await;
    set(&fake, "cards", json!({"text": "empty", "is": "declined"})).await;
    set(&fake, "cards", json!({"text": "soft", "is": "soft"})).await;
    for _ in 0..2 {
        outcome(order(&fake)).await;
        for card in ["empty", "empty", "soft"] {
            assert_eq!(outcome(pay(&fake, "key-0002", card)).await, "402 card_declined");
        }
        assert_eq!(outcome(pay(&fake, "key-0002", "soft")).await, "200");
        set(&fake, "reset", json!({})).await;
    }
}

#[tokio::test]
async fn looking_for_the_order_first_is_part_of_the_set_up() {
    let fake = FakeShopEazy::start().await;
    set(&fake, "order-first", json!({"on": true})).await;
    for (set_up_too, expected) in [(false, "404"), (true, "503 idempotency_unavailable")] {
        set(&fake, "reset", json!({"setUpToo": set_up_too})).await;
        fake.inject(Fault::KeyStoreDown);
        assert_eq!(outcome(pay(&fake, KEY, "a")).await, expected);
    }
}

#[tokio::test]
async fn whether_an_endpoint_honours_keys_can_be_said_in_json() {
    let endpoint = |honours: Option<bool>, ignores: Option<bool>| json!({"route": "POST /added", "api": "storefront", "honoursKeys": honours, "ignoresKeys": ignores});
    let fake = FakeShopEazy::start().await;
    for (honours, ignores, writes) in
        [(None, None, 2), (Some(true), None, 1), (None, Some(false), 1), (None, Some(true), 2)]
    {
        fake.reset();
        set(&fake, "endpoints", endpoint(honours, ignores)).await;
        for _ in 0..2 {
            outcome(post(&fake, "/added")).await;
        }
        assert_eq!(fake.ledger().other_writes.len(), writes, "{honours:?} {ignores:?}");
    }
    let both = control(&fake, "endpoints", endpoint(Some(true), Some(true)));
    assert_eq!(outcome(both).await, "400 bad_control_request");
}
