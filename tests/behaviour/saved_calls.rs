//! Saving a call, and resuming it.

use std::time::SystemTime;

use merchant_client::models::Product;
use merchant_client::{Credentials, FilePart, Method, Multipart, new_idempotency_key};
use serde_json::{Value, json};
use shopeazy_fake::{Fault, Owner};
use storefront_client::models::Order;
use storefront_client::{Advice, Call, Error, ErrorKind, SavedCall};

use crate::support::*;

/// Version 1 of the format. Never edit or regenerate it: every release must open it.
const VERSION_1: &str = include_str!("data/saved-call-v1.json");
const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;

fn stored<T, Kind>(call: &Call<T, Kind>) -> Value {
    serde_json::to_value(call.save().unwrap()).unwrap()
}

fn open(stored: &Value) -> SavedCall {
    serde_json::from_str(&stored.to_string()).unwrap()
}

fn aged(mut stored: Value, seconds: i64) -> Value {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    stored["savedAt"] = now.checked_add_signed(-seconds).into();
    stored
}

fn owned_by(rig: &Rig, owner: &str, token: &'static str) -> merchant_client::Client {
    rig.fake.issue_token(token, Owner::Connection(owner.into()));
    rig.api
        .with_credentials(Credentials::from_fn(
            owner,
            move || async move { Ok::<_, String>(token) },
        ))
        .unwrap()
}

#[track_caller]
fn assert_stopped(rig: &Rig, error: &Error, kind: ErrorKind, cause: &str) {
    assert!(error.to_string().contains(cause), "{error}");
    assert_eq!(
        (error.kind(), verdict(error), rig.wire.requests()),
        (kind, (true, Advice::CheckFirst), 0)
    );
}

#[tokio::test]
async fn a_resumed_call_repeats_the_request_exactly() {
    let rig = Rig::start().await;
    let form = Multipart::new()
        .text("caption", "thé")
        .file("photo", FilePart::new("tea.png", [0, 255, 13]));
    let call = rig.api.write(Method::POST, UPLOAD, new_idempotency_key()).multipart(form);
    let call = call.query("size", "large & hot").header("x-note", "hello");
    let record = stored(&call);
    rig.fake.inject(Fault::LoseAnswer);
    call.await.unwrap_err();

    assert!(api_at(&rig.wire.url).resume::<Value>(open(&record)).await.unwrap().replayed());
    let [first, second] = &rig.fake.requests()[..] else { panic!("two requests") };
    assert_eq!(format!("{first:?}"), format!("{second:?}"));
    assert_eq!(rig.fake.ledger().other_writes.len(), 1);
}

#[tokio::test]
async fn a_call_that_was_saved_and_never_sent_is_done_on_resuming() {
    let rig = Rig::start().await;
    let saved = open(&stored(&rig.create()));
    assert_eq!(saved.operation(), "orders.create");
    assert!(!rig.shop.resume::<Order>(saved).await.unwrap().replayed());
    assert_eq!(rig.orders(), 1);
}

#[tokio::test]
async fn a_resumed_call_starts_in_doubt_and_cannot_change() {
    let rig = Rig::with([answers(401, "")]).await;
    let call: Call<Order> = rig.shop.resume(open(&stored(&rig.create())));
    let changed = call.clone().idempotency_key(new_idempotency_key()).await.unwrap_err();
    assert_stopped(&rig, &changed, ErrorKind::InvalidRequest, "cannot change");
    assert_eq!(verdict(&call.await.unwrap_err()), (true, Advice::CheckFirst));
}

#[tokio::test]
async fn a_stamp_too_old_or_too_far_ahead_is_not_sent_even_if_saved_again() {
    let rig = Rig::start().await;
    let record = stored(&rig.create());
    let stamped = |at: u64| {
        let mut record = record.clone();
        record["savedAt"] = at.into();
        record
    };
    for record in [
        aged(record.clone(), 23 * HOUR + MINUTE),
        aged(record.clone(), -HOUR - MINUTE),
        stamped(0),
        stamped(u64::MAX),
    ] {
        let call = rig.shop.resume::<Order>(open(&record));
        assert_eq!(stored(&call), record);
        assert_stopped(
            &rig,
            &call.retry(&quick()).await.unwrap_err(),
            ErrorKind::KeyExpired,
            "expired",
        );
    }
    for age in [23 * HOUR - MINUTE, -HOUR + MINUTE] {
        rig.shop.resume::<Order>(open(&aged(record.clone(), age))).await.unwrap();
    }
    assert_eq!(rig.orders(), 1);
}

