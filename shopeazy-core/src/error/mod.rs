//! The one error type, and what stands behind it.

mod advice;
mod attempt;
mod body;
mod code;
mod for_tests;
mod message;

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use http::{HeaderMap, StatusCode};
use serde::de::DeserializeOwned;

pub use advice::Advice;
pub(crate) use advice::{CallKind, Verdict};
pub(crate) use attempt::FailedAttempt;
pub(crate) use body::is_plain;
pub use code::ErrorCode;

use crate::cause::{Cause, ErrorKind};
use crate::conflict::Conflict;
use crate::json;
use crate::key::IdempotencyKey;
use crate::lineage::Member;
use crate::memory::Memory;

/// Why a call failed, whether it may have gone through anyway, and what to do next.
///
/// `Display` names the operation, the cause and the next step on one line. Neither it nor `Debug`
/// shows a token, key, body or query. They show the server's message only if the client has
/// [`show_server_messages`](crate::ClientBuilder::show_server_messages).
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
pub struct Error(pub(crate) Box<ErrorInner>);

#[derive(Clone)]
pub(crate) struct ErrorInner {
    pub operation: Cow<'static, str>,
    pub attempt: FailedAttempt,
    pub verdict: Verdict,
    pub key: Option<IdempotencyKey>,
    pub attempts: u32,
    pub origin: Option<Origin>,
}

/// What a correction must know of the write that failed.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    pub member: Member,
    pub memory: Memory,
    /// The call was stopped in doubt where its key means nothing, so the key cannot pass on.
    pub is_stopped: bool,
}

impl Error {
    /// What failed, such as `orders.create`. For a raw call it is the method and the path as you
    /// wrote it. Outside a call it is an activity, such as `building the client`.
    pub fn operation(&self) -> &str {
        &self.0.operation
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.attempt.cause.kind
    }

    /// What to do next.
    pub fn advice(&self) -> Advice {
        self.0.verdict.advice
    }

    /// Whether the call is *in doubt*: the write may have been done, by any request under its key,
    /// by a clone or by a correction. Always `true` for a [key that came as
    /// text](IdempotencyKey#what-a-key-remembers), and always `false` for a read.
    pub fn may_have_applied(&self) -> bool {
        self.0.verdict.may_have_applied
    }

    /// Whether the last attempt got a 4xx that, taken alone, is [`Advice::FixRequest`]. That
    /// includes a wrong store key and a proxy's error page, so use [`declined`](Self::declined) to
    /// decide what a shopper is told.
    pub fn refused(&self) -> bool {
        self.0.verdict.refused
    }

    /// Whether ShopEazy turned down this request itself, as it does a card with no funds. Only then
    /// may a shopper be told so. It also holds for a 404 or a `validation_error`, which another card
    /// will not cure, so look at the status and the [`code`](Self::code) before you try one.
    ///
    /// It is [`refused`](Self::refused), less what says nothing about the request: 401, 403, 407,
    /// 408, 421 and 425, a response with `x-vercel-error` or `x-vercel-mitigated`, and one with no
    /// JSON body unless it is a 402. **Assumed:** that the API's own errors are JSON, and that these
    /// headers mark its host's.
    ///
    /// Doubt does not change this. A decline in doubt is not final, because an earlier request may
    /// have succeeded or may still arrive. [`Call::correcting`](crate::Call::correcting) is the
    /// safe way on in both cases.
    ///
    /// ```
    /// use shopeazy_core::{Error, StatusCode};
    ///
    /// assert!(Error::from_answer(StatusCode::PAYMENT_REQUIRED, "{}").declined());
    /// assert!(!Error::from_answer(StatusCode::UNAUTHORIZED, "{}").declined());
    /// assert!(!Error::from_answer(StatusCode::NOT_FOUND, "<html>").declined());
    /// ```
    pub fn declined(&self) -> bool {
        self.0.verdict.declined
    }

    /// What stood in the way, if the SDK held the request back because of an earlier one. The kind
    /// is then [`InvalidRequest`](ErrorKind::InvalidRequest).
    ///
    #[doc = example!()]
    /// let saved = shop.orders().create(&input).save()?;
    /// let other_store = shop.with_credentials("sez_pub_other")?;
    ///
    /// let error = other_store.resume::<Order>(saved).await.unwrap_err();
    /// assert_eq!(error.conflict(), Some(Conflict::OtherOwner));
    /// # Ok(()) }
    /// ```
    pub fn conflict(&self) -> Option<Conflict> {
        self.0.attempt.cause.conflict
    }

    /// The key of a keyed write, also when the client made it. It remembers this call.
    pub fn idempotency_key(&self) -> Option<&IdempotencyKey> {
        self.0.key.as_ref()
    }

    /// How many requests this await started: 0 if it failed before sending.
    pub fn attempts(&self) -> u32 {
        self.0.attempts
    }

