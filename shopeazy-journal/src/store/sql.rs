//! What both SQL databases share.
//!
//! The tables are a stored format: see `docs/internals/formats.md`.

use std::fmt::Display;

use shopeazy_core::__private::Cause;

use super::database::{Query, Table, storage};

const VERSION: i64 = 2;

pub(super) const VERSION_TABLE: &str = "shopeazy_journal_schema";
/// The rows that a migration holds at once.
pub(super) const MIGRATED_AT_ONCE: u16 = 500;

/// An expression for a new journal's secret, in each database. It is made there, so that it stands
/// in no file of migrations.
#[cfg(feature = "sqlite")]
pub(super) const SQLITE_SECRET: &str = "hex(randomblob(32))";
#[cfg(feature = "postgres")]
pub(super) const POSTGRES_SECRET: &str = "concat(gen_random_uuid(), gen_random_uuid())";

const CREATE_TABLES: &str = "\
CREATE TABLE IF NOT EXISTS shopeazy_journal_v2_entries (
    name TEXT NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL,
    operation TEXT NOT NULL,
    first_sent BIGINT NOT NULL,
    finished BIGINT,
    details TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS shopeazy_journal_v2_entries_by_finish ON shopeazy_journal_v2_entries (finished);
CREATE TABLE IF NOT EXISTS shopeazy_journal_v2_carts (
    name TEXT NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL,
    state TEXT NOT NULL,
    due BIGINT NOT NULL,
    finished BIGINT,
    details TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS shopeazy_journal_v2_carts_by_finish ON shopeazy_journal_v2_carts (finished, due);
";

/// What a database's version says.
#[derive(PartialEq)]
pub(super) enum Schema {
    Current,
    Version1,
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
        "CREATE TABLE IF NOT EXISTS {VERSION_TABLE} (version BIGINT NOT NULL, secret TEXT);
INSERT INTO {VERSION_TABLE} (version, secret)
    SELECT {VERSION}, {secret} WHERE NOT EXISTS (SELECT 1 FROM {VERSION_TABLE});
{CREATE_TABLES}"
    )
}

/// From the tables of version 1 to these, less the rows' details. New names make a replica of 0.1 fail
/// even if it is running, and renaming keeps the rights that were granted. 0.1.1 had no carts.
///
/// Tables with the new names can only be empty ones, from a run of `schema` that ignored its error.
pub(super) fn rename_tables(secret: &str, has_carts: bool) -> String {
    let carts = "ALTER TABLE shopeazy_journal_carts RENAME TO shopeazy_journal_v2_carts;
                 DROP INDEX IF EXISTS shopeazy_journal_carts_by_finish;";
    format!(
        "DROP TABLE IF EXISTS shopeazy_journal_v2_entries;
         DROP TABLE IF EXISTS shopeazy_journal_v2_carts;
         ALTER TABLE shopeazy_journal_entries RENAME TO shopeazy_journal_v2_entries;
         DROP INDEX IF EXISTS shopeazy_journal_entries_by_finish;
         {}
         ALTER TABLE {VERSION_TABLE} ADD COLUMN secret TEXT;
         UPDATE {VERSION_TABLE} SET version = {VERSION}, secret = {secret};
         {CREATE_TABLES}",
        if has_carts { carts } else { "" },
    )
}

pub(super) fn names(table: Table) -> Names {
    match table {
        Table::Entries => {
            Names { table: "shopeazy_journal_v2_entries", label: "operation", time: "first_sent" }
        }
        Table::Carts => Names { table: "shopeazy_journal_v2_carts", label: "state", time: "due" },
    }
}

/// The statement, and its parameter if it has one. `prefix` is the table's schema with its dot.
pub(super) fn list(prefix: &str, table: Table, query: Query) -> (String, Option<String>) {
    let Names { table, label, time } = names(table);
    let (rows, parameter) = match query {
        Query::Open { until } => {
            (format!("finished IS NULL AND {time} <= {until} ORDER BY {time}, name"), None)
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
