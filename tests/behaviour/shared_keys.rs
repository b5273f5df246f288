//! Keys that are shared between calls, corrections and saved calls.

use storefront_client::models::Payment;
use storefront_client::new_idempotency_key;
use tests::wire::Mishap;

use crate::support::*;

#[tokio::test]
async fn a_resumed_call_knows_that_its_correction_has_paid_as_a_rebuilt_one_does() {
    let rig = Rig::with_order([declined()]).await;
    let call = rig.pay("first");
    let saved = call.save().unwrap();
    let error = call.await.unwrap_err();
    rig.pay("second").correcting(&error).await.unwrap();
    rig.pay("first").idempotency_key(saved.key()).await.unwrap_err();
    let refused = rig.shop.resume::<Payment>(saved).await.unwrap_err();
    rig.pay("third").correcting(&refused).await.unwrap_err();
    rig.pay("fourth").idempotency_key(refused.idempotency_key().unwrap()).await.unwrap_err();
    assert_eq!(rig.cards(), ["second"]);
}

#[tokio::test]
async fn a_key_that_a_correction_set_aside_knows_that_the_correction_may_have_paid() {
    let rig = Rig::with_order([answers(502, ""), Mishap::LoseAnswer]).await;
    let error = rig.pay("first").await.unwrap_err();
    let key = new_idempotency_key();
    let lost = rig.pay("second").idempotency_key(&key).correcting(&error).await.unwrap_err();
    assert!(lost.to_string().contains("with the same key"), "{lost}");
    drop(rig.pay("second").idempotency_key(&key).await);
    assert_eq!(rig.cards(), ["second"]);
}

#[tokio::test]
async fn a_key_that_a_second_correction_set_aside_advises_no_new_key() {
    let rig =
        Rig::with_order([declined(), answers(502, ""), Mishap::LoseAnswer, answers(401, "")]).await;
    let error = rig.pay("first").await.unwrap_err();
    rig.pay("second").correcting(&error).await.unwrap_err();
    let key = new_idempotency_key();
    rig.pay("third").correcting(&error).idempotency_key(&key).await.unwrap_err();
    let last = rig.pay("third").idempotency_key(&key).await.unwrap_err();
    assert_eq!(rig.cards(), ["third"]);
    assert!(last.may_have_applied(), "{last}");
}

#[tokio::test]
async fn a_correction_that_was_built_before_its_key_fell_into_doubt_is_not_sent() {
    let rig = Rig::with_order([declined(), Mishap::LoseAnswer]).await;
    let key = new_idempotency_key();
    let error = rig.pay("first").idempotency_key(&key).await.unwrap_err();
    let correction = rig.pay("second").correcting(&error);
    rig.pay("first").idempotency_key(&key).await.unwrap_err();
    assert!(correction.await.unwrap_err().may_have_applied());
    assert_eq!(rig.cards(), ["first"]);
}

#[tokio::test]
async fn two_taps_at_once_under_a_shared_key_that_are_each_corrected_pay_once() {
    let rig = Rig::with_order([declined(), declined()]).await;
    let key = new_idempotency_key();
    let tap = async |spare| {
        let error = rig.pay("first").idempotency_key(&key).await.unwrap_err();
        drop(rig.pay(spare).correcting(&error).await);
    };
    tokio::join!(tap("second"), tap("third"));
    assert_eq!(rig.cards().len(), 1);
}
