//! The native tests' fault table, and the faults that only a browser has.

use storefront_client::Advice::{CheckFirst, FixRequest, Retry};
use storefront_client::ErrorKind;
use tests::faults::table;
use tests::wire::answer;

use crate::chromium::Chromium;
use crate::support::*;
use crate::workerd::Workerd;

async fn check_table(host: &impl Host, scenario: &str) {
    for (mishap, kind, _, native_advice) in table() {
        let (in_doubt, advice) = match (scenario, native_advice) {
            ("read", Retry) => (false, Retry),
            ("read", _) => (false, FixRequest),
            ("keyed", Retry) => (true, Retry),
            _ => (true, CheckFirst),
        };
        let run = async |rig: &Rig, retry| {
            let mut task = rig.task(scenario, retry);
            task["timeoutMs"] = if kind == ErrorKind::Timeout { 1500 } else { 3000 }.into();
            host.run(task).await
        };
        // Every request meets it, since the browser may resend by itself.
        let rig = Rig::with(vec![mishap.clone(); 9]).await;
        let said = run(&rig, false).await;
        let expected = json!([format!("{kind:?}"), in_doubt, format!("{advice:?}"), 1]);
        let verdict = json!([said["kind"], said["inDoubt"], said["advice"], said["attempts"]]);
        assert_eq!(verdict, expected, "{scenario}: {said}, after {mishap:?}");
        assert!(rig.orders() <= 1, "{mishap:?}");

        if scenario == "keyed" {
            let rig = Rig::with([mishap.clone()]).await;
            let said = run(&rig, true).await;
            let is_placed = said["kind"].is_null();
            assert!(
                is_placed || advice != Retry && said["inDoubt"] == true,
                "{said}, after {mishap:?}"
            );
            assert_eq!(rig.orders(), usize::from(is_placed), "{said}, after {mishap:?}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn the_fault_table_holds_in_chromium() {
    let browser = Chromium::with_probe().await;
    for scenario in ["keyed", "read", "unkeyed"] {
        check_table(&browser, scenario).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and workerd"]
async fn the_fault_table_holds_for_a_keyed_write_in_workerd() {
    check_table(&Workerd::with_probe().await, "keyed").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target and Chromium"]
async fn what_the_browser_hides_leaves_a_write_in_doubt_and_done_once() {
    let browser = Chromium::with_probe().await;
    let no_cors = Mishap::AnswerAfterWork(b"HTTP/1.1 502 X\r\ncontent-length: 0\r\n\r\n".into());
    let rig = Rig::with([no_cors.clone(), no_cors]).await;
    let said = browser.run(rig.task("keyed", false)).await;
    assert_eq!((&said["kind"], &said["inDoubt"]), (&json!("Transport"), &json!(true)));
    assert_eq!(
        browser.run(rig.task("keyed", true)).await,
        json!({"attempts": 2, "replayed": true})
    );
    assert_eq!(rig.orders(), 2);

    // The first call leaves a connection, on whose loss the browser resends the second.
    let rig = Rig::with([Mishap::None, Mishap::LoseAnswer, answers(401, "")]).await;
    browser.run(rig.task("keyed", false)).await;
    let said = browser.run(rig.task("keyed", false)).await;
    assert_eq!((rig.wire.requests(), rig.orders()), (3, 2), "{said}");
    let verdict = json!([said["attempts"], said["refused"], said["inDoubt"], said["advice"]]);
    assert_eq!(verdict, json!([1, true, true, "CheckFirst"]));

    let rig = Rig::with([]).await;
    rig.fake.expose_headers(false);
    let day = std::time::Duration::from_secs(86_400);
    rig.fake.inject_all([Fault::FailAfterWork(StatusCode::BAD_GATEWAY), Fault::RateLimit(day)]);
    assert_eq!(
        browser.run(rig.task("keyed", true)).await,
        json!({"attempts": 3, "replayed": false})
    );
    assert_eq!(rig.orders(), 1);

    let rig = Rig::with([Mishap::Answer(answer(302, &["location: /test/read"], ""))]).await;
    let said = browser.run(rig.task("keyed", true)).await;
    assert_eq!((&said["advice"], rig.wire.requests()), (&json!("CheckFirst"), 1));

    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", closed.local_addr().unwrap());
    assert_eq!(browser.run(json!({"scenario": "keyed", "url": url})).await["kind"], "Transport");
}
