//! How a send ended, before anyone has said what that means for the action.

use std::borrow::Cow;
use std::time::SystemTime;

use tracing::Span;

use crate::call::decode::no_body;
use crate::call::supervision::Facts;
use crate::call::{Decoder, Response, trace};
use crate::cause::Cause;
use crate::conflict::Conflict;
use crate::error::{Advice, CallState, Error, ErrorCode, FailedAttempt, is_plain};
use crate::key::IdempotencyKey;
use crate::transport::RawResponse;

/// The end of [`Write::send`](super::Write::send).
#[expect(missing_debug_implementations, reason = "it holds a body")]
pub struct Report<T> {
    /// What left, and what came back.
    pub facts: Facts,
    /// The 2xx that shows the write done.
    pub success: Option<RawResponse>,
    /// What the caller gets, unless the journal knows better.
    pub result: Result<Response<T>, Failure>,
}

/// All of an `Error` but its doubt and advice. It has not been logged.
#[must_use]
#[expect(missing_debug_implementations, reason = "it holds a body")]
pub struct Failure(Box<Unjudged>);

struct Unjudged {
    operation: Cow<'static, str>,
    attempt: FailedAttempt,
    state: CallState,
    key: Option<IdempotencyKey>,
    attempts: u32,
    span: Span,
}

impl Failure {
    /// Of an action for which nothing was sent.
    pub fn new(operation: impl Into<Cow<'static, str>>, cause: Cause) -> Self {
        let state = CallState { is_journalled: true, ..CallState::KEYED_WRITE };
        Self::of_send(operation.into(), cause.into(), state, (None, 0), Span::none())
    }

    pub(super) fn of_send(
        operation: Cow<'static, str>,
        attempt: FailedAttempt,
        state: CallState,
        (key, attempts): (Option<IdempotencyKey>, u32),
        span: Span,
    ) -> Self {
        Self(Box::new(Unjudged { operation, attempt, state, key, attempts, span }))
    }

    /// What held the last request back, if an earlier one did.
    pub fn conflict(&self) -> Option<Conflict> {
        self.0.attempt.cause.conflict
    }

    /// What came back to the last request.
    pub fn response(&self) -> Option<&RawResponse> {
        self.0.attempt.response.as_ref()
    }

    /// The code and the request id in that response, if they are safe to show.
    pub fn code_and_request_id(&self) -> (Option<&str>, Option<&str>) {
        let attempt = &self.0.attempt;
        let code = attempt.said.code.as_ref().map(ErrorCode::as_str);
        (code.filter(|it| is_plain(it)), attempt.request_id().filter(|it| is_plain(it)))
    }

    /// It is a decline, or the API's own 401 or 403.
    pub fn is_the_apis_refusal(&self) -> bool {
        self.0.attempt.is_decline() || self.0.attempt.is_the_apis_denial()
    }

    /// What it would advise, if nothing else were in doubt.
    pub fn advice(&self) -> Advice {
        self.0.attempt.taken_alone().1
    }

    /// Puts `cause` in the place of what the server said, which was not recorded or no longer
    /// holds.
    pub fn with_cause(mut self, cause: Cause) -> Self {
        self.0.attempt = cause.into();
        self
    }

    /// Puts there what the server said to a twin.
    pub fn with_response(mut self, response: RawResponse) -> Self {
        self.0.attempt = FailedAttempt::new(response, None, SystemTime::UNIX_EPOCH);
        self
    }

    /// Gives a twin's success in the place of this failure.
    pub fn into_replay<T>(
        mut self,
        decoder: &Decoder<T>,
        stored: RawResponse,
    ) -> Result<Response<T>, Self> {
        match decoder.decode(&stored) {
            Ok(value) => {
                let (RawResponse { status, headers, .. }, Unjudged { key, attempts, .. }) =
                    (stored, *self.0);
                Ok(Response { value, status, headers, key, attempts })
            }
            Err(cause) => {
                self.0.attempt = FailedAttempt { response: Some(stored), ..cause.into() };
                Err(self)
            }
        }
    }

    /// Makes the one error, with the doubt of the whole action, and logs it.
    pub fn judge(self, in_doubt: bool) -> Error {
        let Unjudged { operation, attempt, state, key, attempts, span } = *self.0;
        let mut error = Error::judged(operation, attempt, CallState { in_doubt, ..state });
        (error.0.key, error.0.attempts) = (key, attempts);
        trace::call_failed(&span, &error);
        span.in_scope(|| trace::ended_in(error, (attempts > 0).then_some(attempts)))
    }

    /// The error of something that is about the journal, and not about one action.
    pub fn outside_action(activity: &'static str, cause: Cause) -> Error {
        Error::outside_call(activity, cause)
    }
}

impl<T> Decoder<T> {
    /// Decodes a success that a journal has stored.
    pub fn replay(
        &self,
        operation: &str,
        stored: RawResponse,
        key: &IdempotencyKey,
    ) -> Result<Response<T>, Failure> {
        let mut failure = Failure::new(operation.to_owned(), no_body());
        failure.0.key = Some(key.clone());
        failure.into_replay(self, stored)
    }
}
