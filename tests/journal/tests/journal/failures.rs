//! A database that fails, and one that cannot be opened.

use std::error::Error as StdError;
use std::fs;
use std::iter::successors;
use std::time::Duration;

use futures_util::future::try_join_all;
use sqlx::Executor;

use crate::support::*;

const HIDE: &str = "ALTER TABLE shopeazy_journal_entries RENAME TO hidden";
const RESTORE: &str = "ALTER TABLE hidden RENAME TO shopeazy_journal_entries";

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
        rig.database.run("UPDATE shopeazy_journal_entries SET details = '{'").await;
        assert_storage(&rig.not_sent(rig.order(), "damaged").await);
        assert_eq!(rig.database.details().await, "{");
    }

    async fn a_newer_schema_is_not_opened(rig: Rig) {
        rig.database.run("UPDATE shopeazy_journal_schema SET version = 2").await;
        rig.not_sent(Journal::open(&rig.database.url), "upgrade the SDK").await;
    }
}

async fn many_open_it_at_once(database: Database) {
    try_join_all((0..12).map(|_| Journal::open(&database.url))).await.unwrap();
}

#[tokio::test]
async fn many_open_a_new_sqlite_file_at_once() {
    for _ in 0..10 {
        many_open_it_at_once(Database::sqlite()).await;
    }
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn many_open_a_new_postgres_database_at_once() {
    many_open_it_at_once(Database::postgres().await).await;
}

#[tokio::test]
async fn a_locked_or_deleted_file_sends_nothing() {
    let rig = Rig::on(Database::sqlite()).await;
    let mut other = rig.database.connect().await;
    other.execute("BEGIN IMMEDIATE").await.unwrap();
    assert_storage(&rig.not_sent(rig.order(), "locked").await);
    other.execute("ROLLBACK").await.unwrap();

    if fs::remove_file(rig.database.file().unwrap()).is_ok() {
        assert_storage(&rig.not_sent(rig.order(), "deleted").await);
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_used_is_left_as_it_was() {
    let (text, newer) = (Database::sqlite(), Database::sqlite());
    fs::write(text.file().unwrap(), "a shopping list\n".repeat(100)).unwrap();
    newer.run("CREATE TABLE shopeazy_journal_schema AS SELECT 2 AS version").await;
    for (database, cause) in [(text, "not a database"), (newer, "version 2")] {
        let before = fs::read(database.file().unwrap()).unwrap();
        let error = Journal::open(&database.url).await.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(fs::read(database.file().unwrap()).unwrap(), before);
    }
}

#[tokio::test]
async fn a_bad_url_is_named_and_its_password_is_not() {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let (closed, missing) = (socket.local_addr().unwrap(), Database::sqlite());
    for (url, cause) in [
        (format!("postgres://me:SECRET@{closed}/shop"), "refused"),
        (format!("postgres://me:SECRET@{closed}/shop?sslmode=SECRET"), "not valid"),
        (format!("mysql://me:SECRET@{closed}/shop"), "must start with"),
        ("shop.db".into(), "must start with"),
        ("sqlite://".into(), "names no file"),
        (format!("{}?password=SECRET", missing.url), "unknown parameter"),
        (format!("{}/shop.db", missing.url), "cannot be created"),
    ] {
        let error = Journal::open(&url).await.unwrap_err();
        let chain = successors(Some::<&dyn StdError>(&error), |&error| error.source());
        let printed: String = chain.map(|error| format!("{error} {error:?}")).collect();
        assert!(printed.contains(cause) && !printed.contains("SECRET"), "{printed}");
    }
}
