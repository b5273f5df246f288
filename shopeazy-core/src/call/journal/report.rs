//! How a send ended, before anyone has said what that means for the action.

use std::borrow::Cow;
use std::time::SystemTime;

use tracing::Span;

use crate::call::supervision::Evidence;
use crate::call::{Decoder, Response, trace};
use crate::cause::{Cause, ErrorKind};
use crate::conflict::Conflict;
use crate::error::{Advice, CallKind, Error, ErrorCode, FailedAttempt, Verdict, is_plain};
use crate::key::IdempotencyKey;
use crate::transport::RawResponse;

/// The end of [`Write::send`](super::Write::send).
#[expect(missing_debug_implementations, reason = "it holds a body")]
pub struct Report<T> {
    /// What left, and what came back.
    pub evidence: Evidence,
    /// The 2xx that shows the write done.
    pub success: Option<RawResponse>,
    /// What the caller gets, unless the journal knows better.
    pub result: Result<Response<T>, Failure>,
}

/// All of an `Error` but its doubt and advice. It has not been logged.
#[must_use]
#[expect(missing_debug_implementations, reason = "it holds a body")]
pub struct Failure(pub(super) Box<Unjudged>);

pub(super) struct Unjudged {
    pub operation: Cow<'static, str>,
    pub attempt: FailedAttempt,
    pub is_upload: bool,
    /// The journal knows it for a decline, though no response says so.
    pub is_decline: bool,
    pub key: Option<IdempotencyKey>,
    pub attempts: u32,
    pub span: Span,
}

impl Failure {
    /// The failure of an action for which nothing was sent.
    pub fn new(operation: impl Into<Cow<'static, str>>, cause: Cause) -> Self {
        Self(Box::new(Unjudged {
            operation: operation.into(),
            attempt: cause.into(),
            is_upload: false,
            is_decline: false,
            key: None,
            attempts: 0,
            span: Span::none(),
        }))
    }

    /// A decline that another call has got, or else one that came in no response.
    pub fn declined(
        operation: impl Into<Cow<'static, str>>,
        response: Option<RawResponse>,
    ) -> Self {
        let mut failure =
            Self::new(operation, Cause::new(ErrorKind::Api, "the payment has failed"));
        failure.0.is_decline = true;
        if let Some(response) = response {
            failure.0.attempt = FailedAttempt::new(response, None, SystemTime::UNIX_EPOCH);
        }
        failure
    }

    /// The failure of a 2xx whose body is of no use.
    pub fn undecodable(operation: &str, response: RawResponse, cause: Cause) -> Self {
        let mut failure = Self::new(operation.to_owned(), cause);
        failure.0.attempt.response = Some(response);
        failure
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.attempt.cause.kind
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
        let code = attempt.error_body.code.as_ref().map(ErrorCode::as_str);
        (code.filter(|it| is_plain(it)), attempt.request_id().filter(|it| is_plain(it)))
    }

    /// What it would advise, if nothing else were in doubt.
    pub fn advice(&self) -> Advice {
        self.0.attempt.advice_alone()
    }

    /// Puts `cause` in the place of what the server said, which was not recorded or no longer
    /// holds.
    pub fn with_cause(mut self, cause: Cause) -> Self {
        self.0.attempt = cause.into();
        self
    }

    /// Makes the one error, with the doubt of the whole action or cart, and logs it.
    pub fn judge(self, in_doubt: bool) -> Error {
        let Unjudged { operation, attempt, is_upload, is_decline, key, attempts, span } = *self.0;
        let call = CallKind { is_journalled: true, is_upload, ..CallKind::KEYED_WRITE };
        let mut error = Error::judged(operation, attempt, call, in_doubt);
        if is_decline {
            error.0.verdict = Verdict::after_decline(in_doubt);
        }
        error.0.key = key;
        error.0.attempts = attempts;
        trace::call_failed(&span, &error);
        span.in_scope(|| trace::log_error(error, (attempts > 0).then_some(attempts)))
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
        match self.decode(&stored) {
            Ok(value) => {
                let RawResponse { status, headers, .. } = stored;
                Ok(Response { value, status, headers, key: Some(key.clone()), attempts: 0 })
            }
            Err(cause) => {
                let mut failure = Failure::undecodable(operation, stored, cause);
                failure.0.key = Some(key.clone());
                Err(failure)
            }
        }
    }
}
