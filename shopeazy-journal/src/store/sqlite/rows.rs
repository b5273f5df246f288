//! Reading and writing rows, within whichever transaction is open.

use rusqlite::{Connection, OptionalExtension, params, params_from_iter};

use crate::store::database::{Change, Key, Listed, Query, Row, Table};
use crate::store::sql::{self, Names, ORDERS_TABLE};

pub(super) fn load(connection: &Connection, key: &Key) -> rusqlite::Result<Option<Row>> {
    let Names { table, label, time } = sql::names(key.table);
    let query =
        format!("SELECT revision, {label}, {time}, finished, details FROM {table} WHERE name = ?1");
    let read = |row: &rusqlite::Row<'_>| {
        let (label, details) = (text(row, 1)?, text(row, 4)?.into());
        let (revision, time, finished) = (row.get(0)?, row.get(2)?, row.get(3)?);
        Ok(Row { revision, label, time, finished, details, order_ids: None })
    };
    connection.prepare_cached(&query)?.query_row([&*key.name], read).optional()
}

/// Says whether the change applied.
pub(super) fn apply(connection: &Connection, change: &Change<'_>) -> rusqlite::Result<bool> {
    let has_applied = replace_row(connection, change)?;
    if has_applied {
        update_index(connection, change)?;
    }
    Ok(has_applied)
}

fn update_index(connection: &Connection, change: &Change<'_>) -> rusqlite::Result<()> {
    let cart = &*change.key.name;
    if change.clears_index() {
        let delete = format!("DELETE FROM {ORDERS_TABLE} WHERE cart = ?1");
        connection.prepare_cached(&delete)?.execute([cart])?;
    }
    for id in change.ids_to_index() {
        let insert =
            format!("INSERT OR IGNORE INTO {ORDERS_TABLE} (order_id, cart) VALUES (?1, ?2)");
        connection.prepare_cached(&insert)?.execute([id, cart])?;
    }
    Ok(())
}

fn replace_row(
    connection: &Connection,
    Change { key, from, to }: &Change<'_>,
) -> rusqlite::Result<bool> {
    let (Names { table, label, time }, name) = (sql::names(key.table), &*key.name);
    let run =
        |sql: String, values: &[_]| Ok(connection.prepare_cached(&sql)?.execute(values)? == 1);
    match (from, to) {
        (None, Some(row)) => run(
            format!(
                "INSERT INTO {table} (name, revision, {label}, {time}, finished, details)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (name) DO NOTHING"
            ),
            params![name, row.revision, row.label, row.time, row.finished, &*row.details],
        ),
        (Some(_), Some(row)) => run(
            format!(
                "UPDATE {table} SET revision = ?2, {label} = ?3, {time} = ?4, finished = ?5, details = ?6
                 WHERE name = ?1 AND revision = ?7"
            ),
            params![name, row.revision, row.label, row.time, row.finished, &*row.details, from],
        ),
        (_, None) => {
            run(format!("DELETE FROM {table} WHERE name = ?1 AND revision = ?2"), params![name, from])
        }
    }
}

pub(super) fn list(
    connection: &Connection,
    table: Table,
    query: Query,
) -> rusqlite::Result<Vec<Listed>> {
    let (query, parameter) = sql::list("", table, query);
    let read = |row: &rusqlite::Row<'_>| {
        // A damaged name is no name that can be asked for, and must not hide the others.
        let Ok(name) = row.get(0) else { return Ok(None) };
        Ok(Some(Listed { name, label: text(row, 1)?, time: row.get(2).unwrap_or(0) }))
    };
    let mut statement = connection.prepare(&query)?;
    statement.query_map(params_from_iter(parameter), read)?.filter_map(Result::transpose).collect()
}

/// SQLite does not check that text is UTF-8. What is not comes back escaped: no byte is lost, and it
/// reads as a damaged record.
fn text(row: &rusqlite::Row<'_>, column: usize) -> rusqlite::Result<String> {
    let bytes = row.get_ref(column)?.as_bytes().unwrap_or_default();
    Ok(str::from_utf8(bytes).map_or_else(|_| bytes.escape_ascii().to_string(), str::to_owned))
}
