//! What a client adds to every call: headers, a retry policy, hooks and the server's messages.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use http::HeaderValue;
use serde_json::json;
use shopeazy_fake::Fault;
use storefront_client::models::Order;
use storefront_client::{Attempt, ErrorKind, HeaderMap, Paging};
use tests::wire::Mishap;

use crate::support::*;

const REFUSED: [&str; 7] = [
    "idempotency-key",
    "authorization",
    "host",
    "content-length",
    "transfer-encoding",
    "content-type",
    "content-encoding",
];

fn sent(rig: &Rig, name: &str) -> Vec<String> {
    let values = |request: &shopeazy_fake::ReceivedRequest| {
        let all = request.headers.get_all(name).iter().map(|value| value.to_str().unwrap());
        Vec::from_iter(all).join(", ")
    };
    rig.fake.requests().iter().map(values).collect()
}

#[tokio::test]
async fn a_default_header_is_sent_unless_the_call_has_its_own_and_is_not_saved() {
    let rig = Rig::start().await;
    let builder =
        rig.shop_builder().default_header("X-Partner", "old").default_header("x-partner", "acme");
    let shop = builder.default_header("User-Agent", "mine").build().unwrap();
    let call = shop.orders().create(&input());
    let saved = call.save().unwrap();
    assert!(!serde_json::to_string(&saved).unwrap().contains("acme"));

    call.await.unwrap();
    shop.orders().create(&input()).header("x-partner", "own").await.unwrap();
    shop.resume::<Order>(saved.clone()).await.unwrap();
    rig.shop.resume::<Order>(saved).await.unwrap();
    assert_eq!(sent(&rig, "x-partner"), ["acme", "own", "acme", ""]);
    assert_eq!(sent(&rig, "user-agent")[0], "mine");
}

#[tokio::test]
async fn a_default_header_that_could_change_the_request_or_is_malformed_fails_the_build() {
    let rig = Rig::start().await;
    let refused = REFUSED.map(|name| (name, "SECRET", name));
    let malformed = [
        ("a name", "SECRET", "name"),
        ("x-a", "SECRET\r\nb: c", "control"),
        ("x-a", "SECRÉT", "non-ASCII"),
    ];
    for (name, value, cause) in refused.into_iter().chain(malformed) {
        let built = rig.shop_builder().default_header(name, value).build();
        assert!(!format!("{built:?}").contains("SECR"));
        rig.assert_refused(built, ErrorKind::InvalidConfig, cause);
    }
}

#[tokio::test]
async fn on_request_runs_before_each_attempt_on_a_fresh_copy_of_the_default_headers() {
    let (rig, count) = (Rig::with([Mishap::LoseAnswer]).await, AtomicU32::new(0));
    let builder =
        rig.shop_builder().default_header("x-partner", "acme").on_request(move |headers| {
            assert_eq!(Vec::from_iter(headers.keys()), ["x-partner"]);
            headers.append("x-count", count.fetch_add(1, SeqCst).into());
            headers.insert("x-own", HeaderValue::from_static("the hook's"));
        });
    let second_hook = |headers: &mut HeaderMap| {
        headers.append("x-count", HeaderValue::from_static("again"));
        headers.remove("x-partner");
    };
    let shop = builder.on_request(second_hook).build().unwrap();
    shop.orders().create(&input()).header("x-own", "the call's").retry(&quick()).await.unwrap();
    assert_eq!(sent(&rig, "x-count"), ["0, again", "1, again"]);
    assert_eq!(sent(&rig, "x-own"), ["the call's"; 2]);
    assert_eq!(sent(&rig, "x-partner"), [""; 2]);
}

#[tokio::test]
async fn on_request_cannot_change_the_key_the_credentials_or_how_the_body_is_read() {
    let rig = Rig::with([Mishap::LoseAnswer]).await;
    let meddle = |headers: &mut HeaderMap| {
        for name in REFUSED {
            headers.append(name, HeaderValue::from_static("meddled"));
            headers.append(name, HeaderValue::from_static("meddled"));
        }
    };
    let shop = rig.shop_builder().on_request(meddle).build().unwrap();
    shop.orders().create(&input()).retry(&quick()).await.unwrap();
    shop.write_unkeyed(storefront_client::Method::POST, UNKEYED).await.unwrap();
    for name in REFUSED {
        assert!(!sent(&rig, name).concat().contains("meddled"), "{name}");
    }
    assert_eq!(rig.orders(), 1);
}

