//! The retry helper over sockets. Its timing is tested on a virtual clock, in the core.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use shopeazy_fake::Fault;
use storefront_client::{Advice, ErrorCode, FilePart, Method, Multipart, new_idempotency_key};
use tests::wire::{Mishap, answer};

use crate::support::*;

#[tokio::test]
async fn every_attempt_has_the_same_key_and_bytes() {
    let rig = Rig::start().await;
    rig.fake.inject_all([Fault::StayInFlight(1), Fault::Slow(Duration::ZERO), Fault::KeyStoreDown]);
    let events = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&events);
    let policy = quick().on_retry(move |event| {
        seen.lock().unwrap().push((event.attempt, event.error.code().cloned()))
    });
    let order = rig.create().query("gift", true).retry(&policy).await.unwrap();

    let codes =
        [(1, None), (2, Some(ErrorCode::InFlight)), (3, Some(ErrorCode::IdempotencyUnavailable))];
    assert_eq!(*events.lock().unwrap(), codes);
    let requests = rig.fake.requests();
    for request in &requests {
        assert_eq!(
            (request.key(), &request.query, &request.body),
            (requests[0].key(), &requests[0].query, &requests[0].body)
        );
    }
    assert_eq!((order.attempts(), requests.len(), rig.orders()), (4, 4, 1));
}

#[tokio::test]
async fn in_flight_then_503_then_201_is_three_requests_and_one_order() {
    let rig = Rig::with([coded(409, "in_flight"), answers(503, "")]).await;
    assert_eq!(rig.create().retry(&quick()).await.unwrap().http_status(), 201);
    assert_eq!((rig.wire.requests(), rig.orders()), (3, 1));
}

#[tokio::test]
async fn work_whose_answer_is_spoiled_is_resent_and_done_once() {
    let html = Mishap::AnswerAfterWork(answer(504, &[], "<html>"));
    for mishap in [Mishap::LoseAnswer, Mishap::CutBody, Mishap::Stall, Mishap::Drip, html] {
        let rig = Rig::with([mishap]).await;
        assert!(rig.create().timeout(BRIEF).retry(&quick()).await.unwrap().replayed());
        assert_eq!(rig.orders(), 1);
    }
}

#[tokio::test]
async fn a_5xx_keeps_its_status_whatever_its_body() {
    let rig = Rig::with([answers(504, "<html>"), answers(500, "")]).await;
    for (status, body) in [(504, "<html>"), (500, "")] {
        let error = rig.create().await.unwrap_err();
        assert_eq!(
            (error.http_status().unwrap().as_u16(), error.body()),
            (status, Some(body.as_bytes()))
        );
    }
}

#[tokio::test]
async fn in_flight_for_ever_stops_at_the_limit() {
    let rig = Rig::start().await;
    rig.fake.inject(Fault::StayInFlight(u32::MAX));
    let error = rig.create().retry(&quick()).await.unwrap_err();
    assert_eq!(
        (error.code(), verdict(&error)),
        (Some(&ErrorCode::InFlight), (true, Advice::Retry))
    );
    assert_eq!((error.attempts(), rig.wire.requests(), rig.orders()), (8, 8, 1));
}

#[tokio::test]
async fn a_reused_key_is_not_resent() {
    let (rig, key) = (Rig::start().await, new_idempotency_key());
    rig.create().idempotency_key(&key).await.unwrap();
    let error =
        rig.create().query("other", 1).idempotency_key(&key).retry(&quick()).await.unwrap_err();
    assert_eq!(
        (error.code(), error.advice()),
        (Some(&ErrorCode::IdempotencyKeyReused), Advice::CheckFirst)
    );
    assert_eq!((rig.wire.requests(), rig.orders()), (2, 1));
}

#[tokio::test]
async fn a_documented_code_is_found_wherever_it_stands() {
    let bodies = [
        r#"{"code":"in_flight","error":"Conflict"}"#,
        r#"{"errors":[{"code":"in_flight"}]}"#,
        r#"{"error":"in_flight"}"#,
        r#"{"error":{"code":"conflict","details":{"reason":"in_flight"}}}"#,
        r#"{"message":"in_flight: try later"}"#,
    ];
    let rig = Rig::with(bodies.map(|body| answers(409, body))).await;
    assert_eq!(rig.create().retry(&quick()).await.unwrap().attempts(), 6);
}

#[tokio::test]
async fn a_long_retry_after_comes_back_as_a_hint() {
    let rig = Rig::start().await;
    let a_day = Duration::from_secs(86_400);
    rig.fake.inject(Fault::RateLimit(a_day));
    let error = rig.create().retry(&quick()).await.unwrap_err();
    assert_eq!((error.retry_after(), error.attempts()), (Some(a_day), 1));
    assert_eq!(error.headers().unwrap()["retry-after"], "86400");
}

#[tokio::test]
async fn an_upload_is_resent_with_the_same_key_and_bytes() {
    let rig = Rig::start().await;
    rig.fake.inject(Fault::KeyStoreDown);
    let form = Multipart::new().file("photo", FilePart::new("tea.png", vec![7; 100_000]));
    rig.api
        .write(Method::POST, UPLOAD, new_idempotency_key())
        .multipart(&form)
        .retry(&quick())
        .await
        .unwrap();

    let [first, second] = &rig.fake.requests()[..] else { panic!("two requests") };
    assert!(
        first.headers == second.headers && first.body == second.body && first.body.len() > 100_000
    );
    assert_eq!(rig.fake.ledger().other_writes.len(), 1);
}

#[tokio::test]
async fn an_unkeyed_write_that_was_read_is_not_resent() {
    let rig = Rig::with([Mishap::LoseAnswer]).await;
    let error =
        rig.shop.write_unkeyed(Method::POST, UNKEYED).json(&1).retry(&quick()).await.unwrap_err();
    assert_eq!((error.advice(), rig.fake.ledger().other_writes.len()), (Advice::CheckFirst, 1));
}

#[tokio::test]
async fn a_dated_retry_after_is_measured_from_the_servers_own_date() {
    let headers =
        ["date: Sun, 06 Nov 1994 08:49:37 GMT", "retry-after: Sun, 06 Nov 1994 08:49:40 GMT"];
    let rig = Rig::with([Mishap::Answer(tests::wire::answer(503, &headers, ""))]).await;
    assert_eq!(rig.create().await.unwrap_err().retry_after(), Some(Duration::from_secs(3)));
}
