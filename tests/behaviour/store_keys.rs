//! On the storefront, a call in doubt is sent only under the store key that it first used.

use std::sync::Mutex;

use storefront_client::models::Order;
use storefront_client::{Advice, Client, Credentials, ErrorKind, Method, new_idempotency_key};
use tests::wire::Mishap;

use crate::support::*;

/// Gives these store keys in turn, and the last one from then on.
fn giving(rig: &Rig, keys: &'static [&'static str]) -> Client {
    let (last, keys) = (keys[keys.len() - 1], Mutex::new(keys.iter().copied()));
    let fetch =
        move || std::future::ready(Ok::<_, String>(keys.lock().unwrap().next().unwrap_or(last)));
    rig.shop.with_credentials(Credentials::from_fn("store-17", fetch)).unwrap()
}

#[tokio::test]
async fn a_new_store_key_stops_a_call_in_doubt_and_its_correction() {
    let rig = Rig::with([Mishap::LoseAnswer]).await;
    let shop = giving(&rig, &["sez_pub_a", "sez_pub_b"]);
    let error = shop.orders().create(&input()).retry(&quick()).await.unwrap_err();
    let corrected = shop.orders().create(&input()).correcting(&error).await.unwrap_err();
    assert_eq!([verdict(&error), verdict(&corrected)], [(true, Advice::CheckFirst); 2]);
    assert_eq!((rig.orders(), rig.wire.requests()), (1, 1));
}

#[tokio::test]
async fn without_doubt_the_store_key_may_change() {
    let rig = Rig::with([coded(503, "idempotency_unavailable")]).await;
    let shop = giving(&rig, &["sez_pub_a", "sez_pub_b"]);
    shop.orders().create(&input()).retry(&quick()).await.unwrap();
    assert_eq!(rig.fake.requests()[0].header("authorization"), Some("Bearer sez_pub_b"));
}

#[tokio::test]
async fn a_call_saved_after_a_send_resumes_only_under_that_store_key() {
    let rig = Rig::with([Mishap::LoseAnswer]).await;
    let call = giving(&rig, &["sez_pub_a"]).orders().create(&input());
    call.clone().await.unwrap_err();
    let saved = call.save().unwrap();

    let wrong = giving(&rig, &["sez_pub_b"]).resume::<Order>(saved.clone());
    assert_eq!(wrong.save().unwrap(), saved);
    assert_eq!(verdict(&wrong.await.unwrap_err()), (true, Advice::CheckFirst));
    for shop in [giving(&rig, &["sez_pub_a"]), rig.shop.with_credentials("sez_pub_a").unwrap()] {
        assert!(shop.resume::<Order>(saved.clone()).await.unwrap().replayed());
    }
    assert_eq!(rig.orders(), 1);
}

#[tokio::test]
async fn a_call_that_does_not_know_its_store_key_is_not_saved_and_can_still_be_sent() {
    let rig = Rig::start().await;
    let call = giving(&rig, &["sez_pub_a"]).orders().create(&input());
    rig.assert_refused(call.save(), ErrorKind::InvalidRequest, "plain store key");
    call.await.unwrap();
    assert_eq!(rig.orders(), 1);
}

#[tokio::test]
async fn a_stored_record_with_no_store_key_opens_and_does_not_write_twice() {
    let rig = Rig::start().await;
    // A merchant's record holds the name of its credentials, as such a storefront record does.
    let named = Credentials::from_fn("store-17", async || Ok::<_, String>("token"));
    let (api, key) = (rig.api.with_credentials(named).unwrap(), new_idempotency_key());
    let saved = api.write(Method::POST, "/v1/store/orders", &key).json(&input()).save().unwrap();
    let mut record = serde_json::to_value(saved).unwrap();
    record["api"] = "storefront".into();

    giving(&rig, &["sez_pub_a"]).orders().create(&input()).idempotency_key(key).await.unwrap();
    let saved = serde_json::from_value(record).unwrap();
    let error = giving(&rig, &["sez_pub_b"]).resume::<Order>(saved).await.unwrap_err();
    assert!(error.to_string().contains("without its store key"), "{error}");
    assert_eq!((verdict(&error), rig.orders()), ((true, Advice::CheckFirst), 1));
}
