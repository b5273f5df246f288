//! Every row of the advice table, for a keyed write, a read and an unkeyed write, async and
//! blocking.

use std::iter::repeat;

use storefront_client::Advice::{CheckFirst, FixRequest, Retry};
use storefront_client::ErrorKind::{Connect, Timeout};
use storefront_client::models::Order;
use storefront_client::{Advice, Call, Error, Method, StatusCode};
use tests::faults::table;
use tests::wire::{Mishap, answer};

use crate::support::*;

/// Checks the verdict on one attempt, and that the helper resends on `Retry` and nothing else.
async fn check(call: fn(&Rig) -> Call<Order>, expected: fn(bool, Advice) -> (bool, Advice)) {
    let rows = [false, true].into_iter().flat_map(|blocks| table().into_iter().zip(repeat(blocks)));
    for ((mishap, kind, may_have_applied, advice), blocks) in rows {
        let send = async |call: Call<Order>| match blocks {
            true => tokio::task::spawn_blocking(|| call.send_blocking()).await.unwrap(),
            false => call.await,
        };
        let (expected, row) = (expected(may_have_applied, advice), format!("{mishap:?}"));
        let rig = Rig::with([mishap.clone()]).await;
        let patience = if kind == Timeout { BRIEF } else { BRIEF * 4 };
        let error = send(call(&rig).timeout(patience)).await.unwrap_err();
        assert_eq!((error.kind(), verdict(&error)), (kind, expected), "{error}, after {row}");

        let rig = Rig::with([mishap]).await;
        let _ = send(call(&rig).timeout(patience).retry(&quick())).await;
        assert_eq!(rig.wire.requests() > 1, expected.1 == Retry, "{error}, after {row}");
    }
}

#[tokio::test]
async fn a_keyed_write_follows_the_table() {
    check(Rig::create, |may_have_applied, advice| (may_have_applied, advice)).await;
}

#[tokio::test]
async fn a_read_applies_nothing_and_never_gets_check_first() {
    let read = |rig: &Rig| rig.api.get_product("store_1", "prod_1").decode_as();
    check(read, |_, advice| (false, if advice == CheckFirst { FixRequest } else { advice })).await;
}

#[tokio::test]
async fn an_unkeyed_write_is_resent_only_if_nothing_was_done() {
    let write = |rig: &Rig| rig.shop.write_unkeyed(Method::POST, UNKEYED).decode_as().into();
    check(write, |applied, advice| (applied, if applied { CheckFirst } else { advice })).await;
}

#[tokio::test]
async fn a_failure_to_connect_applied_nothing_and_is_retried() {
    let (_socket, url) = closed_port();
    let shop = shop_at(&url);
    let keyed = shop.orders().create(&input()).retry(&quick()).await.unwrap_err();
    let unkeyed = shop.write_unkeyed(Method::POST, UNKEYED).retry(&quick()).await.unwrap_err();
    for error in [keyed, unkeyed] {
        assert_eq!((error.kind(), verdict(&error), error.attempts()), (Connect, (false, Retry), 8));
    }
}

#[tokio::test]
async fn display_names_the_operation_the_cause_and_the_next_step() {
    let rig = Rig::with([coded(409, "in_flight"), coded(422, "validation_error")]).await;
    assert_eq!(
        rig.create().await.unwrap_err().to_string(),
        "orders.create failed: the server answered 409 in_flight; retry the same request with the same key"
    );
    assert_eq!(
        rig.update().await.unwrap_err().to_string(),
        "update_product failed: the server answered 422 validation_error; \
         nothing was done, so fix the request and use a new key"
    );
}

#[tokio::test]
async fn a_decline_is_a_refusal_of_the_request_itself_by_the_api_itself() {
    let from_the_host = |status| Mishap::Answer(answer(status, &["x-vercel-error: X"], "{}"));
    let declines =
        [answers(402, ""), answers(400, "{}"), answers(404, "[]"), coded(409, "sold_out")];
    let others = [answers(404, "<html>"), answers(422, ""), from_the_host(404), from_the_host(402)];
    let others =
        [401, 403, 407, 408, 421, 425].map(|status| coded(status, "no")).into_iter().chain(others);
    for (mishap, is_decline) in
        declines.into_iter().zip(repeat(true)).chain(others.zip(repeat(false)))
    {
        let error = Rig::with([mishap]).await.pay("card").await.unwrap_err();
        assert_eq!((error.refused(), error.declined()), (true, is_decline), "{error}");
    }
    for mishap in [coded(409, "in_flight"), coded(429, "slow_down"), coded(500, "card_declined")] {
        assert!(!Rig::with([mishap]).await.pay("card").await.unwrap_err().declined());
    }
}

#[test]
fn both_clients_share_one_error_that_a_unit_test_can_build() {
    let error: merchant_client::Error = Error::from_answer(StatusCode::TOO_MANY_REQUESTS, "");
    assert_eq!(verdict(&error), (false, Retry));
    let boxed: Box<dyn std::error::Error + Send + Sync + 'static> = error.into();
    assert!(boxed.to_string().contains("429"));
}
