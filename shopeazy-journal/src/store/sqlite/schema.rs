//! Finding the journal's tables, creating them, or migrating those of an earlier version.

use std::time::SystemTime;

use rusqlite::{Connection, TransactionBehavior};
use shopeazy_core::__private::{Cause, unix_seconds};

use super::{empty_log, rows};
use crate::store::database::{Key, Query, Settings, Table, needs_migration, no_journal};
use crate::store::sql::{self, MIGRATED_AT_ONCE, SQLITE_SECRET, Schema, VERSION_TABLE, failed};
use crate::store::upgrade::{BeginUpgrade, Rewritten};

/// What stands between this file and a journal of today's format.
enum Needed {
    Nothing,
    Tables,
    FromVersion1(BeginUpgrade),
    FromVersion2,
}

/// Fails unless `prepare` may do what is needed. It writes nothing.
pub(super) fn check(connection: &Connection, settings: Settings) -> Result<(), Cause> {
    needed(connection, settings).map(drop)
}

/// Gives the journal's secret. What it changes is one transaction, so it is whole or not at all.
pub(super) fn prepare(connection: &mut Connection, settings: Settings) -> Result<String, Cause> {
    if !matches!(needed(connection, settings)?, Needed::Nothing) {
        // Another process may be migrating, which takes longer than a commit.
        connection.busy_timeout(settings.timeout).map_err(failed)?;
        let transaction =
            connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(failed)?;
        let changed = match needed(&transaction, settings)? {
            Needed::Nothing => Ok(()),
            Needed::Tables => transaction.execute_batch(&sql::schema(SQLITE_SECRET)),
            Needed::FromVersion1(begin) => migrate_version_1(&transaction, begin),
            Needed::FromVersion2 => transaction.execute_batch(&sql::from_version_2()),
        };
        changed.and_then(|()| transaction.commit()).map_err(failed)?;
        // The rows of version 1 held cards.
        let _ = empty_log(connection);
    }
    sql::check_secret(secret(connection).map_err(failed)?)
}

fn needed(connection: &Connection, settings: Settings) -> Result<Needed, Cause> {
    if !has_table(connection, VERSION_TABLE).map_err(failed)? {
        return if settings.may_create { Ok(Needed::Tables) } else { Err(no_journal()) };
    }
    let query = format!("SELECT max(version) FROM {VERSION_TABLE}");
    let version = connection.query_row(&query, [], |row| row.get(0)).map_err(failed)?;
    match (sql::check_version(version)?, settings.upgrade) {
        (Schema::Current, _) => Ok(Needed::Nothing),
        (Schema::Version1, Some(begin)) => Ok(Needed::FromVersion1(begin)),
        (Schema::Version2, Some(_)) => Ok(Needed::FromVersion2),
        (Schema::Version1 | Schema::Version2, None) => Err(needs_migration("that is turned off")),
    }
}

fn migrate_version_1(connection: &Connection, begin: BeginUpgrade) -> rusqlite::Result<()> {
    let has_carts = has_table(connection, "shopeazy_journal_carts")?;
    connection.execute_batch(&sql::from_version_1(SQLITE_SECRET, has_carts))?;
    let mut upgrade =
        begin(&secret(connection)?.unwrap_or_default(), unix_seconds(SystemTime::now()));
    let store = |rows: Rewritten| {
        rows.changes().iter().try_for_each(|it| rows::apply(connection, it).map(drop))
    };
    for table in [Table::Entries, Table::Carts] {
        let mut name = String::new();
        loop {
            let listed =
                rows::list(connection, table, Query::After { name, limit: MIGRATED_AT_ONCE })?;
            let Some(last) = listed.last() else { break };
            name = last.name.clone();
            let keys = Vec::from_iter(listed.iter().map(|row| Key::new(table, &row.name)));
            let old =
                keys.iter().map(|key| rows::load(connection, key)).collect::<Result<_, _>>()?;
            store(Rewritten::by(&mut *upgrade, keys, old))?;
        }
    }
    store(Rewritten::new_carts(&mut *upgrade))
}

fn secret(connection: &Connection) -> rusqlite::Result<Option<String>> {
    connection.query_row(&format!("SELECT max(secret) FROM {VERSION_TABLE}"), [], |row| row.get(0))
}

fn has_table(connection: &Connection, name: &str) -> rusqlite::Result<bool> {
    connection.prepare("SELECT 1 FROM sqlite_master WHERE name = ?1")?.exists([name])
}
