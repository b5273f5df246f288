//! What the journal knows of one action. This is a stored format: see `docs/journal.md`.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{HeaderMap, HeaderName, HeaderValue, SET_COOKIE};
use serde::{Deserialize, Serialize};
use shopeazy_core::__private::journal::Expected;
use shopeazy_core::__private::{Cause, KeyScope, RawResponse, random_uuid};
use shopeazy_core::{ErrorKind, IdempotencyKey, SavedCall, StatusCode};

use crate::record::likeness::Likeness;
use crate::store::Row;

/// An action with no entry has done nothing, so an entry is deleted once that is proven.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    #[serde(skip)]
    pub operation: String,
    /// When the key was first sent, in Unix seconds. It is never renewed.
    #[serde(skip)]
    pub first_sent: u64,
    pub key: IdempotencyKey,
    pub scope: KeyScope,
    pub state: State,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum State {
    InDoubt(InDoubt),
    Done(Done),
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct InDoubt {
    /// Those not proven to have done nothing, oldest first.
    pub attempts: Vec<Attempt>,
    /// What those attempts sent.
    pub requests: BTreeMap<Likeness, Request>,
    /// The server has said that some other request holds the key.
    pub key_reused: bool,
}

/// One `once`, or one resend by `finish`, with all of its retries.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub id: AttemptId,
    pub request: Likeness,
    /// It has ended with no proof either way. Otherwise it is running, or was killed.
    pub ended: bool,
    /// A decline has been recorded since it began, so `finish` must not resend it.
    pub stopped: bool,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct AttemptId(String);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    pub call: SavedCall,
    pub expects: Expected,
    pub is_upload: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Done {
    /// In Unix seconds.
    #[serde(skip)]
    pub finished: u64,
    pub request: Likeness,
    pub response: StoredResponse,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredResponse {
    status: u16,
    headers: Vec<(String, String)>,
    base64: String,
}

impl AttemptId {
    pub(crate) fn random() -> Self {
        Self(random_uuid().simple().to_string())
    }
}

impl Entry {
    pub(crate) fn from_row(row: &Row) -> Result<Self, Cause> {
        let mut entry: Self = serde_json::from_str(&row.details).map_err(|_| damaged())?;
        entry.operation.clone_from(&row.operation);
        entry.first_sent = row.first_sent.try_into().map_err(|_| damaged())?;
        Ok(entry)
    }

    pub(crate) fn to_row(&self) -> Result<Row, Cause> {
        let seconds = |time: u64| i64::try_from(time).unwrap_or(i64::MAX);
        Ok(Row {
            revision: random_uuid().as_u64_pair().1.cast_signed(),
            operation: self.operation.clone(),
            first_sent: seconds(self.first_sent),
            finished: match &self.state {
                State::InDoubt(_) => None,
                State::Done(done) => Some(seconds(done.finished)),
            },
            details: serde_json::to_string(self).map_err(|_| damaged())?,
        })
    }
}

impl StoredResponse {
    /// Leaves out cookies, which may be credentials.
    pub(crate) fn of(response: &RawResponse) -> Self {
        let headers = response.headers.iter().filter(|(name, _)| *name != SET_COOKIE);
        let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        Self {
            status: response.status.as_u16(),
            headers: headers.map(|(name, value)| (name.to_string(), text(value))).collect(),
            base64: BASE64_STANDARD.encode(&response.body),
        }
    }

    pub(crate) fn replay(&self) -> Result<RawResponse, Cause> {
        let read = || {
            let mut headers = HeaderMap::new();
            for (name, value) in &self.headers {
                let value = HeaderValue::from_bytes(value.as_bytes()).ok()?;
                headers.try_append(HeaderName::try_from(name).ok()?, value).ok()?;
            }
            headers.try_insert("idempotent-replay", HeaderValue::from_static("true")).ok()?;
            let body = BASE64_STANDARD.decode(&self.base64).ok()?;
            Some(RawResponse {
                status: StatusCode::from_u16(self.status).ok()?,
                headers,
                body: body.into(),
            })
        };
        read().ok_or_else(damaged)
    }
}

/// serde's own message may quote a body.
fn damaged() -> Cause {
    Cause::new(ErrorKind::Storage, "the journal's entry for this name is damaged")
}
