//! Storage that is refused, full or damaged.

use crate::chromium::Chromium;
use crate::shop::Shop;
use crate::shopper::*;
use crate::support::*;

const BROKEN: &str = "This page cannot take payments";

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn refused_storage_and_a_module_that_does_not_load_are_reported() {
    let shop = Shop::in_a_page().await;
    let block_site_data = json!({"profile.default_content_setting_values.cookies": 2});
    let shopper = Shopper::new(Chromium::with_preferences(&shop.url, block_site_data).await, shop);
    shopper.sees(BROKEN).await;
    assert_eq!(shopper.run("return submit.checkVisibility()").await, false);
    assert!(shopper.shop.fake.requests().is_empty());

    let shopper = Shopper::at_the_page().await;
    shopper.sees("Your cart").await;
    shopper.browser.devtools("Network.enable", json!({})).await;
    shopper.browser.devtools("Network.setBlockedURLs", json!({"urls": ["*.wasm"]})).await;
    shopper.reload().await;
    shopper.sees(BROKEN).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn full_storage_sends_nothing_and_a_success_that_cannot_be_saved_is_found_later() {
    let shopper = Shopper::with_no_provider().await;
    let fill = "IDBObjectStore.prototype.put = () => { throw new DOMException('full', 'QuotaExceededError') }";
    shopper.sees("Your cart").await;
    shopper.run(fill).await;
    shopper.pay(1, "good").await;
    shopper.sees("storage is full").await;
    assert!(shopper.shop.fake.requests().is_empty());

    shopper.reload().await;
    shopper.hold_responses("/pay").await;
    shopper.pay(1, "good").await;
    eventually("it is charged", async || shopper.shop.sold() == [1]).await;
    shopper.run(&format!("{fill}; letThrough()")).await;
    shopper.sees(CHECKING).await;
    assert!(!shopper.reads().await.contains(NOT_CHARGED));
    shopper.reload().await;
    shopper.sees_paid(1).await;
    assert_eq!(shopper.shop.sold(), [1]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn a_damaged_row_leaves_a_way_on_which_cleared_local_storage_does_not_lose() {
    let shopper = Shopper::with_no_provider().await;
    shopper.pay(1, "good").await;
    shopper.sees_paid(1).await;
    let damage = "const [done] = arguments, opening = indexedDB.open('shop');
        opening.onsuccess = () => {
            const change = opening.result.transaction('v2_carts', 'readwrite');
            const carts = change.objectStore('v2_carts');
            carts.getAllKeys().onsuccess = ({ target }) => carts.put('{', target.result[0]);
            change.oncomplete = () => done(opening.result.close());
        };";
    shopper.browser.page.execute_async(damage, vec![]).await.unwrap();
    shopper.reload().await;
    shopper.sees("We cannot tell whether this was paid").await;
    shopper.click("#another").await;
    shopper.pay(1, "bad").await;
    shopper.sees("Declined").await;
    shopper.run("localStorage.clear()").await;
    shopper.go_to("").await;
    shopper.sees("Declined").await;
    assert_eq!(shopper.shop.sold(), [1]);
}
