//! A failed attempt, with whatever the server said.

use std::time::{Duration, SystemTime};

use http::header::{DATE, RETRY_AFTER};
use http::{HeaderMap, StatusCode};

use super::body::{ErrorBody, is_plain};
use super::{ErrorCode, message};
use crate::cause::{Cause, ErrorKind};
use crate::transport::{RawResponse, request_id};

#[derive(Clone)]
pub(crate) struct FailedAttempt {
    pub cause: Cause,
    pub response: Option<RawResponse>,
    pub error_body: ErrorBody,
    pub retry_after: Option<Duration>,
    /// The wait in `retry_after` ends after the key expires.
    pub wait_outlasts_key: bool,
    /// A cached token got a 401, and the next request would have another.
    pub has_new_token: bool,
    /// The app has asked to see the server's message in the error.
    pub shows_message: bool,
}

impl FailedAttempt {
    /// An attempt whose response is not a usable 2xx. `problem` is what is wrong with the body.
    pub(crate) fn new(response: RawResponse, problem: Option<Cause>, now: SystemTime) -> Self {
        let status = response.status;
        // Only after these statuses does the body decide what happens next.
        let problem = match status.as_u16() {
            200..=299 => problem,
            409 => match problem {
                None => response.cut_json(),
                Some(problem) if problem.kind == ErrorKind::Decode => None,
                broke_off => broke_off,
            },
            _ => None,
        };
        let error_body = if status.is_success() || response.is_from_the_firewall() {
            ErrorBody::default()
        } else {
            ErrorBody::read(status, &response.body)
        };
        let cause =
            problem.unwrap_or_else(|| Cause::new(ErrorKind::Api, describe(&response, &error_body)));
        Self {
            error_body,
            retry_after: retry_after(&response.headers, now),
            response: Some(response),
            ..cause.into()
        }
    }

    pub(crate) fn status(&self) -> Option<StatusCode> {
        Some(self.response.as_ref()?.status)
    }

    /// The server's message as one short line, if the app has asked to see it.
    pub(super) fn shown_message(&self) -> Option<String> {
        self.error_body.message.as_deref().filter(|_| self.shows_message).map(message::short_line)
    }

    pub(crate) fn request_id(&self) -> Option<&str> {
        request_id(&self.response.as_ref()?.headers).or(self.error_body.request_id.as_deref())
    }
}

impl From<Cause> for FailedAttempt {
    fn from(cause: Cause) -> Self {
        Self {
            cause,
            response: None,
            error_body: ErrorBody::default(),
            retry_after: None,
            wait_outlasts_key: false,
            has_new_token: false,
            shows_message: false,
        }
    }
}

/// Leaves out the server's message, which may quote a secret.
fn describe(response: &RawResponse, error_body: &ErrorBody) -> String {
    let status = response.status;
    if response.is_from_the_firewall() {
        return format!("the firewall of ShopEazy's host stopped it with {}", status.as_u16());
    }
    let code = error_body.code.as_ref().map(ErrorCode::as_str).filter(|code| is_plain(code));
    match code.or(status.canonical_reason()) {
        Some(detail) => format!("the server answered {} {detail}", status.as_u16()),
        None => format!("the server answered {}", status.as_u16()),
    }
}

fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    let wait = text(RETRY_AFTER)?;
    if wait.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        let seconds = Duration::try_from_secs_f64(wait.parse().ok()?);
        return Some(seconds.unwrap_or(Duration::from_secs(u64::MAX)));
    }
    // Both dates are by the server's clock, which may be far from ours.
    Some(date(RETRY_AFTER)?.duration_since(date(DATE).unwrap_or(now)).unwrap_or_default())
}
