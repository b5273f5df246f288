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
    a_double_click_and_a_second_tab_get_the_result_of_a_slow_bank,
    a_page_that_was_given_up_is_never_called_unpaid_and_a_second_payment_is_told,
    a_debit_is_followed_and_a_part_payment_needs_a_person,
    each_decline_is_told_until_the_limit_of_orders_and_a_reload_sends_nothing,
    what_stops_a_payment_before_it_is_sent_is_put_in_a_shoppers_words,
    a_payment_that_is_refused_gives_its_reason_or_its_wait,
);

async fn a_providers_page_can_be_left_continued_given_up_failed_and_paid(shopper: Shopper) {
    let (first, second) = (shopper.tab().await, shopper.open_tab().await);
    shopper.fill_in("5", NAME, "good").await;
    shopper.sees("Total: R225").await;
    shopper.turn_to(&first).await;
    shopper.pay(2, "good").await;
    shopper.at_the_provider("#leave").await;
    shopper.sees(UNFINISHED).await;

    // An edit in the other tab meets the payment that is open.
    shopper.turn_to(&second).await;
    shopper.submit_anyway().await;
    shopper.sees("You have begun to pay for 2 × rooibos tea (R90)").await;
    shopper.sees(NOT_USED).await;
    shopper.click("#continue").await;
    shopper.sees(PROVIDER).await;
    shopper.back().await;
    shopper.sees(UNFINISHED).await;
    assert_eq!(shopper.shop.fake.pages().len(), 1);

    // A poll must not take the button away before the click.
    shopper.run("window.button = document.querySelector('#restart')").await;
    shopper.shop.answer_lookups(false);
    shopper.run("button.click()").await;
    shopper.sees("We cannot check this payment now").await;
    shopper.shop.answer_lookups(true);
    shopper.sees("Paying on both would charge you twice").await;
    assert!(!shopper.reads().await.contains("We cannot check"));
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

    shopper.go_to("no/such/page").await;
    shopper.sees("The shop has no such page").await;
    shopper.click("#home").await;
    shopper.pay(3, "good").await;
    shopper.at_the_provider("#pay").await;
    shopper.sees_paid(3).await;

    shopper.turn_to(&old).await;
    shopper.submit_anyway().await;
    shopper.sees(NOT_USED).await;
    shopper.sees_paid(2).await;
    shopper.click("#another").await;
    shopper.sees("Your cart").await;
    assert_eq!((shopper.shop.sold(), shopper.shop.received("/pay")), (vec![2, 3], 2));
}

async fn a_page_that_was_given_up_is_never_called_unpaid_and_a_second_payment_is_told(
    shopper: Shopper,
) {
    let fake = &shopper.shop.fake;
    shopper.pay(2, "good").await;
    shopper.at_the_provider("#leave").await;
    shopper.click("#restart").await;
    shopper.pay(3, "good").await;
    shopper.at_the_provider("#leave").await;
    shopper.click("#restart").await;
    shopper.sees(NOT_CHARGED).await;

    // The first page is paid. Its webhook is lost, and the provider returns with a POST.
    fake.send_webhooks_to(format!("{}/lost", fake.url()));
    shopper.shop.answer_lookups(false);
    fake.complete_page("order_1");
    let back = fake.ledger().payments[0].body["returnUrl"].clone();
    shopper.browser.page.goto(&fake.pages()[0].url).await.unwrap();
    let post = format!("document.forms[0].action = {back}; document.forms[0].submit()");
    shopper.run(&post).await;
    shopper.sees(CHECKING).await;
    shopper.shop.answer_lookups(true);
    shopper.sees_paid(2).await;

    fake.complete_page("order_2");
    shopper.sees("2 payments were taken for this purchase. We owe you a refund for order_2").await;
    assert_eq!(shopper.shop.sold(), [2, 3]);
}

async fn a_debit_is_followed_and_a_part_payment_needs_a_person(shopper: Shopper) {
    shopper.pay(2, "good").await;
    shopper.at_the_provider("#debit").await;
    shopper.sees("Your bank is sending the money for 2 × rooibos tea (R90)").await;
    shopper.run("document.querySelector('#card').value = 'spare'").await;
    shopper.submit_anyway().await;
    shopper.sees(NOT_USED).await;

    shopper.shop.fake.pay_in_part("order_1");
    shopper.sees("contact us and quote order_1").await;
    shopper.shop.fake.complete_page("order_1");
    shopper.sees_paid(2).await;
    assert_eq!((shopper.shop.sold(), shopper.shop.received("/pay")), (vec![2], 1));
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
    shopper.sees("It is for 3 × rooibos tea (R135). This page will tell you").await;
    shopper.shop.answer_lookups(true);
    shopper.sees_paid(3).await;
    assert_eq!(shopper.shop.sold(), [3]);
}

