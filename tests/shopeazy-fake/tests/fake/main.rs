//! The fake in plain HTTP, without our clients.

mod contract;
mod control;
mod pages;
mod samples;
mod scripting;

use std::time::{Duration, SystemTime};

use reqwest::RequestBuilder;
use serde_json::{Value, json};
use shopeazy_fake::{
    Endpoint, FakeShopEazy, Fault, Method, Owner, RateLimit, Reply, StatusCode, route,
};

const ORDER: &str =
    r#"{"lines":[{"itemId":"item_456","quantity":1}],"customer":{"name":"Sipho Dlamini"}}"#;
const ORDERS: &str = "/v1/store/orders";
const PRODUCT: &str = "/v1/stores/store_1/products/prod_1";
const STORE_KEY: &str = "sez_pub_a";
const KEY: &str = "key-0001";
const HOUR: Duration = Duration::from_secs(3600);

fn request(url: &str, method: Method, path: &str, token: &str) -> RequestBuilder {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    client.request(method, format!("{url}{path}")).bearer_auth(token)
}

fn post(fake: &FakeShopEazy, path: &str) -> RequestBuilder {
    request(&fake.url(), Method::POST, path, STORE_KEY).header("Idempotency-Key", KEY)
}

fn order(fake: &FakeShopEazy) -> RequestBuilder {
    post(fake, ORDERS).body(ORDER)
}

fn keyless_update(fake: &FakeShopEazy, token: &str) -> RequestBuilder {
    request(&fake.url(), Method::PATCH, PRODUCT, token).json(&json!({"title": "Rooibos tea"}))
}

fn update(fake: &FakeShopEazy, token: &str) -> RequestBuilder {
    keyless_update(fake, token).header("Idempotency-Key", KEY)
}

/// The status, then the error code or the word `replay`; and the body.
async fn exchange(request: RequestBuilder) -> (String, Value) {
    let Ok(response) = request.send().await else { return ("no answer".into(), Value::Null) };
    let status = response.status().as_u16();
    let replay = response
        .headers()
        .get("idempotent-replay")
        .filter(|flag| *flag == "true")
        .map(|_| "replay");
    let body: Value = response.json().await.unwrap();
    let detail = body["error"]["code"].as_str().or(replay).unwrap_or_default();
    (format!("{status} {detail}").trim().to_owned(), body)
}

async fn outcome(request: RequestBuilder) -> String {
    exchange(request).await.0
}

/// The status, the kind of body, and the word `host` if the host's header is there.
async fn look(request: RequestBuilder) -> String {
    let response = request.send().await.unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let is_json = response.json::<Value>().await.is_ok();
    let is_html = headers["content-type"].as_bytes().starts_with(b"text/html");
    assert_ne!(is_json, is_html);
    let host = if headers.contains_key("x-vercel-error") { " host" } else { "" };
    format!("{status} {}{host}", if is_json { "json" } else { "html" })
}

fn pay(fake: &FakeShopEazy, key: &str, card: &str) -> RequestBuilder {
    let request = request(&fake.url(), Method::POST, "/v1/store/orders/order_1/pay", STORE_KEY);
    request.header("Idempotency-Key", key).json(&json!({ "card": card }))
}
