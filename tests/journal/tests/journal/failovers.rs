//! PostgreSQL as it is really run: failovers, stricter defaults, and other people's locks.

use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use sqlx::Executor;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::sleep;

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
async fn connections_that_were_dropped_in_silence_while_idle_fail_no_call() {
    let rig = Rig::on(Database::postgres().await).await;
    let relay = Relay::before(&rig.database).await;
    let rig = Rig { journal: busy_journal(&relay.url).await, ..rig };
    relay.fail_over();
    sleep(Duration::from_secs(3)).await;
    rig.pay("first").await.unwrap();
    assert_eq!(rig.cards(), ["first"]);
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
    operator.execute("BEGIN; SELECT FROM shopeazy_journal_v3_entries FOR UPDATE").await.unwrap();
    let others =
        (0..20).map(|cart| rig.journal.once(cart.to_string(), rig.shop.orders().create(&input())));
    let (locked, others) =
        tokio::join!(rig.journal.once(PAY, rig.payment("first")), join_all(others));
    assert_eq!(locked.unwrap_err().kind(), ErrorKind::Storage);
    assert!(others.iter().all(Result::is_ok));
}

fn address(url: &str) -> String {
    url.split_once('@').unwrap().1.split_once('/').unwrap().0.to_owned()
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn taps_on_one_locked_row_do_not_fail_other_names() {
    let rig = Rig::on(Database::postgres().await).await.killed_after_the_work("first").await;
    let rig = rig.impatient().await;
    let mut operator = rig.database.connect().await;
    operator.execute("BEGIN; SELECT FROM shopeazy_journal_v3_entries FOR UPDATE").await.unwrap();
    let pause = Duration::from_millis(100);
    let taps = (0..60).map(async |tap| {
        sleep(pause * tap).await;
        rig.journal.once(PAY, rig.payment("first")).await
    });
    let others = (0..60).map(async |cart| {
        sleep(pause * cart).await;
        rig.order_as(cart).await.is_ok()
    });
    // Each tap in turn waits for the lock, which outlasts the others.
    tokio::select! {
        _ = join_all(taps) => panic!("they were to wait"),
        others = join_all(others) => assert!(others.iter().all(|is_ok| *is_ok)),
    }
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn a_statement_timeout_on_a_locked_row_fails_only_its_own_caller() {
    let rig = Rig::on(Database::postgres().await).await.killed_after_the_work("first").await;
    let url = format!("{}&options[statement_timeout]=400", rig.database.admin_url);
    let rig = Rig { journal: Journal::open(url).await.unwrap(), ..rig };
    let mut operator = rig.database.connect().await;
    operator.execute("BEGIN; SELECT FROM shopeazy_journal_v3_entries FOR UPDATE").await.unwrap();
    let pause = Duration::from_millis(100);
    let taps = (0..20).map(async |tap| {
        sleep(pause * tap).await;
        rig.journal.once(PAY, rig.payment("first")).await
    });
    let others = (0..20).map(async |cart| {
        sleep(pause * cart).await;
        rig.order_as(cart).await
    });
    let (_, others) = tokio::join!(join_all(taps), join_all(others));
    let failed = Vec::from_iter(others.iter().filter(|it| it.is_err()).map(told));
    assert!(failed.is_empty(), "{} failed: {}", failed.len(), failed[0]);
}

/// As a NAT or a load balancer does: it forgets a connection, and says so only at its next bytes.
#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn a_connection_that_was_forgotten_while_idle_costs_no_write() {
    let rig = Rig::on(Database::postgres().await).await;
    let (server, listener) =
        (address(&rig.database.admin_url), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = rig.database.admin_url.replace(&server, &listener.local_addr().unwrap().to_string());
    let forget = watch::Sender::new(());
    let shared = forget.clone();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let mut server = TcpStream::connect(&server).await.unwrap();
            let mut forgotten = shared.subscribe();
            tokio::spawn(async move {
                tokio::select! {
                    _ = copy_bidirectional(&mut client, &mut server) => return,
                    _ = forgotten.changed() => {}
                }
                _ = client.read(&mut [0]).await;
                _ = client.shutdown().await;
            });
        }
    });
    let rig = Rig { journal: Journal::open(url).await.unwrap(), ..rig };
    rig.order_as(1).await.unwrap();
    forget.send_replace(());
    sleep(A_WHILE * 2).await;
    rig.order_as(2).await.unwrap();
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn a_replica_that_goes_silent_while_it_opens_does_not_keep_others_out() {
    let database = Database::postgres().await;
    let relay = Relay::before(&database).await;
    let open = |url| Journal::builder(url).timeout(Duration::from_secs(2)).open();
    let silence = async {
        relay.hold("pg_tables").await;
        relay.fail_over();
    };
    tokio::join!(biased; silence, open(&relay.url)).1.unwrap_err();
    sleep(Duration::from_secs(3)).await;
    open(&database.url).await.unwrap();
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn a_silent_first_host_gives_way_to_the_second() {
    let url = Database::postgres().await.admin_url;
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (first, server) = (silent.local_addr().unwrap().port(), address(&url));
    let (host, second) = server.split_once(':').unwrap();
    let url = format!("{url}&host=127.0.0.1,{host}&port={first},{second}&connect_timeout=2");
    Journal::builder(url).timeout(Duration::from_secs(10)).open().await.unwrap();
}
