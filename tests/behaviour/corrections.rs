//! A refusal, and the request that corrects it.

use std::time::SystemTime;

use serde_json::Value;
use storefront_client::Advice::{CheckFirst, FixRequest};
use storefront_client::models::Payment;
use storefront_client::{
    Call, Error, ErrorCode, ErrorKind, FilePart, Method, Multipart, new_idempotency_key,
};
use tests::wire::Mishap;

use crate::support::*;

fn upload(rig: &Rig, content: &str) -> Call<Value> {
    let form = Multipart::new().file("photo", FilePart::new("tea.png", content));
    rig.api.write(Method::POST, UPLOAD, new_idempotency_key()).multipart(form).into()
}

async fn assert_not_sent<T: 'static>(rig: &Rig, call: Call<T>, cause: &str) -> Error {
    let requests = rig.wire.requests();
    let error = call.retry(&quick()).await.unwrap_err();
    assert!(error.to_string().contains(cause), "{error}");
    assert_eq!((verdict(&error), error.refused()), ((true, CheckFirst), false), "{error}");
    assert_eq!(error.conflict().is_some(), error.kind() == ErrorKind::InvalidRequest, "{error}");
    assert_eq!(rig.wire.requests(), requests);
    error
}

#[tokio::test]
async fn without_doubt_a_correction_has_its_own_key() {
    let rig = Rig::with_order([declined()]).await;
    let error = rig.pay("first").await.unwrap_err();
    assert_eq!((error.refused(), verdict(&error)), (true, (false, FixRequest)));
    assert!(error.to_string().ends_with("use a new key"), "{error}");

    let paid = rig.pay("second").correcting(&error).await.unwrap();
    assert_ne!(paid.idempotency_key(), error.idempotency_key());
    assert_eq!(rig.cards(), ["second"]);
}

#[tokio::test]
async fn one_error_that_is_corrected_twice_pays_once() {
    let rig = Rig::with_order([declined(), Mishap::LoseAnswer]).await;
    let error = rig.pay("first").await.unwrap_err();
    rig.pay("second").correcting(&error).await.unwrap_err();
    let again = rig.pay("third").correcting(&error).await.unwrap_err();
    assert_eq!(
        (again.code(), again.may_have_applied()),
        (Some(&ErrorCode::IdempotencyKeyReused), true)
    );
    assert_eq!(rig.cards(), ["second"]);
}

#[tokio::test]
async fn corrections_that_are_built_together_pay_once() {
    let rig = Rig::with_order([declined()]).await;
    let (error, key) = (rig.pay("first").await.unwrap_err(), new_idempotency_key());
    let one = rig.pay("second").correcting(&error).idempotency_key(&key);
    let other = rig.pay("third").correcting(&error).idempotency_key(new_idempotency_key());
    assert_eq!([one.key(), other.key()], [Some(&key); 2]);
    let (one, other) = tokio::join!(one.send(), other.send());
    assert_eq!((one.is_ok() != other.is_ok(), rig.cards().len()), (true, 1));
}

#[tokio::test]
async fn the_errors_of_clones_and_of_corrections_are_one_action() {
    let rig = Rig::with_order([declined(), declined(), declined(), Mishap::LoseAnswer]).await;
    let first = rig.pay("first");
    let (error, twins) = (first.clone().await.unwrap_err(), first.clone().await.unwrap_err());
    let second = rig.pay("second").correcting(&error).await.unwrap_err();
    assert_eq!(verdict(&second), (false, FixRequest));
    rig.pay("third").correcting(&second).await.unwrap_err();

    for stale in [&error, &twins, &second] {
        assert!(rig.pay("fourth").correcting(stale).await.unwrap_err().may_have_applied());
    }
    assert_not_sent(&rig, first, "same action").await;
    let other_store = rig.shop.with_credentials("sez_pub_other").unwrap();
    assert_not_sent(&rig, pay(&other_store, "fifth").correcting(&error), "another owner").await;
    assert_eq!(rig.cards(), ["third"]);
}

#[tokio::test]
async fn a_second_correction_that_no_key_protects_is_not_sent() {
    let rig = Rig::with([declined(), Mishap::LoseAnswer, declined(), Mishap::LoseAnswer]).await;
    let unkeyed = |rig: &Rig, _: &str| Call::from(rig.shop.write_unkeyed(Method::POST, UNKEYED));
    for call in [upload, unkeyed] {
        let error = call(&rig, "one").await.unwrap_err();
        call(&rig, "two").correcting(&error).await.unwrap_err();
        assert_not_sent(&rig, call(&rig, "three").correcting(&error), "same action").await;
    }
    assert_eq!(rig.fake.ledger().other_writes.len(), 2);
}

