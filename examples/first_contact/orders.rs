//! The guesses about orders, keys and errors. They share one order.

use anyhow::Result;
use serde_json::{Value, json};
use storefront_client::models::{Customer, NewOrder, Order, OrderLine};
use storefront_client::{
    Client, Error, ErrorCode, IdempotencyKey, Method, Response, StatusCode, new_idempotency_key,
};

use crate::Store;
use crate::report::Guess::{ErrorShape, KeyAfterFailure, OrderShape, Replay, RequestId, ReusedKey};
use crate::report::{Report, describe, shape};

const CUSTOMER: &str = "SDK test, do not ship";

pub async fn try_guesses(store: &Store, report: &mut Report) -> Result<()> {
    let shop = Client::builder(&store.store_key).base_url(&store.url).build()?;
    let place = async |customer: &str, key: &IdempotencyKey| {
        let input = NewOrder::new(vec![OrderLine::new(&store.item, 1)], Customer::new(customer));
        shop.orders().create(&input).idempotency_key(key).decode_as::<Value>().await
    };
    let all = [OrderShape, Replay, ReusedKey, KeyAfterFailure, ErrorShape, RequestId];
    report.not_tried(&all, "No order was placed");

    let mut key = new_idempotency_key();
    let empty = shop.write(Method::POST, "/v1/store/orders", &key).json(&json!({}));
    let Err(refusal) = empty.await else {
        report.not_tried(&all, "An order with no lines was accepted, so no other was sent");
        return Ok(());
    };
    if !matches!(
        refusal.http_status(),
        Some(StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY)
    ) {
        report.not_tried(
            &all,
            &format!("Check the store key and the network: {}", describe(&refusal)),
        );
        return Ok(());
    }
    let is_readable = refusal.code().is_some() && refusal.message().is_some();
    report.tried(ErrorShape, is_readable, describe(&refusal));
    let headers = refusal.headers().into_iter().flat_map(|headers| headers.keys());
    let names = Vec::from_iter(headers.map(|name| name.as_str())).join(", ");
    report.tried(RequestId, refusal.request_id().is_some(), format!("Headers: {names}"));

    let mut placed = place(CUSTOMER, &key).await;
    let is_key_held =
        placed.as_ref().is_err_and(|error| error.code() == Some(&ErrorCode::IdempotencyKeyReused));
    if is_key_held {
        key = new_idempotency_key();
        placed = place(CUSTOMER, &key).await;
    }
    let order = match placed {
        Ok(order) => order,
        Err(error) if error.http_status().is_some_and(|status| status.is_success()) => {
            report.tried(OrderShape, false, describe(&error));
            return Ok(());
        }
        Err(error) => {
            report.not_tried(&[OrderShape], &format!("Check the item: {}", describe(&error)));
            return Ok(());
        }
    };
    report.tried(KeyAfterFailure, !is_key_held, if is_key_held { "409" } else { "It was placed" });
    let is_an_order = serde_json::from_value::<Order>((*order).clone()).is_ok();
    report.tried(OrderShape, is_an_order, shape(&order));

    if judge_replay(&order, &place(CUSTOMER, &key).await, report) {
        judge_reuse(&place(&format!("{CUSTOMER}."), &key).await, report);
    } else {
        report.not_tried(&[ReusedKey], "It could place another order");
    }
    Ok(())
}

/// Says whether the server is known to hold the key.
fn judge_replay(
    first: &Value,
    again: &Result<Response<Value>, Error>,
    report: &mut Report,
) -> bool {
    match again {
        Ok(again) if **again != *first => report.tried(Replay, false, "The response differs"),
        Ok(again) if again.replayed() => report.tried(Replay, true, "The same response"),
        Ok(_) => report.tried(Replay, false, "The same response, with no `Idempotent-Replay`"),
        Err(error) if says_nothing(error) => report.not_tried(&[Replay], &describe(error)),
        Err(error) => report.tried(Replay, false, describe(error)),
    }
    again.as_ref().is_ok_and(|again| **again == *first)
}

fn judge_reuse(changed: &Result<Response<Value>, Error>, report: &mut Report) {
    match changed {
        Ok(response) => report.tried(ReusedKey, false, response.http_status().to_string()),
        Err(error) if says_nothing(error) => report.not_tried(&[ReusedKey], &describe(error)),
        Err(error) => {
            let is_refused = error.code() == Some(&ErrorCode::IdempotencyKeyReused);
            report.tried(ReusedKey, is_refused, describe(error));
        }
    }
}

/// A passing fault is no evidence against a guess.
fn says_nothing(error: &Error) -> bool {
    let is_passing =
        |status: StatusCode| status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
    error.http_status().is_none_or(is_passing) || error.code() == Some(&ErrorCode::InFlight)
}
