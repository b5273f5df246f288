//! A span per call and an event per attempt, in OpenTelemetry's HTTP names.
//!
//! Nothing here may record a token, key, body, query or filled-in path.

use std::time::Duration;

use tracing::Span;
use tracing::field::{Empty, debug};

use super::{Plan, Response};
use crate::error::{Error, ErrorCode, is_plain};

const TARGET: &str = "shopeazy";

pub(super) fn call_span(plan: &Plan) -> Span {
    let base_url = &plan.client.shared.base_url;
    tracing::info_span!(
        target: TARGET,
        "shopeazy.call",
        shopeazy.operation = &*plan.request.operation,
        otel.kind = "client",
        http.request.method = plan.request.method.as_str(),
        url.template = &*plan.request.template,
        server.address = base_url.host(),
        server.port = base_url.port(),
        otel.status_code = Empty,
        "error.type" = Empty,
    )
}

pub(super) fn call_failed(span: &Span, error: &Error) {
    span.record("otel.status_code", "ERROR");
    span.record("error.type", debug(error.kind()));
}

pub(super) fn not_sent(error: &Error) {
    tracing::warn!(
        target: TARGET,
        { "error.type" = ?error.kind(), shopeazy.may_have_applied = error.may_have_applied() },
        "{error}",
    );
}

pub(super) fn attempt_succeeded<T>(response: &Response<T>) {
    tracing::info!(
        target: TARGET,
        {
            shopeazy.attempt = response.attempts,
            http.request.resend_count = response.attempts - 1,
            http.response.status_code = response.status.as_u16(),
            shopeazy.replayed = response.replayed(),
            shopeazy.request_id = response.request_id().filter(|id| is_plain(id)),
        },
        "attempt succeeded",
    );
}

pub(super) fn attempt_failed(attempt: u32, error: &Error, retry_in: Option<Duration>) {
    tracing::warn!(
        target: TARGET,
        {
            shopeazy.attempt = attempt,
            http.request.resend_count = attempt - 1,
            http.response.status_code = error.http_status().map(|status| status.as_u16()),
            "error.type" = ?error.kind(),
            shopeazy.error_code = error.code().map(ErrorCode::as_str).filter(|code| is_plain(code)),
            shopeazy.request_id = error.request_id().filter(|id| is_plain(id)),
            shopeazy.may_have_applied = error.may_have_applied(),
            shopeazy.retry_delay_ms = retry_in.map(|delay| delay.as_millis()),
        },
        "{error}",
    );
}
