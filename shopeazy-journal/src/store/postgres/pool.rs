//! Connections, each of which is kept only while it is known to be sound.

use std::sync::Arc;
use std::time::Duration;

use deadpool::managed::{self, Manager, Metrics, Object, PoolError, QueueMode};
use deadpool::managed::{RecycleError, RecycleResult};
use futures_util::future::join_all;
use shopeazy_core::__private::Cause;
use shopeazy_core::new_idempotency_key;
use tokio::time::timeout;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::connection::Connection;
use super::servers::{Server, servers};
use super::url::{self, Parameters};
use crate::store::database::{DatabaseError, Settings, no_response_within};
use crate::store::sql::failed;

/// For a goodbye or a cancellation, which a server that has gone silent never answers.
const LONGEST_PARTING: Duration = Duration::from_secs(2);
/// A firewall may drop a connection that is idle, and tell neither end. So one that has been idle for
/// longer than this must answer a ping before it is used.
const TRUSTED_WHILE_IDLE: Duration = Duration::from_secs(2);
const LONGEST_PING: Duration = Duration::from_millis(500);

pub(super) struct Pool {
    connections: managed::Pool<Connector>,
    pub timeout: Duration,
    /// `COMMIT`, with a comment by which this journal finds its own backends, also behind a pooler.
    pub commit_statement: String,
}

struct Connector {
    parameters: Parameters,
    /// For all of their servers together.
    timeout: Duration,
}

impl Pool {
    pub(super) fn new(url: &str, settings: Settings) -> Result<Self, Cause> {
        let parameters = url::parse(url)?;
        // A mistake in the URL is reported as one, and not as a connection that failed.
        servers(&parameters)?;
        let connector = Connector { parameters, timeout: settings.timeout / 2 };
        let builder = managed::Pool::builder(connector).max_size(settings.connections);
        let connections = builder.queue_mode(QueueMode::Lifo).build().map_err(failed)?;
        let commit_statement =
            format!("COMMIT /* shopeazy-journal {} */", new_idempotency_key().as_str());
        Ok(Self { connections, timeout: settings.timeout, commit_statement })
    }

    /// This must be run to its end. `work` must leave no transaction open, unless it fails with
    /// `DatabaseError::Unavailable`.
    pub(super) async fn run<T, Work: Future<Output = Result<T, DatabaseError>>>(
        &self,
        work: impl FnOnce(Arc<Client>) -> Work,
    ) -> Result<T, DatabaseError> {
        self.run_within(self.timeout, work).await
    }

    pub(super) async fn run_within<T, Work: Future<Output = Result<T, DatabaseError>>>(
        &self,
        limit: Duration,
        work: impl FnOnce(Arc<Client>) -> Work,
    ) -> Result<T, DatabaseError> {
        let connection = self.connections.get().await.map_err(|error| match error {
            PoolError::Backend(cause) => DatabaseError::Unavailable(cause),
            other => DatabaseError::Unavailable(failed(other)),
        })?;
        let Ok(result) = timeout(limit, work(Arc::clone(&connection.client))).await else {
            let server = Arc::clone(&connection.server);
            self.discard_all(connection);
            let _ = timeout(self.parting(), self.cancel_waiting_commits(&server)).await;
            return Err(DatabaseError::Unavailable(no_response_within(limit)));
        };
        let result = connection.check_replication().and(result);
        if let Err(DatabaseError::Unavailable(_)) = result {
            self.discard_all(connection);
        }
        result
    }

    pub(super) async fn close(&self) {
        let goodbyes = self.take_idle().into_iter().map(Connection::close);
        let _ = timeout(self.parting(), join_all(goodbyes)).await;
    }

    /// After a failover the others are just as silent, or lead to the same read-only server.
    fn discard_all(&self, failed: Object<Connector>) {
        drop((self.take_idle(), Object::take(failed)));
    }

    /// A backend goes on waiting for its standby after its client has hung up, so they would pile up.
    ///
    /// The driver's own `cancel_query` will not do: it hangs up at once, which crashes PgBouncer 1.18.
    async fn cancel_waiting_commits(&self, server: &Arc<Server>) {
        let Ok(connection) = Connection::open(server).await else { return };
        let cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity
                      WHERE wait_event = 'SyncRep' AND query = $1
                      AND query_start < now() - make_interval(secs => $2)";
        let age = (self.timeout / 2).as_secs_f64();
        let values = [(&self.commit_statement as _, Type::TEXT), (&age as _, Type::FLOAT8)];
        let _ = connection.client.query_typed(cancel, &values).await;
        connection.close().await;
    }

    fn take_idle(&self) -> Vec<Connection> {
        self.connections.retain(|_, _| false).removed
    }

    fn parting(&self) -> Duration {
        LONGEST_PARTING.min(self.timeout / 4)
    }
}

impl Manager for Connector {
    type Type = Connection;
    type Error = Cause;

    /// The driver can try several hosts, but would wait for ever on one that accepts and is silent.
    async fn create(&self) -> Result<Connection, Cause> {
        // The password file and the certificates are read each time, since they may have changed.
        let servers = servers(&self.parameters)?;
        let limit = self.timeout / u32::try_from(servers.len()).unwrap_or(u32::MAX);
        let mut failures = Vec::new();
        for server in servers {
            match timeout(limit, Connection::open(&Arc::new(server))).await {
                Ok(Ok(connection)) => return Ok(connection),
                Ok(Err(why)) => failures.push(why),
                Err(_) => failures.push(format!("it did not respond within {limit:?}")),
            }
        }
        Err(failed(failures.join("; the next host: ")))
    }

    async fn recycle(&self, connection: &mut Connection, used: &Metrics) -> RecycleResult<Cause> {
        let client = &connection.client;
        let is_sound = if used.last_used() < TRUSTED_WHILE_IDLE {
            !client.is_closed()
        } else {
            matches!(timeout(LONGEST_PING, client.check_connection()).await, Ok(Ok(())))
        };
        if is_sound { Ok(()) } else { Err(RecycleError::message("it is closed or silent")) }
    }
}
