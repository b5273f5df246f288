//! What both SQL databases share.
//!
//! The tables are a stored format: see `docs/internals/formats.md`.

use std::fmt::Display;

use shopeazy_core::__private::Cause;

use super::database::{INDEX_PROGRESS, Query, Table, storage};

const VERSION: i64 = 3;

pub(super) const VERSION_TABLE: &str = "shopeazy_journal_schema";
/// The index of the carts by the ids of their orders.
pub(super) const ORDERS_TABLE: &str = "shopeazy_journal_v3_orders";
/// The rows that a migration holds at once.
pub(super) const MIGRATED_AT_ONCE: u16 = 500;

/// An expression for a new journal's secret, in each database. It is made there, so that it stands
/// in no file of migrations.
#[cfg(feature = "sqlite")]
pub(super) const SQLITE_SECRET: &str = "hex(randomblob(32))";
#[cfg(feature = "postgres")]
pub(super) const POSTGRES_SECRET: &str = "concat(gen_random_uuid(), gen_random_uuid())";

/// Two indexes keep the names that version 2 gave them, since SQLite could only build them anew.
const CREATE_TABLES: &str = "\
CREATE TABLE IF NOT EXISTS shopeazy_journal_v3_entries (
    name TEXT NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL,
    operation TEXT NOT NULL,
    first_sent BIGINT NOT NULL,
    finished BIGINT,
    details TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS shopeazy_journal_v2_entries_by_finish ON shopeazy_journal_v3_entries (finished);
CREATE TABLE IF NOT EXISTS shopeazy_journal_v3_carts (
    name TEXT NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL,
    state TEXT NOT NULL,
    due BIGINT NOT NULL,
    finished BIGINT,
    details TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS shopeazy_journal_v2_carts_by_finish ON shopeazy_journal_v3_carts (finished, due);
CREATE TABLE IF NOT EXISTS shopeazy_journal_v3_orders (
    order_id TEXT NOT NULL,
    cart TEXT NOT NULL,
    PRIMARY KEY (order_id, cart)
);
CREATE INDEX IF NOT EXISTS shopeazy_journal_v3_orders_by_cart ON shopeazy_journal_v3_orders (cart);
";

/// Where an earlier version is migrated, tables with the new names can only be empty ones, from a
/// run of `schema`.
const DROP_EMPTY_TABLES: &str = "\
DROP TABLE IF EXISTS shopeazy_journal_v3_entries;
DROP TABLE IF EXISTS shopeazy_journal_v3_carts;
DROP TABLE IF EXISTS shopeazy_journal_v3_orders;";

/// What a database's version says.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Schema {
    Current,
    Version1,
    Version2,
}

/// What a table calls itself, a row's label and its time.
pub(super) struct Names {
    pub table: &'static str,
    pub label: &'static str,
    pub time: &'static str,
}

/// It is safe to run again. On version 1 its second statement fails.
pub(super) fn schema(secret: &str) -> String {
    format!(
        "CREATE TABLE IF NOT EXISTS {VERSION_TABLE} (version BIGINT NOT NULL PRIMARY KEY, secret TEXT);
INSERT INTO {VERSION_TABLE} (version, secret)
    SELECT {VERSION}, {secret} WHERE NOT EXISTS (SELECT 1 FROM {VERSION_TABLE});
{CREATE_TABLES}"
    )
}

/// From the tables of version 1 to these, less the rows' details. New names make an old replica fail
/// even if it is running, and renaming keeps the rights that were granted. 0.1.1 had no carts.
pub(super) fn from_version_1(secret: &str, has_carts: bool) -> String {
    let carts = "ALTER TABLE shopeazy_journal_carts RENAME TO shopeazy_journal_v3_carts;
                 DROP INDEX IF EXISTS shopeazy_journal_carts_by_finish;";
    format!(
        "{DROP_EMPTY_TABLES}
         ALTER TABLE shopeazy_journal_entries RENAME TO shopeazy_journal_v3_entries;
         DROP INDEX IF EXISTS shopeazy_journal_entries_by_finish;
         {}
         ALTER TABLE {VERSION_TABLE} ADD COLUMN secret TEXT;
         UPDATE {VERSION_TABLE} SET version = {VERSION}, secret = {secret};
         {CREATE_TABLES}",
        if has_carts { carts } else { "" },
    )
}

