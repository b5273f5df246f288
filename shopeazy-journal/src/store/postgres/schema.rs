//! Finding the journal's tables, or creating them.

use std::sync::Arc;

use shopeazy_core::__private::Cause;
use tokio_postgres::Client;

use super::commit::one_at_a_time;
use super::migrate::migrate;
use super::pool::Pool;
use super::rights::shut_out_public_roles;
use super::rows::{one, version};
use crate::store::database::{DatabaseError, Settings, needs_migration, no_journal, storage};
use crate::store::sql::{self, POSTGRES_SECRET, Schema, VERSION_TABLE};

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

/// The SQL that creates a journal.
pub(in crate::store) fn schema_sql() -> String {
    sql::schema(POSTGRES_SECRET) + &shut_out_public_roles()
}

/// Where the tables are up to date, it needs no right to create or change any.
pub(super) async fn prepare(pool: &Pool, settings: Settings) -> Result<FoundTables, Cause> {
    // A failure leaves a transaction open, so its connection must go.
    let find = |client: Arc<Client>| async move {
        find(&client, settings).await.map_err(DatabaseError::Unavailable)
    };
    let (name, version) = pool.run(find).await?;
    let schema = format!("{name}.");
    if version != Schema::Current {
        let upgrade = settings.upgrade.ok_or_else(|| needs_migration("that is turned off"))?;
        migrate(pool, &name, upgrade).await?;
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
        run(&schema_sql()).await?;
        schema = choose(client, true).await?;
    }
    let schema = schema.ok_or_else(no_journal)?;
    let version = sql::check_version(version(client, &schema).await.map_err(DatabaseError::from)?)?;
    run("COMMIT").await?;
    Ok((schema, version))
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
