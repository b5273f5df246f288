//! What the loop asks of a journal, and notes for it, while it sends for one.

use std::time::{Duration, SystemTime};

use http::StatusCode;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::decode::{Decoder, no_body};
use crate::cause::{Cause, ErrorKind};
use crate::client::{Bearer, ClientCore};
use crate::clock::Instant;
use crate::error::{ErrorCode, FailedAttempt};
use crate::json;
use crate::transport::{BoxFuture, RawResponse, is_replay};

/// The journal's say in each request.
pub trait Gate: Send {
    /// Asked last of all before a request leaves. A failure holds it back, and ends the send unless
    /// it is one of `Storage`.
    fn before_send(&mut self) -> BoxFuture<'_, Result<(), Cause>>;
}

/// What is known of the requests of one send, with no judgement of the action.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// How many were started.
    pub sent: u32,
    /// One left, and nothing that came back shows that it did not write.
    pub is_unproven: bool,
    /// How many got `in_flight`. They did nothing, but the key's holder may have.
    pub in_flight: u32,
    /// What the last failure said.
    pub said: Said,
}

/// What a failure says about the key or the request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Said {
    /// Nothing.
    #[default]
    Nothing,
    /// It is a refusal that says nothing about the request, such as a 403.
    Refused,
    /// It is a decline.
    Declined,
    /// Its own code is `idempotency_key_reused`.
    KeyReused,
    /// That code stands elsewhere in its body, which may only echo something.
    MentionsKeyReused,
}

pub(super) struct Supervision<'a> {
    pub gate: &'a mut dyn Gate,
    /// The store key that the journal has just learned, for the first request.
    pub store_key: Option<Bearer>,
    /// When the caller began to wait, which is before the journal's first commit.
    pub started: Instant,
    /// No request leaves later than this after `started`.
    pub time_to_send: Duration,
    /// The same moment by the calendar, which also counts a machine's sleep.
    pub send_by: Option<SystemTime>,
    /// An empty body is a whole response.
    pub may_be_empty: bool,
    /// See `Write::is_wary`.
    pub is_wary: bool,
    /// Requests that the same call has made under an earlier entry.
    pub sent_before: u32,
    pub facts: Facts,
    /// The 2xx that shows the write done.
    pub success: Option<RawResponse>,
}

impl Supervision<'_> {
    pub(super) async fn before_send(&mut self, client: &ClientCore) -> Result<(), Cause> {
        self.gate.before_send().await?;
        if self.started.elapsed() > self.time_to_send
            || self.send_by.is_some_and(|end| client.now() > end)
        {
            let why = "the call ran out of time before its request could be sent";
            return Err(Cause::temporary(ErrorKind::Timeout, why));
        }
        Ok(())
    }

    /// Decodes a whole 2xx, and keeps it if it shows the write done. Anything on the way can answer
    /// 200, so it must be what the call expects, unless the server marks it as its own replay.
    pub(super) fn decode<T>(
        &mut self,
        decoder: &Decoder<T>,
        response: &RawResponse,
    ) -> Result<T, Cause> {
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
}

/// Whether a body is a bare value, or an object with an `error`.
fn is_unlike_a_model(body: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Object {
        error: Option<IgnoredAny>,
    }
    !matches!(json::trimmed(body), [] | [b'[', ..])
        && !serde_json::from_str(&json::mended(body)).is_ok_and(|it: Object| it.error.is_none())
}

impl Facts {
    /// A response says nothing about the request before it, of which this `may_be_a_repeat`.
    pub(super) fn note(&mut self, attempt: &FailedAttempt, may_be_a_repeat: bool) {
        let code = attempt.said.code.as_ref();
        let code = code.filter(|_| attempt.status() == Some(StatusCode::CONFLICT));
        self.is_unproven |= may_be_a_repeat;
        self.said = Said::Nothing;
        match (code, attempt.said.is_own_code) {
            (Some(ErrorCode::IdempotencyKeyReused), true) => self.said = Said::KeyReused,
            (Some(ErrorCode::IdempotencyKeyReused), false) => self.said = Said::MentionsKeyReused,
            (Some(ErrorCode::InFlight), true) => self.in_flight += 1,
            _ if attempt.is_decline() => self.said = Said::Declined,
            _ if attempt.is_refusal() => self.said = Said::Refused,
            // It was held back.
            _ if attempt.cause.kind == ErrorKind::KeyExpired => {}
            _ => self.is_unproven |= attempt.taken_alone().0,
        }
    }
}
