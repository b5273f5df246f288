//! The example page, as a shopper uses it.

use std::io::Read;
use std::time::Duration;

use fantoccini::Locator::Css;
use flate2::Compression;
use flate2::read::GzEncoder;

use crate::chromium::Chromium;
use crate::support::*;

const LARGEST_PAGE: usize = 200_000;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn a_double_click_a_decline_and_a_reload_make_one_order_and_one_payment() {
    let (fake, url) = browser_tests::checkout_page().await.unwrap();
    let browser = Chromium::at(&url).await;
    let page = &browser.page;
    let click =
        async |what| page.wait().for_element(Css(what)).await.unwrap().click().await.unwrap();
    let says = async |text: &str| {
        let status = async || page.find(Css("#status")).await.unwrap().text().await.unwrap();
        eventually(text, async || status().await == text).await;
    };
    let sent_to = |end| fake.requests().iter().filter(|it| it.path.ends_with(end)).count();

    fake.inject_at(route::CREATE_ORDER, Fault::Slow(Duration::from_secs(1)));
    click("#pay:enabled").await;
    click("#pay").await;
    eventually("both clicks are declined", async || sent_to("/pay") >= 2).await;
    says(&format!("Not paid: {}", browser_tests::NO_FUNDS)).await;

    // The declined card is not tried again.
    let declines = sent_to("/pay");
    page.refresh().await.unwrap();
    fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_secs(3600)));
    click("form:has(#pay:enabled) fieldset:enabled [value=good]").await;
    assert_eq!(sent_to("/pay"), declines);

    click("#pay").await;
    eventually("it is paying", async || !fake.ledger().payments.is_empty()).await;
    page.refresh().await.unwrap();
    fake.advance_clock(Duration::from_secs(3600));
    says("Paid. Thank you for order_1.").await;

    let ledger = fake.ledger();
    assert_eq!((ledger.orders.len(), ledger.payments.len()), (1, 1));
    assert_eq!(ledger.payments[0].body, json!({"card": "good"}));
}

#[test]
#[ignore = "needs the wasm target"]
fn the_page_is_at_most_200_kb() {
    let folder = browser_tests::build("checkout-page").unwrap();
    let module = std::fs::read(folder.join("checkout_page_bg.wasm")).unwrap();
    let size = GzEncoder::new(&*module, Compression::best()).read_to_end(&mut Vec::new()).unwrap();
    println!("The page is {size} bytes of gzipped WebAssembly");
    assert!(size <= LARGEST_PAGE, "{size}");
}
