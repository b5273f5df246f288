//! All of a call that does not depend on the response's type.

use std::sync::Arc;
use std::time::Duration;

use crate::cause::Cause;
use crate::client::ClientCore;
use crate::conflict::Conflict;
use crate::error::{CallKind, Error, ErrorInner, FailedAttempt, Origin, Verdict};
use crate::history::History;
use crate::key::IdempotencyKey;
use crate::lineage::{Lineage, Member};
use crate::owner::{Api, KeyScope};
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
    pub lineage: Arc<Lineage>,
    /// The SDK did not make the key.
    pub has_callers_key: bool,
    pub correction: Option<Correction>,
    /// A journal sends the call.
    pub is_journalled: bool,
}

/// Where the key of a call that corrects another comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Correction {
    /// No other correction is using one, so the caller may still choose it.
    Free,
    /// It is that of an earlier correction, which may write under it.
    Later,
    /// It is that of the request in doubt which it corrects.
    InDoubt,
}

impl Plan {
    pub(super) fn new(client: ClientCore, request: Request) -> Self {
        let (history, has_callers_key) = (Arc::default(), client.shared.api == Api::Merchant);
        Self {
            client,
            request,
            history,
            retry: None,
            timeout: None,
            lineage: Arc::default(),
            has_callers_key,
            correction: None,
            is_journalled: false,
        }
    }

    /// The call's own policy, or else its client's. A journal asks for that itself, if it wants it.
    pub(super) fn policy(&self) -> Option<&RetryPolicy> {
        let default = self.client.default_retry().filter(|_| !self.is_journalled);
        self.retry.as_ref().or(default)
    }

    pub(super) fn timeout_per_attempt(&self) -> Duration {
        self.timeout.unwrap_or(self.client.shared.timeout)
    }

    /// Fails with the first mistake made while building.
    pub(super) fn mistake(&self) -> Result<(), Cause> {
        self.request.check()?;
        if self.history.is_journalled() {
            let why = "the call was given to a journal, and can now be sent only through `once`";
            return Err(Cause::invalid_request(why));
        }
        // Only now, since a body can be set after `correcting`.
        if self.correction == Some(Correction::InDoubt) && self.request.is_upload() {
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
    pub(super) fn stop_in_doubt(&mut self, why: Cause) {
        self.history.mark_key_foreign();
        self.request.note_mistake(why);
    }

    pub(super) fn not_sent(&self, cause: Cause) -> Error {
        self.error(cause.into(), self.history.in_doubt(), 0)
    }

    pub(super) fn in_doubt(&self) -> bool {
        self.history.in_doubt() || self.lineage.casts_doubt_on(&self.history)
    }

    pub(super) fn member(&self) -> Member {
        let is_compared = !self.request.is_upload() && !self.is_journalled;
        let key = self.request.key.as_ref().filter(|_| is_compared);
        let claim = key.map(|key| (key.clone(), self.client.scope(key)));
        Member { history: Arc::clone(&self.history), claim }
    }

    /// `in_doubt` is the doubt of this call's own history.
    pub(super) fn verdict(&self, attempt: &FailedAttempt, in_doubt: bool) -> Verdict {
        let call = CallKind {
            safety: self.request.safety,
            is_upload: self.request.is_upload(),
            is_journalled: self.is_journalled,
        };
        // Only its journal knows better.
        let in_doubt = in_doubt || self.is_journalled || self.lineage.casts_doubt_on(&self.history);
        attempt.verdict(call, in_doubt)
    }

    pub(super) fn error(&self, attempt: FailedAttempt, in_doubt: bool, attempts: u32) -> Error {
        let Request { operation, safety, key, .. } = &self.request;
        let origin = (*safety != Safety::Read)
            .then(|| Origin { member: self.member(), lineage: Arc::clone(&self.lineage) });
        Error::new(ErrorInner {
            operation: operation.clone(),
            verdict: self.verdict(&attempt, in_doubt),
            attempt,
            key: key.clone(),
            attempts,
            origin,
        })
    }
}
