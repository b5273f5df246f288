//! All of a call that does not depend on the answer's type.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::history::History;
use crate::RetryPolicy;
use crate::client::Connection;
use crate::error::{Cause, Error, Failure, Report, Standing, judge};
use crate::request::{Request, Safety};

#[derive(Clone)]
pub(super) struct Plan {
    pub connection: Connection,
    pub request: Request,
    pub history: Arc<History>,
    pub retry: Option<RetryPolicy>,
    pub timeout: Option<Duration>,
}

impl Plan {
    #[inline]
    pub(super) fn new(connection: Connection, request: Request) -> Self {
        Self { connection, request, history: Arc::default(), retry: None, timeout: None }
    }

    pub(super) fn now(&self) -> SystemTime {
        self.connection.pool.network.wall_clock()
    }

    /// Fails with the first mistake made while building.
    pub(super) fn check(&self) -> Result<(), Error> {
        self.request.check().map_err(|mistake| self.refuse(mistake))
    }

    pub(super) fn refuse(&self, cause: Cause) -> Error {
        self.error(cause.into(), self.history.in_doubt(), 0)
    }

    pub(super) fn error(&self, failure: Failure, in_doubt: bool, attempts: u32) -> Error {
        let safety = self.request.safety;
        let wait_outlasts_key = safety == Safety::KeyedWrite
            && failure.retry_after.is_some_and(|wait| {
                wait >= self.history.key_life_left(self.now()).unwrap_or_default()
            });
        Error::from_report(Report {
            operation: self.request.operation.clone(),
            safety: Some(safety),
            verdict: judge(failure.outcome(), Standing { safety, in_doubt, wait_outlasts_key }),
            failure,
            key: self.request.key.clone(),
            attempts,
        })
    }
}
