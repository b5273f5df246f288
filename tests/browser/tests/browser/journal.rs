//! The journal's store on IndexedDB.

use crate::chromium::Chromium;
use crate::support::*;
use crate::workerd::Workerd;

fn task(rig: &Rig, url: &str) -> Value {
    let mut task = rig.task("journal", false);
    task["journal"] = url.into();
    task
}

async fn fails(host: &impl Host, task: Value, kind: &str, cause: &str) {
    let said = host.run(task).await;
    assert!(said["kind"] == kind && said["text"].as_str().unwrap().contains(cause), "{said}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn an_action_happens_once_in_strict_transactions_until_it_is_pruned() {
    let (browser, rig) = (Chromium::with_probe().await, Rig::with([]).await);
    let watch = "window.durabilities = new Set();
        const begin = IDBDatabase.prototype.transaction;
        IDBDatabase.prototype.transaction = function (...all) {
            const transaction = begin.apply(this, all);
            durabilities.add(transaction.durability);
            return transaction;
        };";
    let run = async |script| browser.page.execute(script, vec![]).await.unwrap();
    run(watch).await;
    let mut task = task(&rig, "indexeddb://shop");
    task["prune"] = true.into();
    for _visit in 0..2 {
        assert_eq!(
            browser.run(task.clone()).await,
            json!({"ids": vec!["order_1"; 3], "pruned": 0})
        );
    }
    assert_eq!((rig.orders(), run("return [...durabilities]").await), (1, json!(["strict"])));

    rig.fake.advance_clock(std::time::Duration::from_hours(72));
    run("const now = Date.now; Date.now = () => now() + 72 * 3600e3").await;
    assert_eq!(browser.run(task.clone()).await["pruned"], 1);
    assert_eq!(browser.run(task).await["ids"][0], "order_2");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn a_bad_url_a_missing_journal_and_a_newer_one_are_refused() {
    let (browser, rig) = (Chromium::with_probe().await, Rig::with([]).await);
    for url in ["sqlite://shop.db", "indexeddb://", "indexeddb://shop?x=1"] {
        fails(&browser, task(&rig, url), "InvalidConfig", "indexeddb://").await;
    }
    let mut existing = task(&rig, "indexeddb://shop");
    existing["create"] = false.into();
    fails(&browser, existing, "Storage", "there is no journal").await;
    let databases = browser.page.execute("return indexedDB.databases()", vec![]).await;
    assert_eq!(databases.unwrap(), json!([]));

    let upgrade = "indexedDB.open('shop', 4).onsuccess = () => arguments[0]()";
    browser.page.execute_async(upgrade, vec![]).await.unwrap();
    fails(&browser, task(&rig, "indexeddb://shop"), "Storage", "version").await;
    assert_eq!(rig.wire.requests(), 0);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and workerd"]
async fn a_worker_is_told_that_it_has_no_indexeddb() {
    let (worker, rig) = (Workerd::with_probe().await, Rig::with([]).await);
    fails(&worker, task(&rig, "indexeddb://shop"), "Storage", "no IndexedDB here").await;
    assert_eq!(rig.wire.requests(), 0);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn full_storage_is_named_and_nothing_is_sent() {
    let (browser, rig) = (Chromium::with_probe().await, Rig::with([]).await);
    let origin = browser.page.current_url().await.unwrap();
    browser
        .devtools(
            "Storage.overrideQuotaForOrigin",
            json!({"origin": origin.as_str(), "quotaSize": 1}),
        )
        .await;
    fails(&browser, task(&rig, "indexeddb://shop"), "Storage", "QuotaExceededError").await;
    assert_eq!(rig.wire.requests(), 0);
}