#[tokio::test]
async fn on_attempt_hears_of_each_request_and_of_nothing_else() {
    let rig = Rig::with([answers(503, ""), Mishap::Stall, answers(200, "<html>")]).await;
    let heard = Arc::<Mutex<Vec<Attempt>>>::default();
    let list = Arc::clone(&heard);
    let builder =
        rig.shop_builder().on_attempt(move |attempt| list.lock().unwrap().push(attempt.clone()));
    let shop = builder.timeout(BRIEF).build().unwrap();
    shop.orders().create(&input()).retry(&quick()).await.unwrap_err();
    shop.orders().create(&input()).idempotency_key("short").await.unwrap_err();
    shop.orders().pay("order_1", &payment()).await.unwrap();

    let heard = heard.lock().unwrap();
    let facts = heard.iter().map(|attempt| {
        let status = attempt.http_status().map(|status| status.as_u16() / 100);
        (attempt.operation(), attempt.number(), status, attempt.error_kind())
    });
    let expected = [
        ("orders.create", 1, Some(5), Some(ErrorKind::Api)),
        ("orders.create", 2, Some(2), Some(ErrorKind::Timeout)),
        ("orders.create", 3, Some(2), Some(ErrorKind::Decode)),
        ("orders.pay", 1, Some(2), None),
    ];
    assert_eq!(Vec::from_iter(facts), expected);
    assert!(heard[1].elapsed() > BRIEF / 2);
}

#[tokio::test]
async fn a_hook_that_panics_after_the_write_leaves_its_key_in_doubt() {
    let rig = Rig::with([Mishap::None, answers(401, "")]).await;
    let shop = rig.shop_builder().on_attempt(|_| panic!("a fault in the app")).build().unwrap();
    let call = shop.orders().create(&input());
    let key = call.key().unwrap().clone();
    assert!(tokio::spawn(call.send()).await.unwrap_err().is_panic());
    assert!(rig.create().idempotency_key(key).await.unwrap_err().may_have_applied());
}

#[tokio::test]
async fn the_default_policy_covers_calls_lists_and_resumed_calls_unless_they_have_their_own() {
    let rig = Rig::start().await;
    let shop = rig.shop_builder().default_retry(&quick()).build().unwrap();
    let create = || shop.orders().create(&input());
    for call in [create(), shop.resume(create().save().unwrap())] {
        rig.fake.inject(Fault::LoseAnswer);
        assert_eq!(call.await.unwrap().attempts(), 2);
    }
    rig.fake.inject(Fault::LoseAnswer);
    assert_eq!(create().retry(&quick().max_attempts(1)).await.unwrap_err().attempts(), 1);
    assert_eq!(rig.orders(), 3);

    let down = answers(503, "");
    let rig = Rig::with([down.clone(), answers(200, "[1]"), down, answers(200, "[2]")]).await;
    let shop = rig.shop_builder().default_retry(&quick()).build().unwrap();
    let mut list = shop.get("/list").paginate::<u8>(Paging::items_at("").offset("skip"));
    for item in [1, 2] {
        assert_eq!(list.next().await.unwrap().unwrap(), item);
    }
}

fn saying(status: u16, message: &str) -> Mishap {
    answers(status, &json!({"error": {"code": "no", "message": message}}).to_string())
}

#[tokio::test]
async fn the_servers_message_is_one_short_line_of_an_error_and_never_in_a_trace() {
    let (log, _capturing) = Log::capture();
    let long = format!("QUOTED\r\n\u{1b}[2J\u{2028}\u{202e}{}", "é".repeat(5000));
    let rig = Rig::with([saying(503, "QUOTED"), saying(422, &long), saying(422, "QUOTED")]).await;
    let shop = rig.shop_builder().show_server_messages(true).build().unwrap();
    let error = shop.orders().create(&input()).retry(&quick()).await.unwrap_err();
    for text in [error.to_string(), format!("{error:?}")] {
        assert!(text.contains("QUOTED [2J éé") && text.contains("é…"), "{text}");
        assert!(text.chars().count() < 500, "{text}");
    }
    assert_eq!((error.message(), error.operation()), (Some(&*long), "orders.create"));

    let plain = rig.create().await.unwrap_err();
    assert!(!format!("{plain} {plain:?}").contains("QUOTED"));
    assert!(log.text().contains("422 no") && !log.text().contains("QUOTED"), "{}", log.text());
}

#[tokio::test]
async fn a_client_from_with_credentials_has_them_all() {
    let rig = Rig::with([Mishap::LoseAnswer, saying(422, "No such item")]).await;
    let attempts = Arc::<AtomicU32>::default();
    let counter = Arc::clone(&attempts);
    let shop = rig
        .shop_builder()
        .default_header("x-partner", "acme")
        .default_retry(&quick())
        .on_request(|headers| _ = headers.insert("x-hook", 1.into()))
        .on_attempt(move |_| _ = counter.fetch_add(1, SeqCst))
        .show_server_messages(true);
    let tenant = shop.build().unwrap().with_credentials("sez_pub_other").unwrap();
    let error = tenant.orders().create(&input()).await.unwrap_err();
    assert!(error.to_string().contains("No such item"), "{error}");
    assert_eq!([sent(&rig, "x-partner"), sent(&rig, "x-hook")], [["acme"], ["1"]]);
    assert_eq!(attempts.load(SeqCst), 2);
}
