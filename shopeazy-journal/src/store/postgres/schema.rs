//! Finding the journal's tables, creating them, or migrating those of version 1.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use shopeazy_core::__private::{Cause, unix_seconds};
use tokio_postgres::error::SqlState;
use tokio_postgres::types::FromSqlOwned;
use tokio_postgres::{Client, Error};

use super::pool::Pool;
use super::{commit, rows};
use crate::store::database::{DatabaseError, Key, Query, Settings, Table};
use crate::store::database::{needs_migration, no_journal, storage};
use crate::store::sql::{self, MIGRATED_AT_ONCE, POSTGRES_SECRET, Schema, VERSION_TABLE};
use crate::store::upgrade::{BeginUpgrade, Rewritten};

const LONGEST_MIGRATION: Duration = Duration::from_hours(1);

/// `CREATE TABLE` fails if two processes run it at once. The number is "shopeazy" in ASCII.
const ONE_AT_A_TIME: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
                             SELECT pg_advisory_xact_lock(8316019240467528313)";

/// Each schema with a journal, those on the search path first. For each: whether it is on the path,
/// whether it has a role's name, and whether the path has `$user`.
const JOURNALS: &str = "
    SELECT quote_ident(schemaname), schemaname = ANY (current_schemas(false)),
           schemaname IN (SELECT rolname FROM pg_roles), current_setting('search_path') LIKE '%$user%'
    FROM pg_tables WHERE tablename = 'shopeazy_journal_schema'
    ORDER BY array_position(current_schemas(false), schemaname)";

pub(super) struct FoundTables {
    /// Quoted, with its dot.
    pub schema: String,
    pub secret: String,
}

/// Where the tables are up to date, it needs no right to create or change any.
pub(super) async fn prepare(pool: &Pool, settings: Settings) -> Result<FoundTables, Cause> {
    // A failure leaves a transaction open, so its connection must go.
    let find = |client: Arc<Client>| async move {
        find(&client, settings).await.map_err(DatabaseError::Unavailable)
    };
    let (name, version) = pool.run(find).await?;
    let schema = format!("{name}.");
    if version == Schema::Version1 {
        let upgrade = settings.upgrade.ok_or_else(|| needs_migration("that is turned off"))?;
        let name = &name;
        let migrate = |client: Arc<Client>| async move {
            migrate(&client, name, upgrade, pool)
                .await
                .map_err(|error| DatabaseError::Unavailable(not_migrated(error)))
        };
        pool.run_within(LONGEST_MIGRATION, migrate).await?;
    }
    let query = &format!("SELECT max(secret) FROM {schema}{VERSION_TABLE}");
    let secret = pool.run(|client| async move { Ok(one(&client, query).await?) }).await?;
    Ok(FoundTables { schema, secret: sql::check_secret(secret)? })
}

/// Gives the tables' schema, quoted.
async fn find(client: &Client, settings: Settings) -> Result<(String, Schema), Cause> {
    let run = async |sql: &str| client.batch_execute(sql).await.map_err(DatabaseError::from);
    run(&one_at_a_time(settings.timeout)).await?;
    let mut schema = choose(client, false).await?;
    if schema.is_none() && settings.may_create {
        run(&sql::schema(POSTGRES_SECRET)).await?;
        schema = choose(client, true).await?;
    }
    let schema = schema.ok_or_else(no_journal)?;
    let version = sql::check_version(version(client, &schema).await.map_err(DatabaseError::from)?)?;
    run("COMMIT").await?;
    Ok((schema, version))
}

/// In one transaction, so it is whole or not at all.
async fn migrate(
    client: &Client,
    schema: &str,
    begin: BeginUpgrade,
    Pool { timeout, commit_statement, .. }: &Pool,
) -> Result<(), Error> {
    client.batch_execute(&one_at_a_time(*timeout)).await?;
    // Another process may have been first.
    if version(client, schema).await? != Some(1) {
        return client.batch_execute("COMMIT").await;
    }
    // Only a warning says that the commit did not reach its standby.
    let settings = format!(
        "SET LOCAL search_path = {schema}; SET LOCAL lock_timeout = {};
         SET LOCAL statement_timeout = 0; SET LOCAL client_min_messages = warning",
        timeout.as_millis(),
    );
    client.batch_execute(&settings).await?;
    let has_carts = one(client, "SELECT to_regclass('shopeazy_journal_carts') IS NOT NULL").await?;
    client.batch_execute(&sql::rename_tables(POSTGRES_SECRET, has_carts)).await?;
    let secret: String = one(client, &format!("SELECT max(secret) FROM {VERSION_TABLE}")).await?;
    let now: SystemTime = one(client, "SELECT clock_timestamp()").await?;

    let mut upgrade = begin(&secret, unix_seconds(now));
    for table in [Table::Entries, Table::Carts] {
        let mut name = String::new();
        loop {
            let listed =
                rows::list(client, "", table, Query::After { name, limit: MIGRATED_AT_ONCE })
                    .await?;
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
    client.batch_execute(commit_statement).await
}

fn not_migrated(error: Error) -> Cause {
    let may_not = [SqlState::INSUFFICIENT_PRIVILEGE, SqlState::READ_ONLY_SQL_TRANSACTION];
    match error.code().is_some_and(|code| may_not.contains(code)) {
        true => needs_migration("this role may not change its tables"),
        false => DatabaseError::from(error).into(),
    }
}

/// If this process goes silent, its lock must not keep the others out.
fn one_at_a_time(timeout: Duration) -> String {
    format!(
        "{ONE_AT_A_TIME}; SET LOCAL idle_in_transaction_session_timeout = {}",
        (timeout / 2).as_millis()
    )
}

async fn version(client: &Client, schema: &str) -> Result<Option<i64>, Error> {
    one(client, &format!("SELECT max(version)::int8 FROM {schema}.{VERSION_TABLE}")).await
}

async fn one<T: FromSqlOwned>(client: &Client, query: &str) -> Result<T, Error> {
    client.query_typed_one(query, &[]).await?.try_get(0)
}

/// PostgreSQL's default search path gives each role that has a schema a table of its own. Two
/// journals know nothing of each other's keys, so that is refused.
async fn choose(client: &Client, is_new: bool) -> Result<Option<String>, Cause> {
    let read = |row: &tokio_postgres::Row| {
        Ok((row.try_get(0)?, row.try_get(1)?, row.try_get(2)?, row.try_get(3)?))
    };
    let rows = client.query_typed(JOURNALS, &[]).await;
    let journals: Result<Vec<(String, bool, bool, bool)>, _> =
        rows.and_then(|rows| rows.iter().map(read).collect());
    let journals = journals.map_err(DatabaseError::from)?;
    let [(ours, true, is_a_roles, has_user), others @ ..] = &journals[..] else { return Ok(None) };
    match others
        .iter()
        .find(|other| (*has_user && *is_a_roles) || (other.2 && (*has_user || is_new)))
    {
        Some((other, ..)) => Err(storage(format!(
            "there is a journal in the schema {other}, and with another in {ours} a payment could \
             happen twice: give every role a `search_path` that leads to one of them, without `$user`"
        ))),
        None => Ok(Some(ours.clone())),
    }
}
