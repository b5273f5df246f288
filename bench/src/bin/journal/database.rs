//! A new database, and the outbox that one would write by hand in it.

use anyhow::{Result, ensure};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{AssertSqlSafe, PgPool, SqlitePool};
use storefront_client::Call;
use storefront_client::models::Order;
use tempfile::TempDir;
use uuid::Uuid;

pub struct Database {
    pub url: String,
    pool: Pool,
}

enum Pool {
    Sqlite { pool: SqlitePool, _folder: TempDir },
    Postgres { pool: PgPool, server: PgPool, name: String },
}

/// Runs a statement in either database, and gives how many rows it changed.
macro_rules! execute {
    ($database:expr, $sql:expr $(, $value:expr)*) => {
        match &$database.pool {
            Pool::Sqlite { pool, .. } => sqlx::query($sql)$(.bind($value))*.execute(pool).await?.rows_affected(),
            Pool::Postgres { pool, .. } => sqlx::query($sql)$(.bind($value))*.execute(pool).await?.rows_affected(),
        }
    };
}

impl Database {
    /// On this PostgreSQL server, or else in a file below the current folder, which is on a real
    /// disk.
    pub async fn create(postgres: Option<&str>) -> Result<Self> {
        let database = if let Some(url) = postgres {
            let (server, name) =
                (PgPool::connect(url).await?, format!("bench_{}", Uuid::new_v4().simple()));
            sqlx::query(AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&server).await?;
            let url = format!("{url}{}dbname={name}", if url.contains('?') { '&' } else { '?' });
            Self { pool: Pool::Postgres { pool: PgPool::connect(&url).await?, server, name }, url }
        } else {
            let folder = TempDir::new_in(".")?;
            let url = format!("sqlite://{}/shop.db", folder.path().display());
            let options = url.parse::<SqliteConnectOptions>()?.create_if_missing(true);
            let options =
                options.journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Full);
            // As the journal's, which is far faster than several that wait for SQLite's lock.
            let pool = SqlitePoolOptions::new().max_connections(1).test_before_acquire(false);
            Self {
                pool: Pool::Sqlite { pool: pool.connect_with(options).await?, _folder: folder },
                url,
            }
        };
        execute!(
            database,
            "CREATE TABLE outbox (name TEXT PRIMARY KEY, call TEXT, response TEXT, done BIGINT)"
        );
        execute!(database, "CREATE INDEX outbox_by_done ON outbox (done)");
        Ok(database)
    }

    /// Two durable commits, and none of the journal's rules.
    pub async fn through_outbox(&self, name: &str, call: Call<Order>) -> Result<()> {
        let saved = serde_json::to_string(&call.save()?)?;
        let insert = "INSERT INTO outbox (name, call) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        ensure!(execute!(self, insert, name, &saved) == 1);
        let response = serde_json::to_string(&*call.await?)?;
        let update = "UPDATE outbox SET call = NULL, response = $2, done = $3 WHERE name = $1";
        let now = std::time::SystemTime::UNIX_EPOCH.elapsed()?.as_secs().cast_signed();
        ensure!(execute!(self, update, name, &response, now) == 1);
        Ok(())
    }

    /// Copies the journal's first entry and cart, until this many of each are finished and 100 not.
    pub async fn fill(&self, finished: i64) -> Result<()> {
        let copy =
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1 + 100)
                    INSERT INTO shopeazy_journal_v3_entries
                    SELECT 'cart-' || i || '/order', revision, operation, first_sent,
                           CASE WHEN i <= $1 THEN finished END, details
                    FROM n, shopeazy_journal_v3_entries WHERE name = 'first'";
        execute!(self, copy, finished);
        let copy = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1 + 99)
                    INSERT INTO shopeazy_journal_v3_carts
                    SELECT 'old-' || i, revision, state, due, CASE WHEN i <= $1 THEN due END, details
                    FROM n, shopeazy_journal_v3_carts";
        execute!(self, copy, finished);
        self.tidy().await
    }

    /// Copies the journal's one cart, until there are this many.
    pub async fn copy_cart(&self, carts: i64) -> Result<()> {
        let copy = "WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
                    INSERT INTO shopeazy_journal_v3_carts
                    SELECT 'old-' || i, revision, state, due, finished, details
                    FROM n, shopeazy_journal_v3_carts";
        execute!(self, copy, carts);
        self.tidy().await
    }

    /// Gives each of those copies an order of its own in the index.
    pub async fn index_copies(&self) -> Result<()> {
        let index = "INSERT INTO shopeazy_journal_v3_orders
                     SELECT 'order-of-' || name, name FROM shopeazy_journal_v3_carts WHERE name <> 'first'";
        execute!(self, index);
        self.tidy().await
    }

    async fn tidy(&self) -> Result<()> {
        // As autovacuum and the checkpointer would have by the time that a shop has this many.
        if matches!(self.pool, Pool::Postgres { .. }) {
            execute!(self, "VACUUM ANALYZE");
            execute!(self, "CHECKPOINT");
        } else {
            execute!(self, "PRAGMA wal_checkpoint(TRUNCATE)");
        }
        Ok(())
    }

    pub async fn remove(self) -> Result<()> {
        if let Pool::Postgres { server, name, .. } = self.pool {
            sqlx::query(AssertSqlSafe(format!("DROP DATABASE {name} WITH (FORCE)")))
                .execute(&server)
                .await?;
        }
        Ok(())
    }
}
