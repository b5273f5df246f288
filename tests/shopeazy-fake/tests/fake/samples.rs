//! Operations that are served from samples. Every path and field here is invented.

use crate::control::{control, set};
use crate::*;

const TOKEN: &str = "a-token";

fn operation(route: &str, body: Value) -> Value {
    let (method, path) = route.split_once(' ').unwrap();
    json!({"method": method, "path": path, "keyed": method != "GET", "status": 200, "body": body})
}

fn with(mut operation: Value, more: Value) -> Value {
    operation.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    operation
}

fn samples(api: &str, operations: impl IntoIterator<Item = Value>) -> Value {
    json!({"api": api, "operations": Value::from_iter(operations)})
}

async fn serving(api: &str, operations: impl IntoIterator<Item = Value>) -> FakeShopEazy {
    let fake = FakeShopEazy::start().await;
    fake.serve(&samples(api, operations).to_string());
    fake
}

async fn get(fake: &FakeShopEazy, path: &str, token: &str) -> Value {
    exchange(request(&fake.url(), Method::GET, path, token)).await.1
}

#[tokio::test]
async fn a_sampled_write_follows_the_table_of_keys() {
    let deletion = with(operation("DELETE /things/{id}", json!({})), json!({"status": 204}));
    let fake = serving("merchant", [deletion]).await;
    let keyless = |id: &str| request(&fake.url(), Method::DELETE, &format!("/things/{id}"), TOKEN);
    let delete = |id: &str| keyless(id).header("Idempotency-Key", KEY);

    assert_eq!(outcome(keyless("1")).await, "422 validation_error");
    fake.inject_at("DELETE /things/{id}", Fault::StayInFlight(1));
    assert_eq!(outcome(delete("1")).await, "no answer");
    assert_eq!(outcome(delete("1")).await, "409 in_flight");
    let replay = delete("1").send().await.unwrap();
    assert!(replay.status() == 204 && replay.headers()["idempotent-replay"] == "true");
    assert_eq!(outcome(delete("2")).await, "409 idempotency_key_reused");
    assert_eq!(fake.ledger().other_writes.len(), 1);
}

#[tokio::test]
async fn an_unkeyed_write_is_done_each_time() {
    let sign_up = with(operation("POST /sign-up", json!({})), json!({"keyed": false}));
    let fake = serving("storefront", [sign_up]).await;
    for _ in 0..2 {
        assert_eq!(outcome(post(&fake, "/sign-up")).await, "200");
    }
    assert_eq!(fake.ledger().other_writes.len(), 2);
}

#[tokio::test]
async fn any_later_page_is_empty() {
    let list = |path: &str, list| {
        with(operation(&format!("GET {path}"), json!({"data": [7]})), json!({ "list": list }))
    };
    let lists = [
        list("/pages", json!({"items": "/data", "parameter": "page", "first": 1})),
        list("/cursors", json!({"items": "/data", "parameter": "after"})),
    ];
    let fake = serving("merchant", lists).await;
    for path in ["/pages", "/pages?page=1", "/cursors?limit=5"] {
        assert_eq!(get(&fake, path, TOKEN).await, json!({"data": [7]}), "{path}");
    }
    for path in ["/pages?page=2", "/cursors?after=a"] {
        assert_eq!(get(&fake, path, TOKEN).await, json!({"data": []}), "{path}");
    }
}

#[tokio::test]
async fn a_literal_segment_beats_a_placeholder_and_each_api_has_its_own_routes() {
    let named = |path: &str| operation(&format!("GET {path}"), json!(path));
    let export = "/v1/stores/{store}/products/export";
    let fake = serving("merchant", ["/a/new", "/a/{id}.pdf", "/a/{id}", export].map(named)).await;
    fake.serve(&samples("storefront", [named("/a/{slug}")]).to_string());
    for (path, token, route) in [
        ("/a/new", TOKEN, "/a/new"),
        ("/a/7.pdf", TOKEN, "/a/{id}.pdf"),
        ("/a/7", TOKEN, "/a/{id}"),
        ("/a/new", STORE_KEY, "/a/{slug}"),
        ("/v1/stores/s/products/export", TOKEN, export),
    ] {
        assert_eq!(get(&fake, path, token).await, route);
    }
    assert_eq!(get(&fake, PRODUCT, TOKEN).await["id"], "prod_1");
}

