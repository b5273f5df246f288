//! What every transport takes and gives.

use std::pin::Pin;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, Method, StatusCode};
use url::Url;

use crate::cause::{Cause, ErrorKind};
use crate::json;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// The API's host sets these on a response that it gives in the API's place.
const HOSTS_ERROR: HeaderName = HeaderName::from_static("x-vercel-error");
const HOSTS_FIREWALL: HeaderName = HeaderName::from_static("x-vercel-mitigated");
pub(crate) const IDEMPOTENT_REPLAY: HeaderName = HeaderName::from_static("idempotent-replay");

/// A future that can move between threads.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Carries requests to a server.
pub trait Transport: Send + Sync {
    /// Sends one request, once. `response` is filled as it arrives, so that its status survives a
    /// body that breaks off or is timed out.
    ///
    /// Fail with `Connect` or `InvalidRequest` only if it is certain that nothing was sent.
    fn exchange<'a>(
        &'a self,
        request: RawRequest,
        response: &'a mut Option<RawResponse>,
    ) -> BoxFuture<'a, Result<(), Cause>>;

    /// Whether something below it can send a request twice, and show only the second response.
    fn may_repeat_unseen(&self) -> bool {
        false
    }
}

/// A request, ready for the wire.
#[expect(missing_debug_implementations, missing_docs, reason = "plain data, with secrets")]
pub struct RawRequest {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
}

/// A response, as far as it has arrived.
#[derive(Clone)]
#[expect(missing_debug_implementations, missing_docs, reason = "plain data, with secrets")]
pub struct RawResponse {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl RawResponse {
    pub(crate) fn is_from_the_host(&self) -> bool {
        self.headers.contains_key(HOSTS_ERROR) || self.is_from_the_firewall()
    }

    pub(crate) fn is_from_the_firewall(&self) -> bool {
        self.headers.contains_key(HOSTS_FIREWALL)
    }

    /// A body of no stated length ends when its connection does, so only the JSON shows a cut.
    pub(crate) fn cut_json(&self) -> Option<Cause> {
        let has_known_end = self.status == StatusCode::NO_CONTENT
            || self.headers.contains_key(CONTENT_LENGTH)
            || self.headers.contains_key(TRANSFER_ENCODING);
        (!has_known_end && json::breaks_off(&self.body)).then(|| {
            Cause::new(ErrorKind::Transport, "the connection closed before the end of the body")
        })
    }
}

pub(crate) fn request_id(headers: &HeaderMap) -> Option<&str> {
    headers.get(REQUEST_ID)?.to_str().ok().filter(|id| !id.is_empty())
}

pub(crate) fn is_replay(headers: &HeaderMap) -> bool {
    headers.get(IDEMPOTENT_REPLAY).is_some_and(|flag| flag.as_bytes().eq_ignore_ascii_case(b"true"))
}

/// The settings of a client that its transport carries out. `None` leaves the choice to it.
#[derive(Clone)]
pub(crate) struct TransportSettings {
    pub connect_timeout: Option<Duration>,
    pub max_idle_connections: Option<usize>,
    pub app_name: Option<String>,
    pub proxy: Option<String>,
    pub root_certificates: Vec<Vec<u8>>,
    pub max_response_size: usize,
}
