//! URLs, settings, tables and roles.

use std::error::Error as StdError;
use std::fs;
use std::iter::successors;
use std::time::Duration;

use futures_util::future::try_join_all;

use crate::support::*;

on_both_databases! {
    async fn a_team_can_create_the_tables_itself(rig: Rig) {
        let open = || Journal::builder(&rig.database.url).create_tables(false).connections(1).open();
        rig.database.drop_tables().await;
        rig.not_sent(open(), "no journal").await;
        for _ in 0..2 {
            rig.database.run(Journal::schema_sql(&rig.database.url).unwrap()).await;
        }
        let journal = open().await.unwrap();
        journal.once(ORDER, rig.shop.orders().create(&input())).await.unwrap();
        let rig = Rig { journal: Journal::open(&rig.database.url).await.unwrap(), ..rig };
        assert!(rig.order().await.unwrap().replayed() && journal.unfinished().await.unwrap().is_empty());
    }

    async fn closing_finishes_what_is_queued_and_then_refuses(rig: Rig) {
        rig.order().await.unwrap();
        let (forgotten, closed) = tokio::join!(biased; rig.journal.forget(ORDER), rig.journal.close());
        assert!(forgotten.unwrap() && closed.is_ok());
        assert_eq!(rig.not_sent(rig.order(), "closed").await.kind(), ErrorKind::Storage);
        rig.journal.close().await.unwrap();
        let files = rig.database.file().map(|file| fs::read_dir(file.parent().unwrap()).unwrap().count());
        assert_eq!((files.unwrap_or(1), rig.database.details().await.contains("base64")), (1, false));
    }
}

