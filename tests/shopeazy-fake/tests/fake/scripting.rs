//! What a test can make the fake do.

use crate::*;

fn decline_the_empty_card(fake: &FakeShopEazy) {
    fake.respond(route::PAY_ORDER, |request, usual| match request.json()["card"].as_str() {
        Some("empty") => Reply::error(StatusCode::PAYMENT_REQUIRED, "card_declined", "No funds"),
        _ => usual,
    });
}

#[tokio::test]
async fn a_fault_waits_for_its_route() {
    let fake = FakeShopEazy::start().await;
    fake.refuse(route::PAY_ORDER, StatusCode::PAYMENT_REQUIRED, "card_declined", "No funds");
    fake.inject_at("POST /v1/store/orders/order_1/pay", Fault::LoseAnswer);
    assert_eq!(outcome(order(&fake)).await, "201");
    let (declined, body) = exchange(pay(&fake, "key-0002", "a")).await;
    assert_eq!((&*declined, &body["error"]["message"]), ("402 card_declined", &json!("No funds")));
    assert_eq!(outcome(pay(&fake, "key-0002", "b")).await, "no answer");
    assert_eq!(fake.ledger().payments.len(), 1);
}

#[tokio::test]
#[should_panic(expected = "\"POST /v1/store/orders\", ")]
async fn a_route_that_no_request_can_reach_is_a_mistake() {
    FakeShopEazy::start().await.inject_at("POST /v1/store/order", Fault::LoseAnswer);
}

#[tokio::test]
async fn a_responder_runs_behind_authentication_and_the_key_store() {
    let fake = FakeShopEazy::start().await;
    let mut calls = 0;
    fake.respond(route::CREATE_ORDER, move |_, usual| {
        calls += 1;
        usual.with_field("calls", calls)
    });
    decline_the_empty_card(&fake);

    assert_eq!(
        outcome(request(&fake.url(), Method::POST, ORDERS, "wrong").body(ORDER)).await,
        "401"
    );
    for expected in ["201", "201 replay"] {
        let (outcome, body) = exchange(order(&fake)).await;
        assert_eq!(
            (&*outcome, &body["calls"], &body["id"]),
            (expected, &json!(1), &json!("order_1"))
        );
    }
    for (card, expected) in
        [("empty", "402 card_declined"), ("good", "200"), ("empty", "409 idempotency_key_reused")]
    {
        assert_eq!(outcome(pay(&fake, "key-0002", card)).await, expected);
    }
    assert_eq!((fake.ledger().orders.len(), fake.ledger().payments.len()), (1, 1));
}

#[tokio::test]
async fn a_responder_serves_the_pages_of_an_added_list() {
    let fake = FakeShopEazy::start().await;
    fake.add_endpoint(Endpoint::merchant(Method::GET, "/list"));
    fake.respond("GET /list", |request, usual| {
        usual.with_field("at", request.query_param("cursor"))
    });
    let page = request(&fake.url(), Method::GET, "/list?cursor=a%2Fb", "token");
    assert_eq!(exchange(page).await.1, json!({ "at": "a/b" }));
}

#[tokio::test]
#[should_panic(expected = "the responder of POST /v1/store/orders panicked: no such card")]
async fn a_responder_that_panics_fails_the_test() {
    let fake = FakeShopEazy::start().await;
    fake.respond(route::CREATE_ORDER, |_, _| panic!("no such card"));
    assert_eq!(outcome(order(&fake)).await, "500");
}

