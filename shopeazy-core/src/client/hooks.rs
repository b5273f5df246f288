//! What an app adds to every call of a client: headers, and functions that run around each attempt.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, StatusCode};

use crate::cause::{Cause, ErrorKind};
use crate::request::{header, too_many_headers};

/// These decide how the server reads a body, and so whether a resend is the same request.
const OF_THE_BODY: [HeaderName; 2] = [CONTENT_TYPE, CONTENT_ENCODING];

/// One request and how it ended, for [`on_attempt`](crate::ClientBuilder::on_attempt).
#[derive(Clone, Debug)]
pub struct Attempt {
    pub(crate) operation: Cow<'static, str>,
    pub(crate) number: u32,
    pub(crate) http_status: Option<StatusCode>,
    pub(crate) error_kind: Option<ErrorKind>,
    pub(crate) elapsed: Duration,
}

impl Attempt {
    /// The operation's name, such as `orders.create`. For a raw call it is the method and the path
    /// as you wrote it, such as `GET /your/{id}`.
    pub fn operation(&self) -> &str {
        &self.operation
    }

    /// Which request of its await this was, from 1.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The status of the response, if one came.
    pub fn http_status(&self) -> Option<StatusCode> {
        self.http_status
    }

    /// What went wrong, or `None` for a success.
    pub fn error_kind(&self) -> Option<ErrorKind> {
        self.error_kind
    }

    /// The time from the start of the request to its end. Waits for a turn or a token are not
    /// counted.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}

type RequestHook = dyn Fn(&mut HeaderMap) + Send + Sync;
type AttemptHook = dyn Fn(&Attempt) + Send + Sync;

#[derive(Clone, Default)]
pub(crate) struct Hooks {
    default_headers: HeaderMap,
    pub(super) on_request: Vec<Arc<RequestHook>>,
    pub(super) on_attempt: Vec<Arc<AttemptHook>>,
}

impl Hooks {
    pub(super) fn set_default_header(&mut self, name: &str, value: &str) -> Result<(), Cause> {
        let (name, value) = header::parse(name, value).map_err(Cause::invalid_config)?;
        if OF_THE_BODY.contains(&name) {
            let why = format!("the header `{name}` describes one body, and cannot be a default");
            return Err(Cause::invalid_config(why));
        }
        match self.default_headers.try_insert(name, value) {
            Ok(_) => Ok(()),
            Err(_) => Err(Cause::invalid_config("there are too many default headers")),
        }
    }

    /// Lays the default headers over `headers`, once `on_request` has had its say.
    pub(crate) fn add_headers(&self, headers: &mut HeaderMap) -> Result<(), Cause> {
        if self.default_headers.is_empty() && self.on_request.is_empty() {
            return Ok(());
        }
        let mut added = self.default_headers.clone();
        for hook in &self.on_request {
            hook(&mut added);
        }
        for name in header::RESERVED.into_iter().chain(OF_THE_BODY) {
            added.remove(name);
        }
        for name in added.keys() {
            headers.remove(name);
        }
        for (name, value) in &added {
            let mut value = value.clone();
            value.set_sensitive(true);
            headers.try_append(name, value).map_err(|_| too_many_headers())?;
        }
        Ok(())
    }

    /// `attempt` is called only if there is a hook to tell.
    pub(crate) fn report(&self, attempt: impl FnOnce() -> Attempt) {
        if self.on_attempt.is_empty() {
            return;
        }
        let attempt = attempt();
        for hook in &self.on_attempt {
            hook(&attempt);
        }
    }
}
