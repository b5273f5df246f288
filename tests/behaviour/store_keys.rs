//! On the storefront, a call in doubt is sent only under the store key that it first used.

use std::sync::Mutex;

use storefront_client::models::Order;
use storefront_client::{Advice, Client, Credentials};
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
async fn a_record_with_an_owners_name_still_resumes_under_that_name() {
    let rig = Rig::start().await;
    let shop = giving(&rig, &["sez_pub_a"]);
    let saved = shop.orders().create(&input()).save().unwrap();
    shop.resume::<Order>(saved).await.unwrap();
    assert_eq!(rig.orders(), 1);
}
