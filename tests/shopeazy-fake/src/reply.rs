//! A response, before wiremock sends it.

use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use serde_json::{Value, json};
use wiremock::ResponseTemplate;

/// A response of the fake. See [`respond`](crate::FakeShopEazy::respond).
#[derive(Clone, Debug)]
#[must_use]
pub struct Reply {
    /// Its status. A 2xx puts a write in the ledger, and is remembered under its key.
    pub status: StatusCode,
    /// Its JSON body.
    pub body: Value,
    pub(crate) headers: HeaderMap,
    pub(crate) delay: Option<Duration>,
    /// HTML that is sent in the place of the body.
    pub(crate) page: Option<String>,
}

impl Reply {
    /// A response with this JSON body.
    pub fn new(status: StatusCode, body: Value) -> Self {
        Self { status, body, headers: HeaderMap::new(), delay: None, page: None }
    }

    /// An error with a code and a message, in the assumed shape.
    pub fn error(status: StatusCode, code: &str, message: &str) -> Self {
        Self::new(status, json!({ "error": { "code": code, "message": message } }))
    }

    /// Sets a field of the body.
    ///
    /// # Panics
    ///
    /// If the body is not a JSON object.
    pub fn with_field(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.body[name] = value.into();
        self
    }

    /// Sets a header.
    ///
    /// # Panics
    ///
    /// If the name or the value cannot be sent.
    pub fn with_header(mut self, name: &str, value: impl ToString) -> Self {
        let name = HeaderName::try_from(name).expect("a header's name");
        self.headers
            .insert(name, HeaderValue::try_from(value.to_string()).expect("a header's value"));
        self
    }

    /// An error for which no code is documented.
    pub(crate) fn uncoded(status: StatusCode, message: &str) -> Self {
        Self::new(status, json!({ "error": { "message": message } }))
    }

    pub(crate) fn page(status: StatusCode, html: String) -> Self {
        Self { page: Some(html), ..Self::new(status, Value::Null) }
    }

    pub(crate) fn invalid(message: &str) -> Self {
        Self::error(StatusCode::UNPROCESSABLE_ENTITY, "validation_error", message)
    }

    pub(crate) fn into_template(self) -> ResponseTemplate {
        let template = ResponseTemplate::new(self.status);
        let template = match self.page {
            Some(html) => template.set_body_raw(html, "text/html; charset=utf-8"),
            None if self.status == StatusCode::NO_CONTENT => template,
            None => template.set_body_json(self.body),
        };
        self.delay
            .into_iter()
            .fold(template.append_headers(&self.headers), ResponseTemplate::set_delay)
    }
}
