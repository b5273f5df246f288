//! What only the server's shop does.

use crate::shop::Shop;
use crate::shopper::*;
use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium"]
async fn a_payment_outlives_a_restart_of_the_shop_and_the_loss_of_its_cookie() {
    let mut shopper = Shopper::at(Shop::on_a_server().await).await;
    shopper.pay(2, "good").await;
    shopper.sees(PROVIDER).await;
    shopper.shop.restart().await;
    // As at a login, or when a bank's app opens another browser.
    shopper.browser.devtools("Network.clearBrowserCookies", json!({})).await;
    shopper.at_the_provider("#pay").await;
    shopper.sees_paid(2).await;
    shopper.go_to("").await;
    shopper.sees_paid(2).await;
    assert_eq!(shopper.shop.sold(), [2]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium"]
async fn a_review_leaves_a_way_on() {
    let shopper = Shopper::at(Shop::on_a_server().await).await;
    let reused = "idempotency_key_reused";
    shopper.shop.fake.refuse(route::PAY_ORDER, StatusCode::CONFLICT, reused, "It was used.");
    shopper.pay(2, "good").await;
    shopper.sees("contact us and quote order_1").await;
    shopper.click("#another").await;
    shopper.pay(3, "good").await;
    shopper.at_the_provider("#pay").await;
    shopper.sees_paid(3).await;
    assert_eq!(shopper.shop.sold(), [3]);
}
