//! IndexedDB, for the tabs of one browser.
//!
//! The database is a stored format: see `docs/internals/formats.md`.

use std::fmt::Display;
use std::sync::Arc;

use indexed_db_futures::database::{Database as Connection, VersionChangeEvent};
use indexed_db_futures::error::{Error as BrowserError, OpenDbError, UnexpectedDataError};
use indexed_db_futures::prelude::*;
use indexed_db_futures::transaction::{
    Transaction, TransactionDurability, TransactionFinishKind, TransactionMode, TransactionOptions,
};
use send_wrapper::SendWrapper;
use serde::{Deserialize, Serialize};
use shopeazy_core::__private::{Cause, SystemClock, WallClock, random_uuid, timeout, unix_seconds};

use super::database::{
    Change, Commit, Database, DatabaseError, Key, Listed, Query, Row, Settings, Table,
    needs_migration, no_journal, no_response_within, storage,
};
use super::queue::Store;
use super::upgrade::{BeginUpgrade, Rewritten};

/// Version 3 has the stores of version 2. The number shuts out tabs that cannot read its carts.
const VERSION: u32 = 3;
/// The name of a store, and the key of its one value.
const SECRET: &str = "secret";
/// Those of version 1 stay, empty once their rows have been moved.
const OLD_STORES: [(Table, &str); 2] = [(Table::Entries, "entries"), (Table::Carts, "carts")];
const STORES: [&str; 5] =
    [name_of(Table::Entries), name_of(Table::Carts), SECRET, OLD_STORES[0].1, OLD_STORES[1].1];

/// Each operation has a connection of its own. So an idle tab holds up no upgrade, and the journal
/// goes on after the browser has cleared its storage.
struct IndexedDb {
    name: String,
    settings: Settings,
    secret: String,
}

/// Kept as JSON text, since a JavaScript number cannot hold a revision.
#[derive(Default, Serialize, Deserialize)]
struct Stored {
    name: String,
    revision: i64,
    label: String,
    time: i64,
    finished: Option<i64>,
    details: Arc<str>,
}

pub(crate) async fn open(url: &str, settings: Settings) -> Result<Store, Cause> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    let name = url.strip_prefix("indexeddb://");
    let name = name.filter(|name| !name.is_empty() && name.chars().all(is_plain));
    let why = "in a browser the database's URL is indexeddb:// and a name of letters, digits, `.`, `_` and `-`";
    let name = name.ok_or(Cause::invalid_config(why))?.to_owned();
    let mut database = IndexedDb { name, settings, secret: String::new() };
    let prepare =
        async |transaction: &Transaction<'_>| prepare(transaction, settings.upgrade).await;
    let preparing = SendWrapper::new(database.transact(TransactionMode::Readwrite, prepare));
    let prepared = timeout(settings.timeout, preparing).await;
    database.secret = prepared.map_err(|_| no_response_within(settings.timeout))??;
    let (store, worker) = Store::new(database, settings.connections, settings.timeout);
    wasm_bindgen_futures::spawn_local(worker);
    Ok(store)
}

/// Gives the secret. A new one is stored in one transaction with the rows of version 1, so those move
/// whole or not at all. A tab of 0.1 has been unable to connect since the version went up.
async fn prepare(
    transaction: &Transaction<'_>,
    begin: Option<BeginUpgrade>,
) -> Result<String, DatabaseError> {
    let secrets = transaction.object_store(SECRET)?;
    if let Some(secret) = secrets.get(SECRET).primitive()?.await? {
        return Ok(secret);
    }
    let begin =
        begin.ok_or_else(|| DatabaseError::Unavailable(needs_migration("that is turned off")))?;
    let secret = format!("{}{}", random_uuid(), random_uuid());
    secrets.put(secret.as_str()).with_key(SECRET).without_key_type().primitive()?.await?;
    let mut upgrade = begin(&secret, unix_seconds(SystemClock.now()));
    for (table, old) in OLD_STORES {
        let old = transaction.object_store(old)?;
        for name in old.get_all_keys::<String>().primitive()?.await? {
            let key = Key::new(table, &name?);
            let text: Option<String> = old.get(&*key.name).primitive()?.await?;
            if let Some(row) = text.and_then(|text| upgrade.row(&key, read_row(&text))) {
                apply(transaction, &Change { key: &key, from: None, to: Some(&row) }).await?;
            }
        }
        old.clear()?.await?;
    }
    for change in Rewritten::new_carts(&mut *upgrade).changes() {
        apply(transaction, &change).await?;
    }
    Ok(secret)
}

pub(crate) fn schema_sql(_url: &str) -> Result<String, Cause> {
    Err(Cause::invalid_config("a journal in a browser has no SQL"))
}

impl IndexedDb {
    async fn connect(&self) -> Result<Connection, Cause> {
        let Settings { may_create, upgrade, .. } = self.settings;
        // Failing here is the only way to leave the database as it was.
        let create = move |change: VersionChangeEvent, new: Connection| {
            if !(may_create || (upgrade.is_some() && change.old_version() > 0.0)) {
                return Err(UnexpectedDataError::TransactionAborted.into());
            }
            let mut missing =
                STORES.iter().filter(|name| new.object_store_names().all(|it| it != **name));
            missing.try_for_each(|name| new.create_object_store(name).build().map(drop))
        };
        let opening = Connection::open(&self.name).with_version(VERSION);
        opening.with_on_upgrade_needed(create).await.map_err(|error| match error {
            OpenDbError::UnsupportedEnvironment | OpenDbError::NullFactory => storage(
                "there is no IndexedDB here, as in a Cloudflare Worker, so keep the journal on a server",
            ),
            OpenDbError::Base(BrowserError::MissingData(_)) if !may_create => no_journal(),
            OpenDbError::Base(error) => failed(error),
            // The crate's name for anything that `open` throws.
            OpenDbError::VersionZero => storage("the browser does not let this page use its storage"),
        })
    }

