//! A commit, as a few statements that each take many rows.
//!
//! Every transaction inserts before it updates or deletes, and takes names in order. So two cannot
//! deadlock.

use std::time::Duration;

use futures_util::future::{join, join_all, join3};
use tokio_postgres::Client;
use tokio_postgres::types::{ToSql, Type};

use super::connection::describe;
use super::index;
use crate::store::database::{Change, Commit, DatabaseError, Row};
use crate::store::sql::{self, Names};

/// How long a shared commit waits for a row that someone else has locked.
const SHARED_PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verb {
    Insert,
    /// Updates and deletes take their rows in any order, so several are locked first.
    Lock,
    Update,
    Delete,
}

/// Changes of one table, by name, each with its index in the commit.
type Part<'a> = Vec<(usize, &'a Change<'a>)>;

pub(super) struct CommitSettings<'a> {
    /// Quoted, with its dot.
    pub schema: &'a str,
    /// The `synchronous_commit` to use.
    pub durability: &'a str,
    pub timeout: Duration,
    pub commit_statement: &'a str,
}

pub(super) async fn commit(
    client: &Client,
    CommitSettings { schema, durability, timeout, commit_statement }: CommitSettings<'_>,
    Commit { changes, is_shared }: Commit<'_>,
) -> Result<Vec<bool>, DatabaseError> {
    let begin = begin(
        if is_shared { SHARED_PATIENCE.min(timeout / 4) } else { timeout / 2 },
        timeout,
        durability,
    );
    // All of these leave together, and take one round trip.
    let (begun, applied, ended) = join3(
        client.batch_execute(&begin),
        apply(client, schema, changes),
        client.batch_execute(commit_statement),
    )
    .await;
    match begun.and(applied).map_err(DatabaseError::from) {
        Err(error @ DatabaseError::Unavailable(_)) => Err(error),
        // After a failed statement, that `COMMIT` has rolled back.
        applied => ended.map_err(|error| DatabaseError::Unavailable(describe(&error))).and(applied),
    }
}

/// Within the open transaction. Says which of the changes applied.
pub(super) async fn apply(
    client: &Client,
    schema: &str,
    changes: &[Change<'_>],
) -> Result<Vec<bool>, tokio_postgres::Error> {
    let (statements, mut applied) = (plan(changes), vec![false; changes.len()]);
    let rows = join_all(statements.iter().map(|(verb, part)| run(client, schema, *verb, part)));
    let (results, indexed) = join(rows, index::update(client, schema, changes)).await;
    for result in results {
        result?.into_iter().for_each(|index| applied[index] = true);
    }
    indexed?;
    Ok(applied)
}

/// Every setting is the transaction's own, since a pooler may give the next one another session.
///
/// A lost race is an error under any stricter isolation. The locks of a client that went silent must
/// not outlive it. Only a warning says that a commit did not reach its standby.
fn begin(for_a_lock: Duration, while_idle: Duration, durability: &str) -> String {
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED;
         SET LOCAL lock_timeout = {};
         SET LOCAL idle_in_transaction_session_timeout = {};
         SET LOCAL client_min_messages = warning;
         SET LOCAL synchronous_commit = {durability}",
        for_a_lock.as_millis().max(1),
        while_idle.as_millis().max(1),
    )
}

/// Begins a transaction that changes the tables themselves. `CREATE TABLE` fails if two processes run
/// it at once, so they take a lock, whose number is "shopeazy" in ASCII. A process that goes silent
/// loses it.
pub(super) fn one_at_a_time(timeout: Duration) -> String {
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED;
         SELECT pg_advisory_xact_lock(8316019240467528313);
         SET LOCAL idle_in_transaction_session_timeout = {}",
        (timeout / 2).as_millis()
    )
}

fn plan<'a>(changes: &'a [Change<'a>]) -> Vec<(Verb, Part<'a>)> {
    let verb = |change: &Change<'_>| match (change.from, change.to) {
        (None, _) => Verb::Insert,
        (Some(_), Some(_)) => Verb::Update,
        (Some(_), None) => Verb::Delete,
    };
    let mut sorted = Vec::from_iter(changes.iter().enumerate());
    sorted.sort_unstable_by_key(|(_, change)| (change.from.is_some(), change.key));
    let mut statements = Vec::new();
    let kind = |change: &Change<'_>| (change.from.is_some(), change.key.table);
    for alike in sorted.chunk_by(|(_, one), (_, next)| kind(one) == kind(next)) {
        if alike.len() > 1 && alike[0].1.from.is_some() {
            statements.push((Verb::Lock, alike.to_vec()));
        }
        for wanted in [Verb::Insert, Verb::Update, Verb::Delete] {
            let part = Vec::from_iter(alike.iter().copied().filter(|(_, it)| verb(it) == wanted));
            statements.extend((!part.is_empty()).then_some((wanted, part)));
        }
    }
    statements
}