#[tokio::test]
async fn a_bad_setting_is_named_and_creates_nothing() {
    let database = Database::sqlite();
    let builder = || Journal::builder(&database.url);
    for (builder, cause) in [
        (builder().connections(0), "`connections`"),
        (builder().connections(usize::MAX), "`connections`"),
        (builder().timeout(Duration::ZERO), "`timeout`"),
        (builder().timeout(Duration::MAX), "`timeout`"),
        (builder().create_tables(false), "no journal"),
    ] {
        let error = builder.open().await.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert!(!database.file().unwrap().exists());
    assert!(
        !format!("{:?}", Journal::builder("postgres://me:SECRET@localhost")).contains("SECRET")
    );
}

#[tokio::test]
async fn a_file_that_must_exist_is_not_created() {
    let database = Database::sqlite();
    let url = format!("{}?mode=rw", database.url);
    let error = Journal::open(&url).await.unwrap_err();
    assert!(error.to_string().contains("no journal"), "{error}");
    assert!(!database.file().unwrap().exists());
    fs::write(database.file().unwrap(), "").unwrap();
    assert!(Journal::open(&url).await.is_err());

    Journal::open(&database.url).await.unwrap().close().await.unwrap();
    Journal::open(&url).await.unwrap();
}

#[tokio::test]
async fn journals_in_memory_are_one_only_if_they_have_one_name() {
    let rig = Rig::on(Database::sqlite()).await;
    for (url, orders) in [("sqlite::memory:", 2), ("sqlite://shop?mode=memory", 3)] {
        for journal in try_join_all([Journal::open(url), Journal::open(url)]).await.unwrap().iter()
        {
            journal.once(ORDER, rig.shop.orders().create(&input())).await.unwrap();
        }
        assert_eq!(rig.fake.ledger().orders.len(), orders);
    }
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn roles_with_schemas_of_their_own_do_not_get_a_journal_each() {
    let database = Database::postgres().await;
    let roles = [(); 2].map(|()| format!("role_{}", fastrand::u64(..)));
    for role in &roles {
        database.run(format!("CREATE ROLE {role} LOGIN; CREATE SCHEMA AUTHORIZATION {role}")).await;
    }
    let open = |role: &str| Journal::open(format!("{}&user={role}", database.admin_url));
    open(&roles[0]).await.unwrap();
    let error = open(&roles[1]).await.unwrap_err();
    assert!(error.to_string().contains("search_path"), "{error}");
    open(&roles[0]).await.expect("the refusal left nothing behind");
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn a_certificate_is_checked_as_far_as_the_mode_says() {
    let url = Database::postgres().await.admin_url;
    let error = Journal::open(format!("{url}&sslmode=verify-ca")).await.unwrap_err();
    assert!(error.to_string().contains("certificate"), "{error}");

    let query = sqlx::query_scalar("SELECT current_setting('data_directory')");
    let folder: String =
        query.fetch_one(&mut Database::postgres().await.connect().await).await.unwrap();
    let open = |more| Journal::open(format!("{url}&sslrootcert={folder}/server.crt&{more}"));
    open("sslmode=verify-ca").await.unwrap();
    open("sslmode=verify-full&host=localhost&hostaddr=127.0.0.1").await.unwrap();
    let error = open("sslmode=verify-full").await.unwrap_err();
    assert!(error.to_string().contains("not valid for name"), "{error}");
}

async fn many_open_it_at_once(database: Database) {
    try_join_all((0..6).map(|_| Journal::open(&database.url))).await.unwrap();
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
async fn a_file_that_cannot_be_used_is_left_as_it_was() {
    let (text, newer) = (Database::sqlite(), Database::sqlite());
    fs::write(text.file().unwrap(), "a shopping list\n".repeat(100)).unwrap();
    newer.run("CREATE TABLE shopeazy_journal_schema AS SELECT 4 AS version").await;
    for (database, cause) in [(text, "not a database"), (newer, "version 4")] {
        let before = fs::read(database.file().unwrap()).unwrap();
        let error = Journal::open(&database.url).await.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(fs::read(database.file().unwrap()).unwrap(), before);
    }
}

#[tokio::test]
async fn a_bad_url_is_named_and_its_password_is_not() {
    let (log, _guard) = tests::log::Log::capture();
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let (closed, missing) = (socket.local_addr().unwrap(), Database::sqlite());
    for (url, cause) in [
        (format!("postgres://me:SECRET@{closed}/shop"), "refused"),
        (format!("postgres://me:SECRET@{closed}/shop?sslmode=SECRET"), "not valid"),
        (format!("mysql://me:SECRET@{closed}/shop"), "must start with"),
        ("shop.db".into(), "must start with"),
        (format!("postgres://me@{closed}/shop?sslMode=verify-full"), "unknown parameter `sslMode`"),
        (
            format!("postgres://me@{closed}/shop?sslpassword=SECRET"),
            "unknown parameter `sslpassword`",
        ),
        (format!("postgres://me@{closed}/shop?connect_timeout=SECRET"), "`connect_timeout`"),
        (
            format!("postgres://me@{closed}/shop?sslmode=verify-ca&sslrootcert=SECRET"),
            "`sslrootcert`",
        ),
        (format!("postgres://me@{closed}/shop?password=x&SECRET"), "unknown parameter"),
        (format!("postgres://me:123/?SECRET@{closed}/shop"), "unknown parameter"),
        (format!("{}\r", missing.url), "line break"),
        (format!("{}\n", missing.url), "line break"),
        (format!("\u{feff}{}", missing.url), "byte order mark"),
        (missing.url.replace("sqlite://", "sqlite:file:"), "`file:`"),
        ("sqlite://".into(), "names no file"),
        (format!("{}?password=SECRET", missing.url), "unknown parameter"),
        (format!("{}/shop.db", missing.url), "cannot be created"),
    ] {
        let error = Journal::open(&url).await.unwrap_err();
        let chain = successors(Some::<&dyn StdError>(&error), |&error| error.source());
        let printed: String = chain.map(|error| format!("{error} {error:?}")).collect();
        assert!(printed.contains(cause) && !printed.contains("SECRET"), "{printed}");
    }
    assert!(!log.text().contains("SECRET"));
    assert_eq!(fs::read_dir(missing.file().unwrap().parent().unwrap()).unwrap().count(), 0);
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn following_the_advice_about_the_search_path_loses_no_key() {
    let database = Database::postgres().await;
    let roles = [(); 2].map(|()| format!("role_{}", fastrand::u64(..)));
    for role in &roles {
        let create = format!(
            "CREATE ROLE {role} LOGIN; CREATE SCHEMA AUTHORIZATION {role};
             GRANT CREATE ON SCHEMA public TO {role}"
        );
        database.run(create).await;
    }
    let url = database.admin_url.clone();
    let open = |role: &str| Journal::open(format!("{url}&user={role}"));
    let mut rig = Rig::on(Database::sqlite()).await;
    rig.journal = open(&roles[0]).await.unwrap();
    rig.order().await.unwrap();
    assert!(open(&roles[1]).await.unwrap_err().to_string().contains("search_path"));
    for role in &roles {
        database.run(format!("ALTER ROLE {role} SET search_path = public")).await;
    }
    if let Ok(journal) = open(&roles[0]).await {
        rig.journal = journal;
        rig.order().await.unwrap();
    }
    assert_eq!(rig.fake.ledger().orders.len(), 1);
}

/// Compose's `PGSSLMODE: ${PGSSLMODE}` gives an empty variable.
#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn an_empty_variable_counts_as_unset() {
    if let Ok(url) = std::env::var("JOURNAL_TEST_CHILD") {
        Journal::open(url).await.unwrap();
        return;
    }
    let url = Database::postgres().await.admin_url.replace("sslmode=require&", "");
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args(["--ignored", "an_empty_variable_counts_as_unset"]);
    let output = child.env("JOURNAL_TEST_CHILD", url).env("PGSSLMODE", "").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}