#[tokio::test]
async fn another_owner_api_or_base_url_is_refused() {
    let rig = Rig::start().await;
    let by_connection = stored(&update(&owned_by(&rig, "17", "token-a")));
    let (by_token, by_store) = (stored(&rig.update()), stored(&rig.create()));
    let cases: [(Call<Value>, &str); 5] = [
        (owned_by(&rig, "18", "token-b").resume(open(&by_connection)), "another owner"),
        (rig.api.with_credentials("other").unwrap().resume(open(&by_token)), "another owner"),
        (
            rig.shop.with_credentials("sez_pub_other").unwrap().resume(open(&by_store)),
            "another owner",
        ),
        (rig.shop.resume(open(&by_token)), "another API"),
        (api_at(&format!("{}/other", rig.wire.url)).resume(open(&by_token)), "another base URL"),
    ];
    for (call, cause) in cases {
        // Saving it again must not hand it to the new owner.
        assert!(call.save().is_err());
        assert_stopped(&rig, &call.await.unwrap_err(), ErrorKind::InvalidRequest, cause);
    }
}

#[tokio::test]
async fn the_same_owner_resumes_with_a_new_token() {
    let rig = Rig::start().await;
    let call = update(&owned_by(&rig, "17", "old-token"));
    let record = stored(&call);
    call.await.unwrap();
    assert!(
        owned_by(&rig, "17", "new-token")
            .resume::<Product>(open(&record))
            .await
            .unwrap()
            .replayed()
    );
}

#[tokio::test]
async fn only_a_well_built_keyed_write_can_be_saved() {
    let rig = Rig::start().await;
    rig.assert_refused(
        rig.api.get_product("s", "p").save(),
        ErrorKind::InvalidRequest,
        "only a keyed write",
    );
    rig.assert_refused(
        rig.shop.write_unkeyed(Method::POST, UNKEYED).save(),
        ErrorKind::InvalidRequest,
        "only a keyed write",
    );
    rig.assert_refused(
        rig.create().idempotency_key("short").save(),
        ErrorKind::InvalidKey,
        "5 characters",
    );
}

#[test]
fn a_damaged_or_newer_record_is_named_and_never_advises_a_new_key() {
    let with = |field: &str, value: Value| {
        let mut record: Value = serde_json::from_str(VERSION_1).unwrap();
        record[field] = value;
        record.to_string()
    };
    let cases = [
        (json!({"version": 2, "anything": "else"}).to_string(), "upgrade the SDK"),
        (with("version", json!("1")), "no valid version"),
        (with("key", json!("another-valid-key")), "checksum"),
        (with("path", json!("/v1/store/orders/other/pay")), "checksum"),
        (with("body", json!(null)), "checksum"),
        (with("savedAt", json!(-1)), "`savedAt`"),
        (VERSION_1.replace("owner", "x"), "missing field `owner`"),
        (VERSION_1[..VERSION_1.len() / 2].to_owned(), "damaged"),
        (String::new(), "damaged"),
    ];
    for (text, cause) in cases {
        let message = serde_json::from_str::<SavedCall>(&text).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("check first"), "{message}");
        assert!(!message.contains("new key"), "{message}");
    }
}

#[tokio::test]
async fn version_1_opens_whole_and_sends_what_it_holds() {
    let mut record: Value = serde_json::from_str(VERSION_1).unwrap();
    assert_eq!(serde_json::to_value(open(&record)).unwrap(), record);

    // Only the port and the date cannot be those of the file.
    let rig = Rig::start().await;
    record["baseUrl"] = rig.wire.url.clone().into();
    let order = rig.shop.resume::<Order>(open(&aged(record, 0))).await.unwrap();

    let request = rig.fake.requests().remove(0);
    assert_eq!((request.key(), &*request.query), (Some("version-1-example"), "gift=yes"));
    assert_eq!(request.header("x-note"), Some("hello"));
    assert_eq!(request.body, serde_json::to_vec(&input()).unwrap());
    assert_eq!(rig.fake.ledger().orders[0].id, order.id);
}

#[tokio::test]
async fn resuming_as_nothing_ignores_the_body() {
    let rig = Rig::with([answers(200, "a,b")]).await;
    let saved = open(&stored(&rig.create()));
    rig.shop.resume::<()>(saved.clone()).await.unwrap();
    rig.shop.resume::<()>(saved).await.unwrap();
    assert_eq!(rig.orders(), 1);
}
