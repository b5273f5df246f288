//! Finding the journal's tables, or creating them.

use shopeazy_core::__private::Cause;
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use crate::store::database::{Table, Trouble, storage};
use crate::store::sql::{self, VERSION_TABLE};

/// `CREATE TABLE` fails if two processes run it at once. The number is "shopeazy" in ASCII.
const ONE_AT_A_TIME: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
                             SELECT pg_advisory_xact_lock(8316019240467528313)";

/// Each schema with a journal, those on the search path first. For each: whether it is on the path,
/// and whether it is the one that `$user` stands for to some role.
const JOURNALS: &str = "
    SELECT quote_ident(schemaname), schemaname = ANY (current_schemas(false)),
           current_setting('search_path') LIKE '%$user%' AND schemaname IN (SELECT rolname FROM pg_roles)
    FROM pg_tables WHERE tablename = 'shopeazy_journal_schema'
    ORDER BY array_position(current_schemas(false), schemaname)";

/// Gives the tables' schema, quoted and with its dot, and whether carts can be kept there. Where they exist, it needs no right to create
/// any. A failure leaves a transaction open.
pub(super) async fn find(client: &Client, may_create: bool) -> Result<(String, bool), Cause> {
    let run = async |sql: &str| client.batch_execute(sql).await.map_err(Trouble::from);
    run(ONE_AT_A_TIME).await?;
    let mut schema = choose(client).await?;
    if schema.is_none() && may_create {
        run(sql::CREATE_ENTRIES).await?;
        schema = choose(client).await?;
    }
    let schema = schema.ok_or_else(sql::no_journal)?;
    let version = format!("SELECT max(version)::int8 FROM {schema}.{VERSION_TABLE}");
    let version = client.query_typed_one(&version, &[]).await.and_then(|row| row.try_get(0));
    sql::check_version(version.map_err(Trouble::from)?)?;
    if may_create {
        add_carts(client, &schema).await.map_err(Trouble::from)?;
    }
    let carts = format!("{schema}.{}", sql::names(Table::Carts).table);
    let usable = "SELECT 1 WHERE has_table_privilege(to_regclass($1), 'SELECT')";
    let usable =
        client.query_typed(usable, &[(&carts, Type::TEXT)]).await.map_err(Trouble::from)?;
    run("COMMIT").await?;
    Ok((format!("{schema}."), !usable.is_empty()))
}

/// PostgreSQL's default search path gives each role that has a schema a table of its own. Two
/// journals know nothing of each other's keys, so that is refused.
async fn choose(client: &Client) -> Result<Option<String>, Cause> {
    let read = |row: &tokio_postgres::Row| Ok((row.try_get(0)?, row.try_get(1)?, row.try_get(2)?));
    let rows = client.query_typed(JOURNALS, &[]).await;
    let journals: Result<Vec<(String, bool, bool)>, _> =
        rows.and_then(|rows| rows.iter().map(read).collect());
    match &journals.map_err(Trouble::from)?[..] {
        [(ours, _, is_a_roles), others @ ..]
            if !others.is_empty() && (*is_a_roles || others.iter().any(|other| other.2)) =>
        {
            Err(storage(format!(
                "the schemas {ours} and {} would each hold a journal, so a payment could happen \
                 twice: give every role the same `search_path`, without `$user`",
                others[0].0
            )))
        }
        [(ours, true, _), ..] => Ok(Some(ours.clone())),
        _ => Ok(None),
    }
}

/// A role that may not create it can still use `once`.
async fn add_carts(client: &Client, schema: &str) -> Result<(), tokio_postgres::Error> {
    let exists = "SELECT 1 FROM pg_tables WHERE quote_ident(schemaname) = $1 AND tablename = $2";
    let name = sql::names(Table::Carts).table;
    if !client.query_typed(exists, &[(&schema, Type::TEXT), (&name, Type::TEXT)]).await?.is_empty()
    {
        return Ok(());
    }
    let create =
        format!("SAVEPOINT carts; SET LOCAL search_path = {schema}; {}", sql::CREATE_CARTS);
    match client.batch_execute(&create).await {
        Err(error)
            if error.code() == Some(&SqlState::INSUFFICIENT_PRIVILEGE)
                || error.code() == Some(&SqlState::READ_ONLY_SQL_TRANSACTION) =>
        {
            client.batch_execute("ROLLBACK TO carts").await
        }
        result => result,
    }
}