    /// `work` must await nothing but its own requests, or the transaction commits early. If it
    /// fails, nothing is changed.
    async fn transact<T>(
        &self,
        mode: TransactionMode,
        work: impl AsyncFnOnce(&Transaction<'_>) -> Result<T, DatabaseError>,
    ) -> Result<T, DatabaseError> {
        let connection = self.connect().await.map_err(DatabaseError::Unavailable)?;
        let strict = TransactionOptions::new().with_durability(TransactionDurability::Strict);
        let result = async {
            let transaction = connection.transaction(STORES).with_mode(mode).with_options(strict);
            let transaction = transaction.build()?;
            let end = transaction.on_done()?;
            let result = work(&transaction).await?;
            match end.await {
                TransactionFinishKind::Ok => Ok(result),
                // Only the transaction knows that the quota was the cause.
                _ => Err(transaction
                    .error()
                    .unwrap_or(UnexpectedDataError::TransactionAborted.into())
                    .into()),
            }
        };
        let result = result.await;
        connection.close();
        result
    }
}

impl Database for IndexedDb {
    fn load(
        &self,
        keys: &[&Key],
    ) -> impl Future<Output = Result<Vec<Option<Row>>, DatabaseError>> + Send {
        SendWrapper::new(self.transact(TransactionMode::Readonly, async |transaction| {
            let mut rows = Vec::new();
            for key in keys.iter() {
                rows.push(load(transaction, key).await?);
            }
            Ok(rows)
        }))
    }

    fn commit(
        &self,
        Commit { changes, .. }: Commit<'_>,
    ) -> impl Future<Output = Result<Vec<bool>, DatabaseError>> + Send {
        SendWrapper::new(self.transact(TransactionMode::Readwrite, async move |transaction| {
            let mut applied = Vec::new();
            for change in changes {
                applied.push(apply(transaction, change).await?);
            }
            Ok(applied)
        }))
    }

    /// A shopper has few carts, so all are read, and there is no index by order id.
    fn list(
        &self,
        table: Table,
        query: Query,
    ) -> impl Future<Output = Result<Vec<Listed>, DatabaseError>> + Send {
        SendWrapper::new(self.transact(TransactionMode::Readonly, async move |transaction| {
            let table = transaction.object_store(name_of(table))?;
            let texts = table.get_all::<String>().primitive()?.await?;
            // A damaged row must not hide the others.
            Ok(select(
                texts.flatten().flat_map(|text| serde_json::from_str(&text)).collect(),
                &query,
            ))
        }))
    }

    fn secret(&self) -> &str {
        &self.secret
    }
}

async fn load(transaction: &Transaction<'_>, key: &Key) -> Result<Option<Row>, DatabaseError> {
    let table = transaction.object_store(name_of(key.table))?;
    let text: Option<String> = table.get(&*key.name).primitive()?.await?;
    Ok(text.as_deref().map(read_row))
}

/// A damaged row holds no record that can be read, and so needs review.
fn read_row(text: &str) -> Row {
    let damaged = |_| Stored { details: text.into(), ..Stored::default() };
    let Stored { revision, label, time, finished, details, .. } =
        serde_json::from_str(text).unwrap_or_else(damaged);
    Row { revision, label, time, finished, details, order_ids: None }
}

async fn apply(
    transaction: &Transaction<'_>,
    Change { key, from, to }: &Change<'_>,
) -> Result<bool, DatabaseError> {
    if load(transaction, key).await?.map(|row| row.revision) != *from {
        return Ok(false);
    }
    let (table, name) = (transaction.object_store(name_of(key.table))?, &*key.name);
    match to.cloned() {
        Some(Row { revision, label, time, finished, details, .. }) => {
            let stored = Stored { name: name.to_owned(), revision, label, time, finished, details };
            let text = serde_json::to_string(&stored)
                .map_err(|it| DatabaseError::Statement(failed(it)))?;
            table.put(text).with_key(name).without_key_type().primitive()?.await?;
        }
        None => table.delete(name).primitive()?.await?,
    }
    Ok(true)
}

/// `rows` come in the order of their names.
fn select(mut rows: Vec<Stored>, query: &Query) -> Vec<Listed> {
    // IndexedDB compares text as UTF-16.
    let is_after = |row: &Stored, name: &str| row.name.encode_utf16().gt(name.encode_utf16());
    match query {
        Query::Open { until, after: (time, name), limit } => {
            rows.retain(|row| row.finished.is_none() && row.time <= *until);
            rows.retain(|row| row.time > *time || (row.time == *time && is_after(row, name)));
            rows.sort_by_key(|row| row.time);
            rows.truncate((*limit).into());
        }
        Query::WithOrder { .. } => {}
        Query::Finished { before, limit } => {
            rows.retain(|row| row.finished.is_some_and(|time| time < *before));
            rows.truncate((*limit).into());
        }
        Query::After { name, limit } => {
            rows.retain(|row| is_after(row, name));
            rows.truncate((*limit).into());
        }
    }
    rows.into_iter().map(|Stored { name, label, time, .. }| Listed { name, label, time }).collect()
}

const fn name_of(table: Table) -> &'static str {
    match table {
        Table::Entries => "v2_entries",
        Table::Carts => "v2_carts",
    }
}

fn failed(why: impl Display) -> Cause {
    storage(format!("the browser's storage failed ({why})"))
}

impl From<BrowserError> for DatabaseError {
    fn from(error: BrowserError) -> Self {
        Self::Unavailable(failed(error))
    }
}
