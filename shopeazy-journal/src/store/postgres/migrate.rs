//! Migrating the tables of an earlier version, in one transaction, so whole or not at all.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use shopeazy_core::__private::{Cause, unix_seconds};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Error};

use super::commit::{self, one_at_a_time};
use super::pool::Pool;
use super::rights::{copy_rights, shut_out_public_roles};
use super::rows::{self, one, version};
use crate::store::database::{DatabaseError, Key, Query, Table, needs_migration};
use crate::store::sql::{self, MIGRATED_AT_ONCE, ORDERS_TABLE, POSTGRES_SECRET, VERSION_TABLE};
use crate::store::upgrade::{BeginUpgrade, Rewritten};

const LONGEST_MIGRATION: Duration = Duration::from_hours(1);
/// A statement that waits for a table's lock queues all others behind it. There are three tables.
const PATIENCE_PER_LOCK: Duration = Duration::from_millis(400);
/// In this time the running replicas catch up.
const PAUSE_BETWEEN_TRIES: Duration = Duration::from_secs(2);

/// It gives way to a lock that it cannot get, such as a backup's, and tries again within the
/// journal's timeout. `schema` is quoted.
pub(super) async fn migrate(pool: &Pool, schema: &str, begin: BeginUpgrade) -> Result<(), Cause> {
    let began = Instant::now();
    let try_once = |client: Arc<Client>| async move {
        match migrate_tables(&client, schema, begin, pool).await {
            Ok(()) => Ok(true),
            Err(error) if error.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) => {
                client.batch_execute("ROLLBACK").await?;
                Ok(false)
            }
            // The transaction is still open, so its connection must go.
            Err(error) => Err(DatabaseError::Unavailable(not_migrated(error))),
        }
    };
    while !pool.run_within(LONGEST_MIGRATION, try_once).await? {
        if began.elapsed() + PAUSE_BETWEEN_TRIES > pool.timeout {
            return Err(needs_migration("something such as a backup has its tables locked"));
        }
        tokio::time::sleep(PAUSE_BETWEEN_TRIES).await;
    }
    Ok(())
}

async fn migrate_tables(
    client: &Client,
    schema: &str,
    begin: BeginUpgrade,
    pool: &Pool,
) -> Result<(), Error> {
    client.batch_execute(&one_at_a_time(pool.timeout)).await?;
    // Only a warning says that the commit did not reach its standby.
    let settings = format!(
        "SET LOCAL search_path = {schema}; SET LOCAL lock_timeout = {};
         SET LOCAL statement_timeout = 0; SET LOCAL client_min_messages = warning",
        PATIENCE_PER_LOCK.as_millis(),
    );
    client.batch_execute(&settings).await?;
    // The earlier versions gave this table no key, and without one a publication refuses its update.
    let allow_update = format!("ALTER TABLE {VERSION_TABLE} REPLICA IDENTITY FULL");
    match version(client, schema).await? {
        Some(1) => {
            client.batch_execute(&allow_update).await?;
            from_version_1(client, begin).await?;
        }
        Some(2) => {
            client.batch_execute(&allow_update).await?;
            client.batch_execute(&sql::from_version_2()).await?;
            copy_rights(client, Table::Carts, ORDERS_TABLE).await?;
        }
        // Another process was first.
        _ => return client.batch_execute(&pool.commit_statement).await,
    }
    client.batch_execute(&shut_out_public_roles()).await?;
    client.batch_execute(&pool.commit_statement).await
}

async fn from_version_1(client: &Client, begin: BeginUpgrade) -> Result<(), Error> {
    let has_carts = one(client, "SELECT to_regclass('shopeazy_journal_carts') IS NOT NULL").await?;
    client.batch_execute(&sql::from_version_1(POSTGRES_SECRET, has_carts)).await?;
    if !has_carts {
        copy_rights(client, Table::Entries, sql::names(Table::Carts).table).await?;
    }
    copy_rights(client, Table::Carts, ORDERS_TABLE).await?;
    let secret: String = one(client, &format!("SELECT max(secret) FROM {VERSION_TABLE}")).await?;
    let now: SystemTime = one(client, "SELECT clock_timestamp()").await?;

    let mut upgrade = begin(&secret, unix_seconds(now));
    for table in [Table::Entries, Table::Carts] {
        let mut name = String::new();
        loop {
            let query = Query::After { name, limit: MIGRATED_AT_ONCE };
            let listed = rows::list(client, "", table, query).await?;
            let Some(last) = listed.last() else { break };
            name = last.name.clone();
            let keys = Vec::from_iter(listed.iter().map(|row| Key::new(table, &row.name)));
            let old = rows::load(client, "", &Vec::from_iter(&keys)).await?;
            commit::apply(client, "", &Rewritten::by(&mut *upgrade, keys, old).changes()).await?;
        }
    }
    for some in Rewritten::new_carts(&mut *upgrade).changes().chunks(MIGRATED_AT_ONCE.into()) {
        commit::apply(client, "", some).await?;
    }
    Ok(())
}

fn not_migrated(error: Error) -> Cause {
    let may_not = [SqlState::INSUFFICIENT_PRIVILEGE, SqlState::READ_ONLY_SQL_TRANSACTION];
    match error.code().is_some_and(|code| may_not.contains(code)) {
        true => needs_migration("this role may not change its tables"),
        false => DatabaseError::from(error).into(),
    }
}
