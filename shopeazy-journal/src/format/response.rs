//! A response as the journal keeps it.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{HeaderMap, HeaderName, HeaderValue, SET_COOKIE};
use serde::{Deserialize, Serialize};
use shopeazy_core::__private::journal::Failure;
use shopeazy_core::__private::{Cause, RawResponse};
use shopeazy_core::StatusCode;

use super::damaged;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StoredResponse {
    status: u16,
    headers: Arc<[(String, String)]>,
    base64: Arc<str>,
}

/// What the server last said, for a person to quote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LastResponse {
    pub status: u16,
    pub code: Option<String>,
    pub request_id: Option<String>,
}

impl LastResponse {
    pub(crate) fn of(failure: &Failure) -> Option<Self> {
        let (status, (code, id)) =
            (failure.response()?.status.as_u16(), failure.code_and_request_id());
        Some(Self { status, code: code.map(Into::into), request_id: id.map(Into::into) })
    }
}

impl StoredResponse {
    pub(crate) fn summary(&self) -> LastResponse {
        let id = self.headers.iter().find(|(name, _)| name == "x-request-id");
        LastResponse { status: self.status, code: None, request_id: id.map(|(_, id)| id.clone()) }
    }

    /// Leaves out cookies, which may be credentials.
    pub(crate) fn of(response: &RawResponse) -> Self {
        let headers = response.headers.iter().filter(|(name, _)| *name != SET_COOKIE);
        let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        Self {
            status: response.status.as_u16(),
            headers: headers.map(|(name, value)| (name.as_str().into(), text(value))).collect(),
            base64: BASE64_STANDARD.encode(&response.body).into(),
        }
    }

    /// A success is marked as the server would mark its own replay.
    pub(crate) fn replay(&self) -> Result<RawResponse, Cause> {
        let read = || {
            let (status, mut headers) = (StatusCode::from_u16(self.status).ok()?, HeaderMap::new());
            for (name, value) in &*self.headers {
                let value = HeaderValue::from_bytes(value.as_bytes()).ok()?;
                headers.try_append(HeaderName::try_from(name).ok()?, value).ok()?;
            }
            if status.is_success() {
                headers.try_insert("idempotent-replay", HeaderValue::from_static("true")).ok()?;
            }
            Some(RawResponse { status, headers, body: self.body()?.into() })
        };
        read().ok_or_else(damaged)
    }

    pub(crate) fn body(&self) -> Option<Vec<u8>> {
        BASE64_STANDARD.decode(&*self.base64).ok()
    }
}
