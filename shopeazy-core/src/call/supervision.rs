//! What the loop asks of a journal, and notes for it, while it sends for one.

use std::time::{Duration, SystemTime};

use http::StatusCode;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::decode::{Decoder, no_body};
use super::observer::Observer;
use crate::cause::{Cause, ErrorKind};
use crate::client::{Bearer, ClientCore};
use crate::clock::Instant;
use crate::conflict::Conflict;
use crate::error::{ErrorCode, FailedAttempt};
use crate::json;
use crate::retry::RetryPolicy;
use crate::transport::{BoxFuture, RawResponse, is_replay};

/// A calendar that is put forward by no more than this stops no call.
const CLOCK_STEP: Duration = Duration::from_secs(10);

/// The journal's say in each request.
pub trait Gate: Send {
    /// Asked last of all before a request leaves. A failure holds it back, and ends the send unless
    /// it is one of `Storage`.
    fn before_send(&mut self) -> BoxFuture<'_, Result<(), Cause>>;

    /// Asked after the wait for a retry, while the call holds no place in flight, so it may make
    /// calls of its own. A failure ends the send.
    fn before_resend(&mut self, _so_far: Evidence) -> BoxFuture<'_, Result<(), Cause>> {
        Box::pin(async { Ok(()) })
    }
}

/// What is known of the requests of one send, with no judgement of the action.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    /// How many requests were started.
    pub sent: u32,
    /// A request left, and nothing that came back shows that it did not write. `in_flight` shows nothing.
    pub is_unproven: bool,
    /// A browser may have sent a request twice, and passed on only the second response.
    pub may_be_repeated: bool,
    /// How the last request was refused, if it was.
    pub refusal: Option<Refusal>,
    /// The last one got a 429.
    pub was_rate_limited: bool,
}

/// What a refusal says about the key or the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The API declined the request itself.
    Declined,
    /// The response's own code is `idempotency_key_reused`.
    KeyReused,
    /// `idempotency_key_reused` stands elsewhere in the body, which may only echo something.
    MentionsKeyReused,
    /// The refusal says nothing about the request, as a 403 does.
    Other,
}

/// When a journal's caller began to wait.
#[derive(Clone, Copy, Debug)]
pub struct Began {
    pub(super) instant: Instant,
    /// The same moment by the wall clock, which also counts a machine's sleep.
    calendar: SystemTime,
}

pub(super) struct Supervision<'a> {
    pub gate: &'a mut dyn Gate,
    /// The store key that the journal has recorded, where a function gives it and so it can change.
    pub store_key: Option<Bearer>,
    pub began: Began,
    /// No request leaves later than this after `began`.
    pub time_to_send: Duration,
    /// An empty body is a whole response.
    pub may_be_empty: bool,
    /// See `Write::is_wary`.
    pub is_wary: bool,
    /// Requests that the same call has made in earlier sends.
    pub sent_before: u32,
    pub evidence: Evidence,
    /// The 2xx that shows the write done.
    pub success: Option<RawResponse>,
}

impl Began {
    /// The present, by this client's clocks.
    pub fn now(client: &ClientCore) -> Self {
        Self { instant: Instant::now(), calendar: client.now() }
    }

    /// The time since then.
    pub fn elapsed(self) -> Duration {
        self.instant.elapsed()
    }

    /// How much of the policy's time is left.
    pub fn time_left(self, policy: &RetryPolicy) -> Duration {
        policy.time_to_send().saturating_sub(self.elapsed())
    }

    /// The policy's wait after so many tries of something other than a request, if it allows another.
    pub fn pause_after(self, tries: u32, policy: &RetryPolicy) -> Option<Duration> {
        policy.pause_after(tries, self.elapsed())
    }
}

