//! A database that fails.

use std::fs;
use std::time::Duration;

use sqlx::Executor;

use crate::support::*;

const HIDE: &str = "ALTER TABLE shopeazy_journal_v3_entries RENAME TO hidden";
const RESTORE: &str = "ALTER TABLE hidden RENAME TO shopeazy_journal_v3_entries";

/// Pays, and breaks the database between the two commits.
async fn pay_as_it_breaks(rig: &Rig, card: &str) -> Result<Response<Payment>, Error> {
    rig.order().await.unwrap();
    rig.fake.inject(Fault::Slow(Duration::from_millis(1500)));
    let break_it = async {
        rig.has_had_requests(2).await;
        rig.database.run(HIDE).await;
    };
    let (result, ()) = tokio::join!(rig.journal.once(PAY, rig.payment(card)), break_it);
    rig.database.run(RESTORE).await;
    result
}

#[track_caller]
fn assert_storage(error: &Error) {
    assert_eq!(
        (error.kind(), verdict(error)),
        (ErrorKind::Storage, (false, true, Retry)),
        "{error}"
    );
}

on_both_databases! {
    async fn a_damaged_counter_fails_only_its_own_name(rig: Rig) {
        let rig = rig.killed_before_it_arrived("first").await;
        let change = format!(r#"replace(details, '"turns":1', '"turns":{}')"#, u64::MAX);
        rig.database.run(format!("UPDATE shopeazy_journal_v3_entries SET details = {change}")).await;
        _ = rig.finish().await;
        rig.order_as("another").await.unwrap();
    }

    async fn before_the_send_nothing_is_sent(rig: Rig) {
        rig.database.run(HIDE).await;
        assert_storage(&rig.not_sent(rig.order(), "database failed").await);
        rig.database.run(RESTORE).await;
        assert!(!rig.order().await.unwrap().replayed());
    }

    async fn after_a_success_the_caller_gets_the_response(rig: Rig) {
        pay_as_it_breaks(&rig, "good").await.unwrap();
        assert_eq!(rig.unfinished().await, [PAY]);
        assert!(rig.finish().await.unwrap().replayed());
        assert_eq!(rig.cards(), ["good"]);
    }

    async fn after_a_decline_the_decline_is_not_shown(rig: Rig) {
        let error = pay_as_it_breaks(&rig, EMPTY).await.unwrap_err();
        assert_storage(&error);
        assert_eq!((error.message(), error.http_status()), (None, None));
    }

    async fn a_damaged_entry_is_in_doubt_and_is_kept(rig: Rig) {
        rig.order().await.unwrap();
        rig.database.run("UPDATE shopeazy_journal_v3_entries SET details = '{'").await;
        assert_storage(&rig.not_sent(rig.order(), "damaged").await);
        assert_eq!(rig.database.details().await, "{");
    }

    async fn a_newer_schema_is_not_opened(rig: Rig) {
        rig.database.run("UPDATE shopeazy_journal_schema SET version = 4").await;
        rig.not_sent(Journal::open(&rig.database.url), "upgrade the SDK").await;
    }
}

#[tokio::test]
async fn a_locked_or_deleted_file_sends_nothing() {
    let rig = Rig::on(Database::sqlite()).await.impatient().await;
    let mut other = rig.database.connect().await;
    other.execute("BEGIN IMMEDIATE").await.unwrap();
    assert_storage(&rig.not_sent(rig.order(), "locked").await);
    other.execute("ROLLBACK").await.unwrap();

    if fs::remove_file(rig.database.file().unwrap()).is_ok() {
        assert_storage(&rig.not_sent(rig.order(), "deleted").await);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_deleted_log_sends_nothing() {
    for suffix in ["db-wal", "db-shm"] {
        let rig = Rig::on(Database::sqlite()).await;
        fs::remove_file(rig.database.file().unwrap().with_extension(suffix)).unwrap();
        assert_storage(&rig.not_sent(rig.order(), suffix).await);
    }
}
