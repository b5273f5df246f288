//! PostgreSQL as it is really run: failovers, stricter defaults, and other people's locks.

use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use sqlx::Executor;

use crate::relay::Relay;
use crate::support::*;

/// With every one of its connections open.
async fn busy_journal(url: &str) -> Journal {
    let journal = Journal::builder(url).timeout(Duration::from_secs(3)).open().await.unwrap();
    try_join_all((0..8).map(|_| journal.unfinished())).await.unwrap();
    journal
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn after_every_connection_goes_silent_one_timeout_is_all_that_it_costs() {
    let rig = Rig::on(Database::postgres().await).await;
    let relay = Relay::before(&rig.database).await;
    let rig = Rig { journal: busy_journal(&relay.url).await, ..rig };
    relay.fail_over();
    rig.not_sent(rig.order(), "did not respond").await;
    rig.pay("first").await.unwrap();
    assert!(rig.unfinished().await.is_empty());
    assert_eq!((rig.fake.ledger().orders.len(), rig.cards().len()), (1, 1));
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn connections_to_a_server_that_is_read_only_are_not_kept() {
    let rig = Rig::on(Database::postgres().await).await;
    rig.database.set_default("default_transaction_read_only = on").await;
    let rig = Rig { journal: busy_journal(&rig.database.admin_url).await, ..rig };
    rig.database.set_default("default_transaction_read_only = off").await;
    rig.not_sent(rig.order(), "read-only").await;
    rig.pay("first").await.unwrap();
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn twins_succeed_whatever_isolation_is_the_default() {
    for level in ["repeatable read", "serializable"] {
        let database = Database::postgres().await;
        database.set_default(&format!("default_transaction_isolation = '{level}'")).await;
        let rig = Rig::on(database).await;
        let replicas =
            try_join_all((0..6).map(|_| Journal::open(&rig.database.url))).await.unwrap();
        let policy = quick().max_attempts(30);
        // Each takes the names in another order, which must not deadlock.
        let taps = (0..6 * 20).map(|tap| {
            let name = format!("cart-{}", (tap / 6 + tap % 6 * 7) % 20);
            replicas[tap % 6].once(name, rig.shop.orders().create(&input()).retry(&policy))
        });
        try_join_all(taps).await.unwrap();
        assert_eq!(rig.fake.ledger().orders.len(), 20);
    }
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn a_row_that_someone_has_locked_fails_only_its_own_caller() {
    let rig = Rig::on(Database::postgres().await).await.killed_after_the_work("first").await;
    let rig = Rig { journal: busy_journal(&rig.database.url).await, ..rig };
    let mut operator = rig.database.connect().await;
    operator.execute("BEGIN; SELECT FROM shopeazy_journal_entries FOR UPDATE").await.unwrap();
    let others =
        (0..20).map(|cart| rig.journal.once(cart.to_string(), rig.shop.orders().create(&input())));
    let (locked, others) =
        tokio::join!(rig.journal.once(PAY, rig.payment("first")), join_all(others));
    assert_eq!(locked.unwrap_err().kind(), ErrorKind::Storage);
    assert!(others.iter().all(Result::is_ok));
}
