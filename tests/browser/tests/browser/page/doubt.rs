//! A payment that does not simply succeed.

use std::time::Duration;

use crate::shopper::*;
use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn a_payment_whose_resend_by_the_browser_is_refused_is_paid() {
    let shopper = Shopper::with_no_provider().await;
    // Chromium itself resends after a 408.
    for fault in [
        Fault::FailAfterWork(StatusCode::REQUEST_TIMEOUT),
        Fault::Reject(StatusCode::PAYMENT_REQUIRED),
    ] {
        shopper.shop.fake.inject_at(route::PAY_ORDER, fault);
    }
    shopper.pay(1, "good").await;
    shopper.sees_paid(1).await;
    assert_eq!(shopper.shop.sold(), [1]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn a_new_store_key_does_not_pay_again_and_leaves_a_way_on() {
    let shopper = Shopper::with_no_provider().await;
    shopper.pay(1, "lost").await;
    shopper.sees(CHECKING).await;
    shopper.shop.deploy("sez_pub_next");
    shopper.reload().await;
    shopper.sees("contact us and quote ").await;
    shopper.run("card.value = 'good'").await;
    shopper.submit_anyway().await;
    shopper.click("#another").await;
    shopper.pay(2, "good").await;
    shopper.sees_paid(2).await;
    assert_eq!(shopper.shop.sold(), [2]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn a_tab_follows_the_others_decline_and_can_pay_next_day() {
    let shopper = Shopper::with_no_provider().await;
    shopper.fill_in("3", NAME, "good").await;
    let (first, second) = (shopper.tab().await, shopper.open_tab().await);
    shopper.pay(2, "bad").await;
    shopper.turn_to(&first).await;
    shopper.sees("Declined: No funds on <bad>.").await;
    shopper.sees_form_with(3).await;

    shopper.wait(Duration::from_hours(25)).await;
    shopper.reload().await;
    shopper.pay(3, "good").await;
    shopper.turn_to(&second).await;
    shopper.sees_paid(3).await;
    assert_eq!(shopper.shop.sold(), [3]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn a_decline_gives_way_to_an_earlier_card_that_pays_after_all() {
    let shopper = Shopper::with_no_provider().await;
    shopper.pay(1, "lost").await;
    shopper.sees(CHECKING).await;
    shopper.pay(1, "bad").await;
    shopper.sees("Declined: No funds on <bad>.").await;
    shopper.shop.fake.pay_by_transfer("order_1");
    shopper.sees_paid(1).await;
    assert_eq!(shopper.shop.sold(), [1]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn two_tabs_that_pay_at_once_on_a_first_visit_pay_once() {
    let shopper = Shopper::with_no_provider().await;
    shopper.shop.fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_secs(1)));
    let tabs = [shopper.tab().await, shopper.open_tab().await];
    for (tab, card) in tabs.iter().zip(["good", "spare"]) {
        shopper.turn_to(tab).await;
        shopper.fill_in("1", NAME, card).await;
        shopper
            .run("window.go = new BroadcastChannel('go'); go.onmessage = () => submit.click()")
            .await;
    }
    shopper.run("new BroadcastChannel('go').postMessage('')").await;
    for tab in &tabs {
        shopper.turn_to(tab).await;
        shopper.sees_paid(1).await;
    }
    assert_eq!((shopper.shop.sold(), shopper.shop.received("/pay")), (vec![1], 1));
}
