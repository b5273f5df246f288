//! A real primary with a real synchronous standby.

use std::time::Duration;

use shopeazy_journal::{ErrorKind, Journal};
use tokio::task::block_in_place;

use crate::Shop;
use crate::server::Server;

const WAITING: &str = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'";

fn primary_and_standby() -> (Server, Server) {
    let primary = Server::start();
    let standby = primary.standby();
    primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'");
    // This would hide the only sign of a cancelled wait.
    primary.sql("ALTER SYSTEM SET client_min_messages = error");
    primary.reload();
    primary.wait_for("SELECT sync_state FROM pg_stat_replication", "sync");
    (primary, standby)
}

fn url_of_both(first: &Server, second: &Server) -> String {
    format!("postgres://journal@127.0.0.1:{},127.0.0.1:{}/postgres", first.port, second.port)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL servers"]
async fn the_writable_host_is_found_before_and_after_a_failover() {
    let ((primary, standby), shop) = (primary_and_standby(), Shop::open().await);
    let standby_first = Journal::open(url_of_both(&standby, &primary)).await.unwrap();
    let primary_first = Journal::open(url_of_both(&primary, &standby)).await.unwrap();
    shop.order(&standby_first, "before").await.unwrap();

    primary.control("halt");
    let error = shop.order(&primary_first, "after").await.unwrap_err();
    assert!(error.to_string().contains("does not allow writes"), "{error}");
    standby.control("promote");
    for journal in [&standby_first, &primary_first] {
        shop.order(journal, "before").await.unwrap();
        shop.order(journal, "after").await.unwrap();
    }
    assert_eq!(shop.orders(), 2);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL servers"]
async fn a_commit_whose_wait_for_the_standby_is_cancelled_counts_as_failed() {
    let ((primary, standby), shop) = (primary_and_standby(), Shop::open().await);
    let direct = Journal::open(url_of_both(&primary, &standby)).await.unwrap();
    let pooled = Journal::open(primary.control("pool")).await.unwrap();
    standby.control("halt");
    // The later calls find the first one's row, which only the primary has.
    for (journal, end) in [(&direct, "cancel"), (&pooled, "cancel"), (&direct, "terminate")] {
        let stop_waiting = format!("SELECT count(pg_{end}_backend(pid)) {WAITING}");
        let operator = async {
            loop {
                block_in_place(|| primary.sql(&stop_waiting));
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        let result = tokio::select! {
            result = shop.order(journal, "cart-17") => result,
            () = operator => unreachable!(),
        };
        assert_eq!(shop.orders(), 0, "it was sent on a commit that a failover forgets");
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Storage);
    }

    primary.control("halt");
    standby.control("resume");
    standby.control("promote");
    shop.order(&direct, "cart-17").await.unwrap();
    assert_eq!(shop.orders(), 1);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL servers"]
async fn a_commit_that_times_out_leaves_no_backend_waiting() {
    let ((primary, standby), shop) = (primary_and_standby(), Shop::open().await);
    let mut journals = Vec::new();
    for url in [primary.url(), primary.control("pool")] {
        let builder = Journal::builder(url).connections(1).timeout(Duration::from_secs(2));
        journals.push(builder.open().await.unwrap());
    }
    standby.control("halt");
    for (number, journal) in journals.iter().cycle().take(4).enumerate() {
        let error = shop.order(journal, &format!("cart-{number}")).await.unwrap_err();
        assert_eq!((error.kind(), shop.orders()), (ErrorKind::Storage, 0));
    }
    primary.wait_for(&format!("SELECT count(*) {WAITING}"), "0");

    standby.control("resume");
    primary.wait_for("SELECT sync_state FROM pg_stat_replication", "sync");
    for journal in &journals {
        shop.order(journal, "later").await.unwrap();
    }
    assert_eq!(shop.orders(), 1);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL servers"]
async fn a_migration_whose_wait_for_the_standby_is_cancelled_counts_as_failed() {
    let (primary, standby) = primary_and_standby();
    primary.sql(include_str!("../journal/data/journal-v1.sql"));
    standby.control("halt");
    let migrating = tokio::spawn(Journal::migrate(primary.url()));
    block_in_place(|| {
        primary.wait_for(&format!("SELECT count(pg_cancel_backend(pid)) {WAITING}"), "1")
    });
    let error = migrating.await.unwrap().unwrap_err();
    assert!(error.to_string().contains("standby"), "{error}");
}
