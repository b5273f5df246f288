//! What lets a page on any origin call the API routes.

use http::{Method, StatusCode};
use serde_json::Value;

use crate::{ReceivedRequest, Reply};

/// The response to a browser's preflight, if this is one.
pub(crate) fn preflight(request: &ReceivedRequest) -> Option<Reply> {
    let method = request.header("access-control-request-method");
    let method = method.filter(|_| request.method == Method::OPTIONS)?;
    let headers = request.header("access-control-request-headers").unwrap_or_default();
    let reply = Reply::new(StatusCode::OK, Value::Null)
        .with_header("access-control-allow-methods", method)
        .with_header("access-control-allow-headers", headers)
        .with_header("access-control-max-age", 600);
    Some(allow(reply, false))
}

pub(crate) fn allow(reply: Reply, exposes_headers: bool) -> Reply {
    let reply = reply.with_header("access-control-allow-origin", "*");
    if !exposes_headers {
        return reply;
    }
    reply.with_header(
        "access-control-expose-headers",
        "Idempotent-Replay, Retry-After, X-Request-Id",
    )
}
