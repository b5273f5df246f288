//! What the loop asks of a journal, and notes for it, while it sends for one.

use http::StatusCode;

use super::decode::Decoder;
use crate::cause::{Cause, ErrorKind};
use crate::client::Bearer;
use crate::clock::Instant;
use crate::error::{ErrorCode, FailedAttempt};
use crate::transport::{BoxFuture, RawResponse};

/// The journal's say in each request.
pub trait Gate: Send {
    /// Asked last of all before a request leaves. A failure holds it back, and ends the send unless
    /// it is one of `Storage`.
    fn before_send(&mut self, so_far: Facts) -> BoxFuture<'_, Result<(), Cause>>;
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
    /// Requests that the same call has made under an earlier entry.
    pub sent_before: u32,
    pub facts: Facts,
    /// The 2xx that shows the write done.
    pub success: Option<RawResponse>,
}

impl Supervision<'_> {
    /// Decodes a whole 2xx, and keeps it if it shows the write done.
    pub(super) fn decode<T>(
        &mut self,
        decoder: &Decoder<T>,
        response: &RawResponse,
    ) -> Result<T, Cause> {
        Decoder::expecting(decoder.expected()).decode(response)?;
        self.success = Some(response.clone());
        decoder.decode(response)
    }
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
            // It was held back.
            _ if attempt.cause.kind == ErrorKind::KeyExpired => {}
            _ => self.is_unproven |= attempt.taken_alone().0,
        }
    }
}
