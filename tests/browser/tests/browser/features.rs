//! The rest of the API, in both hosts.

use shopeazy_fake::{Fault, RateLimit, route};

use crate::chromium::Chromium;
use crate::support::*;
use crate::workerd::Workerd;

async fn check_hooks(host: &impl Host) {
    let rig = Rig::with([]).await;
    rig.fake.inject_at(route::CREATE_ORDER, Fault::KeyStoreDown);
    rig.fake.refuse(route::CREATE_ORDER, StatusCode::UNPROCESSABLE_ENTITY, "no", "Out of stock");
    let said = host.run(rig.task("hooks", false)).await;
    assert_eq!(said["attempts"], json!([["orders.create", 1, 503], ["orders.create", 2, 422]]));
    assert!(said["text"].as_str().unwrap().contains("Out of stock"), "{said}");

    let [first, second] = &rig.fake.requests()[..] else { panic!("not two requests") };
    assert_eq!(first.key(), second.key());
    for (request, number) in [(first, "0"), (second, "1")] {
        assert_eq!(
            [request.header("x-partner"), request.header("x-number")],
            [Some("acme"), Some(number)]
        );
    }
}

async fn check_features(host: &impl Host) {
    check_hooks(host).await;

    let rig = Rig::with([Mishap::None, coded(402, "card_declined")]).await;
    let mut resume = rig.task("resume", false);
    resume["saved"] = host.run(rig.task("save", false)).await;
    assert_eq!(host.run(resume.clone()).await["replayed"], false);
    assert_eq!(host.run(rig.task("correct", false)).await["attempts"], 1);
    assert_eq!(host.run(resume).await["replayed"], true);
    assert_eq!(
        (rig.orders(), &rig.fake.ledger().payments[0].body),
        (1, &json!({"card": "second"}))
    );

    rig.fake.respond("GET /test/read", |request, _| {
        Reply::new(StatusCode::OK, if request.query.is_empty() { json!([1, 2]) } else { json!([]) })
    });
    assert_eq!(host.run(rig.task("list", false)).await, json!([1, 2]));
    for (scenario, cause) in [("small limit", "size limit"), ("proxy", "`fetch` has no `proxy`")] {
        let said = host.run(rig.task(scenario, false)).await;
        assert!(said["text"].as_str().unwrap().contains(cause), "{said}");
    }

    let rig = Rig::with([]).await;
    rig.fake.revoke_token("token-0");
    rig.fake.limit_rate(RateLimit::per_second(15));
    assert_eq!(host.run(rig.task("bulk job", true)).await, json!(2));
    assert_eq!(rig.fake.ledger().product_updates.len(), 60);
    assert!((61..100).contains(&rig.wire.requests()), "{}", rig.wire.requests());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn hooks_saved_calls_corrections_lists_limits_tokens_and_pacing_work_in_chromium() {
    check_features(&Chromium::with_probe().await).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and workerd"]
async fn and_in_workerd() {
    check_features(&Workerd::with_probe().await).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn a_dropped_call_is_aborted_and_only_the_needed_headers_are_sent() {
    let (browser, rig) = (Chromium::with_probe().await, Rig::with([Mishap::Stall]).await);
    assert_eq!(browser.run(rig.task("drop", false)).await, "dropped");
    eventually("the connection is closed", async || rig.wire.closed() > 0).await;

    let said = browser.run(rig.task("cookie", false)).await;
    assert_eq!((&said["kind"], &said["inDoubt"]), (&json!("InvalidRequest"), &json!(false)));
    let [request] = &rig.fake.requests()[..] else { panic!("not one request") };
    assert!(!request.header("user-agent").unwrap().contains("shopeazy"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and workerd"]
async fn a_worker_sends_the_user_agent() {
    let (worker, rig) = (Workerd::with_probe().await, Rig::with([]).await);
    worker.run(rig.task("keyed", false)).await;
    assert!(rig.fake.requests()[0].header("user-agent").unwrap().contains("shopeazy"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn a_read_in_a_page_never_comes_from_the_cache() {
    let (browser, rig) = (Chromium::with_probe().await, Rig::with([]).await);
    rig.fake
        .respond("GET /test/read", |_, usual| usual.with_header("cache-control", "max-age=600"));
    for _ in 0..2 {
        browser.run(rig.task("read", false)).await;
    }
    assert_eq!(rig.fake.requests().len(), 2);
}
