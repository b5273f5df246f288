//! What only the server's shop does.

use crate::shop::Shop;
use crate::shopper::*;
use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium"]
async fn a_payment_outlives_a_restart_of_the_shop() {
    let mut shopper = Shopper::at(Shop::on_a_server().await).await;
    shopper.pay(2, "good").await;
    shopper.sees(PROVIDER).await;
    shopper.shop.restart().await;
    shopper.at_the_provider("#pay").await;
    shopper.sees_paid(2).await;
    assert_eq!(shopper.shop.sold(), [2]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium"]
async fn a_shopper_need_not_wait_for_a_check_and_a_review_leaves_a_way_on() {
    let shopper = Shopper::at(Shop::on_a_server().await).await;
    let reused = "idempotency_key_reused";
    shopper.shop.fake.refuse(route::PAY_ORDER, StatusCode::CONFLICT, reused, "It was used.");
    shopper.pay(2, "good").await;
    shopper.sees("contact us and quote order_1").await;
    shopper.click("#another").await;

    shopper.shop.answer_lookups(false);
    shopper.pay(3, "lost").await;
    shopper.sees(CHECKING).await;
    shopper.click("#retry").await;
    shopper.sees("Your last payment is being checked").await;
    shopper.sees_form_with(3).await;
    shopper.shop.answer_lookups(true);
    shopper.pay(3, "good").await;
    shopper.at_the_provider("#pay").await;
    shopper.sees_paid(3).await;
    assert_eq!(shopper.shop.sold(), [3]);
}
