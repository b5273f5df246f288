//! What a key remembers, for an app that builds each call anew.

use std::collections::HashMap;
use std::panic::{RefUnwindSafe, UnwindSafe};

use merchant_client::models::Product;
use shopeazy_fake::Owner;
use storefront_client::Advice::{CheckFirst, FixRequest};
use storefront_client::models::Order;
use storefront_client::{
    Call, Conflict, Error, ErrorKind, FilePart, IdempotencyKey, IntoIdempotencyKey, Method,
    Multipart, new_idempotency_key,
};
use tests::wire::Mishap;
use uuid::Uuid;

use crate::support::*;

fn update_under(api: &merchant_client::Client, key: impl IntoIdempotencyKey) -> Call<Product> {
    api.update_product("store_1", "prod_1", &patch(), key)
}

#[track_caller]
fn assert_in_doubt(error: &Error) {
    assert_eq!(verdict(error), (true, CheckFirst), "{error}");
    assert!(!error.to_string().contains("new key"), "{error}");
}

#[tokio::test]
async fn shopeazys_own_recipe_may_have_applied_after_a_lost_response_and_a_401() {
    let rig = Rig::with([Mishap::LoseAnswer, answers(401, "")]).await;
    let key = new_idempotency_key();
    update_under(&rig.api, &key).await.unwrap_err();
    assert_in_doubt(&update_under(&rig.api, key.clone()).await.unwrap_err());
    assert!(update_under(&rig.api, key).await.unwrap().replayed());
    assert_eq!(rig.fake.ledger().product_updates.len(), 1);
}

#[tokio::test]
async fn a_key_whose_requests_did_nothing_is_not_in_doubt() {
    let rig = Rig::with([answers(429, ""), answers(401, "")]).await;
    let key = new_idempotency_key();
    update_under(&rig.api, &key).await.unwrap_err();
    assert_eq!(verdict(&update_under(&rig.api, &key).await.unwrap_err()), (false, FixRequest));
}

#[tokio::test]
async fn the_key_of_a_call_a_response_an_error_or_a_resumed_call_remembers() {
    for source in 0..4 {
        let first = if source == 2 { Mishap::LoseAnswer } else { Mishap::None };
        let rig = Rig::with([first, answers(401, "")]).await;
        let call = rig.create();
        let mut key = call.key().unwrap().clone();
        match source {
            0 => drop(call.await.unwrap()),
            1 => key = call.await.unwrap().idempotency_key().unwrap().clone(),
            2 => key = call.await.unwrap_err().idempotency_key().unwrap().clone(),
            _ => drop(rig.shop.resume::<Order>(call.save().unwrap()).await.unwrap()),
        }
        assert_in_doubt(&rig.create().idempotency_key(key).await.unwrap_err());
    }
}

#[tokio::test]
async fn each_error_under_any_form_of_a_text_key_may_have_applied() {
    let rig = Rig::with(vec![declined(); 5]).await;
    let text = new_idempotency_key().to_string();
    let parsed: IdempotencyKey = text.parse().unwrap();
    let deserialised: IdempotencyKey = serde_json::from_value(text.clone().into()).unwrap();
    let calls = [
        update_under(&rig.api, &text),
        update_under(&rig.api, Uuid::new_v4()),
        update_under(&rig.api, IdempotencyKey::from(Uuid::new_v4())),
        update_under(&rig.api, parsed),
        update_under(&rig.api, deserialised),
    ];
    for call in calls {
        let error = call.await.unwrap_err();
        assert_in_doubt(&error);
        assert!(error.declined());
    }
    // Even a mistake says nothing of what was sent before.
    assert_in_doubt(&update_under(&rig.api, &text).header("bad name", "").await.unwrap_err());
    let saved = rig.create();
    saved.save().unwrap();
    assert_in_doubt(&saved.idempotency_key(&text).await.unwrap_err());
}

#[tokio::test]
async fn a_key_learns_nothing_of_what_is_sent_as_its_text() {
    let rig = Rig::with([Mishap::LoseAnswer, answers(401, "")]).await;
    let key = new_idempotency_key();
    update_under(&rig.api, key.as_str()).await.unwrap_err();
    assert!(!update_under(&rig.api, key).await.unwrap_err().may_have_applied());
}

#[tokio::test]
async fn two_taps_under_a_forms_key_that_are_each_declined_and_corrected_pay_once() {
    let rig = Rig::with_order([declined(), Mishap::None, declined()]).await;
    let form_key = new_idempotency_key().to_string();
    for is_replay in [false, true] {
        let error = rig.pay("first").idempotency_key(&form_key).await.unwrap_err();
        assert_eq!(rig.pay("second").correcting(&error).await.unwrap().replayed(), is_replay);
    }
    assert_eq!(rig.cards(), ["second"]);
}

