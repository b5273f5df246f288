//! PostgreSQL, for several machines.
//!
//! Nothing is kept in a session, and each statement is unnamed and takes one round trip. So a pooler
//! in transaction mode needs no setting.

mod commit;
mod pool;
mod schema;
mod tls;
mod url;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use shopeazy_core::__private::Cause;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use self::pool::Pool;
use super::database::{Commit, Database, Key, Listed, Query, Row, Table, Trouble};
use super::open::Settings;
use super::queue::Store;
use super::sql::{self, Names, failed};
use super::thread::Thread;

/// For so long the database's time is told from its last reading.
const CLOCK_TRUSTED_FOR: Duration = Duration::from_secs(1);

struct Postgres {
    pool: Pool,
    /// Quoted, with its dot.
    schema: String,
    /// The database's time, and when it was read, by both of this machine's clocks.
    clock: Mutex<Option<(SystemTime, Instant, SystemTime)>>,
}

pub(super) async fn open(url: &str, settings: Settings) -> Result<Store, Cause> {
    let (pool, thread) = (Pool::new(url, settings)?, Thread::start()?);
    let opening = thread.handle.spawn(async move {
        let find = |client: Arc<Client>| async move {
            schema::find(&client, settings.create_tables).await.map_err(Trouble::Database)
        };
        pool.run(find).await.map(|schema| Postgres { pool, schema, clock: Mutex::default() })
    });
    let database = opening.await.map_err(failed)??;
    let (mut store, worker) = Store::new(database, settings.connections, settings.timeout);
    thread.handle.spawn(worker);
    store.host = Some(Box::new(thread));
    Ok(store)
}

impl Database for Postgres {
    async fn now(&self) -> Result<Option<SystemTime>, Trouble> {
        let clock = || self.clock.lock().unwrap_or_else(PoisonError::into_inner);
        // The monotonic clock may stand still while the machine is suspended.
        let is_recent = |at: Instant, by_the_wall: SystemTime| {
            by_the_wall.elapsed().is_ok_and(|time| time.max(at.elapsed()) < CLOCK_TRUSTED_FOR)
        };
        if let Some((time, at, _)) = clock().filter(|(_, at, wall)| is_recent(*at, *wall)) {
            return Ok(Some(time + at.elapsed()));
        }
        let query = "SELECT clock_timestamp()";
        let read = self
            .pool
            .run(|client| async move { Ok(client.query_typed_one(query, &[]).await?.try_get(0)?) });
        let time = read.await?;
        *clock() = Some((time, Instant::now(), SystemTime::now()));
        Ok(Some(time))
    }

    async fn load(&self, keys: &[&Key]) -> Result<Vec<Option<Row>>, Trouble> {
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
                    Row { revision, label, time, finished, details },
                );
            }
        }
        Ok(keys.iter().map(|key| found.remove(*key)).collect())
    }

    async fn commit(&self, commit: Commit<'_>) -> Result<Vec<bool>, Trouble> {
        let (schema, timeout) = (&self.schema, self.pool.timeout);
        self.pool
            .run(|client| async move { commit::commit(&client, schema, timeout, commit).await })
            .await
    }

    async fn list(&self, table: Table, query: Query) -> Result<Vec<Listed>, Trouble> {
        let query = sql::list(&self.schema, table, query);
        let rows =
            self.pool.run(|client| async move { Ok(client.query_typed(&query, &[]).await?) });
        let read =
            |row: &tokio_postgres::Row| Ok((row.try_get(0)?, row.try_get(1)?, row.try_get(2)?));
        rows.await?.iter().map(read).collect()
    }

    async fn close(&self) -> Result<(), Trouble> {
        self.pool.close().await;
        Ok(())
    }
}
