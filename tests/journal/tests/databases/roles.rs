//! A host's anonymous role, and a password that changes.

use shopeazy_journal::Journal;

use crate::Shop;
use crate::server::Server;

/// A host that serves its tables over HTTP, with an app's role beside the public ones.
const HOST: &str = "
    CREATE ROLE anon; CREATE ROLE visitor; CREATE ROLE authenticator LOGIN NOINHERIT;
    GRANT visitor TO authenticator; CREATE ROLE app LOGIN;
    ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO anon, visitor, app";
const ROLES_WITH_RIGHTS: &str = "
    SELECT string_agg(DISTINCT rolname, ' ') FROM pg_roles, pg_tables
    WHERE rolname IN ('anon', 'visitor', 'app') AND tablename LIKE 'shopeazy_journal%'
    AND has_table_privilege(rolname, tablename::text, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')";
const VERSION_2: &str = include_str!("../journal/data/journal-0.2.0.postgres.sql");

#[tokio::test]
#[ignore = "starts a PostgreSQL server"]
async fn the_public_roles_of_a_host_get_no_right_however_the_tables_are_made() {
    let (server, shop) = (Server::start(), Shop::open().await);
    server.sql(HOST);
    let own_migration = Journal::schema_sql(server.url()).unwrap();
    for (name, sql) in [("by open", "SELECT"), ("by hand", &own_migration), ("by 0.2", VERSION_2)] {
        std::fs::write(format!("{}/setup.sql", server.folder()), sql).unwrap();
        server.shell(&format!("psql -Xq -v ON_ERROR_STOP=1 -f setup.sql {}", server.url()));
        Journal::open(server.url()).await.unwrap().close().await.unwrap();
        assert_eq!(server.sql(ROLES_WITH_RIGHTS), "app", "{name}");

        let as_app = Journal::open(server.url().replace("journal@", "app@")).await.unwrap();
        shop.order(&as_app, name).await.unwrap();
        as_app.close().await.unwrap();
        server.sql(
            "DROP TABLE shopeazy_journal_schema, shopeazy_journal_v3_entries,
                        shopeazy_journal_v3_carts, shopeazy_journal_v3_orders",
        );
    }
}

#[tokio::test]
#[ignore = "starts a PostgreSQL server"]
async fn the_password_file_is_read_for_each_connection() {
    let (server, shop) = (Server::start(), Shop::open().await);
    server.sql("CREATE ROLE app LOGIN SUPERUSER");
    server.shell("sed -i '1i host all app 127.0.0.1/32 scram-sha-256' data/pg_hba.conf");
    server.reload();
    let set_password = |password: &str| {
        server.sql(&format!("ALTER ROLE app PASSWORD '{password}'"));
        server.shell(&format!("umask 077; echo '*:*:*:app:{password}' >passwords"));
    };
    set_password("first");
    let url = server.url().replace("journal@", "app@");
    let journal =
        Journal::open(format!("{url}?passfile={}/passwords", server.folder())).await.unwrap();

    set_password("second");
    server.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'app'");
    server.wait_for("SELECT count(*) FROM pg_stat_activity WHERE usename = 'app'", "0");
    shop.order(&journal, "after the change").await.unwrap();
    assert_eq!(shop.orders(), 1);
}