#[tokio::test]
async fn a_correction_keeps_its_own_text_key_only_if_text_was_the_only_doubt() {
    for (mishap, expected) in
        [(declined(), "the-second-try"), (Mishap::LoseAnswer, "the-first-try")]
    {
        for is_key_first in [true, false] {
            let rig = Rig::with_order([mishap.clone()]).await;
            let error = rig.pay("first").idempotency_key("the-first-try").await.unwrap_err();
            let call = if is_key_first {
                rig.pay("second").idempotency_key("the-second-try").correcting(&error)
            } else {
                rig.pay("second").correcting(&error).idempotency_key("the-second-try")
            };
            assert_eq!(call.key().unwrap().as_str(), expected);
            let _ = call.await;
            assert_eq!(rig.cards().len(), 1);
        }
    }
}

#[tokio::test]
async fn an_upload_under_a_text_key_is_corrected_only_under_another_text_key() {
    let rig = Rig::with([declined()]).await;
    let upload = |key: IdempotencyKey| {
        let form = Multipart::new().file("photo", FilePart::new("tea.png", "content"));
        rig.api.write(Method::POST, UPLOAD, key).multipart(form)
    };
    let error = upload("the-first-try".parse().unwrap()).await.unwrap_err();
    assert_in_doubt(&upload(new_idempotency_key()).correcting(&error).await.unwrap_err());
    assert_eq!(rig.wire.requests(), 1);
    let corrected = upload(new_idempotency_key()).correcting(&error);
    corrected.idempotency_key("the-second-try").await.unwrap();
}

#[tokio::test]
async fn a_key_knows_that_its_correction_may_have_paid_under_another() {
    let rig = Rig::with_order([declined(), Mishap::LoseAnswer]).await;
    let key = new_idempotency_key();
    let error = rig.pay("first").idempotency_key(&key).await.unwrap_err();
    rig.pay("second").correcting(&error).await.unwrap_err();
    drop(error);
    assert_in_doubt(&rig.pay("third").idempotency_key(&key).await.unwrap_err());
    assert_eq!(rig.cards(), ["second"]);
}

#[tokio::test]
async fn only_in_doubt_does_a_new_store_key_stop_a_new_call_under_the_same_key() {
    for (mishap, conflict) in
        [(Mishap::LoseAnswer, Some(Conflict::OtherOwner)), (answers(401, ""), None)]
    {
        let (rig, key) = (Rig::with([mishap]).await, new_idempotency_key());
        rig.create().idempotency_key(&key).await.unwrap_err();
        let rotated = rig.shop.with_credentials("sez_pub_new").unwrap();
        let error = rotated.orders().create(&input()).idempotency_key(&key).await.err();
        assert_eq!(error.as_ref().and_then(Error::conflict), conflict);
        assert!(error.is_none_or(|error| verdict(&error) == (true, CheckFirst)));
        assert_eq!(rig.orders(), 1);
    }
}

#[tokio::test]
async fn a_key_that_was_saved_under_another_store_key_is_not_sent_and_advises_no_new_one() {
    let (rig, key) = (Rig::start().await, new_idempotency_key());
    let saved = rig.create().idempotency_key(&key).save().unwrap();
    let rotated = rig.shop.with_credentials("sez_pub_new").unwrap();
    let order = || rotated.orders().create(&input());
    let error = order().idempotency_key(&key).await.unwrap_err();
    assert_in_doubt(&error);
    assert_eq!(error.conflict(), Some(Conflict::OtherOwner));
    assert_in_doubt(&order().correcting(&error).await.unwrap_err());

    rig.shop.resume::<Order>(saved).await.unwrap();
    assert_eq!(rig.orders(), 1);
}

#[tokio::test]
async fn a_merchants_token_may_change() {
    let (rig, key) = (Rig::with([Mishap::LoseAnswer]).await, new_idempotency_key());
    for token in ["merchant-token", "renewed"] {
        rig.fake.issue_token(token, Owner::Connection("17".into()));
    }
    update_under(&rig.api, &key).await.unwrap_err();
    let renewed = rig.api.with_credentials("renewed").unwrap();
    assert!(update_under(&renewed, &key).await.unwrap().replayed());
}

#[tokio::test]
async fn a_malformed_key_leaves_no_doubt() {
    let rig = Rig::start().await;
    let call = update_under(&rig.api, "well-formed").idempotency_key("short");
    rig.assert_refused(call.await, ErrorKind::InvalidKey, "5 characters");
}

#[test]
#[deny(clippy::mutable_key_type)]
fn keys_compare_hash_and_serialise_by_their_text() {
    fn is_plain_data(_: &(impl Send + Sync + UnwindSafe + RefUnwindSafe)) {}

    let key = new_idempotency_key();
    is_plain_data(&key);
    let orders: HashMap<IdempotencyKey, &str> = HashMap::from([(key.clone(), "order_1")]);
    assert_eq!(orders[&key.as_str().parse().unwrap()], "order_1");
    assert_eq!(serde_json::to_value(&key).unwrap(), key.as_str());
}
