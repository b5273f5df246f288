//! The requests under one key that are not proven to have done nothing. Nothing here does I/O.

use std::ops::Not;

use serde::{Deserialize, Serialize};
use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::{Evidence, Expected, Refusal};
use shopeazy_core::{Conflict, SavedCall};

use crate::format::{LastResponse, MINUTE};
use crate::keys::RequestHash;

const MOST_REQUESTS: usize = 32;
/// The most copies of one request that are kept, each with other headers.
const MOST_VARIANTS: usize = 4;
/// No request is taken to arrive, or go on running, for longer than this after we gave up on it.
pub(super) const QUIET: u64 = 15 * MINUTE;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Doubt {
    /// What the holder of the lease is sending, unless that is one of `requests` again.
    pub sending: Option<StoredRequest>,
    /// Oldest first.
    pub requests: Vec<StoredRequest>,
    /// The last moment at which one of those can have left.
    pub last_sent: u64,
    pub holder: Option<KeyHolder>,
    pub last_response: Option<LastResponse>,
    /// The request is an upload, and no copy of it is known to have left.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_unsent_upload: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct StoredRequest {
    pub hash: RequestHash,
    /// It is sent under the entry's key, and not under its own.
    pub call: SavedCall,
    pub expects: Expected,
    pub is_upload: bool,
    /// An empty body is a whole response, since no model is expected.
    pub may_be_empty: bool,
    /// A decline has come since, so its caller may believe that it will never happen.
    pub is_stopped: bool,
}

/// What `idempotency_key_reused` has shown of the request that holds the key.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum KeyHolder {
    /// It may yet fail, and free the key.
    MayBeRunning,
    /// It has succeeded, so any resend can only be replayed or refused.
    Finished,
}

impl StoredRequest {
    /// The hash leaves the headers out, as the server does, but a wrong one can get it refused.
    pub(super) fn is_copy_of(&self, other: &Self) -> bool {
        self.hash == other.hash && self.call.__headers() == other.call.__headers()
    }
}

impl Doubt {
    /// Whether anything may have been written under the key.
    pub(crate) fn is_open(&self) -> bool {
        self.sending.is_some() || !self.requests.is_empty() || self.holder.is_some()
    }

    pub(super) fn begin_sending(&mut self, request: &StoredRequest) -> Result<(), Cause> {
        let clashes =
            |it: &StoredRequest| it.hash != request.hash && (request.is_upload || it.is_upload);
        if self.requests.iter().any(clashes) || (request.is_upload && self.holder.is_some()) {
            let why = "the request has changed while an upload is in doubt, \
                       and the server cannot compare those";
            return Err(Cause::conflict(Conflict::Changed, why));
        }
        if self.requests.len() >= MOST_REQUESTS && !self.has(&request.hash) {
            let why = format!("{MOST_REQUESTS} requests are in doubt, which is the limit");
            return Err(Cause::conflict(Conflict::InDoubt, why));
        }
        if !self.is_open() {
            self.is_unsent_upload = request.is_upload;
        }
        self.sending = Some(request.clone());
        Ok(())
    }

    /// Records a send that did not succeed.
    pub(super) fn end_sending(&mut self, evidence: Evidence, now: u64) {
        if let Some(request) = &mut self.sending {
            // Such a response proves nothing, and yet the request most likely never ran.
            request.is_stopped = evidence.refusal == Some(Refusal::MentionsKeyReused);
        }
        if evidence.leaves_doubt() {
            self.is_unsent_upload = false;
            self.leave_in_doubt(now);
        }
        self.sending = None;
        match evidence.refusal {
            Some(Refusal::Declined) => {
                self.requests.iter_mut().for_each(|request| request.is_stopped = true);
                // The key was free just now. With no request in doubt, the holder is all that shows a write.
                self.holder.take_if(|_| !self.requests.is_empty());
            }
            Some(Refusal::KeyReused) => {
                let has_finished = self.requests.is_empty() || self.is_quiet(now);
                let seen = if has_finished { KeyHolder::Finished } else { KeyHolder::MayBeRunning };
                self.holder = self.holder.max(Some(seen));
            }
            _ => {}
        }
    }

    /// Whatever was being sent may have written, or may yet.
    pub(crate) fn leave_in_doubt(&mut self, last_sent: u64) {
        self.last_sent = self.last_sent.max(last_sent);
        let Some(mut request) = self.sending.take() else { return };
        if let Some(at) = self.requests.iter().position(|it| it.is_copy_of(&request)) {
            request.is_stopped &= self.requests.remove(at).is_stopped;
        }
        let mut variants =
            (0..self.requests.len()).filter(|at| self.requests[*at].hash == request.hash);
        // The first is the likeliest to have written, so the second makes room.
        if variants.clone().count() >= MOST_VARIANTS
            && let Some(second) = variants.nth(1)
        {
            self.requests.remove(second);
        }
        self.requests.push(request);
    }

    /// Whether a request is in doubt, and a copy of it can still land.
    pub(super) fn may_still_land(&self, now: u64) -> bool {
        self.is_open() && !self.is_quiet(now)
    }

    /// Whether no copy of any request can still land.
    fn is_quiet(&self, now: u64) -> bool {
        now > self.last_sent.saturating_add(QUIET)
    }

    /// What `finish` may send, latest first. A request from before a decline is among them only if
    /// it can do no more than fetch the response of the key's holder.
    pub(super) fn resendable(&self) -> impl Iterator<Item = &StoredRequest> {
        let is_harmless = match self.holder {
            Some(KeyHolder::Finished) => true,
            // With one request in doubt, that is the holder.
            Some(KeyHolder::MayBeRunning) => {
                self.requests.iter().all(|it| it.hash == self.requests[0].hash)
            }
            None => false,
        };
        let latest_first = || self.requests.iter().rev();
        let stopped = latest_first().filter(move |request| request.is_stopped && is_harmless);
        latest_first().filter(|request| !request.is_stopped).chain(stopped)
    }

    pub(super) fn has(&self, hash: &RequestHash) -> bool {
        self.requests.iter().any(|request| request.hash == *hash)
    }
}
