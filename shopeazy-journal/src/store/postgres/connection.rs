//! One connection: opening it, hearing the server's warnings, and ending it.

use std::error::Error as _;
use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use shopeazy_core::__private::Cause;
use tokio_postgres::error::SqlState;
use tokio_postgres::{AsyncMessage, Client};
use tokio_util::task::AbortOnDropHandle;

use super::servers::Server;
use crate::store::database::DatabaseError;
use crate::store::sql::failed;

/// The server's source file that warns when a commit stops waiting for its standby. The warning has
/// no code of its own, and its text is translated.
const SYNCHRONOUS_REPLICATION: &str = "syncrep.c";

pub(super) struct Connection {
    pub client: Arc<Client>,
    pub server: Arc<Server>,
    gave_up_on_standby: Arc<AtomicBool>,
    task: AbortOnDropHandle<()>,
}

impl Connection {
    pub(super) async fn open(server: &Arc<Server>) -> Result<Self, String> {
        let Server { config, tls } = &**server;
        let opened = config.connect(tls.connector.clone()).await;
        let (client, mut socket) = opened.map_err(|error| tls.explain(in_words(&error)))?;
        let gave_up_on_standby = Arc::new(AtomicBool::new(false));
        let gave_up = Arc::clone(&gave_up_on_standby);
        // A warning passes through here before the result of its statement does.
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| socket.poll_message(context)).await {
                if let AsyncMessage::Notice(notice) = message
                    && notice.file() == Some(SYNCHRONOUS_REPLICATION)
                {
                    gave_up.store(true, SeqCst);
                }
            }
        }));
        Ok(Self { client: client.into(), server: Arc::clone(server), gave_up_on_standby, task })
    }

    /// A commit whose wait for the synchronous standby is cancelled succeeds, with only a warning. But
    /// a failover would forget it, so nothing may be sent on the strength of it.
    pub(super) fn check_replication(&self) -> Result<(), DatabaseError> {
        match self.gave_up_on_standby.load(SeqCst) {
            true => Err(DatabaseError::Unavailable(failed(
                "the synchronous standby did not confirm a commit",
            ))),
            false => Ok(()),
        }
    }

    pub(super) async fn close(self) {
        // The task then says goodbye to the server.
        drop(self.client);
        let _ = self.task.await;
    }
}

/// Leaves out the server's detail, which can quote a row.
fn in_words(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(error), _) => format!("{}; {}", error.message(), error.code().code()),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}

pub(super) fn describe(error: &tokio_postgres::Error) -> Cause {
    failed(in_words(error))
}

impl From<tokio_postgres::Error> for DatabaseError {
    /// The classes are those of bad data, a constraint, a deadlock, a missing table or right, a
    /// limit, a lock, and a trigger.
    fn from(error: tokio_postgres::Error) -> Self {
        if error.code() == Some(&SqlState::QUERY_CANCELED) {
            return Self::Statement(describe(&error));
        }
        match error.code().and_then(|state| state.code().get(..2)) {
            Some("22" | "23" | "40" | "42" | "54" | "55" | "P0") => {
                Self::Statement(describe(&error))
            }
            _ => Self::Unavailable(describe(&error)),
        }
    }
}
