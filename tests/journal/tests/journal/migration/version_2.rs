//! The journal of 0.2.0.

use std::process::{Command, Stdio};
use std::time::Instant;

use sqlx::Executor;

use super::*;

/// When the fixture's clock ended.
const ITS_END: Duration = Duration::from_secs(1_798_899_000);

/// Each cart that recovery then reports, once the quiet period is over.
const EVENTS: [(&str, &str); 4] = [
    (
        "paid",
        "in-doubt-charged inherited-in-doubt killed-while-paying marked-paid-unacknowledged
        paid-found-by-recovery paid-twice-unacknowledged paid-unacknowledged review-lookups-failing
        started-and-money-taken",
    ),
    (
        "not paid",
        "abandoned declined-in-page in-doubt-not-charged in-doubt-then-declined killed-while-ordering
        not-paid-unacknowledged order-unanswered page-failed review-lookups-failing-acknowledged
        review-other-store two-orders-both-in-doubt two-orders-unanswered",
    ),
    ("review PaidTwice", "paid-twice-unacknowledged"),
    ("review", "damaged-cart review-held-by-once review-held-by-once-2 review-unexplained"),
];

impl Rig {
    fn fixture_2(&self) -> &'static str {
        match self.database.file() {
            Some(_) => include_str!("../data/journal-0.2.0.sqlite.sql"),
            None => include_str!("../data/journal-0.2.0.postgres.sql"),
        }
    }

    async fn migrated_after(self, time: Duration) -> Self {
        self.restore(self.fixture_2()).await;
        self.open_at(SystemTime::UNIX_EPOCH + ITS_END + time).await
    }

    /// Adds copies of a paid cart, each with an order of its own, whose names sort before the others.
    async fn add_old_carts(&self, count: usize) {
        self.database.run(format!(
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
             INSERT INTO shopeazy_journal_v2_carts
             SELECT '0' || i, revision, state, due, finished, replace(details, 'order_20', 'copy_' || i)
             FROM n, shopeazy_journal_v2_carts WHERE name = 'paid-acknowledged'"
        )).await;
    }

    async fn indexed(&self) -> usize {
        self.database
            .all_of("SELECT CAST(count(*) AS TEXT) FROM shopeazy_journal_v3_orders")
            .await
            .parse()
            .unwrap()
    }
}

/// Each name in this part of the header, with what 0.2.0 said of it.
fn listed(fixture: &'static str, part: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let (_, part) = fixture.split_once(&format!("-- {part}\n")).unwrap();
    let lines = part.lines().take_while(|line| line.starts_with("--  "));
    lines.filter(|line| !line.starts_with("--    ")).map(|line| line[5..].split_once(": ").unwrap())
}

fn in_words(status: &shopeazy_journal::Status) -> String {
    let reason = status.reason().map(|reason| format!(" ({reason:?})")).unwrap_or_default();
    let unacknowledged = if status.is_unacknowledged() { ", unacknowledged" } else { "" };
    format!("{}{reason}{unacknowledged}", status.state())
}

