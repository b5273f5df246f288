//! A span per call and an event per attempt, in OpenTelemetry's HTTP names.
//!
//! Nothing here may record a token, key, body, query, filled-in path or server's message.

use std::time::Duration;

use http::StatusCode;
use tracing::Span;
use tracing::field::{Empty, debug};

use super::{Plan, Response};
use crate::error::{Error, ErrorCode, is_plain};
use crate::wait::TARGET;

pub(super) fn call_span(plan: &Plan) -> Span {
    let base_url = &plan.client.shared.base_url;
    tracing::info_span!(
        target: TARGET,
        "shopeazy.call",
        shopeazy.operation = &*plan.request.operation,
        otel.kind = "client",
        otel.name = format_args!("{} {}", plan.request.method, plan.request.template),
        http.request.method = plan.request.method.as_str(),
        url.template = &*plan.request.template,
        url.scheme = if base_url.is_https() { "https" } else { "http" },
        server.address = base_url.host(),
        server.port = i64::from(base_url.port()),
        http.response.status_code = Empty,
        http.request.resend_count = Empty,
        otel.status_code = Empty,
        "error.type" = Empty,
    )
}

pub(super) fn call_succeeded<T>(span: &Span, response: &Response<T>) {
    call_ended(span, Some(response.status), response.attempts);
}

pub(super) fn call_failed(span: &Span, error: &Error) {
    span.record("otel.status_code", "ERROR");
    span.record("error.type", debug(error.kind()));
    call_ended(span, error.http_status(), error.attempts());
}

fn call_ended(span: &Span, status: Option<StatusCode>, attempts: u32) {
    span.record("http.response.status_code", status.map(status_code));
    span.record("http.request.resend_count", resends(attempts));
}

/// Signed, since OpenTelemetry's exporter turns an unsigned number into text.
fn status_code(status: StatusCode) -> i64 {
    status.as_u16().into()
}

fn resends(attempts: u32) -> Option<i64> {
    (attempts > 1).then(|| i64::from(attempts) - 1)
}

/// Logs the error that a caller gets, with the number of the attempt if one ended in it.
pub(super) fn log_error(error: Error, attempt: Option<u32>) -> Error {
    match attempt {
        Some(number) => attempt_failed(number, &error, Some(error.may_have_applied()), None),
        None => tracing::warn!(
            target: TARGET,
            { "error.type" = ?error.kind(), shopeazy.may_have_applied = error.may_have_applied() },
            "{}", error.for_trace(),
        ),
    }
    error
}

/// A journal has yet to judge its attempts, so theirs are logged with no doubt or advice.
pub(super) fn will_retry(plan: &Plan, attempt: u32, error: &Error, delay: Duration) {
    let in_doubt = (!plan.is_journalled).then(|| error.may_have_applied());
    attempt_failed(attempt, error, in_doubt, Some(delay));
}

pub(super) fn attempt_succeeded<T>(response: &Response<T>) {
    tracing::info!(
        target: TARGET,
        {
            shopeazy.attempt = i64::from(response.attempts),
            http.request.resend_count = resends(response.attempts),
            http.response.status_code = status_code(response.status),
            shopeazy.replayed = response.replayed(),
            shopeazy.request_id = response.request_id().filter(|id| is_plain(id)),
        },
        "attempt succeeded",
    );
}

fn attempt_failed(attempt: u32, error: &Error, in_doubt: Option<bool>, retry_in: Option<Duration>) {
    let message = || match in_doubt {
        Some(_) => error.for_trace(),
        None => error.0.attempt.cause.to_string(),
    };
    tracing::warn!(
        target: TARGET,
        {
            shopeazy.attempt = i64::from(attempt),
            http.request.resend_count = resends(attempt),
            http.response.status_code = error.http_status().map(status_code),
            "error.type" = ?error.kind(),
            shopeazy.error_code = error.code().map(ErrorCode::as_str).filter(|code| is_plain(code)),
            shopeazy.request_id = error.request_id().filter(|id| is_plain(id)),
            shopeazy.may_have_applied = in_doubt,
            shopeazy.retry_delay_ms = retry_in.map(|delay| i64::try_from(delay.as_millis()).unwrap_or(i64::MAX)),
        },
        "{}", message(),
    );
}
