//! Which key a request carries.

use std::collections::HashSet;

use shopeazy_fake::Fault;
use storefront_client::{ErrorKind, IdempotencyKey, Method, new_idempotency_key};
use tests::wire::Mishap;
use uuid::Uuid;

use crate::support::*;

#[tokio::test]
async fn a_valid_key_is_sent_unchanged_in_one_header() {
    let rig = Rig::start().await;
    for key in ["a-B_5678", &"k".repeat(128), "0E984725-C51C-4BF4-9960-E1C80E27ABA0"] {
        rig.create().idempotency_key(key).await.unwrap();
        rig.api.update_product("store_1", "prod_1", &patch(), key).await.unwrap();
        for request in rig.fake.requests().iter().rev().take(2) {
            assert_eq!(
                request.headers.get_all("idempotency-key").iter().collect::<Vec<_>>(),
                [key]
            );
        }
    }
}

#[tokio::test]
async fn a_malformed_key_is_refused_by_its_length_or_character() {
    let rig = Rig::start().await;
    let long = "k".repeat(129);
    let keys = [
        ("1234567", "7 characters"),
        (&long, "129 characters"),
        ("", "0 characters"),
        ("order 12345", "' '"),
        ("ordér-12345", "'é'"),
        ("order-12345\n", r"'\n'"),
    ];
    for (key, cause) in keys {
        rig.assert_refused(rig.create().idempotency_key(key).await, ErrorKind::InvalidKey, cause);
        rig.assert_refused(
            rig.api.update_product("s", "p", &patch(), key).await,
            ErrorKind::InvalidKey,
            cause,
        );
        rig.assert_refused(
            rig.api.write(Method::POST, UPLOAD, key).await,
            ErrorKind::InvalidKey,
            cause,
        );
        rig.assert_refused(IdempotencyKey::try_from(key.to_owned()), ErrorKind::InvalidKey, cause);
        assert!(serde_json::from_value::<IdempotencyKey>(key.into()).is_err());
    }
}

#[tokio::test]
async fn every_form_of_one_key_is_one_action() {
    let rig = Rig::start().await;
    let uuid = Uuid::new_v4();
    let (key, text) = (IdempotencyKey::from(uuid), uuid.to_string());
    let (by_uuid, by_key, by_text): (&Uuid, &IdempotencyKey, &String) = (&uuid, &key, &text);
    let calls = [
        rig.create().idempotency_key(by_uuid),
        rig.create().idempotency_key(by_key),
        rig.create().idempotency_key(by_text),
        rig.create().idempotency_key(text.as_str()),
        rig.create().idempotency_key(uuid),
        rig.create().idempotency_key(key),
        rig.create().idempotency_key(text),
    ];
    for call in calls {
        call.await.unwrap();
    }
    assert_eq!(rig.orders(), 1);
}

#[tokio::test]
async fn each_storefront_call_takes_its_own_key() {
    let rig = Rig::start().await;
    let call = rig.create();
    let announced = call.key().unwrap().to_string();
    call.await.unwrap();
    let order = rig.create().await.unwrap();
    rig.shop.orders().pay(&order.id, &payment()).await.unwrap();

    let requests = rig.fake.requests();
    assert_eq!(requests[0].key(), Some(&*announced));
    assert_eq!(
        requests.iter().map(|request| request.key().unwrap()).collect::<HashSet<_>>().len(),
        3
    );
    assert_eq!((rig.orders(), rig.fake.ledger().payments.len()), (2, 1));
}

#[tokio::test]
async fn a_read_after_a_write_and_an_unkeyed_write_carry_no_key() {
    let rig = Rig::start().await;
    rig.update().await.unwrap();
    assert_eq!(rig.api.get_product("store_1", "prod_1").await.unwrap().title, patch().title);
    rig.shop.write_unkeyed(Method::POST, UNKEYED).await.unwrap();
    assert_eq!(
        rig.fake.requests().iter().map(|r| r.key().is_some()).collect::<Vec<_>>(),
        [true, false, false]
    );
}

#[tokio::test]
async fn a_key_cannot_be_set_where_it_would_mean_nothing() {
    let rig = Rig::start().await;
    let (key, kind) = (new_idempotency_key(), ErrorKind::InvalidRequest);
    rig.assert_refused(
        rig.api.get_product("s", "p").idempotency_key(&key).await,
        kind,
        "a read takes no",
    );
    rig.assert_refused(
        rig.shop.write_unkeyed(Method::POST, UNKEYED).idempotency_key(&key).await,
        kind,
        "takes no",
    );
    rig.assert_refused(rig.create().header("Idempotency-Key", &key).await, kind, "idempotency-key");
    rig.assert_refused(
        rig.create().header("AUTHORIZATION", "Bearer x").await,
        kind,
        "authorization",
    );
}

#[tokio::test]
async fn two_concurrent_payments_with_one_key_are_one() {
    let rig = Rig::start().await;
    let (order, key) = (rig.create().await.unwrap(), new_idempotency_key());
    rig.fake.inject(Fault::Slow(BRIEF));
    let pay = || {
        rig.shop
            .orders()
            .pay(&order.id, &payment())
            .idempotency_key(&key)
            .retry(&quick().max_attempts(20))
    };
    let (one, other) = tokio::try_join!(pay().send(), pay().send()).unwrap();

    assert_eq!(*one, *other);
    assert_ne!(one.replayed(), other.replayed());
    assert_eq!(rig.fake.ledger().payments.len(), 1);
}

#[tokio::test]
async fn nothing_that_names_the_request_changes_once_it_is_saved_or_sent() {
    let rig = Rig::start().await;
    let call = rig.api.write(Method::POST, UPLOAD, new_idempotency_key());
    call.save().unwrap();
    let changes = |call: &merchant_client::RawCall<serde_json::Value>| {
        [
            (call.clone().idempotency_key(new_idempotency_key()), "key cannot change"),
            (call.clone().query("gift", true), "query cannot change"),
            (call.clone().json(&1), "body cannot change"),
        ]
    };
    for (changed, cause) in changes(&call) {
        rig.assert_refused(changed.await, ErrorKind::InvalidRequest, cause);
    }

    let call = rig.api.write(Method::POST, UPLOAD, new_idempotency_key());
    call.clone().await.unwrap();
    for (changed, _) in changes(&call) {
        assert_eq!(changed.await.unwrap_err().kind(), ErrorKind::InvalidRequest);
    }
    assert_eq!(rig.wire.requests(), 1);
}

#[tokio::test]
async fn the_key_in_a_timeout_finds_the_first_order() {
    let rig = Rig::with([Mishap::Stall]).await;
    let error = rig.create().timeout(BRIEF).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);

    let order = rig.create().idempotency_key(error.idempotency_key().unwrap()).await.unwrap();
    assert!(order.replayed());
    assert_eq!((&*order.id, rig.orders()), ("order_1", 1));
}
