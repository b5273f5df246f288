//! What only another process can show: a kill, the environment, and a short soak.

use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use shopeazy_fake::Fault;
use tempfile::TempDir;

use crate::support::*;

async fn payer(rig: &Rig, folder: &TempDir) -> Command {
    let order = rig.create().await.unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_payer"));
    command.args([&rig.fake.url(), &order.id]).arg(folder.path().join("payment.json"));
    command
}

async fn finish(mut command: Command) -> String {
    let Output { stdout, stderr, .. } =
        tokio::task::spawn_blocking(move || command.output()).await.unwrap().unwrap();
    String::from_utf8([stdout, stderr].concat()).unwrap()
}

#[tokio::test]
async fn a_payment_killed_midway_is_finished_by_another_process() {
    let (rig, folder) = (Rig::start().await, TempDir::new().unwrap());
    let mut command = payer(&rig, &folder).await;
    let an_hour = Duration::from_secs(3600);
    rig.fake.inject(Fault::Slow(an_hour));

    let mut first = command.spawn().unwrap();
    while rig.fake.ledger().payments.is_empty() && first.try_wait().unwrap().is_none() {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    first.kill().unwrap();
    assert!(!first.wait().unwrap().success());

    rig.fake.advance_clock(an_hour);
    assert_eq!(finish(command).await, "replayed: true\n");
    assert_eq!(rig.fake.ledger().payments.len(), 1);
}

#[tokio::test]
async fn loopback_bypasses_the_proxy_in_the_environment() {
    let (rig, proxy, folder) = (Rig::start().await, Rig::start().await, TempDir::new().unwrap());
    let mut command = payer(&rig, &folder).await;
    command.env_remove("NO_PROXY").env_remove("no_proxy");
    command.envs(["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, &proxy.wire.url)));
    assert_eq!(finish(command).await, "replayed: false\n");
    assert_eq!(proxy.wire.connections(), 0);
}

#[tokio::test]
async fn a_short_soak_agrees_with_the_ledger() {
    tests::soak::run(Path::new(env!("CARGO_BIN_EXE_soak")), 600, true).await.unwrap();
}

fn probe(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_probe"));
    command.args(arguments);
    command
}

#[cfg(unix)]
#[tokio::test]
async fn the_two_sides_of_a_fork_make_different_keys() {
    let keys = finish(probe(&["fork"])).await;
    let [parent, child] = keys.lines().collect::<Vec<_>>()[..] else { panic!("{keys}") };
    assert_ne!(parent, child);
}

#[cfg(unix)]
#[tokio::test]
async fn after_a_blocking_call_both_sides_of_a_fork_go_on() {
    let (rig, mut command) = (Rig::start().await, probe(&["fork-and-call"]));
    command.env("SHOPEAZY_STORE_KEY", "sez_pub_test").env("SHOPEAZY_BASE_URL", rig.fake.url());
    let output = finish(command).await;
    let ids: std::collections::HashSet<_> = output.lines().collect();
    assert_eq!((ids.len(), rig.fake.ledger().orders.len()), (40, 41), "{output}");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn two_million_small_objects_take_under_100_mib() {
    let many_items = format!(r#"{{"unlisted":[{}0]}}"#, r#"{"":1},"#.repeat(2_000_000));
    let many_fields: String = (0..1_300_000).map(|number| format!(r#""{number}":1,"#)).collect();
    let many_fields = format!(r#"{{{many_fields}"":1}}"#);
    for (status, body) in [(200, &many_items), (422, &many_items), (200, &many_fields)] {
        let rig = Rig::with([answers(status, body)]).await;
        let report = finish(probe(&["memory", &rig.wire.url])).await;
        let peak = report.trim().strip_prefix(&format!("{status} ")).expect(&report);
        assert!(peak.parse::<u32>().unwrap() < 100 * 1024, "{report}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn the_manuals_curl_script_pays_once() {
    let page = include_str!("../../docs/testing.md");
    let script = page.split("```sh\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let rig = Rig::start().await;
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).env("FAKE", rig.fake.url()).env("no_proxy", "*");
    let output = finish(shell).await;
    assert!(output.contains("No funds") && output.contains(r#""orderId":"order_1""#), "{output}");
    assert_eq!((rig.orders(), rig.cards()), (1, vec!["second".into()]));
}

#[cfg(unix)]
#[tokio::test]
#[ignore = "needs a limit of 1,024 open files"]
async fn ten_thousand_calls_at_once_fit_in_1024_file_descriptors() {
    let rig = Rig::start().await;
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -n 1024 && exec "$0" crowd"#, env!("CARGO_BIN_EXE_probe")]);
    shell.envs([("SHOPEAZY_STORE_KEY", STORE_KEY), ("SHOPEAZY_BASE_URL", &rig.fake.url())]);
    assert_eq!((finish(shell).await.as_str(), rig.orders()), ("", 10_000));
}

#[tokio::test]
async fn the_environment_sets_up_a_client_or_the_error_names_the_variable() {
    let rig = Rig::start().await;
    for (name, value, expected) in [
        ("UNRELATED", None, "order_1"),
        ("SHOPEAZY_TOKEN", None, "SHOPEAZY_TOKEN is not set"),
        ("SHOPEAZY_STORE_KEY", None, "SHOPEAZY_STORE_KEY is not set"),
        ("SHOPEAZY_STORE_KEY", Some(""), "in SHOPEAZY_STORE_KEY, the token is empty"),
        ("SHOPEAZY_TOKEN", Some("SECRET\r"), "in SHOPEAZY_TOKEN, the token contains a newline"),
        ("SHOPEAZY_BASE_URL", Some("ftp://localhost"), "in SHOPEAZY_BASE_URL, the base URL must"),
    ] {
        let mut command = probe(&["env"]);
        command.env("SHOPEAZY_BASE_URL", rig.fake.url());
        command.envs([("SHOPEAZY_STORE_KEY", STORE_KEY), ("SHOPEAZY_TOKEN", "token")]);
        command.env_remove(name).envs(value.map(|value| (name, value)));
        let output = finish(command).await;
        assert!(output.contains(expected) && !output.contains("SECRET"), "{output}");
    }
}
