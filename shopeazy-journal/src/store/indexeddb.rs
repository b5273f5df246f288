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
use shopeazy_core::__private::Cause;

use super::database::{
    Change, Commit, Database, Key, Listed, Query, Row, Settings, Table, Trouble, no_journal,
    storage,
};
use super::queue::Store;
use crate::stored;

const VERSION: u32 = 1;
const TABLES: [&str; 2] = [name_of(Table::Entries), name_of(Table::Carts)];

/// Each operation has a connection of its own. So an idle tab holds up no upgrade, and the journal
/// goes on after the browser has cleared its storage.
struct IndexedDb {
    name: String,
    may_create: bool,
}

/// Kept as JSON text, since a JavaScript number cannot hold a revision.
#[derive(Default, Serialize, Deserialize)]
struct Stored {
    name: String,
    revision: i64,
    label: String,
    time: i64,
    finished: Option<i64>,
    details: Arc<String>,
}

pub(crate) async fn open(url: &str, settings: Settings) -> Result<Store, Cause> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    let name = url.strip_prefix("indexeddb://");
    let name = name.filter(|name| !name.is_empty() && name.chars().all(is_plain));
    let why = "in a browser the database's URL is indexeddb:// and a name of letters, digits, `.`, `_` and `-`";
    let name = name.ok_or(Cause::invalid_config(why))?.to_owned();
    let database = IndexedDb { name, may_create: settings.create_tables };
    let (store, worker) = Store::new(database, settings.connections, settings.timeout);
    wasm_bindgen_futures::spawn_local(worker);
    store.list(Table::Carts, Query::After { name: String::new(), limit: 0 }).await?;
    Ok(store)
}

pub(crate) fn schema_sql(_url: &str) -> Result<String, Cause> {
    Err(Cause::invalid_config("a journal in a browser has no SQL"))
}

impl IndexedDb {
    async fn connect(&self) -> Result<Connection, Cause> {
        let may_create = self.may_create;
        // Failing here is the only way to leave no empty database behind.
        let create = move |_: VersionChangeEvent, new: Connection| match may_create {
            true => TABLES.iter().try_for_each(|it| new.create_object_store(it).build().map(drop)),
            false => Err(UnexpectedDataError::TransactionAborted.into()),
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
        work: impl AsyncFnOnce(&Transaction<'_>) -> Result<T, Trouble>,
    ) -> Result<T, Trouble> {
        let connection = self.connect().await.map_err(Trouble::Database)?;
        let strict = TransactionOptions::new().with_durability(TransactionDurability::Strict);
        let result = async {
            let transaction = connection.transaction(TABLES).with_mode(mode).with_options(strict);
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
    ) -> impl Future<Output = Result<Vec<Option<Row>>, Trouble>> + Send {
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
        Commit { changes, check, .. }: Commit<'_>,
    ) -> impl Future<Output = Result<Vec<bool>, Trouble>> + Send {
        SendWrapper::new(self.transact(TransactionMode::Readwrite, async move |transaction| {
            let mut applied = Vec::new();
            for change in changes {
                applied.push(apply(transaction, change).await?);
            }
            match check.is_none_or(|check| check(&applied)) {
                true => Ok(applied),
                false => Err(Trouble::Checked),
            }
        }))
    }

    /// A shopper has few carts, so all are read.
    fn list(
        &self,
        table: Table,
        query: Query,
    ) -> impl Future<Output = Result<Vec<Listed>, Trouble>> + Send {
        SendWrapper::new(self.transact(TransactionMode::Readonly, async move |transaction| {
            let table = transaction.object_store(name_of(table))?;
            let texts = table.get_all::<String>().primitive()?.await?;
            // A damaged row must not hide the others.
            Ok(select(texts.flatten().flat_map(|text| stored::read(&text)).collect(), &query))
        }))
    }
}

async fn load(transaction: &Transaction<'_>, key: &Key) -> Result<Option<Row>, Trouble> {
    let table = transaction.object_store(name_of(key.table))?;
    let text: Option<String> = table.get(&*key.name).primitive()?.await?;
    let Some(text) = text else { return Ok(None) };
    // A damaged row holds no record that can be read, and so needs review.
    let Stored { revision, label, time, finished, details, .. } =
        stored::read(&text).unwrap_or_default();
    Ok(Some(Row { revision, label, time, finished, details }))
}

async fn apply(
    transaction: &Transaction<'_>,
    Change { key, from, to }: &Change<'_>,
) -> Result<bool, Trouble> {
    if load(transaction, key).await?.map(|row| row.revision) != *from {
        return Ok(false);
    }
    let (table, name) = (transaction.object_store(name_of(key.table))?, &*key.name);
    match to.cloned() {
        Some(Row { revision, label, time, finished, details }) => {
            let stored = Stored { name: name.to_owned(), revision, label, time, finished, details };
            let text =
                serde_json::to_string(&stored).map_err(|it| Trouble::Statement(failed(it)))?;
            table.put(text).with_key(name).without_key_type().primitive()?.await?;
        }
        None => table.delete(name).primitive()?.await?,
    }
    Ok(true)
}

/// `rows` come in the order of their names.
fn select(rows: Vec<Stored>, query: &Query) -> Vec<Listed> {
    let (limit, is_wanted): (_, &dyn Fn(&Stored) -> bool) = match query {
        Query::Open => (usize::MAX, &|row| row.finished.is_none()),
        Query::Finished { before, limit } => {
            ((*limit).into(), &|row| row.finished.is_some_and(|time| time < *before))
        }
        // IndexedDB compares text as UTF-16.
        Query::After { name, limit } => {
            ((*limit).into(), &|row| row.name.encode_utf16().gt(name.encode_utf16()))
        }
    };
    let mut listed: Vec<Listed> = Vec::new();
    // Each is put in its place, since they are few and a sort is large.
    for row in rows.into_iter().filter(is_wanted).take(limit) {
        let at = match query {
            Query::Open => listed.partition_point(|(.., time)| *time <= row.time),
            _ => listed.len(),
        };
        listed.insert(at, (row.name, row.label, row.time));
    }
    listed
}

const fn name_of(table: Table) -> &'static str {
    match table {
        Table::Entries => "entries",
        Table::Carts => "carts",
    }
}

fn failed(why: impl Display) -> Cause {
    storage(format!("the browser's storage failed ({why})"))
}

impl From<BrowserError> for Trouble {
    fn from(error: BrowserError) -> Self {
        Self::Database(failed(error))
    }
}