#[tokio::test]
async fn a_slow_failure_is_in_flight_and_then_forgotten() {
    let fake = FakeShopEazy::start().await;
    decline_the_empty_card(&fake);
    outcome(order(&fake)).await;
    fake.inject(Fault::Slow(HOUR));
    let _first = tokio::spawn(pay(&fake, "key-0002", "empty").send());
    while fake.requests().len() < 2 {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    assert_eq!(outcome(pay(&fake, "key-0002", "empty")).await, "409 in_flight");
    assert_eq!(outcome(pay(&fake, "key-0002", "good")).await, "409 idempotency_key_reused");
    fake.advance_clock(HOUR);
    assert_eq!(outcome(pay(&fake, "key-0002", "good")).await, "200");
}

#[tokio::test]
async fn a_failure_that_is_forgotten_is_done_twice() {
    let fake = FakeShopEazy::start().await;
    fake.inject(Fault::FailAndForget(StatusCode::BAD_GATEWAY));
    assert_eq!([outcome(order(&fake)).await, outcome(order(&fake)).await], ["502", "201"]);
    assert_eq!(fake.ledger().orders.len(), 2);
}

#[tokio::test]
async fn once_a_product_is_seeded_the_others_are_not_found() {
    let fake = FakeShopEazy::start().await;
    fake.seed_product("store_1", "prod_2", json!({ "title": "Honeybush" }));
    assert_eq!(outcome(update(&fake, "token")).await, "404");
    let read = request(&fake.url(), Method::GET, "/v1/stores/store_1/products/prod_2", "token");
    let (_, product) = exchange(read).await;
    assert_eq!([&product["id"], &product["title"]], ["prod_2", "Honeybush"]);
    assert!(fake.ledger().product_updates.is_empty());
}

#[tokio::test]
async fn the_rate_limit_is_per_owner_and_refills() {
    let fake = FakeShopEazy::start().await;
    fake.limit_rate(RateLimit::per_second(1));
    let limited = loop {
        let response = update(&fake, "one").send().await.unwrap();
        if response.status() == 429 || fake.requests().len() > 20 {
            break response;
        }
    };
    assert_eq!(limited.headers()["retry-after"], "1");
    assert_eq!(outcome(update(&fake, "other")).await, "200");
    fake.advance_clock(Duration::from_secs(1));
    assert_eq!(outcome(update(&fake, "one")).await, "200 replay");
}

#[tokio::test]
async fn a_seed_decides_the_random_faults() {
    let run = async |seed| {
        let fake = FakeShopEazy::start().await;
        fake.random_faults(seed, 0.5);
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let mut outcomes = Vec::new();
        for number in 0..60 {
            let request = client.post(fake.url() + ORDERS).bearer_auth(STORE_KEY).body(ORDER);
            outcomes
                .push(outcome(request.header("Idempotency-Key", format!("key-{number:04}"))).await);
        }
        outcomes
    };
    let outcomes = run(1).await;
    assert!((15..40).contains(&outcomes.iter().filter(|outcome| *outcome != "201").count()));
    assert!(outcomes == run(1).await && outcomes != run(2).await);
}

#[tokio::test]
async fn a_page_may_call_the_api_and_read_its_headers_unless_they_are_hidden() {
    let fake = FakeShopEazy::start().await;
    fake.inject(Fault::Reject(StatusCode::BAD_GATEWAY));
    let preflight = request(&fake.url(), Method::OPTIONS, ORDERS, "")
        .header("access-control-request-method", "POST")
        .header("access-control-request-headers", "authorization,idempotency-key");
    let allowed = preflight.send().await.unwrap();
    assert_eq!(allowed.headers()["access-control-allow-headers"], "authorization,idempotency-key");
    assert!(fake.requests().is_empty());

    let failed = order(&fake).send().await.unwrap();
    let exposed = &failed.headers()["access-control-expose-headers"];
    assert_eq!(exposed, "Idempotent-Replay, Retry-After, X-Request-Id");
    fake.expose_headers(false);
    let placed = order(&fake).send().await.unwrap();
    assert_eq!(placed.headers()["access-control-allow-origin"], "*");
    assert!(!placed.headers().contains_key("access-control-expose-headers"));
    assert_ne!(failed.headers()["x-request-id"], placed.headers()["x-request-id"]);
}

#[tokio::test]
async fn the_clock_skips_with_the_fake_outlives_it_and_never_overflows() {
    let fake = FakeShopEazy::start().await;
    let (clock, start) = (fake.clock(), SystemTime::now());
    let inside = clock.clone();
    fake.respond(route::CREATE_ORDER, move |_, usual| {
        usual.with_field("hours", inside().duration_since(start).unwrap().as_secs() / 3600)
    });
    fake.advance_clock(HOUR);
    fake.reset();
    fake.advance_clock(HOUR);
    assert_eq!(exchange(order(&fake)).await.1["hours"], 2);

    fake.advance_clock(Duration::MAX);
    assert_eq!(outcome(order(&fake)).await, "201");
    drop(fake);
    assert!(clock() + HOUR > start + 1_000_000 * HOUR);
}

#[tokio::test]
async fn the_host_or_a_cdn_answers_and_nothing_is_done() {
    let fake = FakeShopEazy::start().await;
    fake.inject(Fault::HostError(StatusCode::NOT_FOUND));
    fake.inject(Fault::ErrorPage(StatusCode::FORBIDDEN));
    assert_eq!([look(order(&fake)).await, look(order(&fake)).await], ["404 json host", "403 html"]);
    assert_eq!(fake.ledger(), Default::default());
    assert_eq!(outcome(order(&fake)).await, "201");
}

#[tokio::test]
async fn an_outage_does_nothing_and_keeps_the_faults() {
    let fake = FakeShopEazy::start().await;
    fake.inject(Fault::LoseAnswer);
    fake.set_outage(true);
    for request in [order(&fake), update(&fake, "token"), post(&fake, "/nowhere")] {
        assert_eq!(look(request).await, "503 html host");
    }
    assert_eq!((fake.requests().len(), fake.ledger()), (3, Default::default()));
    fake.set_outage(false);
    assert_eq!(outcome(order(&fake)).await, "no answer");
}

#[tokio::test]
async fn a_declined_card_is_found_in_any_value_behind_the_key_store() {
    let fake = FakeShopEazy::start().await;
    fake.decline_card("empty");
    assert_eq!(outcome(pay(&fake, "key-0002", "empty")).await, "404");
    outcome(order(&fake)).await;
    let nested = pay(&fake, "key-0002", "").json(&json!({"a": [1, {"b": "empty"}]}));
    let error = json!({"error": {"code": "card_declined", "message": "The card was declined."}});
    assert_eq!(exchange(nested).await, ("402 card_declined".into(), error));
    assert_eq!(outcome(pay(&fake, "key-0002", "empty")).await, "402 card_declined");
    let near_miss = pay(&fake, "key-0002", "").json(&json!({"empty": "not empty"}));
    assert_eq!(outcome(near_miss).await, "200");
    assert_eq!(outcome(pay(&fake, "key-0002", "empty")).await, "409 idempotency_key_reused");
    assert_eq!(fake.ledger().payments.len(), 1);
}

#[tokio::test]
async fn a_soft_card_is_declined_the_first_time_it_really_runs() {
    let fake = FakeShopEazy::start().await;
    fake.soft_card("soft");
    assert_eq!(outcome(pay(&fake, "key-0002", "soft")).await, "404");
    outcome(order(&fake)).await;
    assert_eq!(outcome(pay(&fake, KEY, "soft")).await, "409 idempotency_key_reused");
    for expected in ["402 card_declined", "200", "200 replay"] {
        assert_eq!(outcome(pay(&fake, "key-0002", "soft")).await, expected);
    }
    assert_eq!(fake.ledger().payments.len(), 1);
    fake.soft_card("soft");
    assert_eq!(outcome(pay(&fake, "key-0003", "soft")).await, "402 card_declined");
}

#[tokio::test]
async fn a_missing_order_can_be_found_out_before_the_key_store() {
    let fake = FakeShopEazy::start().await;
    outcome(order(&fake)).await;
    let missing = || outcome(post(&fake, "/v1/store/orders/order_9/pay").body("{}"));
    assert_eq!(missing().await, "409 idempotency_key_reused");
    fake.look_for_order_first(true);
    assert_eq!(missing().await, "404");
    fake.inject(Fault::KeyStoreDown);
    assert_eq!(missing().await, "404");
    assert_eq!(outcome(pay(&fake, KEY, "a")).await, "409 idempotency_key_reused");
    fake.look_for_order_first(false);
    assert_eq!(missing().await, "409 idempotency_key_reused");
}

#[tokio::test]
async fn an_added_storefront_endpoint_ignores_keys_unless_asked() {
    let storefront = || Endpoint::storefront(Method::POST, "/added");
    for (endpoint, token, writes) in [
        (storefront(), STORE_KEY, 2),
        (storefront().honouring_keys(), STORE_KEY, 1),
        (storefront().honouring_keys().ignoring_keys(), STORE_KEY, 2),
        (Endpoint::merchant(Method::POST, "/added"), "token", 1),
    ] {
        let fake = FakeShopEazy::start().await;
        fake.add_endpoint(endpoint.clone());
        for _ in 0..2 {
            let write = request(&fake.url(), Method::POST, "/added", token);
            outcome(write.header("Idempotency-Key", KEY)).await;
        }
        assert_eq!(fake.ledger().other_writes.len(), writes, "{endpoint:?}");
    }
}
