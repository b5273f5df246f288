//! What a shopper can do at either example shop. Each test is judged by the money taken.

use std::time::Duration;

use crate::shop::Shop;
use crate::shopper::*;
use crate::support::*;

macro_rules! at_both_shops {
    ($($test:ident),* $(,)?) => {
        mod on_a_server {$(
            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs Chromium"]
            async fn $test() {
                super::$test(super::Shopper::at(super::Shop::on_a_server().await).await).await;
            }
        )*}
        mod in_a_page {$(
            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs the wasm target and Chromium"]
            async fn $test() {
                super::$test(super::Shopper::at_the_page().await).await;
            }
        )*}
    };
}

at_both_shops!(
    a_providers_page_can_be_left_continued_given_up_failed_and_paid,
    back_and_an_old_tab_are_still_the_paid_purchase,
    a_payment_being_checked_outlives_the_browser_and_is_followed_to_its_end,
    a_payment_that_never_arrived_ends_as_not_charged_with_the_form_kept,
    a_double_click_gets_the_result_of_a_slow_bank,
    each_decline_is_told_until_the_limit_of_orders_and_a_reload_sends_nothing,
    what_stops_a_payment_before_it_is_sent_is_put_in_a_shoppers_words,
);

async fn a_providers_page_can_be_left_continued_given_up_failed_and_paid(shopper: Shopper) {
    let (first, second) = (shopper.tab().await, shopper.open_tab().await);
    shopper.fill_in("5", NAME, "good").await;
    shopper.turn_to(&first).await;
    shopper.pay(2, "good").await;
    shopper.at_the_provider("#leave").await;
    shopper.sees(UNFINISHED).await;

    // An edit in the other tab meets the payment that is open.
    shopper.turn_to(&second).await;
    shopper.submit_anyway().await;
    shopper.sees("You have begun to pay for 2 × rooibos tea").await;
    shopper.click("#continue").await;
    shopper.sees(PROVIDER).await;
    shopper.back().await;
    shopper.sees(UNFINISHED).await;
    assert_eq!(shopper.shop.fake.pages().len(), 1);

    shopper.shop.answer_lookups(false);
    shopper.click("#restart").await;
    shopper.sees("We cannot check this payment now").await;
    shopper.shop.answer_lookups(true);
    shopper.click("#restart").await;
    shopper.sees(NOT_CHARGED).await;

    shopper.pay(3, "good").await;
    shopper.at_the_provider("#fail").await;
    shopper.sees("Declined: The payment failed.").await;
    shopper.sees_form_with(3).await;
    assert_eq!(shopper.shop.sold(), [0; 0]);

    shopper.pay(4, "good").await;
    shopper.at_the_provider("#pay").await;
    shopper.sees_paid(4).await;
    assert_eq!(shopper.shop.sold(), [4]);
}

async fn back_and_an_old_tab_are_still_the_paid_purchase(shopper: Shopper) {
    let (first, old) = (shopper.tab().await, shopper.open_tab().await);
    shopper.fill_in("5", NAME, "spare").await;
    shopper.turn_to(&first).await;
    shopper.pay(2, "good").await;
    shopper.at_the_provider("#pay").await;
    shopper.sees_paid(2).await;
    shopper.go_to("").await;
    shopper.sees_paid(2).await;
    shopper.click("#another").await;
    shopper.sees("Your cart").await;

    // The entry before the provider's is the one that showed the form.
    while shopper.browser.page.current_url().await.unwrap().as_str().starts_with(&shopper.shop.url)
    {
        shopper.back().await;
    }
    shopper.back().await;
    shopper.sees_paid(2).await;

    shopper.turn_to(&old).await;
    shopper.submit_anyway().await;
    shopper.sees_paid(2).await;
    shopper.click("#another").await;
    shopper.pay(3, "good").await;
    shopper.at_the_provider("#pay").await;
    shopper.sees_paid(3).await;
    assert_eq!((shopper.shop.sold(), shopper.shop.received("/pay")), (vec![2, 3], 2));
}

/// The card is charged at once, so the payment is started with no page to go to.
async fn a_payment_being_checked_outlives_the_browser_and_is_followed_to_its_end(
    mut shopper: Shopper,
) {
    shopper.shop.fake.use_payment_pages(false);
    shopper.shop.answer_lookups(false);
    shopper.pay(3, "good").await;
    shopper.sees(CHECKING).await;
    shopper.browser.restart().await;
    shopper.go_to("").await;
    shopper.sees("It is for 3 × rooibos tea. This page will tell you").await;
    shopper.shop.answer_lookups(true);
    shopper.sees_paid(3).await;
    assert_eq!(shopper.shop.sold(), [3]);
}