async fn a_payment_that_never_arrived_ends_as_not_charged_with_the_form_kept(shopper: Shopper) {
    shopper.shop.answer_lookups(false);
    shopper.pay(3, "lost").await;
    shopper.sees("You will not be charged twice").await;
    shopper.pay(4, "good").await;
    shopper.sees("This card was not used").await;
    shopper.sees("It is for 3 × rooibos tea").await;
    shopper.reload().await;
    shopper.sees(CHECKING).await;
    shopper.click("#card").await;
    shopper.shop.answer_lookups(true);
    shopper.wait(A_WHILE).await;
    shopper.sees(NOT_CHARGED).await;
    shopper.sees_form_with(4).await;
    assert_eq!(shopper.run("return document.activeElement.id").await, "card");
    assert_eq!((shopper.shop.sold(), shopper.shop.received("/pay")), (vec![], 1));

    shopper.pay(3, "good").await;
    shopper.at_the_provider("#pay").await;
    shopper.sees_paid(3).await;
    assert_eq!(shopper.shop.sold(), [3]);
}

async fn a_double_click_and_a_second_tab_get_the_result_of_a_slow_bank(shopper: Shopper) {
    let double_click = "const button = document.querySelector('#submit');
        button.click();
        setTimeout(() => button.click(), 200)";
    shopper.shop.fake.use_payment_pages(false);
    shopper.shop.fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_secs(1)));
    shopper.fill_in("2", NAME, "bad").await;
    shopper.run(double_click).await;
    shopper.sees("Declined: No funds on <bad>.").await;

    // The same quantity with another card, while the first tab waits for the bank.
    let (first, second) = (shopper.tab().await, shopper.open_tab().await);
    shopper.fill_in("2", NAME, "spare").await;
    shopper.turn_to(&first).await;
    shopper.shop.fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_secs(2)));
    shopper.fill_in("2", NAME, "good").await;
    shopper.run("setTimeout(() => document.querySelector('#submit').click(), 100)").await;
    shopper.turn_to(&second).await;
    eventually("it is sent", async || shopper.shop.received("/pay") == 2).await;
    shopper.submit_anyway().await;
    shopper.sees_paid(2).await;
    shopper.sees(NOT_USED).await;
    assert_eq!((shopper.shop.sold(), shopper.shop.received("/pay")), (vec![2], 2));
}

async fn each_decline_is_told_until_the_limit_of_orders_and_a_reload_sends_nothing(
    shopper: Shopper,
) {
    // The server's page after each would wait a second for its lookups.
    let post = "const { pay } = document.forms, body = new URLSearchParams(new FormData(pay));
        return fetch(pay.action, { method: 'POST', body, redirect: 'manual' }).then(() => true)";
    for edit in 1..=20 {
        shopper.fill_in(&edit.to_string(), NAME, &format!("bad{edit}")).await;
        if shopper.shop.is_page() {
            shopper.submit_anyway().await;
            shopper.sees(&format!("Declined: No funds on <bad{edit}>.")).await;
        } else {
            shopper.run(post).await;
        }
    }
    shopper.reload().await;
    shopper.sees("Declined: No funds on <bad20>.").await;
    shopper.sees_form_with(20).await;
    shopper.wait(A_WHILE).await;
    shopper.pay(21, "good").await;
    shopper.sees("This purchase was changed too often").await;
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
    shopper.sees("It was refused: Sold out.").await;

    fake.set_outage(true);
    shopper.pay(2, "good").await;
    shopper.sees("You have not been charged. Please try again in a minute.").await;
    fake.set_outage(false);

    fake.refuse(route::CREATE_ORDER, StatusCode::UNAUTHORIZED, "unauthorized", "Bad store key.");
    shopper.pay(2, "good").await;
    shopper.sees("You have not been charged. We cannot take payments at the moment.").await;

    // An earlier decline must not hide a reason.
    shopper.pay(1, "bad").await;
    shopper.sees("Declined").await;
    fake.inject_at(route::CREATE_ORDER, Fault::RateLimit(Duration::from_secs(600)));
    shopper.pay(2, "good").await;
    shopper.sees("Please try again in 10 min.").await;
    shopper.sees_form_with(2).await;
    assert_eq!((shopper.shop.sold(), shopper.shop.received("/pay")), (vec![], 1));
}

async fn a_payment_that_is_refused_gives_its_reason_or_its_wait(shopper: Shopper) {
    // In a page, a payment that was sent is in doubt whatever its response.
    let verdict = if shopper.shop.is_page() { CHECKING } else { NOT_CHARGED };
    shopper.pay(2, "invalid").await;
    shopper.sees("It was refused: The card has no date.").await;
    shopper.sees(verdict).await;

    shopper.shop.fake.inject_at(route::PAY_ORDER, Fault::RateLimit(Duration::from_secs(300)));
    shopper.pay(2, "good").await;
    shopper.sees("Our payment service is busy. Please try again in 5 min.").await;
    shopper.sees(verdict).await;
    assert_eq!(shopper.shop.sold(), [0; 0]);
}
