//! A reload or a sleep in the middle of paying.

use std::time::Duration;

use crate::shopper::*;
use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn after_a_reload_while_paying_the_page_says_what_is_so_and_keeps_the_form() {
    let shopper = Shopper::with_no_provider().await;
    shopper.hold_responses("/orders").await;
    shopper.pay(3, "good").await;
    eventually("it is ordered", async || shopper.shop.received("/orders") == 1).await;
    shopper.sees("Your payment is under way").await;
    shopper.reload().await;
    shopper.wait(Duration::from_mins(1)).await;
    shopper.sees(NOT_CHARGED).await;
    shopper.sees_form_with(3).await;
    assert_eq!(shopper.shop.received("/pay"), 0);

    shopper.hold_responses("/pay").await;
    shopper.pay(3, "good").await;
    eventually("it is charged", async || shopper.shop.sold() == [3]).await;
    shopper.reload().await;
    shopper.sees_paid(3).await;
    assert_eq!((shopper.shop.sold(), shopper.shop.fake.ledger().orders.len()), (vec![3], 1));
}

/// As when a laptop sleeps: the wall clock moves, and `performance.now` does not.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn a_tab_that_wakes_hours_later_does_not_charge() {
    let shopper = Shopper::with_no_provider().await;
    shopper.hold_responses("/orders").await;
    shopper.pay(1, "good").await;
    eventually("it is ordered", async || shopper.shop.received("/orders") == 1).await;
    shopper.wait(Duration::from_hours(3)).await;
    shopper.run("letThrough()").await;
    shopper.sees(NOT_CHARGED).await;
    assert_eq!(shopper.shop.received("/pay"), 0);
}
