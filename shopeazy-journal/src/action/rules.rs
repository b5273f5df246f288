//! What `once`, `latest` and `finish` may send, and what the end of a send proves. Nothing here does
//! I/O.

use shopeazy_core::__private::journal::{Evidence, Owner, Refusal};
use shopeazy_core::__private::{Cause, KeyScope};
use shopeazy_core::{Conflict, IdempotencyKey, new_idempotency_key};

use super::doubt::{Doubt, QUIET, StoredRequest};
use super::entry::{Action, Entry, Progress, Success, check_key_lives, taken_by};
use super::versions::HeldBack;
use crate::format::{LastResponse, StoredResponse};
use crate::keys::{Purpose, RequestHash, Signer};
use crate::lease::{Caller, Decline, SenderId};

/// A call of `once` or `latest`.
pub(super) struct Intent {
    pub name: String,
    pub signer: Signer,
    pub owner: Owner,
    pub request: StoredRequest,
    /// `None` for `once`.
    pub version: Option<u64>,
}

/// A send that has been recorded, and whose caller holds the lease.
#[derive(Clone)]
pub(super) struct Attempt {
    pub operation: String,
    pub key: IdempotencyKey,
    pub scope: KeyScope,
    pub first_sent: u64,
    pub version: Option<u64>,
    pub request: RequestHash,
    /// It is an upload, and nothing was sent under its key before, as far as the journal knows.
    pub is_first_upload: bool,
    /// It is an older version's, which is not resent after this.
    pub resend_until: Option<u64>,
}

pub(super) enum Begun {
    Send(Attempt),
    /// A call that this one waited for had the same request, and was declined.
    Declined(Decline),
    /// The entry has the response.
    Done,
    /// It is a call of `latest`, whose version is not to be sent now.
    HeldBack(HeldBack),
}

/// What one call of `finish` has done so far.
#[derive(Clone)]
pub(super) struct Resends {
    pub owner: Owner,
    /// For `latest`, which resends only a version below its own.
    pub below: Option<u64>,
    pub tried: Vec<StoredRequest>,
    /// The last one was refused, perhaps for its headers, so only it with other headers may follow,
    /// unless the server has said that some request holds the key.
    pub only: Option<RequestHash>,
}

/// A send that did not succeed.
pub(super) struct Failed {
    pub evidence: Evidence,
    pub decline: Option<StoredResponse>,
    pub last_response: Option<LastResponse>,
}

impl Entry {
    /// The first commit of `once` or `latest`. The lease is free.
    pub(super) fn begin(
        &mut self,
        intent: &Intent,
        Caller { sender, first_turn }: Caller,
        now: u64,
    ) -> Result<Begun, Cause> {
        let Intent { owner, request, version, .. } = intent;
        let is_twins = |it: &&Decline| it.request == request.hash && self.version == *version;
        if let Some(decline) = self.senders.declines_since(first_turn).find(is_twins) {
            return Ok(Begun::Declined(decline.clone()));
        }
        if version.is_some() != self.version.is_some() && self.is_in_use() {
            return Err(taken_by(Conflict::OtherOperation, "method of the journal"));
        }
        if let Some(version) = *version
            && let Err(held_back) = self.move_to(version, &request.hash, now)
        {
            return Ok(Begun::HeldBack(held_back));
        }
        let mut action = match self.live_action() {
            Some(action) => action.clone(),
            None => self.new_action(intent, now),
        };
        action.check_owner(owner)?;
        action.check_operation(request.call.operation())?;
        if action.doubt().is_none() {
            return action.response_to(&request.hash).map(|_| Begun::Done);
        }
        check_key_lives(action.first_sent, now)?;
        if let Progress::NotDone(doubt) = &mut action.progress {
            doubt.begin_sending(request)?;
        }
        let attempt = self.attempt(&action, request);
        self.action = Some(action);
        self.senders.take(sender, now);
        Ok(Begun::Send(attempt))
    }

