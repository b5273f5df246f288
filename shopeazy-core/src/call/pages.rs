//! What a list needs of a call: to send it again with another query.

use bytes::Bytes;

use super::{Call, Decoder, Response, trace};
use crate::cause::Cause;
use crate::error::{Error, FailedAttempt};
use crate::request::Request;
use crate::transport::{BaseUrl, RawResponse};

impl<T, Kind> Call<T, Kind> {
    /// The same call, whose JSON is left as text.
    pub(crate) fn for_pages(self) -> Call<Bytes> {
        Call::new(*self.plan, Decoder::json_text())
    }

    pub(crate) fn request(&self) -> &Request {
        &self.plan.request
    }

    /// Only for a read. A keyed write must never change under its key.
    pub(crate) fn request_mut(&mut self) -> (&mut Request, &BaseUrl) {
        (&mut self.plan.request, &self.plan.client.shared.base_url)
    }

    /// The error of a list that cannot start, or cannot use `page`.
    pub(crate) fn failed(&self, cause: Cause, page: Option<Response<Bytes>>) -> Error {
        let attempts = page.as_ref().map_or(0, Response::attempts);
        let response = page.map(|Response { value, status, headers, .. }| RawResponse {
            status,
            headers,
            body: value,
        });
        let attempt = FailedAttempt { response, ..cause.into() };
        trace::log_error(
            self.plan.error(attempt, self.plan.history().has_seen_doubt(), attempts),
            None,
        )
    }
}
