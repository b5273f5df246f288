//! PostgreSQL, for several machines.

use std::time::{Duration, SystemTime};

use shopeazy_core::__private::{Cause, PerRuntime};
use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, Executor, PgConnection, PgPool};

use super::sql::{self, failed, sql_store};

const CONNECTIONS: u32 = 10;
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(10);
/// The pool checks a connection as it comes back, so one that was just used is not checked again.
const TRUSTED_FOR: Duration = Duration::from_millis(10);
/// With this setting off, a commit is reported before it is on disk. Stricter values are kept.
const COMMIT_DURABLY: &str = "SELECT set_config('synchronous_commit', 'on', false)
                              WHERE current_setting('synchronous_commit') = 'off'";
/// `CREATE TABLE` fails if two processes run it at once. The number is "shopeazy" in ASCII.
const ONE_AT_A_TIME: &str = "SELECT pg_advisory_xact_lock(8316019240467528313)";

pub(super) struct Postgres {
    pools: PerRuntime<PgPool>,
}

sql_store!(Postgres);

impl Postgres {
    async fn time(&self) -> Result<Option<SystemTime>, Cause> {
        let query = sqlx::query_scalar("SELECT extract(epoch FROM clock_timestamp())::float8");
        let seconds = query.fetch_one(&mut *self.connection().await?).await.map_err(failed)?;
        Ok(Duration::try_from_secs_f64(seconds).ok().map(|time| SystemTime::UNIX_EPOCH + time))
    }

    async fn connection(&self) -> Result<PoolConnection<sqlx::Postgres>, Cause> {
        self.pools.current().acquire().await.map_err(failed)
    }
}

pub(super) async fn open(url: &str) -> Result<Postgres, Cause> {
    let options =
        url.parse::<PgConnectOptions>().map_err(sql::bad_url)?.disable_statement_logging();
    // Not through the pool, which would wait for a server that is down and then hide the reason.
    let mut connection = options.connect().await.map_err(failed)?;
    let version = create_tables(&mut connection).await.map_err(failed)?;
    connection.close().await.map_err(failed)?;
    sql::check_version(version)?;

    let pool = PgPoolOptions::new()
        .max_connections(CONNECTIONS)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .test_before_acquire(false)
        .before_acquire(|connection, meta| {
            Box::pin(async move {
                if meta.idle_for > TRUSTED_FOR {
                    connection.ping().await?;
                }
                Ok(true)
            })
        })
        .after_connect(|new, _| Box::pin(async { new.execute(COMMIT_DURABLY).await.map(drop) }));
    Ok(Postgres { pools: PerRuntime::new(|| pool.clone().connect_lazy_with(options.clone())) })
}

/// Gives their version. Where they exist, it needs no right to create any.
async fn create_tables(connection: &mut PgConnection) -> sqlx::Result<Option<i64>> {
    let mut transaction = connection.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED").await?;
    transaction.execute(ONE_AT_A_TIME).await?;
    let exists = sqlx::query(
        "SELECT 1 FROM pg_tables
         WHERE tablename = 'shopeazy_journal_schema' AND schemaname = ANY (current_schemas(false))",
    );
    if exists.fetch_optional(&mut *transaction).await?.is_none() {
        transaction.execute(sql::CREATE_TABLES).await?;
    }
    let version = sqlx::query_scalar(sql::READ_VERSION).fetch_one(&mut *transaction).await?;
    transaction.commit().await.map(|()| version)
}