#[tokio::test]
async fn an_own_route_lays_its_fields_over_the_sample_where_the_types_fit() {
    let product = json!({
        "id": "sample", "title": "sample", "note": "sample", "slug": "sample", "stock": 1,
        "price": {"cents": 1, "currency": "ZAR"}, "sizes": [{"name": "sample", "grams": 1}],
    });
    let product = operation("PATCH /v1/stores/{store}/products/{id}", product);
    let fake = serving("merchant", [with(product, json!({"optional": ["note", "slug"]}))]).await;
    let changes = json!({
        "title": null, "note": null, "stock": 0.5, "price": {"cents": 900},
        "sizes": [{"name": "small"}], "colour": "red",
    });
    let update = request(&fake.url(), Method::PATCH, PRODUCT, TOKEN).header("Idempotency-Key", KEY);
    let expected = json!({
        "id": "prod_1", "title": "sample", "note": null, "stock": 1, "colour": "red",
        "price": {"cents": 900, "currency": "ZAR"}, "sizes": [{"name": "small", "grams": 1}],
    });
    assert_eq!(exchange(update.json(&changes)).await.1, expected);
    assert_eq!(fake.ledger().product_updates[0].body, changes);
}

#[tokio::test]
async fn a_payment_keeps_its_page_and_the_tag_of_its_union() {
    let payment =
        operation(route::PAY_ORDER, json!({"status": "redirect", "redirectUrl": "sample"}));
    let placed = operation(route::CREATE_ORDER, json!({"id": 1, "total": 1}));
    let fake = serving("storefront", [placed, with(payment, json!({"tags": ["/status"]}))]).await;
    fake.use_payment_pages(true);
    exchange(request(&fake.url(), Method::POST, ORDERS, STORE_KEY).body(ORDER)).await;
    let (_, second) = exchange(order(&fake)).await;
    assert_eq!([&second["id"], &second["total"]], [2, 1]);

    let pay = request(&fake.url(), Method::POST, "/v1/store/orders/2/pay", STORE_KEY).body("{}");
    let (_, payment) = exchange(pay).await;
    assert_eq!(payment, json!({"status": "redirect", "redirectUrl": fake.pages()[0].url}));
    fake.complete_page("2");
    assert_eq!(fake.ledger().payments.len(), 1);
}

#[tokio::test]
async fn a_spec_that_requires_nothing_leaves_the_fakes_own_response_as_it_is() {
    let fake = serving("storefront", [operation(route::PAY_ORDER, json!({}))]).await;
    fake.use_payment_pages(true);
    // As a spec whose quantities are of the type `number` sends them.
    assert_eq!(outcome(post(&fake, ORDERS).body(ORDER.replace(":1}", ":1.0}"))).await, "201");
    let (_, payment) = exchange(pay(&fake, "key-0002", "a")).await;
    assert_eq!(payment, json!({"status": "created", "redirectUrl": fake.pages()[0].url}));
}

#[tokio::test]
async fn the_control_route_serves_all_of_the_samples_or_none() {
    let (fake, good) = (FakeShopEazy::start().await, operation("GET /a", json!(7)));
    for mistake in [json!({"status": 500}), json!({"path": "a"}), json!({"keyd": true})] {
        let body = samples("merchant", [good.clone(), with(good.clone(), mistake)]);
        assert_eq!(outcome(control(&fake, "serve", body)).await, "400 bad_control_request");
    }
    assert_eq!(outcome(request(&fake.url(), Method::GET, "/a", TOKEN)).await, "404");
    set(&fake, "serve", samples("merchant", [good])).await;
    assert_eq!(get(&fake, "/a", TOKEN).await, 7);
}
