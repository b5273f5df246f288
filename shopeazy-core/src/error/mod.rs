//! The one error type, and what stands behind it.

mod cause;
mod code;
mod failure;
mod verdict;

use std::borrow::Cow;
use std::fmt;
use std::time::{Duration, SystemTime};

use http::{HeaderMap, StatusCode};

pub use cause::{Cause, ErrorKind};
pub use code::ErrorCode;
pub(crate) use failure::Failure;
pub use verdict::Advice;
pub(crate) use verdict::{Outcome, Standing, Verdict, judge};

use crate::IdempotencyKey;
use crate::client::Answer;
use crate::request::Safety;

/// Why a call failed, whether it may have gone through anyway, and what to do next.
///
/// `Display` names the operation, the cause and the next step on one line. Neither it nor `Debug`
/// shows a token, key, body, query or header value.
///
#[doc = example!()]
/// fake.inject(Fault::LoseAnswer);
/// let call = shop.orders().create(&input);
///
/// let error = call.clone().await.unwrap_err();
/// assert!(error.may_have_applied());
/// assert_eq!(error.advice(), Advice::Retry);
///
/// assert!(call.await?.replayed());
/// assert_eq!(fake.ledger().orders.len(), 1);
/// # Ok(()) }
/// ```
#[derive(thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Report>);

pub(crate) struct Report {
    pub operation: Cow<'static, str>,
    /// `None` where the error is not a call's.
    pub safety: Option<Safety>,
    pub failure: Failure,
    pub verdict: Verdict,
    pub key: Option<IdempotencyKey>,
    pub attempts: u32,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.failure.cause.kind
    }

    /// What to do next.
    pub fn advice(&self) -> Advice {
        self.0.verdict.advice
    }

    /// Whether the write may have been done, by any attempt of this call or of its clones.
    /// Always `false` for a read.
    pub fn may_have_applied(&self) -> bool {
        self.0.verdict.may_have_applied
    }

    /// The key of a keyed write, also when the client made it.
    pub fn idempotency_key(&self) -> Option<&IdempotencyKey> {
        self.0.key.as_ref()
    }

    /// How many requests this await started: 0 if it was refused before sending.
    pub fn attempts(&self) -> u32 {
        self.0.attempts
    }

    /// The status of the last attempt's answer, if one came.
    pub fn http_status(&self) -> Option<StatusCode> {
        Some(self.answer()?.status)
    }

    /// The error code in the last attempt's answer, if it has one.
    pub fn code(&self) -> Option<&ErrorCode> {
        self.0.failure.code.as_ref()
    }

    /// The body of the last attempt's answer, as far as it arrived and fits the size limit.
    /// It may hold secrets.
    pub fn body(&self) -> Option<&[u8]> {
        Some(&self.answer()?.body)
    }

    /// The headers of the last attempt's answer, if one came.
    pub fn headers(&self) -> Option<&HeaderMap> {
        Some(&self.answer()?.headers)
    }

    /// How long the server asked you to wait, if it sent a readable `Retry-After`.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.failure.retry_after
    }

    /// For your unit tests: the error of a keyed write whose only attempt got this answer.
    /// A 2xx stands for a body that could not be decoded.
    ///
    /// ```
    /// use shopeazy_core::{Advice, Error, StatusCode};
    ///
    /// let error = Error::from_answer(StatusCode::CONFLICT, r#"{"error":{"code":"in_flight"}}"#);
    /// assert_eq!(error.advice(), Advice::Retry);
    /// ```
    pub fn from_answer(status: StatusCode, body: impl Into<Vec<u8>>) -> Self {
        let answer = Answer { status, headers: HeaderMap::new(), body: body.into().into() };
        let undecodable =
            status.is_success().then(|| Cause::new(ErrorKind::Decode, "the answer is unreadable"));
        Self::of_only_attempt(Failure::of_answer(answer, undecodable, SystemTime::now()))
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

    fn of_only_attempt(failure: Failure) -> Self {
        let outcome = failure.outcome();
        Self::from_report(Report {
            operation: "a test call".into(),
            safety: Some(Safety::KeyedWrite),
            verdict: outcome.row(),
            key: Some(crate::new_idempotency_key()),
            attempts: u32::from(!matches!(outcome, Outcome::Refused | Outcome::KeyExpired)),
            failure,
        })
    }

    pub(crate) fn outside_call(activity: &'static str, cause: Cause) -> Self {
        Self::from_report(Report {
            operation: activity.into(),
            safety: None,
            failure: cause.into(),
            verdict: Outcome::Refused.row(),
            key: None,
            attempts: 0,
        })
    }

    pub(crate) fn from_report(report: Report) -> Self {
        Self(Box::new(report))
    }

    fn answer(&self) -> Option<&Answer> {
        self.0.failure.answer.as_ref()
    }
}

impl Report {
    fn next_step(&self) -> &'static str {
        match (self.verdict.advice, self.safety) {
            (_, None) => "correct it and try again",
            (Advice::Retry, Some(Safety::KeyedWrite)) => "retry the same request with the same key",
            (Advice::Retry, _) => "retry the same request",
            (Advice::FixRequest, Some(Safety::KeyedWrite)) => {
                "nothing was done, so fix the request and use a new key"
            }
            (Advice::FixRequest, _) => "fix the request",
            (Advice::CheckFirst, Some(Safety::KeyedWrite)) => {
                "it may have happened, so keep the key and check first"
            }
            (Advice::CheckFirst, _) => "it may have happened, so check before sending it again",
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} failed", self.operation)?;
        if self.attempts > 1 {
            write!(f, " after {} attempts", self.attempts)?;
        }
        write!(f, ": {}; {}", self.failure.cause.message, self.next_step())
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("operation", &self.operation)
            .field("kind", &self.failure.cause.kind)
            .field("cause", &self.failure.cause.message)
            .field("attempts", &self.attempts)
            .field("may_have_applied", &self.verdict.may_have_applied)
            .field("advice", &self.verdict.advice)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Report {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.failure.cause.source.as_deref()?)
    }
}