    /// The status of the last attempt's response, if one came.
    pub fn http_status(&self) -> Option<StatusCode> {
        self.0.attempt.status()
    }

    /// The error code in the last attempt's response, if it has one.
    pub fn code(&self) -> Option<&ErrorCode> {
        self.0.attempt.error_body.code.as_ref()
    }

    /// The server's own explanation. It may quote what was sent, so keep it out of logs, and escape
    /// it before you put it in a page.
    ///
    /// **Assumed:** that it is in `error.message`. Other usual places are read too, and a
    /// message in several parts is joined by `; `.
    pub fn message(&self) -> Option<&str> {
        self.0.attempt.error_body.message.as_deref()
    }

    /// The server's id for the last attempt, to quote when you ask for support.
    ///
    /// **Assumed:** that it is in `X-Request-Id`, or else in the body's `requestId`.
    pub fn request_id(&self) -> Option<&str> {
        self.0.attempt.request_id()
    }

    /// The body of the last attempt's response, as far as it arrived and fits the size limit.
    /// It may hold secrets.
    pub fn body(&self) -> Option<&[u8]> {
        Some(&self.0.attempt.response.as_ref()?.body)
    }

    /// Decodes the JSON [`body`](Self::body).
    ///
    /// ```
    /// use shopeazy_core::{Error, StatusCode};
    ///
    /// #[derive(serde::Deserialize)]
    /// struct Shortage {
    ///     available: u32,
    /// }
    /// let error = Error::from_answer(StatusCode::UNPROCESSABLE_ENTITY, r#"{"available":2}"#);
    /// assert_eq!(error.body_as::<Shortage>()?.available, 2);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Decode`] if no response came, or its body is not a `T`. That error has this
    /// one's key, doubt and advice, so it is safe to pass on with `?`.
    pub fn body_as<T: DeserializeOwned>(&self) -> Result<T, Self> {
        let no_body = || Cause::new(ErrorKind::Decode, "no response came, so there is no body");
        self.body().ok_or_else(no_body).and_then(json::read).map_err(|cause| {
            let mut inner = self.0.clone();
            inner.attempt.cause = cause;
            Self(inner)
        })
    }

    /// The headers of the last attempt's response, if one came.
    pub fn headers(&self) -> Option<&HeaderMap> {
        Some(&self.0.attempt.response.as_ref()?.headers)
    }

    /// How long the server asked you to wait, if it sent a readable `Retry-After`.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.attempt.retry_after
    }

    /// The same as `Display`, but never with the server's message.
    pub(crate) fn for_trace(&self) -> String {
        self.0.describe(None)
    }

    pub(crate) fn new(inner: ErrorInner) -> Self {
        Self(Box::new(inner))
    }

    /// The error of a write that nothing has corrected. The caller adds its key and attempts.
    pub(crate) fn judged(
        operation: Cow<'static, str>,
        attempt: FailedAttempt,
        call: CallKind,
        in_doubt: bool,
    ) -> Self {
        let verdict = attempt.verdict(call, in_doubt);
        let origin = Some(Origin::default());
        Self::new(ErrorInner { operation, attempt, verdict, key: None, attempts: 0, origin })
    }

    pub(crate) fn outside_call(activity: &'static str, cause: Cause) -> Self {
        Self::new(ErrorInner {
            operation: activity.into(),
            verdict: Verdict::outside_call(cause.kind),
            attempt: cause.into(),
            key: None,
            attempts: 0,
            origin: None,
        })
    }
}

impl ErrorInner {
    fn describe(&self, server_message: Option<String>) -> String {
        let mut text = format!("{} failed", self.operation);
        if self.attempts > 1 {
            text += &format!(" after {} attempts", self.attempts);
        }
        text += &format!(": {}", self.attempt.cause.message);
        if let Some(message) = server_message {
            text += &format!(", saying \"{message}\"");
        }
        if let Some(id) = self.attempt.request_id().filter(|id| is_plain(id)) {
            text += &format!(" (request id {id})");
        }
        format!("{text}; {}", self.verdict.next_step)
    }
}

impl fmt::Display for ErrorInner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(self.attempt.shown_message()))
    }
}

impl fmt::Debug for ErrorInner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Error");
        fields
            .field("operation", &self.operation)
            .field("kind", &self.attempt.cause.kind)
            .field("cause", &self.attempt.cause.message);
        if let Some(message) = self.attempt.shown_message() {
            fields.field("message", &message);
        }
        fields
            .field("attempts", &self.attempts)
            .field("refused", &self.verdict.refused)
            .field("declined", &self.verdict.declined)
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

impl std::error::Error for ErrorInner {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.attempt.cause.source.as_deref()?)
    }
}

impl FromStr for IdempotencyKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::check(text).map_err(|cause| Error::outside_call("reading a key", cause))
    }
}

impl TryFrom<String> for IdempotencyKey {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}