/// Gives the indices of the changes that applied.
async fn run(
    client: &Client,
    schema: &str,
    verb: Verb,
    part: &Part<'_>,
) -> Result<Vec<usize>, tokio_postgres::Error> {
    let Names { table, label, time } = sql::names(part[0].1.key.table);
    if let [(index, change)] = part[..]
        && let Some(row) = change.to
    {
        let is_stored = store_one(client, schema, change, row).await?;
        return Ok(Vec::from_iter(is_stored.then_some(index)));
    }
    let old = "name = ANY ($1) AND revision = $2[array_position($1, name)]";
    let (sql, parameters) = match verb {
        Verb::Lock => (
            format!(r#"SELECT FROM {schema}{table} WHERE name = ANY ($1) ORDER BY name COLLATE "C" FOR UPDATE"#),
            1,
        ),
        Verb::Delete => (format!("DELETE FROM {schema}{table} WHERE {old} RETURNING name"), 2),
        Verb::Insert => (
            format!(
                "INSERT INTO {schema}{table} (name, revision, {label}, {time}, finished, details)
                 SELECT unnest($1), unnest($3), unnest($4), unnest($5), unnest($6), unnest($7)
                 ON CONFLICT (name) DO NOTHING RETURNING name"
            ),
            7,
        ),
        Verb::Update => (
            format!(
                "UPDATE {schema}{table} SET revision = $3[{at}], {label} = $4[{at}], {time} = $5[{at}],
                     finished = $6[{at}], details = $7[{at}]
                 WHERE {old} RETURNING name",
                at = "array_position($1, name)",
            ),
            7,
        ),
    };
    let names = Vec::from_iter(part.iter().map(|(_, change)| &*change.key.name));
    let rows = Vec::from_iter(part.iter().filter_map(|(_, change)| change.to));
    let numbers =
        |column: fn(&Row) -> Option<i64>| Vec::from_iter(rows.iter().map(|row| column(row)));
    let texts = |column: fn(&Row) -> &str| Vec::from_iter(rows.iter().map(|row| column(row)));
    let all: [(&(dyn ToSql + Sync), Type); 7] = [
        (&names, Type::TEXT_ARRAY),
        (&Vec::from_iter(part.iter().map(|(_, change)| change.from)), Type::INT8_ARRAY),
        (&numbers(|row| Some(row.revision)), Type::INT8_ARRAY),
        (&texts(|row| &row.label), Type::TEXT_ARRAY),
        (&numbers(|row| Some(row.time)), Type::INT8_ARRAY),
        (&numbers(|row| row.finished), Type::INT8_ARRAY),
        (&texts(|row| &row.details), Type::TEXT_ARRAY),
    ];
    let changed = client.query_typed(&sql, &all[..parameters]).await?;
    let index =
        |row: &tokio_postgres::Row| Some(part[names.binary_search(&row.try_get(0).ok()?).ok()?].0);
    Ok(changed.iter().filter_map(index).collect())
}

/// A statement without arrays takes the server much less time to plan.
async fn store_one(
    client: &Client,
    schema: &str,
    Change { key, from, .. }: &Change<'_>,
    row: &Row,
) -> Result<bool, tokio_postgres::Error> {
    let Names { table, label, time } = sql::names(key.table);
    let sql = match from {
        None => format!(
            "INSERT INTO {schema}{table} (name, revision, {label}, {time}, finished, details)
             VALUES ($1, $3, $4, $5, $6, $7) ON CONFLICT (name) DO NOTHING"
        ),
        Some(_) => format!(
            "UPDATE {schema}{table} SET revision = $3, {label} = $4, {time} = $5, finished = $6, details = $7
             WHERE name = $1 AND revision = $2"
        ),
    };
    let values: [(&(dyn ToSql + Sync), Type); 7] = [
        (&&*key.name, Type::TEXT),
        (from, Type::INT8),
        (&row.revision, Type::INT8),
        (&row.label, Type::TEXT),
        (&row.time, Type::INT8),
        (&row.finished, Type::INT8),
        (&&*row.details, Type::TEXT),
    ];
    Ok(client.execute_typed(&sql, &values).await? == 1)
}