#[tokio::test]
async fn in_doubt_another_card_pays_once_under_the_same_key() {
    for resumed in [false, true] {
        let rig = Rig::with_order([declined(), declined()]).await;
        let first = match resumed {
            true => rig.shop.resume::<Payment>(rig.pay("first").save().unwrap()),
            false => rig.pay("first").in_doubt(),
        };
        let error = first.await.unwrap_err();
        assert_eq!((error.refused(), verdict(&error)), (true, (true, CheckFirst)));
        assert_eq!(error.message(), Some("No funds"));
        assert!(error.to_string().ends_with("correct the request and keep the key"), "{error}");

        let again = rig.pay("second").correcting(&error).await.unwrap_err();
        // Setters still chain in any order, and none can take the key away.
        let third = rig.pay("third").correcting(&again).idempotency_key(new_idempotency_key());
        let paid = third.query("gift", true).await.unwrap();
        assert_eq!(paid.idempotency_key(), error.idempotency_key());
        assert_eq!(rig.cards(), ["third"]);
    }
}

#[tokio::test]
async fn a_correction_does_not_pay_after_a_payment_that_was_never_seen() {
    let rig = Rig::with_order([Mishap::LoseAnswer, declined()]).await;
    let error = rig.pay("first").retry(&quick()).await.unwrap_err();
    let error = rig.pay("second").correcting(&error).retry(&quick()).await.unwrap_err();
    assert_eq!((error.code(), error.refused()), (Some(&ErrorCode::IdempotencyKeyReused), false));
    assert_eq!(rig.cards(), ["first"]);
}

#[tokio::test]
async fn doubt_that_came_after_the_error_counts() {
    let rig = Rig::with_order([answers(429, ""), Mishap::LoseAnswer]).await;
    let call = rig.pay("first");
    let stale = call.clone().await.unwrap_err();
    call.await.unwrap_err();
    rig.pay("second").correcting(&stale).await.unwrap_err();
    assert_eq!(rig.cards(), ["first"]);
}

#[tokio::test]
async fn where_the_key_would_not_protect_it_a_correction_is_not_sent() {
    let rig = Rig::with_order(vec![Mishap::LoseAnswer; 3]).await;
    let lost = rig.pay("first").await.unwrap_err();
    let other_store = rig.shop.with_credentials("sez_pub_other").unwrap();
    let correction = |error| pay(&other_store, "second").correcting(error);
    let stopped = assert_not_sent(&rig, correction(&lost), "another owner").await;
    // Correcting that error in turn must not hand the key to the new owner.
    assert_not_sent(&rig, correction(&stopped), "another owner").await;
    let elsewhere = shop_at(&rig.fake.url());
    let correction = |error| pay(&elsewhere, "second").correcting(error);
    let stopped = assert_not_sent(&rig, correction(&lost), "another base URL").await;
    assert_not_sent(&rig, correction(&stopped), "another client").await;
    assert_not_sent(&rig, rig.create().correcting(&lost), "cannot correct orders.pay").await;

    let lost = upload(&rig, "one file").await.unwrap_err();
    assert_not_sent(&rig, upload(&rig, "another").correcting(&lost), "upload").await;

    let unkeyed = || Call::from(rig.shop.write_unkeyed(Method::POST, UNKEYED));
    let lost = unkeyed().await.unwrap_err();
    assert_not_sent(&rig, unkeyed().correcting(&lost), "no key").await;

    let mut old = serde_json::to_value(rig.pay("first").save().unwrap()).unwrap();
    old["savedAt"] = (SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() - 25 * 3600).into();
    let expired = rig.shop.resume::<()>(serde_json::from_value(old).unwrap()).await.unwrap_err();
    let error = assert_not_sent(&rig, rig.pay("second").correcting(&expired), "expired").await;
    assert_eq!(error.kind(), ErrorKind::KeyExpired);
}

#[tokio::test]
async fn some_refusals_in_doubt_say_to_check_first() {
    let rig = Rig::with([answers(401, ""), answers(403, ""), declined(), declined()]).await;
    let calls = [
        rig.pay("first").decode_as(),
        rig.pay("first").decode_as(),
        upload(&rig, "a file"),
        rig.shop.write_unkeyed(Method::POST, UNKEYED).into(),
    ];
    for call in calls {
        let error = call.in_doubt().await.unwrap_err();
        assert!(error.refused() && error.to_string().contains("check first"), "{error}");
    }
}

#[tokio::test]
async fn after_clean_declines_a_correction_keeps_a_key_that_the_app_chose() {
    let rig = Rig::with_order([declined(), declined(), Mishap::LoseAnswer]).await;
    let pay = |number: u8| rig.pay("card").idempotency_key(format!("cart-17-try-{number}"));
    let first = pay(1).await.unwrap_err();
    let second = pay(2).correcting(&first).await.unwrap_err();
    pay(3).correcting(&second).await.unwrap_err();
    // After a restart, the app resends under the key that it stored.
    assert!(pay(3).await.unwrap().replayed());
    assert_eq!(rig.cards(), ["card"]);
}