async fn a_payment_that_never_arrived_ends_as_not_charged_with_the_form_kept(shopper: Shopper) {
    shopper.shop.answer_lookups(false);
    shopper.pay(3, "lost").await;
    shopper.sees("You will not be charged twice").await;
    shopper.reload().await;
    shopper.sees(CHECKING).await;
    shopper.shop.answer_lookups(true);
    shopper.wait(A_WHILE).await;
    shopper.sees(NOT_CHARGED).await;
    shopper.sees_form_with(3).await;
    assert_eq!((shopper.shop.sold(), shopper.shop.received("/pay")), (vec![], 1));

    shopper.pay(3, "good").await;
    shopper.at_the_provider("#pay").await;
    shopper.sees_paid(3).await;
    assert_eq!(shopper.shop.sold(), [3]);
}

async fn a_double_click_gets_the_result_of_a_slow_bank(shopper: Shopper) {
    let double_click = "const button = document.querySelector('#submit');
        button.click();
        setTimeout(() => button.click(), 200)";
    shopper.shop.fake.use_payment_pages(false);
    shopper.shop.fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_secs(4)));
    shopper.fill_in("2", NAME, "bad").await;
    shopper.run(double_click).await;
    shopper.sees("Declined: No funds on <bad>.").await;

    shopper.shop.fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_secs(2)));
    shopper.fill_in("2", NAME, "good").await;
    shopper.run(double_click).await;
    shopper.sees_paid(2).await;
    assert_eq!((shopper.shop.sold(), shopper.shop.received("/pay")), (vec![2], 2));
}

async fn each_decline_is_told_until_the_limit_of_orders_and_a_reload_sends_nothing(
    shopper: Shopper,
) {
    for edit in 1..=20 {
        shopper.fill_in(&edit.to_string(), NAME, &format!("bad{edit}")).await;
        shopper.submit_anyway().await;
        shopper.sees(&format!("Declined: No funds on <bad{edit}>.")).await;
    }
    shopper.reload().await;
    shopper.sees("Declined: No funds on <bad20>.").await;
    shopper.sees_form_with(20).await;
    shopper.pay(21, "good").await;
    shopper.sees("contact us and quote order_20").await;
    assert_eq!((shopper.shop.sold(), shopper.shop.received("/pay")), (vec![], 20));

    shopper.click("#another").await;
    shopper.until("return document.querySelector('#name').value === ''").await;
    shopper.pay(21, "good").await;
    shopper.at_the_provider("#pay").await;
    shopper.sees_paid(21).await;
    assert_eq!(shopper.shop.sold(), [21]);
}

async fn what_stops_a_payment_before_it_is_sent_is_put_in_a_shoppers_words(shopper: Shopper) {
    let fake = &shopper.shop.fake;
    for (quantity, name, words) in
        [("2.0", NAME, "Please enter a whole number"), ("2", "   ", "Please enter your name")]
    {
        shopper.fill_in(quantity, name, "good").await;
        shopper.click("#submit").await;
        shopper.sees(words).await;
    }
    assert!(fake.requests().is_empty());

    fake.refuse(route::CREATE_ORDER, StatusCode::UNPROCESSABLE_ENTITY, "sold_out", "Sold out.");
    shopper.pay(2, "good").await;
    shopper.sees("The order was refused: Sold out.").await;

    fake.set_outage(true);
    shopper.pay(2, "good").await;
    shopper.sees("You have not been charged. Please try again in a minute.").await;
    fake.set_outage(false);

    fake.refuse(route::CREATE_ORDER, StatusCode::UNAUTHORIZED, "unauthorized", "Bad store key.");
    shopper.pay(2, "good").await;
    shopper.sees("You have not been charged. We cannot take payments at the moment.").await;

    // An earlier decline must not hide the reason.
    shopper.pay(1, "bad").await;
    shopper.sees("Declined").await;
    fake.inject_at(route::CREATE_ORDER, Fault::RateLimit(Duration::from_secs(600)));
    shopper.pay(2, "good").await;
    shopper.sees("You have not been charged. Please try again in 10 min.").await;
    shopper.sees_form_with(2).await;
    assert_eq!((shopper.shop.sold(), shopper.shop.received("/pay")), (vec![], 1));
}