on_both_databases! {
    async fn each_cart_and_entry_has_the_status_that_it_had(rig: Rig) {
        let rig = rig.migrated_after(Duration::ZERO).await;
        assert_eq!(listed(rig.fixture_2(), "Carts").count(), 46);
        for (name, before) in listed(rig.fixture_2(), "Carts") {
            let status = rig.journal.cart_status(name).await.unwrap().unwrap();
            assert_eq!(in_words(&status), before, "{name}");
            for order in status.order_ids() {
                assert_eq!(rig.journal.carts_of_order(order).await.unwrap(), [name]);
            }
        }
        for (name, before) in listed(rig.fixture_2(), "Entries") {
            let now = match rig.journal.status(name).await {
                Ok(status) => status.map_or("no status".into(), |status| in_words(&status)),
                Err(_) => "unreadable".into(),
            };
            // 0.2 showed nothing of a name that has only its version left.
            let has_only_a_version = ["latest-pruned", "latest-refused"].contains(&name) && now == "version only";
            assert!(before.contains(&now) || has_only_a_version, "{name}: {now}");
        }
    }

    async fn each_cart_ends_in_the_event_that_its_money_calls_for(rig: Rig) {
        let rig = rig.migrated_after(HOUR).await;
        let names = listed(rig.fixture_2(), "Carts").map(|(name, _)| name);
        let stores = std::collections::HashMap::<_, _>::from_iter(names.map(|name| (name, rig.store_of(name))));
        let client_for = move |cart: String| std::future::ready(stores.get(&*cart).cloned().ok_or("no such cart"));
        let events = rig.old_ledger(rig.fixture_2()).recovery_by(client_for).pass().await.unwrap();
        let told = |event: &Event| match event {
            Event::Paid(paid) if was_charged(rig.fixture_2(), &paid.order().id) => "paid",
            Event::Paid(_) => "paid with no money",
            Event::NotPaid(_) => "not paid",
            Event::NeedsReview(review) if review.reason() == Reason::PaidTwice => "review PaidTwice",
            Event::NeedsReview(_) => "review",
        };
        let events = std::collections::BTreeSet::from_iter(events.iter().map(|event| (told(event), event.cart())));
        let expected = EVENTS.iter().flat_map(|(event, names)| names.split_whitespace().map(move |name| (*event, name)));
        assert_eq!(events, expected.collect());
        assert!(rig.fake.requests().is_empty());
    }

    async fn a_cart_that_was_charged_sends_nothing_and_any_other_keeps_the_keys_that_it_needs(rig: Rig) {
        let rig = rig.migrated_after(MINUTE).await;
        let payments = rig.old_ledger(rig.fixture_2());
        // The new orders get ids that no old one has.
        for _ in 0..70 {
            rig.shop.orders().create(&input()).await.unwrap();
        }
        for (name, status) in listed(rig.fixture_2(), "Carts") {
            let (notes, before) = (notes(rig.fixture_2(), name), rig.fake.requests().len());
            let outcome = payments.checkout(&rig.store_of(name), name).pay(&old_input(name), &with("new")).await;
            let sent = rig.fake.requests().split_off(before);
            if notes.contains("MONEY TAKEN") || name.contains("held-by-once") || status == "started" {
                assert!(sent.is_empty(), "{name}: {outcome:?}");
            } else if status == "in doubt" || name.contains("unanswered") || name == "killed-while-ordering" {
                assert!(notes.contains(sent[0].key().unwrap()), "{name}: {outcome:?}");
            } else {
                assert!(matches!(outcome, Ok(Outcome::Started(_))), "{name}: {outcome:?}");
            }
        }
    }

    async fn an_old_replica_finds_no_table_and_a_miss_is_an_error_until_the_index_is_full(rig: Rig) {
        rig.restore(rig.fixture_2()).await;
        rig.add_old_carts(3_000).await;
        let mut old_replica = rig.database.connect().await;
        let reads = ["SELECT 1 FROM shopeazy_journal_v2_entries", "SELECT 1 FROM shopeazy_journal_v2_carts"];
        old_replica.execute(reads[0]).await.unwrap();

        // It is killed while it fills the index.
        let mut probe = Command::new(env!("CARGO_BIN_EXE_journal-probe"));
        let mut probe = probe.args(["hold", &rig.database.url]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        std::io::Read::read_exact(probe.stdout.as_mut().unwrap(), &mut [0; 4]).unwrap();
        probe.kill().and(probe.wait()).unwrap();
        assert!((1..2_500).contains(&rig.indexed().await));
        for read in reads {
            old_replica.execute(read).await.unwrap_err();
        }

        let journal = Journal::open(&rig.database.url).await.unwrap();
        let payments = journal.payments(shopeazy_fake::look_up);
        assert_eq!(payments.confirm_order(&rig.shop, "order_31").await.unwrap_err().kind(), ErrorKind::Storage);
        assert_eq!(journal.carts_of_order("copy_1").await.unwrap(), ["01"]);
        while journal.carts_of_order("unknown").await.is_err() {
            tokio::time::sleep(A_WHILE / 10).await;
        }
        assert_eq!(journal.carts_of_order("order_31").await.unwrap(), ["started"]);
        let copies = "SELECT CAST(count(*) AS TEXT) FROM shopeazy_journal_v3_orders WHERE order_id LIKE 'copy%'";
        assert_eq!(rig.database.all_of(copies).await, "3000");
    }

    async fn one_that_fails_midway_changes_nothing_and_migrate_then_fills_the_index(rig: Rig) {
        rig.restore(rig.fixture_2()).await;
        rig.add_old_carts(300).await;
        rig.not_sent(Journal::builder(&rig.database.url).create_tables(false).open(), "shopeazy-journal migrate").await;
        // Its last statement meets this row.
        rig.database.run("INSERT INTO shopeazy_journal_v2_carts VALUES ('', 0, '', 0, 0, '')").await;
        assert_eq!(Journal::open(&rig.database.url).await.unwrap_err().kind(), ErrorKind::Storage);
        assert_eq!(rig.database.all_of("SELECT CAST(version AS TEXT) FROM shopeazy_journal_schema").await, "2");
        rig.database.run("DELETE FROM shopeazy_journal_v2_carts WHERE name = ''").await;

        Journal::migrate(&rig.database.url).await.unwrap();
        assert!(rig.indexed().await > 300);
        assert_eq!(rig.database.all_of("SELECT state FROM shopeazy_journal_v3_carts WHERE name = ''").await, "");
    }
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn it_gives_way_to_a_backup_and_goes_on_when_that_has_ended() {
    let rig = Rig::on(Database::postgres().await).await;
    rig.restore(rig.fixture_2()).await;
    let (mut backup, mut old_replica) =
        (rig.database.connect().await, rig.database.connect().await);
    backup.execute("BEGIN; LOCK shopeazy_journal_v2_carts IN ACCESS SHARE MODE").await.unwrap();
    // Any statement that is held up for two seconds fails.
    old_replica.execute("SET lock_timeout = 2000").await.unwrap();
    let beside = async {
        let began = Instant::now();
        while began.elapsed() < SECOND * 3 {
            for table in [
                "UPDATE shopeazy_journal_v2_entries SET revision = 1",
                "UPDATE shopeazy_journal_v2_carts SET revision = 1",
            ] {
                old_replica.execute(table).await.unwrap();
            }
            tokio::time::sleep(A_WHILE / 30).await;
        }
        backup.execute("COMMIT").await.unwrap();
    };
    let (journal, ()) = tokio::join!(Journal::open(&rig.database.url), beside);
    assert_eq!(journal.unwrap().carts_of_order("order_31").await.unwrap(), ["started"]);
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn it_works_in_a_publication_and_a_role_keeps_its_rights() {
    let (rig, role) =
        (Rig::on(Database::postgres().await).await, format!("role_{}", fastrand::u64(..)));
    rig.restore(rig.fixture_2()).await;
    rig.database.run(format!(
        "CREATE PUBLICATION everything FOR ALL TABLES;
         CREATE ROLE {role} LOGIN; GRANT SELECT ON shopeazy_journal_schema TO {role};
         GRANT SELECT, INSERT, UPDATE, DELETE ON shopeazy_journal_v2_entries, shopeazy_journal_v2_carts TO {role}"
    )).await;
    Journal::migrate(&rig.database.admin_url).await.unwrap();

    let journal = Journal::open(format!("{}&user={role}", rig.database.admin_url)).await.unwrap();
    let checkout = journal.payments(shopeazy_fake::look_up).checkout(&rig.shop, "new");
    paid(checkout.pay(&input(), &with("a")).await).acknowledge().await.unwrap();
    assert_eq!(journal.carts_of_order("order_1").await.unwrap(), ["new"]);
    assert!(journal.erase("new").await.unwrap());
}

/// Migrates tables of 0.2 on which a role has these `grants`, and pays as that role.
async fn pays_after_the_migration(grants: &str) {
    let (rig, role) =
        (Rig::on(Database::postgres().await).await, format!("till_{}", fastrand::u64(..)));
    rig.journal.close().await.unwrap();
    rig.database
        .run(format!(
            "DROP TABLE shopeazy_journal_v3_orders;
         ALTER TABLE shopeazy_journal_v3_entries RENAME TO shopeazy_journal_v2_entries;
         ALTER TABLE shopeazy_journal_v3_carts RENAME TO shopeazy_journal_v2_carts;
         UPDATE shopeazy_journal_schema SET version = 2;
         CREATE ROLE {role};
         GRANT SELECT ON shopeazy_journal_schema TO {role};
         GRANT {grants} TO {role}"
        ))
        .await;
    Journal::open(&rig.database.url).await.unwrap().close().await.unwrap();
    rig.database.set_default(&format!("role = {role}")).await;
    let payments = Journal::open(&rig.database.url).await.unwrap().payments(shopeazy_fake::look_up);
    let outcome = payments.checkout(&rig.shop, "cart").pay(&input(), &with("a")).await;
    assert_eq!(rig.cards(), ["a"], "{outcome:?}");
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn a_role_with_rights_on_the_carts_alone_pays_after_the_migration() {
    pays_after_the_migration("ALL ON shopeazy_journal_v2_carts").await;
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn a_role_that_may_not_delete_pays_after_the_migration() {
    let tables = "shopeazy_journal_v2_carts, shopeazy_journal_v2_entries";
    pays_after_the_migration(&format!("SELECT, INSERT, UPDATE ON {tables}")).await;
}
