//! A migration is whole or not at all, and only for those who may.

use std::process::{Command, Stdio};

use sqlx::Executor;

use super::*;

impl Rig {
    /// It fails unless the tables have their old names.
    async fn old_rows(&self) -> String {
        let query = "SELECT name || details AS stored FROM shopeazy_journal_entries
                     UNION ALL SELECT name || details FROM shopeazy_journal_carts
                     UNION ALL SELECT CAST(version AS TEXT) FROM shopeazy_journal_schema ORDER BY 1";
        self.database.all_of(query).await
    }

    /// Runs this SQL, of SQLite or of PostgreSQL, when the migration has got to the last cart.
    async fn at_the_last_cart(&self, sqlite: &str, postgres: &str) {
        let trigger = "CREATE TRIGGER trap BEFORE UPDATE ON shopeazy_journal_carts
                       FOR EACH ROW WHEN (new.name = 'two-orders-second-paid')";
        let sql = match self.database.file() {
            Some(_) => format!("{trigger} BEGIN {sqlite}; END"),
            None => format!(
                "CREATE FUNCTION trap() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {postgres}; RETURN new; END $$;
                 {trigger} EXECUTE FUNCTION trap()"
            ),
        };
        self.database.run(sql).await;
    }

    async fn migrates_once_the_trap_is_gone(&self) {
        let is_sqlite = self.database.file().is_some();
        self.database
            .run(if is_sqlite { "DROP TRIGGER trap" } else { "DROP FUNCTION trap CASCADE" })
            .await;
        self.opens_migrated(&self.database.url).await;
    }

    async fn opens_migrated(&self, url: &str) {
        let status = Journal::open(url).await.unwrap().cart_status("paid-unacknowledged").await;
        assert_eq!(status.unwrap().unwrap().state(), Stage::Started);
    }
}

on_both_databases! {
    async fn one_that_fails_midway_changes_nothing(rig: Rig) {
        rig.restore(rig.fixture()).await;
        let before = rig.old_rows().await;
        rig.at_the_last_cart("SELECT raise(ABORT, 'trapped')", "RAISE 'trapped'").await;
        assert_eq!(rig.not_sent(Journal::open(&rig.database.url), "trapped").await.kind(), ErrorKind::Storage);
        assert!(rig.old_rows().await == before);
        rig.migrates_once_the_trap_is_gone().await;
    }

    async fn one_that_is_killed_midway_changes_nothing(rig: Rig) {
        rig.restore(rig.fixture()).await;
        let before = rig.old_rows().await;
        let for_ever = "SELECT (WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n)";
        rig.at_the_last_cart(for_ever, "PERFORM pg_advisory_xact_lock(1)").await;
        let mut watcher = rig.database.connect().await;
        let (prepare, fails_midway) = match rig.database.file() {
            Some(_) => ("PRAGMA journal_mode = WAL; PRAGMA busy_timeout = 500", "BEGIN IMMEDIATE; ROLLBACK"),
            None => (
                "SELECT pg_advisory_lock(1)",
                "SELECT 1 / (1 - count(*)) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'",
            ),
        };
        watcher.execute(prepare).await.unwrap();

        let mut probe = Command::new(env!("CARGO_BIN_EXE_journal-probe"));
        let mut probe = probe.args(["hold", &rig.database.url]).stdin(Stdio::null()).spawn().unwrap();
        while watcher.execute(fails_midway).await.is_ok() {
            assert!(probe.try_wait().unwrap().is_none(), "it was to hang");
            tokio::time::sleep(A_WHILE / 10).await;
        }
        probe.kill().and(probe.wait()).unwrap();
        drop(watcher);
        assert!(rig.old_rows().await == before);
        rig.migrates_once_the_trap_is_gone().await;
    }

    async fn with_create_tables_off_the_error_names_the_tool(rig: Rig) {
        rig.restore(rig.fixture()).await;
        let (before, open) = (rig.old_rows().await, || Journal::builder(&rig.database.url).create_tables(false).open());
        rig.not_sent(open(), "shopeazy-journal migrate").await;
        assert!(rig.old_rows().await == before);
        for _ in 0..2 {
            Journal::migrate(&rig.database.url).await.unwrap();
        }
        open().await.unwrap();
    }

    async fn many_migrate_at_once_and_an_old_replica_then_finds_no_table(rig: Rig) {
        rig.restore(rig.fixture()).await;
        let mut old_replica = rig.database.connect().await;
        let reads = ["SELECT 1 FROM shopeazy_journal_entries", "SELECT 1 FROM shopeazy_journal_carts"];
        old_replica.execute(reads[0]).await.unwrap();
        futures_util::future::join_all((0..6).map(|_| rig.opens_migrated(&rig.database.url))).await;
        for read in reads {
            old_replica.execute(read).await.unwrap_err();
        }
        assert_eq!(rig.database.all_of("SELECT CAST(version AS TEXT) FROM shopeazy_journal_schema").await, "3");
    }

    async fn it_takes_more_rows_than_it_holds_at_once(rig: Rig) {
        rig.restore(rig.fixture()).await;
        rig.database.run(
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1100)
             INSERT INTO shopeazy_journal_entries SELECT 'Copy ' || i || '/pay', revision, operation, first_sent, finished, details
             FROM n, shopeazy_journal_entries WHERE name = 'once-paid/pay'",
        ).await;
        rig.opens_migrated(&rig.database.url).await;
        let markers = "SELECT CAST(count(*) AS TEXT) FROM shopeazy_journal_v3_carts WHERE name LIKE 'Copy %' AND state = 'paid'";
        assert_eq!(rig.database.all_of(markers).await, "1100");
    }
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn a_role_that_owns_no_table_is_told_of_the_tool_and_keeps_its_rights() {
    let (rig, role) =
        (Rig::on(Database::postgres().await).await, format!("role_{}", fastrand::u64(..)));
    rig.restore(rig.fixture()).await;
    let rights = format!(
        "CREATE ROLE {role} LOGIN; GRANT SELECT ON shopeazy_journal_schema TO {role};
         GRANT SELECT, INSERT, UPDATE, DELETE ON shopeazy_journal_entries, shopeazy_journal_carts TO {role}"
    );
    rig.database.run(rights).await;
    let url = format!("{}&user={role}", rig.database.admin_url);
    rig.not_sent(Journal::open(&url), "shopeazy-journal migrate").await;
    Journal::migrate(&rig.database.admin_url).await.unwrap();
    rig.opens_migrated(&url).await;
    let rig = Rig { journal: Journal::open(url).await.unwrap(), ..rig };
    rig.pay("first").await.unwrap();
}
