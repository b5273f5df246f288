//! Journals that earlier releases left in IndexedDB.

use crate::chromium::Chromium;
use crate::shop::Shop;
use crate::shopper::Shopper;
use crate::support::*;

const STORE_0_1_2: &str = include_str!("page/store-0.1.2.json");
const STORE_0_2_0: &str = include_str!("page/store-0.2.0.json");
const STORE_V1: &str = include_str!("page/store-v1.json");

const RESTORE: &str = "const [tables, done] = arguments;
    const opening = indexedDB.open('shop', 'secret' in tables ? 2 : 1);
    opening.onupgradeneeded = () => Object.entries(tables).forEach(([name, rows]) => {
        const table = opening.result.createObjectStore(name);
        if (name === 'secret') table.put(rows, name);
        else rows.forEach((row) => table.put(row, JSON.parse(row).name));
    });
    opening.onsuccess = () => done(opening.result.close());";
const OPEN_AS_AN_OLD_TAB: &str = "const [done] = arguments, opening = indexedDB.open('shop', 2);
    opening.onsuccess = () => done('opened');
    opening.onerror = () => done(opening.error.name);";

/// Each stage or kind of error, and the names that have it after the migration.
const CARTS: [(&str, &str); 5] = [
    (
        "paid",
        "paid-acknowledged paid-yesterday inherited-paid reopened-paid-again two-orders-second-paid
        marked-paid marked-paid-unacknowledged once-paid review-held-by-once",
    ),
    ("started", "paid-unacknowledged paid-found-by-recovery"),
    (
        "in doubt",
        "in-doubt-charged in-doubt-not-charged in-doubt-then-declined inherited-in-doubt
        killed-while-paying two-orders-both-in-doubt review-cannot-ask review-other-store
        review-key-expired-acknowledged review-key-expired-charged review-question-succeeded",
    ),
    (
        "not paid",
        "declined reopened order-in-doubt marked-not-paid not-paid-acknowledged
        not-paid-unacknowledged",
    ),
    ("needs review", "review-unexplained once-in-doubt damaged-cart damaged-paid-cart"),
];
const ENTRIES: [(&str, &str); 4] = [
    (
        "done",
        "entry-done entry-inherited entry-marked-done entry-merchant-done entry-upload-done
        once-in-doubt/order once-paid/order once-paid/pay review-held-by-once/order
        review-held-by-once/pay",
    ),
    (
        "in doubt",
        "entry-in-doubt-applied entry-in-doubt-key-expired entry-in-doubt-not-applied
        entry-key-reused entry-killed entry-merchant-in-doubt entry-several-requests
        entry-stopped-by-decline entry-upload-in-doubt once-in-doubt/pay",
    ),
    ("Storage", "damaged-entry"),
    // It was declined, so nothing is done or in doubt.
    ("none", "entry-resting"),
];

async fn restore(browser: &Chromium, store: &str) {
    browser.page.execute_async(RESTORE, vec![store.parse().unwrap()]).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn the_store_of_0_1_2_moves_whole_or_not_at_all_and_then_shuts_an_old_tab_out() {
    let (mut task, mut expected) = (Rig::with([]).await.task("stages", false), json!({}));
    let old: Value = STORE_0_1_2.parse().unwrap();
    for (table, stages) in [("carts", &CARTS[..]), ("entries", &ENTRIES[..])] {
        for (stage, names) in stages {
            names.split_whitespace().for_each(|name| expected[table][name] = json!(stage));
        }
        task[table] = expected[table].as_object().unwrap().keys().cloned().collect();
        // A cart's claim on a name is all that the migration drops.
        for row in old[table].as_array().unwrap() {
            let row: Value = row.as_str().unwrap().parse().unwrap();
            let is_expected = expected[table].get(row["name"].as_str().unwrap()).is_some();
            assert!(is_expected || row["label"] == "checkout", "{}", row["name"]);
        }
    }
    let browser = Chromium::with_probe().await;
    restore(&browser, STORE_0_1_2).await;

    // An hour after it was written, and with room for only some of its rows.
    let fail_once = "Date.now = () => 1798860000e3;
        const put = IDBObjectStore.prototype.put;
        let count = 0;
        IDBObjectStore.prototype.put = function (...all) {
            if (++count === 40) throw new DOMException('full', 'QuotaExceededError');
            return put.apply(this, all);
        };";
    browser.page.execute(fail_once, vec![]).await.unwrap();
    assert_eq!(browser.run(task.clone()).await["kind"], "Storage");
    for _visit in 0..2 {
        assert_eq!(browser.run(task.clone()).await, expected);
    }
    let old_tab = browser.page.execute_async(OPEN_AS_AN_OLD_TAB, vec![]).await;
    assert_eq!(old_tab.unwrap(), "VersionError");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn the_store_of_0_2_0_opens_whole_and_then_shuts_an_old_tab_out() {
    let (mut task, mut expected) = (Rig::with([]).await.task("stages", false), json!({}));
    let old: Value = STORE_0_2_0.parse().unwrap();
    for row in old["v2_carts"].as_array().unwrap() {
        let row: Value = row.as_str().unwrap().parse().unwrap();
        let (name, label) = (row["name"].as_str().unwrap(), row["label"].as_str().unwrap());
        expected["carts"][name] = json!(match label.trim_end_matches("+events") {
            _ if name.starts_with("damaged") => "needs review",
            "notPaid" => "not paid",
            "inDoubt" => "in doubt",
            "needsReview" => "needs review",
            same => same,
        });
    }
    expected["entries"] = json!({ "entry-done": "done", "latest-in-doubt": "in doubt" });
    for table in ["carts", "entries"] {
        task[table] = expected[table].as_object().unwrap().keys().cloned().collect();
    }
    let browser = Chromium::with_probe().await;
    restore(&browser, STORE_0_2_0).await;
    // An hour after it was written.
    browser.page.execute("Date.now = () => 1798902600e3", vec![]).await.unwrap();
    assert_eq!(browser.run(task).await, expected);
    let old_tab = browser.page.execute_async(OPEN_AS_AN_OLD_TAB, vec![]).await;
    assert_eq!(old_tab.unwrap(), "VersionError");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn the_page_opens_its_purchases_of_version_1() {
    let shop = Shop::in_a_page().await;
    let shopper = Shopper::new(Chromium::at(&format!("{}blank", shop.url)).await, shop);
    restore(&shopper.browser, STORE_V1).await;
    // Both were sent to a server that is gone, so no lookup can settle them.
    for (path, cart) in [("", "purchase-2"), ("?purchase=1", "purchase-1")] {
        shopper.go_to(path).await;
        shopper.sees(&format!("contact us and quote {cart}")).await;
    }
    assert!(shopper.shop.fake.requests().is_empty());
    let old_tab = shopper.browser.page.execute_async(OPEN_AS_AN_OLD_TAB, vec![]).await;
    assert_eq!(old_tab.unwrap(), "VersionError");
}