impl Observer for Supervision<'_> {
    fn began(&self) -> Instant {
        self.began.instant
    }

    fn earlier_requests(&self) -> u32 {
        self.sent_before
    }

    /// The first request takes the store key that the journal has just fetched.
    fn bearer(&self) -> Option<Bearer> {
        self.store_key.clone().filter(|_| self.evidence.sent == 0)
    }

    async fn before_send(&mut self, client: &ClientCore, bearer: &Bearer) -> Result<(), Cause> {
        if self.store_key.as_ref().is_some_and(|recorded| recorded.header != bearer.header) {
            let why = "the store key has changed, and a key means nothing under another owner";
            return Err(Cause::conflict(Conflict::OtherOwner, why));
        }
        self.gate.before_send().await?;
        let by_calendar = client.now().duration_since(self.began.calendar).unwrap_or_default();
        if self.began.elapsed().max(by_calendar.saturating_sub(CLOCK_STEP)) > self.time_to_send {
            let why = "the call ran out of time before its request could be sent";
            return Err(Cause::temporary(ErrorKind::Timeout, why));
        }
        Ok(())
    }

    fn too_slow(&self, limit: Duration) -> Cause {
        let why = format!("the journal's database did not respond within {limit:?}");
        Cause::new(ErrorKind::Storage, why)
    }

    fn request_started(&mut self) {
        self.evidence.sent += 1;
    }

    /// Decodes a whole 2xx, and keeps it if it shows the write done. Anything on the way can answer
    /// 200, so it must be what the call expects, unless the server marks it as its own replay.
    fn decode<T>(&mut self, decoder: &Decoder<T>, response: &RawResponse) -> Result<T, Cause> {
        let is_replay = is_replay(&response.headers);
        let is_empty =
            json::trimmed(&response.body).is_empty() && response.status != StatusCode::NO_CONTENT;
        let needs_a_model = !self.may_be_empty && !is_replay;
        let decoded = if needs_a_model && is_empty {
            Err(no_body())
        } else if needs_a_model && self.is_wary && is_unlike_a_model(&response.body) {
            Err(Cause::new(ErrorKind::Decode, "the response does not look like a success"))
        } else {
            decoder.decode(response)
        };
        if decoded.is_ok() || (is_replay && response.cut_json().is_none()) {
            self.success = Some(response.clone());
        }
        decoded
    }

    fn attempt_failed(&mut self, failed: &FailedAttempt, may_be_a_repeat: bool) {
        self.evidence.note(failed, may_be_a_repeat);
    }

    async fn before_resend(&mut self) -> Result<(), Cause> {
        self.evidence.refusal = None;
        self.gate.before_resend(self.evidence).await
    }
}

/// Whether a body is a bare value, or an object with an `error`.
fn is_unlike_a_model(body: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct JsonObject {
        error: Option<IgnoredAny>,
    }
    !matches!(json::trimmed(body), [] | [b'[', ..])
        && !serde_json::from_str(&json::mended(body)).is_ok_and(|it: JsonObject| it.error.is_none())
}

impl Evidence {
    /// Whether any of the requests may have written.
    pub fn leaves_doubt(self) -> bool {
        self.is_unproven || self.may_be_repeated
    }

    /// A response says nothing about the request before it, of which this `may_be_a_repeat`.
    fn note(&mut self, attempt: &FailedAttempt, may_be_a_repeat: bool) {
        let is_reused = attempt.status() == Some(StatusCode::CONFLICT)
            && attempt.error_body.code == Some(ErrorCode::IdempotencyKeyReused);
        self.refusal = if is_reused && attempt.error_body.is_own_code {
            Some(Refusal::KeyReused)
        } else if is_reused {
            Some(Refusal::MentionsKeyReused)
        } else if attempt.is_decline() {
            Some(Refusal::Declined)
        } else if attempt.is_refusal() {
            Some(Refusal::Other)
        } else {
            None
        };
        self.was_rate_limited = attempt.status() == Some(StatusCode::TOO_MANY_REQUESTS);
        // Had an unseen first copy succeeded, this one would have been replayed.
        let is_proof = self.refusal == Some(Refusal::KeyReused);
        let was_held_back = attempt.cause.kind == ErrorKind::KeyExpired;
        self.may_be_repeated |= may_be_a_repeat && !is_proof;
        self.is_unproven |= attempt.may_have_written() && !is_proof && !was_held_back;
    }
}
