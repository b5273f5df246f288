//! PostgreSQL, for several machines.
//!
//! Nothing is kept in a session, and each statement is unnamed and takes one round trip. So a pooler
//! in transaction mode needs no setting.

mod commit;
mod connection;
mod index;
mod migrate;
mod passfile;
mod pool;
mod rights;
mod rows;
mod schema;
mod servers;
mod tls;
mod url;

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use shopeazy_core::__private::Cause;

use self::commit::CommitSettings;
use self::pool::Pool;
pub(super) use self::schema::schema_sql;
use super::database::Settings;
use super::database::{Commit, Database, DatabaseError, Key, Listed, Query, Row, Table};
use super::queue::Store;
use super::sql::failed;
use super::thread::Thread;

const READING_TRUSTED_FOR: Duration = Duration::from_secs(1);

struct Postgres {
    pool: Pool,
    /// Quoted, with its dot.
    schema: String,
    secret: String,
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
        let schema::FoundTables { schema, secret } = schema::prepare(&pool, settings).await?;
        Ok::<_, Cause>(Postgres { pool, schema, secret, reading: Mutex::default() })
    });
    let database = opening.await.map_err(failed)??;
    let (mut store, worker) = Store::new(database, settings.connections, settings.timeout);
    thread.handle.spawn(worker);
    store.host = Some(Box::new(thread));
    Ok(store)
}

impl Postgres {
    async fn reading(&self) -> Result<Reading, DatabaseError> {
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
        // A failure has thrown away every idle connection, so the second try gets a new one.
        let row = match read().await {
            Err(DatabaseError::Unavailable(_)) => read().await?,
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
    async fn now(&self) -> Result<Option<SystemTime>, DatabaseError> {
        self.reading().await.map(|reading| Some(reading.time + reading.at.0.elapsed()))
    }

    async fn load(&self, keys: &[&Key]) -> Result<Vec<Option<Row>>, DatabaseError> {
        self.reading().await?;
        self.pool
            .run(|client| async move { Ok(rows::load(&client, &self.schema, keys).await?) })
            .await
    }

    async fn commit(&self, commit: Commit<'_>) -> Result<Vec<bool>, DatabaseError> {
        let durability = self.reading().await?.durability;
        let settings = CommitSettings {
            schema: &self.schema,
            durability,
            timeout: self.pool.timeout,
            commit_statement: &self.pool.commit_statement,
        };
        self.pool.run(|client| async move { commit::commit(&client, settings, commit).await }).await
    }

    async fn list(&self, table: Table, query: Query) -> Result<Vec<Listed>, DatabaseError> {
        self.reading().await?;
        self.pool
            .run(|client| async move { Ok(rows::list(&client, &self.schema, table, query).await?) })
            .await
    }

    fn secret(&self) -> &str {
        &self.secret
    }

    async fn close(&self) -> Result<(), DatabaseError> {
        self.pool.close().await;
        Ok(())
    }
}
