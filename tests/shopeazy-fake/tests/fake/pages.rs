//! The stand-ins: a provider's page, its webhook, and reading an order.

use reqwest::redirect::Policy;
use shopeazy_fake::PageState;
use wiremock::MockServer;

use crate::control::{control, read, set};
use crate::*;

fn lookup(fake: &FakeShopEazy, store_key: &str) -> RequestBuilder {
    request(&fake.url(), Method::GET, "/_fake/orders/order_1", store_key)
}

/// How `order_1` reads, and how many payments were taken.
async fn standing(fake: &FakeShopEazy) -> String {
    let order = exchange(lookup(fake, STORE_KEY)).await.1;
    assert_eq!(order["id"], "order_1");
    format!("{} {}", order["status"].as_str().unwrap(), fake.ledger().payments.len())
}

async fn with_an_order(uses_pages: bool) -> FakeShopEazy {
    let fake = FakeShopEazy::start().await;
    fake.use_payment_pages(uses_pages);
    assert_eq!(outcome(order(&fake)).await, "201");
    fake
}

/// Presses a button as a browser does, and gives where it is sent.
async fn press(page: &str, button: &str) -> String {
    let browser = reqwest::Client::builder().no_proxy().redirect(Policy::none()).build().unwrap();
    let response = browser.post(format!("{page}/{button}")).header("origin", "null").send().await;
    response.unwrap().headers()["location"].to_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_page_takes_the_money_once_even_after_it_has_failed() {
    let fake = with_an_order(true).await;
    let first = exchange(pay(&fake, "key-0002", "a")).await;
    assert_eq!(first.1["redirectUrl"], fake.pages()[0].url);
    assert_eq!(exchange(pay(&fake, "key-0002", "a")).await, ("200 replay".into(), first.1));
    assert_eq!((standing(&fake).await, fake.pages().len()), ("open 0".into(), 1));

    fake.fail_page("order_1");
    assert_eq!(standing(&fake).await, "failed 0");
    fake.complete_page("order_1");
    fake.fail_page("order_1");
    fake.complete_page("order_1");
    assert_eq!((standing(&fake).await, fake.pages()[0].state), ("paid 1".into(), PageState::Paid));
    assert_eq!(fake.ledger().payments[0].key.as_deref(), Some("key-0002"));
}

#[tokio::test]
async fn each_page_of_an_order_can_take_money() {
    let fake = with_an_order(true).await;
    fake.decline_card("empty");
    assert_eq!(outcome(pay(&fake, "key-0002", "empty")).await, "402 card_declined");
    assert_eq!(outcome(pay(&fake, "key-0002", "a")).await, "200");
    fake.fail_page("order_1");
    assert_eq!(outcome(pay(&fake, "key-0003", "b")).await, "200");
    assert_eq!(standing(&fake).await, "open 0");
    fake.complete_page("order_1");
    press(&fake.pages()[0].url, "pay").await;
    let cards = Vec::from_iter(fake.ledger().payments.iter().map(|it| it.body["card"].clone()));
    assert_eq!(cards, ["b", "a"]);
}

#[tokio::test]
async fn a_decline_can_come_as_a_2xx() {
    let fake = with_an_order(true).await;
    let declined = || Reply::new(StatusCode::CREATED, json!({"status": "declined"}));
    fake.respond(route::PAY_ORDER, move |_, _| declined());
    assert_eq!(outcome(pay(&fake, "key-0002", "a")).await, "201");
    fake.fail_page("order_1");
    assert_eq!(standing(&fake).await, "failed 0");
}

#[tokio::test]
async fn a_browser_is_sent_back_and_the_webhook_names_the_order() {
    let (fake, app) = (with_an_order(true).await, MockServer::start().await);
    fake.send_webhooks_to(app.uri() + "/webhook");
    let back = app.uri() + "/back?cart=17";
    let payment = request(&fake.url(), Method::POST, "/v1/store/orders/order_1/pay", STORE_KEY);
    assert_eq!(outcome(payment.json(&json!({"returnUrl": back}))).await, "200");
    let page = fake.pages().remove(0).url;
    for (button, then) in [("leave", "open 0"), ("fail", "failed 0"), ("pay", "paid 1")] {
        assert_eq!(
            (press(&page, button).await, standing(&fake).await),
            (back.clone(), then.into())
        );
    }
    let both = async {
        while app.received_requests().await.unwrap().len() < 2 {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), both).await.unwrap();
    for call in app.received_requests().await.unwrap() {
        assert_eq!(call.body_json::<Value>().unwrap(), json!({"orderId": "order_1"}));
    }
}

#[tokio::test]
async fn an_orders_id_and_a_return_url_stay_text() {
    let fake = FakeShopEazy::start().await;
    fake.use_payment_pages(true);
    fake.respond(route::CREATE_ORDER, |_, usual| usual.with_field("id", "<b>"));
    assert_eq!(outcome(order(&fake)).await, "201");
    let payment = request(&fake.url(), Method::POST, "/v1/store/orders/%3Cb%3E/pay", STORE_KEY);
    assert_eq!(outcome(payment.json(&json!({"returnUrl": "javascript:\n1"}))).await, "200");
    let page = fake.pages().remove(0).url;
    let html = request(&page, Method::GET, "", "").send().await.unwrap().text().await.unwrap();
    assert!(html.contains("for &lt;b> is") && html.contains("/pay\">Pay<"), "{html}");
    assert_eq!(press(&page, "leave").await, page);
    assert_eq!(look(request(&page, Method::GET, "0", "")).await, "404 html");
}

#[tokio::test]
async fn a_cancelled_order_is_refused_and_a_transfer_still_pays_it() {
    let fake = with_an_order(false).await;
    fake.cancel_order("order_1", StatusCode::GONE);
    assert_eq!(outcome(pay(&fake, "key-0002", "a")).await, "410 fake_order_cancelled");
    assert_eq!(standing(&fake).await, "failed 0");
    fake.pay_by_transfer("order_1");
    assert_eq!(standing(&fake).await, "paid 1");
}

#[tokio::test]
async fn a_lookup_is_served_like_the_api_but_takes_only_faults_aimed_at_it() {
    let fake = with_an_order(false).await;
    fake.inject(Fault::FailAndForget(StatusCode::INTERNAL_SERVER_ERROR));
    fake.inject_at(route::READ_ORDER, Fault::Reject(StatusCode::FORBIDDEN));
    assert_eq!(outcome(lookup(&fake, STORE_KEY)).await, "403");
    assert_eq!(standing(&fake).await, "open 0");
    assert_eq!(outcome(pay(&fake, "key-0002", "a")).await, "500");
    assert_eq!(standing(&fake).await, "paid 1");

    assert_eq!(outcome(lookup(&fake, "a-merchant-token")).await, "401");
    let from_a_page = lookup(&fake, "sez_pub_rotated").header("origin", "null").send().await;
    let from_a_page = from_a_page.unwrap().error_for_status().unwrap();
    assert_eq!(from_a_page.headers()["access-control-allow-origin"], "*");
    fake.set_outage(true);
    assert_eq!(look(lookup(&fake, STORE_KEY)).await, "503 html host");
    fake.reset();
    assert_eq!(outcome(lookup(&fake, STORE_KEY)).await, "404");
    fake.limit_rate(RateLimit::per_second(0));
    assert!(outcome(lookup(&fake, STORE_KEY)).await.starts_with("429"));
}

#[tokio::test]
async fn all_of_it_can_be_said_in_json() {
    let fake = FakeShopEazy::start().await;
    set(&fake, "reset", json!({"setUpToo": true})).await;
    set(&fake, "payment-pages", json!({"on": true})).await;
    assert_eq!(outcome(order(&fake)).await, "201");
    let url = exchange(pay(&fake, "key-0002", "a")).await.1["redirectUrl"].clone();
    assert!(url.as_str().unwrap().starts_with(&fake.url()));
    for (name, then) in
        [("fail-page", "failed 0"), ("complete-page", "paid 1"), ("transfer", "paid 2")]
    {
        set(&fake, name, json!({"orderId": "order_1"})).await;
        assert_eq!(standing(&fake).await, then);
        let unknown = control(&fake, name, json!({"orderId": "order_9"}));
        assert_eq!(outcome(unknown).await, "400 bad_control_request");
    }
    let page = json!({"id": fake.pages()[0].id, "orderId": "order_1", "url": url, "state": "paid"});
    assert_eq!(read(&fake, "pages").await, json!([page]));
    set(&fake, "cancel-order", json!({"orderId": "order_1", "status": 409})).await;
    assert_eq!(outcome(pay(&fake, "key-0003", "a")).await, "409 fake_order_cancelled");

    // No page ends after this, so nothing is sent to any of them.
    for url in ["http://shop.invalid/", "http://localhost@shop.invalid/", "https://localhost/", "/"]
    {
        let refused = control(&fake, "webhooks", json!({"url": url}));
        assert_eq!(outcome(refused).await, "400 bad_control_request", "{url}");
    }
    set(&fake, "webhooks", json!({"url": fake.url()})).await;
}

#[tokio::test]
async fn a_debit_takes_no_money_until_its_page_is_completed_and_can_bounce() {
    let fake = with_an_order(true).await;
    outcome(pay(&fake, "key-0002", "a")).await;
    press(&fake.pages()[0].url, "debit").await;
    assert_eq!(
        (standing(&fake).await, fake.pages()[0].state),
        ("processing 0".into(), PageState::Processing)
    );
    fake.fail_page("order_1");
    assert_eq!(standing(&fake).await, "failed 0");
    set(&fake, "leave-processing", json!({"orderId": "order_1"})).await;
    assert_eq!(standing(&fake).await, "processing 0");
    fake.complete_page("order_1");
    fake.leave_processing("order_1");
    assert_eq!(standing(&fake).await, "paid 1");
}

#[tokio::test]
async fn a_part_of_the_total_is_no_payment() {
    let fake = with_an_order(false).await;
    set(&fake, "pay-in-part", json!({"orderId": "order_1"})).await;
    assert_eq!(standing(&fake).await, "part_paid 0");
    fake.pay_by_transfer("order_1");
    assert_eq!(standing(&fake).await, "paid 1");
}

#[tokio::test]
async fn a_lookup_that_lags_sees_each_change_that_much_later() {
    let fake = with_an_order(false).await;
    set(&fake, "lag-lookups", json!({"seconds": 3600})).await;
    fake.leave_processing("order_1");
    fake.advance_clock(HOUR / 2);
    fake.pay_by_transfer("order_1");
    for expected in ["open 1", "processing 1", "paid 1"] {
        assert_eq!(standing(&fake).await, expected);
        fake.advance_clock(HOUR / 2);
    }
}
