//! All of a call that does not depend on the response's type.

use std::sync::Arc;
use std::time::Duration;

use super::correct::Correction;
use crate::cause::Cause;
use crate::client::ClientCore;
use crate::error::{CallKind, Error, ErrorInner, FailedAttempt, Origin, Verdict};
use crate::history::History;
use crate::key::IdempotencyKey;
use crate::lineage::Member;
use crate::memory::Memory;
use crate::owner::Api;
use crate::request::Request;
use crate::retry::RetryPolicy;
use crate::safety::Safety;
use crate::stage::{SharedStage, Stage};

#[derive(Clone)]
pub(super) struct Plan {
    pub client: ClientCore,
    pub request: Request,
    /// What the key remembers. A call with no key, or that a journal sends, has its own.
    pub memory: Memory,
    pub stage: SharedStage,
    pub retry: Option<RetryPolicy>,
    pub timeout: Option<Duration>,
    /// The app chose the key, and may have stored it.
    pub has_callers_key: bool,
    /// The app has called `in_doubt`, which holds for whichever key the call ends up with.
    pub is_marked_in_doubt: bool,
    pub correction: Option<Correction>,
    /// Why the call is in doubt and is never sent: here, its key would not prevent a second write.
    pub stopped: Option<Box<Cause>>,
    /// A journal sends the call.
    pub is_journalled: bool,
}

impl Plan {
    pub(super) fn new(client: ClientCore, request: Request) -> Self {
        Self {
            memory: memory_of(&request),
            stage: SharedStage::default(),
            retry: None,
            timeout: None,
            has_callers_key: client.shared.api == Api::Merchant,
            is_marked_in_doubt: false,
            correction: None,
            stopped: None,
            is_journalled: false,
            client,
            request,
        }
    }

    pub(super) fn history(&self) -> &Arc<History> {
        self.memory.history()
    }

    pub(super) fn set_key(&mut self, key: Result<IdempotencyKey, Cause>) {
        if let Err(mistake) = self.request.set_key(key) {
            self.request.note_mistake(mistake);
        }
        if self.request.safety == Safety::KeyedWrite {
            self.memory = memory_of(&self.request);
        }
        if self.is_marked_in_doubt {
            self.history().add_doubt();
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

    /// Fails with the first mistake made while building, or with what has stopped the call.
    pub(super) fn check(&self) -> Result<(), Cause> {
        self.request.check()?;
        match &self.stopped {
            Some(why) => Err(Cause::clone(why)),
            None => self.check_correction(),
        }
    }

    /// Makes the key, query and body final, for the call and its clones.
    pub(super) fn freeze(&self) -> Result<(), Cause> {
        if self.stage.move_to(Stage::Sent) {
            return Ok(());
        }
        let why = "the call was given to a journal, and can now be sent only through `once`";
        Err(Cause::invalid_request(why))
    }

    pub(super) fn member(&self) -> Member {
        let key = self.request.key.as_ref().filter(|_| !self.request.is_upload());
        Member {
            stage: self.stage.clone(),
            history: Arc::clone(self.history()),
            scope: key.map(|key| self.client.scope(key)),
        }
    }

    /// Whether the action may have written in a way that the history of this call's key cannot
    /// show. Of a journal's call, only the journal knows better.
    pub(super) fn has_doubt_elsewhere(&self) -> bool {
        self.stopped.is_some()
            || self.belongs_to_journal()
            || self.memory.has_doubt_under_another_key()
    }

    fn belongs_to_journal(&self) -> bool {
        self.is_journalled || self.stage.get() == Stage::Journalled
    }

    /// `has_seen_doubt` is what the key's history says, to whoever is asking.
    pub(super) fn verdict(&self, attempt: &FailedAttempt, has_seen_doubt: bool) -> Verdict {
        let call = CallKind {
            safety: self.request.safety,
            is_upload: self.request.is_upload(),
            is_journalled: self.is_journalled,
        };
        let in_doubt = has_seen_doubt || self.history().came_as_text || self.has_doubt_elsewhere();
        attempt.verdict(call, in_doubt)
    }

    pub(super) fn error(
        &self,
        attempt: FailedAttempt,
        has_seen_doubt: bool,
        attempts: u32,
    ) -> Error {
        Error::new(ErrorInner {
            operation: self.request.operation.clone(),
            verdict: self.verdict(&attempt, has_seen_doubt),
            attempt,
            key: self.request.key.clone(),
            attempts,
            origin: self.origin(),
        })
    }

    pub(super) fn not_sent(&self, cause: Cause) -> Error {
        self.error(cause.into(), self.history().has_seen_doubt(), 0)
    }

    fn origin(&self) -> Option<Origin> {
        if self.request.safety == Safety::Read {
            return None;
        }
        // A journal sends under a key of its own, so this one could protect no correction.
        if self.belongs_to_journal() {
            return Some(Origin::default());
        }
        let is_stopped = self.stopped.is_some();
        Some(Origin { member: self.member(), memory: self.memory.clone(), is_stopped })
    }
}

fn memory_of(request: &Request) -> Memory {
    match &request.key {
        Some(key) => key.memory().clone(),
        None => Memory::default(),
    }
}
