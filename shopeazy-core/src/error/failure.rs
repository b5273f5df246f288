//! A failed attempt, with whatever the server said.

use std::time::{Duration, SystemTime};

use http::header::RETRY_AFTER;
use http::{HeaderMap, StatusCode};

use super::{Cause, ErrorCode, ErrorKind, Outcome};
use crate::client::Answer;

pub(crate) struct Failure {
    pub cause: Cause,
    pub answer: Option<Answer>,
    pub code: Option<ErrorCode>,
    pub retry_after: Option<Duration>,
}

impl Failure {
    /// An answer that is not a whole 2xx. `interruption` is why its body stopped, if it did.
    pub(crate) fn of_answer(answer: Answer, interruption: Option<Cause>, now: SystemTime) -> Self {
        let status = answer.status;
        let code = if status.is_success() { None } else { ErrorCode::find(status, &answer.body) };
        // Only after these statuses does the body decide what happens next.
        let needs_body = status.is_success() || status == StatusCode::CONFLICT;
        let cause = interruption
            .filter(|cause| status.is_success() || (needs_body && cause.kind != ErrorKind::Decode))
            .unwrap_or_else(|| Cause::new(ErrorKind::Api, describe(status, code.as_ref())));
        Self { cause, code, retry_after: retry_after(&answer.headers, now), answer: Some(answer) }
    }

    pub(crate) fn outcome(&self) -> Outcome<'_> {
        let interrupted = matches!(self.cause.kind, ErrorKind::Timeout | ErrorKind::Transport);
        if let Some(answer) = &self.answer {
            let code = self.code.as_ref();
            return Outcome::Answered { status: answer.status, code, cut_short: interrupted };
        }
        match self.cause.kind {
            ErrorKind::InvalidConfig
            | ErrorKind::InvalidKey
            | ErrorKind::InvalidRequest
            | ErrorKind::Credentials => Outcome::Refused,
            ErrorKind::Connect => Outcome::NotConnected,
            ErrorKind::KeyExpired => Outcome::KeyExpired,
            ErrorKind::Timeout | ErrorKind::Transport | ErrorKind::Api | ErrorKind::Decode => {
                Outcome::Unanswered
            }
        }
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self { cause, answer: None, code: None, retry_after: None }
    }
}

/// Leaves out the server's prose, and a code that looks like prose: either may quote a secret.
fn describe(status: StatusCode, code: Option<&ErrorCode>) -> String {
    let is_plain =
        |code: &&str| code.len() <= 64 && code.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    let detail = code.map(ErrorCode::as_str).filter(is_plain).or(status.canonical_reason());
    match detail {
        Some(detail) => format!("the server answered {} {detail}", status.as_u16()),
        None => format!("the server answered {}", status.as_u16()),
    }
}

fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(Duration::from_secs(text.parse().unwrap_or(u64::MAX)));
    }
    let date = httpdate::parse_http_date(text).ok()?;
    Some(date.duration_since(now).unwrap_or_default())
}
