//! PostgreSQL, for several machines.
//!
//! Nothing is kept in a session, and each statement is unnamed and takes one round trip. So a pooler
//! in transaction mode needs no setting.

mod commit;
mod connection;
mod passfile;
mod pool;
mod schema;
mod servers;
mod tls;
mod url;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use shopeazy_core::__private::Cause;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use self::commit::CommitSettings;
use self::pool::Pool;
use super::database::Settings;
use super::database::{Commit, Database, Key, Listed, Query, Row, Table, Trouble};
use super::queue::Store;
use super::sql::{self, Names, failed};
use super::thread::Thread;

const READING_TRUSTED_FOR: Duration = Duration::from_secs(1);

struct Postgres {
    pool: Pool,
    /// Quoted, with its dot.
    schema: String,
    has_carts: bool,
    reading: Mutex<Option<Reading>>,
}

/// What the server last said of itself.
#[derive(Clone, Copy)]
struct Reading {
    time: SystemTime,
    /// The `synchronous_commit` to use.
    durability: &'static str,
    /// By both of this machine's clocks, as the monotonic one may stop while it is suspended.
    at: (Instant, SystemTime),
}

pub(super) async fn open(url: &str, settings: Settings) -> Result<Store, Cause> {
    let (pool, thread) = (Pool::new(url, settings)?, Thread::start()?);
    let opening = thread.handle.spawn(async move {
        let find = |client: Arc<Client>| async move {
            schema::find(&client, settings).await.map_err(Trouble::Database)
        };
        pool.run(find).await.map(|(schema, has_carts)| Postgres {
            pool,
            schema,
            has_carts,
            reading: Mutex::default(),
        })
    });
    let database = opening.await.map_err(failed)??;
    let (mut store, worker) = Store::new(database, settings.connections, settings.timeout);
    thread.handle.spawn(worker);
    store.host = Some(Box::new(thread));
    Ok(store)
}

impl Postgres {
    async fn reading(&self) -> Result<Reading, Trouble> {
        let last = || self.reading.lock().unwrap_or_else(PoisonError::into_inner);
        let is_recent = |Reading { at, .. }: &Reading| {
            at.1.elapsed().is_ok_and(|time| time.max(at.0.elapsed()) < READING_TRUSTED_FOR)
        };
        if let Some(reading) = last().filter(is_recent) {
            return Ok(reading);
        }
        let query = "SELECT clock_timestamp(), current_setting('synchronous_commit')";
        let read =
            || self.pool.run(|client| async move { Ok(client.query_typed_one(query, &[]).await?) });
        // This comes first after any idle spell, in which a router may have forgotten the connection.
        let row = match read().await {
            Err(Trouble::Database(_)) => read().await?,
            row => row?,
        };
        // With `off`, a commit is reported before it is on disk. The other values are kept.
        let setting: &str = row.try_get(1)?;
        let kept = ["local", "remote_write", "remote_apply"].into_iter().find(|it| *it == setting);
        let at = (Instant::now(), SystemTime::now());
        Ok(*last().insert(Reading { time: row.try_get(0)?, durability: kept.unwrap_or("on"), at }))
    }
}

impl Database for Postgres {
    async fn now(&self) -> Result<Option<SystemTime>, Trouble> {
        self.reading().await.map(|reading| Some(reading.time + reading.at.0.elapsed()))
    }

    async fn load(&self, keys: &[&Key]) -> Result<Vec<Option<Row>>, Trouble> {
        self.reading().await?;
        let mut found = HashMap::new();
        for of in [Table::Entries, Table::Carts] {
            let names =
                Vec::from_iter(keys.iter().filter(|key| key.table == of).map(|key| &*key.name));
            if names.is_empty() {
                continue;
            }
            let Names { table, label, time } = sql::names(of);
            let query = format!(
                "SELECT name, revision, {label}, {time}, finished, details FROM {}{table} WHERE name = ANY ($1)",
                self.schema
            );
            let read = |client: Arc<Client>| async move {
                Ok(client.query_typed(&query, &[(&names, Type::TEXT_ARRAY)]).await?)
            };
            for row in self.pool.run(read).await? {
                let (revision, label, time) = (row.try_get(1)?, row.try_get(2)?, row.try_get(3)?);
                let (finished, details) = (row.try_get(4)?, row.try_get(5)?);
                found.insert(
                    Key::new(of, row.try_get(0)?),
                    Row { revision, label, time, finished, details: Arc::new(details) },
                );
            }
        }
        Ok(keys.iter().map(|key| found.remove(*key)).collect())
    }

    async fn commit(&self, commit: Commit<'_>) -> Result<Vec<bool>, Trouble> {
        let durability = self.reading().await?.durability;
        let settings = CommitSettings {
            schema: &self.schema,
            durability,
            timeout: self.pool.timeout,
            commit_statement: &self.pool.commit_statement,
        };
        self.pool.run(|client| async move { commit::commit(&client, settings, commit).await }).await
    }

    async fn list(&self, table: Table, query: Query) -> Result<Vec<Listed>, Trouble> {
        self.reading().await?;
        let (query, parameter) = sql::list(&self.schema, table, query);
        let rows = self.pool.run(|client| async move {
            let parameters = Vec::from_iter(parameter.iter().map(|it| (it as _, Type::TEXT)));
            Ok(client.query_typed(&query, &parameters).await?)
        });
        let read =
            |row: &tokio_postgres::Row| Ok((row.try_get(0)?, row.try_get(1)?, row.try_get(2)?));
        rows.await?.iter().map(read).collect()
    }

    fn has_carts(&self) -> bool {
        self.has_carts
    }

    async fn close(&self) -> Result<(), Trouble> {
        self.pool.close().await;
        Ok(())
    }
}
