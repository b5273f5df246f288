//! Replicas of the latest release beside today's, on one database. `.ci/released replicas` builds
//! them, and prints the folder to put in `JOURNAL_TEST_RELEASED`.

use std::path::PathBuf;
use std::process::Command;

use crate::support::*;

fn program(name: &str) -> PathBuf {
    let folder = std::env::var("JOURNAL_TEST_RELEASED").expect("JOURNAL_TEST_RELEASED is set");
    PathBuf::from(folder).join(name)
}

/// Runs one step of `examples/released.rs`, and gives what it printed.
pub async fn released(rig: &Rig, step: &[&str]) -> String {
    let mut command = Command::new(program("released"));
    command.args([&rig.database.url, &rig.fake.url()]).args(step);
    let output = tokio::task::spawn_blocking(move || command.output()).await.unwrap().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

on_both_databases! {
    #[ignore = "needs the release's programs in JOURNAL_TEST_RELEASED"]

    async fn old_and_new_replicas_that_are_killed_at_random_pay_once(rig: Rig) {
        let mut soak = Command::new(env!("CARGO_BIN_EXE_journal-tests"));
        soak.args([&rig.database.url, "--checkouts", "150", "--beside"]).arg(program("journal-tests"));
        let output = soak.output().unwrap();
        let report = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(report.contains("150 orders for 150 carts, 150 payments for 150 orders"), "{report}");
    }

    async fn the_release_finds_a_payment_that_a_new_replica_lost(rig: Rig) {
        let rig = rig.killed_after_the_work("first").await;
        assert!(released(&rig, &["pay", "cart-17", "second"]).await.contains("idempotency_key_reused"));
        assert_eq!(released(&rig, &["tidy"]).await, "cart-17/pay finished");
        assert_eq!((rig.pay("first").await.unwrap().attempts(), rig.cards()), (0, vec![json!("first")]));
    }

    async fn each_honours_a_decline_that_the_other_recorded(rig: Rig) {
        let rig = rig.killed_before_it_arrived("first").await;
        rig.pay(EMPTY).await.unwrap_err();
        assert_eq!(released(&rig, &["tidy"]).await, "cart-17/pay left");

        rig.fake.inject(Fault::LoseRequest);
        rig.pay("second").await.unwrap_err();
        assert!(released(&rig, &["pay", "cart-17", EMPTY]).await.contains("card_declined"));
        rig.not_sent(rig.finish(), "nothing to resend").await;
        assert!(rig.cards().is_empty());
    }
}
