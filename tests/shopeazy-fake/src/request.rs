//! A request as it arrived.

use http::{HeaderMap, Method};
use percent_encoding::percent_decode_str;

/// One request that reached the fake, whether or not anything came of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReceivedRequest {
    /// Its method.
    pub method: Method,
    /// Its path, still encoded.
    pub path: String,
    /// Its query, still encoded. Empty if it had none.
    pub query: String,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: Vec<u8>,
}

impl ReceivedRequest {
    /// The first header of this name, if it is text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Its `Idempotency-Key`.
    pub fn key(&self) -> Option<&str> {
        self.header("idempotency-key")
    }

    pub(crate) fn of(request: &wiremock::Request) -> Self {
        Self {
            method: request.method.clone(),
            path: request.url.path().to_owned(),
            query: request.url.query().unwrap_or_default().to_owned(),
            headers: request.headers.clone(),
            body: request.body.clone(),
        }
    }

    /// The decoded values of the template's placeholders, if this request is for that route.
    pub(crate) fn matches(&self, method: &Method, template: &str) -> Option<Vec<String>> {
        if self.method != method || self.path.split('/').count() != template.split('/').count() {
            return None;
        }
        let mut values = Vec::new();
        for (segment, expected) in self.path.split('/').zip(template.split('/')) {
            if expected.starts_with('{') && !segment.is_empty() {
                values.push(percent_decode_str(segment).decode_utf8_lossy().into_owned());
            } else if segment != expected {
                return None;
            }
        }
        Some(values)
    }
}