/// From the tables of version 2 to these. It reads no row, so it takes no longer for a large journal.
/// The row that it adds says that the index by order id has yet to be filled.
pub(super) fn from_version_2() -> String {
    format!(
        "{DROP_EMPTY_TABLES}
         ALTER TABLE shopeazy_journal_v2_entries RENAME TO shopeazy_journal_v3_entries;
         ALTER TABLE shopeazy_journal_v2_carts RENAME TO shopeazy_journal_v3_carts;
         UPDATE {VERSION_TABLE} SET version = {VERSION};
         {CREATE_TABLES}
         INSERT INTO shopeazy_journal_v3_carts (name, revision, state, due, finished, details)
             VALUES ('{INDEX_PROGRESS}', 0, 'indexing', {never}, {never}, '');",
        never = i64::MAX,
    )
}

pub(super) fn names(table: Table) -> Names {
    match table {
        Table::Entries => {
            Names { table: "shopeazy_journal_v3_entries", label: "operation", time: "first_sent" }
        }
        Table::Carts => Names { table: "shopeazy_journal_v3_carts", label: "state", time: "due" },
    }
}

/// The statement, and its parameter if it has one. `prefix` is the table's schema with its dot.
pub(super) fn list(prefix: &str, table: Table, query: Query) -> (String, Option<String>) {
    let Names { table, label, time } = names(table);
    let (rows, parameter) = match query {
        Query::Open { until, after: (after, name), limit } => {
            // With `finished` first, PostgreSQL sees that the index gives this order.
            let rows = format!(
                "finished IS NULL AND {time} BETWEEN {after} AND {until} AND ({time} > {after} OR name > $1)
                 ORDER BY finished, {time}, name LIMIT {limit}"
            );
            (rows, Some(name))
        }
        Query::WithOrder { id } => {
            let carts = format!("SELECT cart FROM {prefix}{ORDERS_TABLE} WHERE order_id = $1");
            (format!("name IN ({carts}) ORDER BY name"), Some(id))
        }
        Query::Finished { before, limit } => {
            (format!("finished < {before} ORDER BY finished LIMIT {limit}"), None)
        }
        Query::After { name, limit } => {
            (format!("name > $1 ORDER BY name LIMIT {limit}"), Some(name))
        }
    };
    (format!("SELECT name, {label}, {time} FROM {prefix}{table} WHERE {rows}"), parameter)
}

pub(super) fn check_version(found: Option<i64>) -> Result<Schema, Cause> {
    match found {
        Some(VERSION) => Ok(Schema::Current),
        Some(1) => Ok(Schema::Version1),
        Some(2) => Ok(Schema::Version2),
        Some(newer) if newer > VERSION => Err(storage(format!(
            "the journal's schema has version {newer}, which is newer than this release reads \
             ({VERSION}), so upgrade the SDK"
        ))),
        _ => Err(storage("the journal's schema has no valid version")),
    }
}

pub(super) fn check_secret(found: Option<String>) -> Result<String, Cause> {
    found
        .filter(|secret| secret.len() >= 32)
        .ok_or_else(|| storage("the journal's secret is missing"))
}

pub(super) fn failed(why: impl Display) -> Cause {
    let why = why.to_string().replace(char::is_control, " ");
    storage(format!("the journal's database failed ({why})"))
}

/// Never shows a value. Nor a name that may be the rest of a password with a `?` in it.
pub(super) fn bad_parameter(name: &str, problem: &str) -> Cause {
    let is_plain = |letter: char| letter.is_ascii_alphabetic() || "_-".contains(letter);
    Cause::invalid_config(match name.len() <= 32 && name.chars().all(is_plain) {
        true => format!("the database's URL is not valid: {problem} parameter `{name}`"),
        false => format!("the database's URL is not valid: {problem} parameter"),
    })
}

pub(super) const UNKNOWN: &str = "unknown";
pub(super) const WRONG_VALUE: &str = "wrong value for the";
