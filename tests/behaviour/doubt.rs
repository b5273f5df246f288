//! Doubt is sticky: a call that may have applied never advises a new key.

use std::time::Duration;

use storefront_client::{Advice, Error, ErrorKind, new_idempotency_key};
use tests::wire::{Mishap, answer};

use crate::support::*;

async fn then_401(first: Mishap) -> Rig {
    Rig::with([first, answers(401, "")]).await
}

#[track_caller]
fn assert_in_doubt(rig: &Rig, error: &Error) {
    assert_eq!((verdict(error), rig.orders()), ((true, Advice::CheckFirst), 1), "{error}");
    assert!(!error.to_string().contains("new key"), "{error}");
}

#[tokio::test]
async fn within_the_helper() {
    let rig = then_401(Mishap::LoseAnswer).await;
    assert_in_doubt(&rig, &rig.create().retry(&quick()).await.unwrap_err());
}

#[tokio::test]
async fn for_a_clone_of_a_call_that_failed_or_succeeded() {
    for first in [Mishap::LoseAnswer, Mishap::None] {
        let rig = then_401(first).await;
        let call = rig.create();
        let _ = call.clone().await;
        assert_in_doubt(&rig, &call.await.unwrap_err());
    }
}

#[tokio::test]
async fn while_a_clone_runs_and_after_its_future_is_dropped() {
    let rig = Rig::with([Mishap::Stall, answers(401, ""), answers(401, "")]).await;
    let call = rig.create();
    let running = tokio::spawn(call.clone().send());
    while rig.orders() == 0 {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    assert_in_doubt(&rig, &call.clone().await.unwrap_err());

    running.abort();
    assert!(running.await.unwrap_err().is_cancelled());
    assert_in_doubt(&rig, &call.await.unwrap_err());
}

#[tokio::test]
async fn for_a_call_that_is_told_before_or_after_it_gets_its_key() {
    let rig = Rig::with([Mishap::None, answers(401, ""), answers(401, "")]).await;
    rig.create().await.unwrap();
    let told_after = rig.create().idempotency_key(new_idempotency_key()).in_doubt();
    let told_before = rig.create().in_doubt().idempotency_key(new_idempotency_key());
    for call in [told_after, told_before] {
        assert_in_doubt(&rig, &call.await.unwrap_err());
    }
}

#[tokio::test]
async fn through_a_later_attempt_that_did_nothing() {
    let rig = Rig::with([Mishap::LoseAnswer, answers(429, "")]).await;
    let error = rig.create().retry(&quick().max_attempts(2)).await.unwrap_err();
    assert_eq!(verdict(&error), (true, Advice::Retry));
}

#[tokio::test]
async fn through_a_mistake_made_afterwards() {
    let rig = Rig::with([Mishap::LoseAnswer]).await;
    let call = rig.create();
    call.clone().await.unwrap_err();
    let error = call.idempotency_key(new_idempotency_key()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidRequest);
    assert_in_doubt(&rig, &error);
}

#[tokio::test]
async fn when_the_wait_asked_for_outlasts_the_key() {
    let rig =
        Rig::with([Mishap::LoseAnswer, Mishap::Answer(answer(429, &["retry-after: 86400"], ""))])
            .await;
    assert_in_doubt(&rig, &rig.create().retry(&quick()).await.unwrap_err());
}

#[tokio::test]
async fn but_attempts_that_did_nothing_leave_none() {
    let rig =
        Rig::with([answers(429, ""), coded(503, "idempotency_unavailable"), answers(401, "")])
            .await;
    let error = rig.create().retry(&quick()).await.unwrap_err();
    assert_eq!((verdict(&error), error.attempts()), ((false, Advice::FixRequest), 3));
}
