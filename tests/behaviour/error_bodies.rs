//! What is believed of an error response, and what is shown of it.

use serde_json::{Value, json};
use storefront_client::Advice::{CheckFirst, FixRequest, Retry};
use storefront_client::{Error, ErrorKind, Method, StatusCode};
use tests::wire::{Mishap, answer};

use crate::support::*;

fn error_of(status: u16, body: &Value) -> Error {
    Error::from_answer(StatusCode::from_u16(status).unwrap(), body.to_string())
}

#[test]
fn only_a_responses_own_code_removes_doubt() {
    let unavailable = "idempotency_unavailable";
    let rows = [
        (503, json!({"error": {"code": unavailable}}), (false, Retry)),
        (503, json!({"code": unavailable}), (false, Retry)),
        (503, json!({"errors": [{"code": unavailable}]}), (false, Retry)),
        (503, json!({"error": unavailable}), (false, Retry)),
        (503, json!({"message": unavailable}), (true, Retry)),
        (503, json!({"error": format!("not {unavailable}")}), (true, Retry)),
        (503, json!({"error/code": unavailable}), (true, Retry)),
        (503, json!({"request": {"code": unavailable}}), (true, Retry)),
        (503, json!({"code": "upstream_failed", "error": unavailable}), (true, Retry)),
        (409, json!({"message": "validation_error"}), (true, CheckFirst)),
        (409, json!({"error": "Conflict"}), (true, CheckFirst)),
        (409, json!({"code": "out_of_stock", "echo": "in_flight"}), (true, Retry)),
        (409, json!({"code": "out_of_stock", "echo": "validation_error"}), (false, FixRequest)),
    ];
    for (status, body, expected) in rows {
        assert_eq!(verdict(&error_of(status, &body)), expected, "{status} {body}");
    }
    let declined = error_of(402, &json!({"code": "card_declined", "message": "validation_error"}));
    assert_eq!(declined.code().unwrap().as_str(), "card_declined");
}

#[tokio::test]
async fn an_unkeyed_write_is_not_resent_for_a_mention() {
    let body = r#"{"error":{"code":"upstream_failed","message":"not idempotency_unavailable"}}"#;
    let rig = Rig::with([Mishap::AnswerAfterWork(answer(503, &[], body))]).await;
    let error = rig.shop.write_unkeyed(Method::POST, UNKEYED).retry(&quick()).await.unwrap_err();
    assert_eq!((error.advice(), rig.fake.ledger().other_writes.len()), (CheckFirst, 1));
}

#[tokio::test]
async fn the_code_and_request_id_are_shown_and_the_message_is_not() {
    let (log, _capturing) = Log::capture();
    let body = r#"{"error":{"code":"3ds-failed","message":"Card 4242","requestId":"req_body"}}"#;
    let with_id = |status, body| Mishap::Answer(answer(status, &["x-request-id: req_9"], body));
    let rig = Rig::with([with_id(402, body), answers(402, body), with_id(200, "{}")]).await;

    let error = rig.pay("first").await.unwrap_err();
    assert_eq!((error.request_id(), error.message()), (Some("req_9"), Some("Card 4242")));
    assert!(error.to_string().contains("402 3ds-failed (request id req_9)"), "{error}");
    let trace = log.text();
    assert!(
        trace.contains(r#"error_code="3ds-failed""#) && trace.contains(r#"request_id="req_9""#)
    );
    assert!(!trace.contains("Card 4242"));

    assert_eq!(rig.pay("first").await.unwrap_err().request_id(), Some("req_body"));
    assert_eq!(rig.pay("first").await.unwrap().request_id(), Some("req_9"));
}

#[test]
fn a_body_that_is_not_the_type_asked_for_keeps_the_doubt() {
    let error = error_of(502, &json!({"retries": 3}));
    assert_eq!(error.body_as::<Value>().unwrap()["retries"], 3);
    let unreadable = error.body_as::<Vec<u8>>().unwrap_err();
    assert_eq!((unreadable.kind(), verdict(&unreadable)), (ErrorKind::Decode, (true, Retry)));
    assert_eq!(unreadable.idempotency_key(), error.idempotency_key());
}

#[tokio::test]
async fn a_redirect_to_something_that_is_not_a_url_is_in_doubt() {
    for location in ["http://[", "http://127.0.0.1:99999/", "mailto:", "//", "a b"] {
        let redirect = answer(303, &[&format!("location: {location}")], "");
        let rig = Rig::with([Mishap::AnswerAfterWork(redirect)]).await;
        let error = rig.create().await.unwrap_err();
        assert_eq!((error.may_have_applied(), rig.orders()), (true, 1), "{location}: {error}");
    }
}

#[tokio::test]
async fn a_message_in_parts_has_them_all() {
    for (body, message) in [
        (r#"{"message":["a","b"],"error":"Bad Request"}"#, "a; b"),
        (
            r#"{"errors":{"price":"is low","title":["is blank","is short"]}}"#,
            "price: is low; title: is blank; title: is short",
        ),
        (r#"{"errors":["a","b"]}"#, "a; b"),
        (r#"{"errors":[{"message":"a"},{"message":"b"}]}"#, "a; b"),
        (r#"{"detail":[{"msg":"a"},{"msg":"b"}]}"#, "a; b"),
        (r#"{"errors":{"title":["is blank"]},"message":"Invalid."}"#, "Invalid."),
    ] {
        let error = Rig::with([answers(422, body)]).await.create().await.unwrap_err();
        assert_eq!(error.message(), Some(message));
    }
}

#[test]
fn a_body_too_large_to_read_removes_no_doubt_and_hides_no_decline() {
    let large = |code| json!({"error": {"code": code}, "echo": "x".repeat(600_000)});
    assert_eq!(verdict(&error_of(409, &large("out_of_stock"))), (true, CheckFirst));
    assert_eq!(verdict(&error_of(503, &large("idempotency_unavailable"))), (true, Retry));
    assert!(error_of(422, &large("card_declined")).declined());
}

#[tokio::test]
async fn what_the_hosts_firewall_says_is_not_taken_for_the_apis() {
    let body = r#"{"error":{"code":"forbidden","message":"Blocked"}}"#;
    for (status, advice) in [(403, FixRequest), (429, Retry), (402, FixRequest), (400, FixRequest)]
    {
        let stopped = Mishap::Answer(answer(status, &["x-vercel-mitigated: deny"], body));
        let error = Rig::with([stopped]).await.pay("card").await.unwrap_err();
        assert!(error.to_string().contains("firewall"), "{error}");
        assert_eq!((error.declined(), error.code(), error.message()), (false, None, None));
        assert_eq!(verdict(&error), (false, advice));
    }
}
