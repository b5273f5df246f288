//! Makes the calls that a test names, and reports what the SDK said. The test judges the ledger.
#![cfg(target_arch = "wasm32")]

use std::pin::pin;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::TryFutureExt;
use futures_util::future::{select, try_join_all};
use merchant_client::models::ProductUpdate;
use serde_json::{Value, json};
use shopeazy_journal::Journal;
use storefront_client::models::Order;
use storefront_client::*;
use wasm_bindgen::prelude::*;

/// Runs `{"scenario", "url", "retry", "timeoutMs"}`, and gives the outcome as JSON.
#[wasm_bindgen]
pub async fn run(task: &str) -> String {
    let task: Value = task.parse().unwrap_or_default();
    let outcome = scenario(&task).await.unwrap_or_else(|error| {
        json!({
            "kind": format!("{:?}", error.kind()),
            "advice": format!("{:?}", error.advice()),
            "inDoubt": error.may_have_applied(),
            "refused": error.refused(),
            "attempts": error.attempts(),
            "text": error.to_string(),
        })
    });
    outcome.to_string()
}

/// Also checks, by compiling, that the future is `Send`.
fn report<T: 'static>(call: Call<T>) -> impl Future<Output = Result<Value, Error>> + Send {
    call.send().map_ok(|done| json!({"attempts": done.attempts(), "replayed": done.replayed()}))
}

async fn scenario(task: &Value) -> Result<Value, Error> {
    let url = task["url"].as_str().unwrap_or_default();
    let timeout = task["timeoutMs"].as_u64().map_or(Duration::MAX, Duration::from_millis);
    let builder = || Client::builder("sez_pub_test").base_url(url).timeout(timeout);
    let shop = builder().build()?;
    let input = test_data::order();
    let policy = RetryPolicy::default().initial_delay(Duration::from_millis(1));
    let as_asked =
        |call: Call<Order>| if task["retry"] == true { call.retry(&policy) } else { call };
    let order = || shop.orders().create(&input);
    let pay = |card| shop.orders().pay("order_1", &test_data::card(card));

    match task["scenario"].as_str().unwrap_or_default() {
        "keyed" => report(as_asked(order())).await,
        "read" => report(as_asked(shop.get("/test/read").decode_as().into())).await,
        "unkeyed" => {
            report(as_asked(shop.write_unkeyed(Method::POST, "/test/unkeyed").decode_as().into()))
                .await
        }
        "correct" => match pay("first").await {
            Ok(_) => Ok(json!("not declined")),
            Err(error) => report(pay("second").correcting(&error)).await,
        },
        "save" => Ok(json!(order().save()?)),
        "resume" => match serde_json::from_value(task["saved"].clone()) {
            Ok(saved) => report(shop.resume::<Order>(saved)).await,
            Err(error) => Ok(error.to_string().into()),
        },
        "drop" => {
            select(pin!(order().send()), gloo_timers::future::TimeoutFuture::new(1000)).await;
            Ok(json!("dropped"))
        }
        "small limit" => {
            report(builder().max_answer_size(10).build()?.orders().create(&input)).await
        }
        "proxy" => builder().proxy("http://127.0.0.1:1").build().map(|_| json!("built")),
        "cookie" => report(order().header("cookie", "a=b")).await,
        "hooks" => hooks(builder(), &policy).await,
        "list" => {
            let paging = Paging::items_at("").offset("skip");
            let (mut list, mut items) =
                (shop.get("/test/read").paginate::<u32>(paging), Vec::new());
            while let Some(item) = list.next().await {
                items.push(item?);
            }
            Ok(json!(items))
        }
        "journal" => {
            let (url, may_create) =
                (task["journal"].as_str().unwrap_or_default(), task["create"] != false);
            let journal = Journal::builder(url).create_tables(may_create).open().await?;
            let taps = (0..3).map(|_| journal.once("order", order()));
            let ids = Vec::from_iter(try_join_all(taps).await?.iter().map(|it| it.id.clone()));
            let pruned = match task["prune"] == true {
                true => journal.prune(Duration::from_hours(48)).await?,
                false => 0,
            };
            Ok(json!({"ids": ids, "pruned": pruned}))
        }
        "stages" => stages(task).await,
        _ => bulk_job(url).await,
    }
}

/// Places an order with a client that has every hook, and gives what they saw.
async fn hooks(builder: ClientBuilder, policy: &RetryPolicy) -> Result<Value, Error> {
    let attempts = Arc::<Mutex<Vec<Value>>>::default();
    let (seen, count) = (Arc::clone(&attempts), AtomicU32::new(0));
    let shop = builder
        .default_header("x-partner", "acme")
        .default_retry(policy)
        .on_request(move |headers| {
            let number = count.fetch_add(1, Relaxed);
            headers.insert("x-number", number.into());
            headers.insert("idempotency-key", (10_000_000 + number).into());
        })
        .on_attempt(move |attempt| {
            let status = attempt.http_status().map(|status| status.as_u16());
            let facts = json!([attempt.operation(), attempt.number(), status]);
            seen.lock().unwrap().push(facts);
        })
        .show_server_messages(true)
        .build()?;
    let error = shop.orders().create(&test_data::order()).await.err();
    Ok(json!({"attempts": *attempts.lock().unwrap(), "text": error.map(|error| error.to_string())}))
}

/// Opens the page's journal, and gives the stage of each of the task's `carts` and `entries`.
async fn stages(task: &Value) -> Result<Value, Error> {
    let journal = Journal::open("indexeddb://shop").await?;
    let mut stages = json!({});
    for table in ["carts", "entries"] {
        for name in task[table].as_array().into_iter().flatten().filter_map(Value::as_str) {
            let status = match table {
                "carts" => journal.cart_status(name).await,
                _ => journal.status(name).await,
            };
            stages[table][name] = match status {
                Ok(status) => status.map_or("none".into(), |it| it.state().to_string()).into(),
                Err(error) => format!("{:?}", error.kind()).into(),
            };
        }
    }
    Ok(stages)
}

/// Updates 60 products at once with a cached token, and gives the number of fetches.
async fn bulk_job(url: &str) -> Result<Value, Error> {
    let fetches = Arc::<AtomicU32>::default();
    let counter = fetches.clone();
    let credentials = Credentials::cached("connection-17", move || {
        let token = Token::new(format!("token-{}", counter.fetch_add(1, Relaxed)));
        async { Ok::<_, String>(token.expires_in(Duration::from_secs(3600))) }
    });
    let api =
        merchant_client::Client::builder(credentials).base_url(url).max_in_flight(6).build()?;
    let (patch, policy) = (ProductUpdate::new().title("Rooibos tea"), RetryPolicy::default());
    let update =
        |_| api.update_product("s", "p", &patch, new_idempotency_key()).retry(&policy).send();
    try_join_all((0..60).map(update)).await?;
    Ok(json!(fetches.load(Relaxed)))
}