    /// The first commit of a resend, if one is due. The lease is free.
    pub(super) fn begin_resend(
        &mut self,
        so_far: &Resends,
        sender: SenderId,
        now: u64,
    ) -> Result<Option<(Attempt, StoredRequest)>, Cause> {
        let Some(action) = self.live_action() else { return Ok(None) };
        action.check_owner(&so_far.owner)?;
        let Some(doubt) = action.doubt() else { return Ok(None) };
        if so_far.below.is_some() && self.version >= so_far.below {
            return Ok(None);
        }
        let resend_until = so_far.below.map(|_| action.first_sent.saturating_add(QUIET));
        let is_due = |request: &&StoredRequest| {
            (doubt.holder.is_some()
                || so_far.only.as_ref().is_none_or(|only| *only == request.hash))
                && !so_far.tried.iter().any(|tried| tried.is_copy_of(request))
        };
        check_key_lives(action.first_sent, now)?;
        let Some(request) = doubt.resendable().find(is_due).cloned() else { return Ok(None) };
        let attempt = Attempt { resend_until, ..self.attempt(action, &request) };
        attempt.check_time(now)?;
        self.senders.take(sender, now);
        Ok(Some((attempt, request)))
    }

    /// From now on, a replay may be that of this upload.
    pub(super) fn note_upload_left(&mut self, key: &IdempotencyKey) {
        if self.action.as_ref().is_some_and(|action| action.key == *key)
            && let Some(doubt) = self.doubt_mut()
        {
            doubt.is_unsent_upload = false;
        }
    }

    /// The second commit, after a failure. A sender whose lease was taken over records nothing, since
    /// later requests may have followed, and its own is in doubt already. Says whether it recorded.
    pub(super) fn fail(
        &mut self,
        attempt: &Attempt,
        failed: &Failed,
        sender: SenderId,
        now: u64,
    ) -> bool {
        if !self.senders.release(sender) {
            return false;
        }
        if let Some(doubt) = self.doubt_mut() {
            doubt.end_sending(failed.evidence, now);
            doubt.last_response = failed.last_response.clone().or(doubt.last_response.take());
        }
        if failed.evidence.refusal == Some(Refusal::Declined) {
            self.senders.note_decline(&attempt.request, failed.decline.clone());
        }
        true
    }

    /// The second commit, after a success. That is never thrown away, even if the lease has passed on,
    /// or the name was forgotten or the database restored meanwhile. Says whether the entry still
    /// knew of the attempt.
    pub(super) fn succeed(
        &mut self,
        attempt: &Attempt,
        success: Option<Success>,
        sender: SenderId,
    ) -> bool {
        self.senders.release(sender);
        let is_known = self.live_action().is_some_and(|action| action.key == attempt.key);
        if self.has_replaced(attempt) {
            return true;
        }
        let gives_way =
            |it: &Action| it.doubt().is_some() && (is_known || it.operation == attempt.operation);
        if self.live_action().is_none_or(gives_way) {
            let Attempt { operation, key, scope, first_sent, version, .. } = attempt.clone();
            let progress = Progress::Done(success);
            self.action = Some(Action { operation, first_sent, key, scope, progress });
            self.version = version;
            self.finished = None;
        }
        is_known
    }

    /// Whether the name stands for anything.
    fn is_in_use(&self) -> bool {
        self.version.is_some() || self.live_action().is_some()
    }

    /// The server forgets failures, so a key that has only failed is as good as new.
    fn new_action(&self, intent: &Intent, now: u64) -> Action {
        let purpose = match intent.version {
            Some(version) => Purpose::Latest { version, forgotten: self.forgotten },
            None => Purpose::Once { number: self.forgotten },
        };
        let key = match &self.action {
            Some(failed) => failed.key.clone(),
            // The server may hold the version's own key, and forget it at any moment.
            None if self.repeats_a_version() => new_idempotency_key(),
            None => intent.signer.key(&intent.name, purpose),
        };
        Action {
            operation: intent.request.call.operation().to_owned(),
            first_sent: now,
            scope: intent.owner.scope(&key),
            key,
            progress: Progress::NotDone(Doubt::default()),
        }
    }

    fn attempt(&self, action: &Action, request: &StoredRequest) -> Attempt {
        Attempt {
            operation: action.operation.clone(),
            key: action.key.clone(),
            scope: action.scope.clone(),
            first_sent: action.first_sent,
            version: self.version,
            request: request.hash.clone(),
            is_first_upload: action.doubt().is_some_and(|doubt| doubt.is_unsent_upload),
            resend_until: None,
        }
    }
}

impl Attempt {
    /// Fails once no request of it may leave.
    pub(super) fn check_time(&self, now: u64) -> Result<(), Cause> {
        if self.resend_until.is_some_and(|until| now > until) {
            return Err(Cause::conflict(Conflict::NothingToResend, "it is too old to resend"));
        }
        check_key_lives(self.first_sent, now)
    }
}
