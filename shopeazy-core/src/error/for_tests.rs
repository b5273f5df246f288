//! Errors that a user's unit test can build.

use std::time::SystemTime;

use http::{HeaderMap, StatusCode};

use super::{CallKind, Error, FailedAttempt};
use crate::cause::{Cause, ErrorKind};
use crate::key::new_idempotency_key;
use crate::transport::RawResponse;

impl Error {
    /// For your unit tests: the error of a keyed write whose only attempt got this response.
    /// A 2xx stands for a body that could not be decoded.
    ///
    /// ```
    /// use shopeazy_core::{Advice, Error, StatusCode};
    ///
    /// let error = Error::from_answer(StatusCode::CONFLICT, r#"{"error":{"code":"in_flight"}}"#);
    /// assert_eq!(error.advice(), Advice::Retry);
    /// ```
    pub fn from_answer(status: StatusCode, body: impl Into<Vec<u8>>) -> Self {
        let response = RawResponse { status, headers: HeaderMap::new(), body: body.into().into() };
        let undecodable = Cause::new(ErrorKind::Decode, "the response is unreadable");
        let attempt = FailedAttempt::new(response, Some(undecodable), SystemTime::UNIX_EPOCH);
        Self::of_only_attempt(attempt)
    }

    /// For your unit tests: the error of a keyed write whose only attempt failed in this way.
    /// [`ErrorKind::Api`] stands for a 500.
    ///
    /// ```
    /// use shopeazy_core::{Error, ErrorKind};
    ///
    /// assert!(Error::from_kind(ErrorKind::Timeout).may_have_applied());
    /// assert!(!Error::from_kind(ErrorKind::Connect).may_have_applied());
    /// ```
    pub fn from_kind(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Api => Self::from_answer(StatusCode::INTERNAL_SERVER_ERROR, ""),
            ErrorKind::Decode => Self::from_answer(StatusCode::OK, ""),
            _ => Self::of_only_attempt(Cause::new(kind, format!("{kind:?}")).into()),
        }
    }

    fn of_only_attempt(attempt: FailedAttempt) -> Self {
        use ErrorKind::{Api, Connect, Decode, Timeout, Transport};

        let was_started =
            matches!(attempt.cause.kind, Connect | Timeout | Transport | Api | Decode);
        let in_doubt = attempt.cause.kind == ErrorKind::Storage;
        let mut error =
            Self::judged("a test call".into(), attempt, CallKind::KEYED_WRITE, in_doubt);
        error.0.key = Some(new_idempotency_key());
        error.0.attempts = was_started.into();
        error
    }
}
