//! All of a call that does not depend on the response's type.

use std::sync::Arc;
use std::time::Duration;

use super::journal::Supervision;
use crate::cause::Cause;
use crate::client::ClientCore;
use crate::conflict::Conflict;
use crate::error::{CallState, Error, ErrorInner, FailedAttempt, Origin};
use crate::history::History;
use crate::key::IdempotencyKey;
use crate::owner::KeyScope;
use crate::request::Request;
use crate::retry::RetryPolicy;
use crate::safety::Safety;

#[derive(Clone)]
pub(super) struct Plan {
    pub client: ClientCore,
    pub request: Request,
    pub history: Arc<History>,
    pub retry: Option<RetryPolicy>,
    pub timeout: Option<Duration>,
    /// The key is that of an earlier request in doubt, which this one corrects.
    pub is_correction: bool,
    /// Set while a journal sends the call.
    pub journal: Option<Box<Supervision>>,
}

impl Plan {
    #[inline]
    pub(super) fn new(client: ClientCore, request: Request) -> Self {
        let history = Arc::default();
        Self {
            client,
            request,
            history,
            retry: None,
            timeout: None,
            is_correction: false,
            journal: None,
        }
    }

    /// Fails with the first mistake made while building.
    pub(super) fn mistake(&self) -> Result<(), Cause> {
        self.request.check()?;
        if self.history.is_journalled() {
            let why = "the call was given to a journal, and can now be sent only through `once`";
            return Err(Cause::invalid_request(why));
        }
        // Only now, since a body can be set after `correcting`.
        if self.is_correction && self.request.is_upload() {
            let why =
                "an upload cannot correct a call in doubt, as the server does not compare files";
            return Err(Cause::conflict(Conflict::Changed, why));
        }
        Ok(())
    }

    /// Takes over a key that was first used in `scope`. Fails with the part that differs here.
    pub(super) fn adopt(&self, key: &IdempotencyKey, scope: KeyScope) -> Result<(), &'static str> {
        match self.client.scope(key).difference(&scope) {
            None => Ok(()),
            Some("owner") if self.client.fetches_its_owner() => {
                // It may be the store key's, so it is checked once that has been fetched.
                self.history.set_store_key(scope.owner);
                Ok(())
            }
            Some(part) => Err(part),
        }
    }

    /// Stops the call for good, in doubt: here, its key would not prevent a second write.
    pub(super) fn strand(&mut self, why: Cause) {
        self.history.mark_key_foreign();
        self.request.note_mistake(why);
    }

    pub(super) fn not_sent(&self, cause: Cause) -> Error {
        self.error(cause.into(), self.history.in_doubt(), 0)
    }

    pub(super) fn error(&self, attempt: FailedAttempt, in_doubt: bool, attempts: u32) -> Error {
        let Request { operation, safety, key, .. } = &self.request;
        let (safety, is_upload) = (*safety, self.request.is_upload());
        let wait_outlasts_key = safety == Safety::KeyedWrite
            && attempt.retry_after.is_some_and(|wait| {
                wait >= self.history.key_life_left(self.client.now()).unwrap_or_default()
            });
        let is_journalled = self.journal.is_some();
        let origin = (safety != Safety::Read).then(|| Origin {
            history: Arc::clone(&self.history),
            scope: key
                .as_ref()
                .filter(|_| !is_upload && !is_journalled)
                .map(|key| self.client.scope(key)),
        });
        Error::new(ErrorInner {
            operation: operation.clone(),
            verdict: attempt.verdict(CallState {
                safety,
                is_upload,
                is_journalled,
                in_doubt,
                wait_outlasts_key,
            }),
            attempt,
            key: key.clone(),
            attempts,
            origin,
        })
    }
}
