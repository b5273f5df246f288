//! An answer, before wiremock sends it.

use std::time::Duration;

use http::StatusCode;
use serde_json::{Value, json};
use wiremock::ResponseTemplate;

#[derive(Clone, Debug)]
pub(crate) struct Reply {
    pub status: StatusCode,
    pub body: Value,
    pub header: Option<(&'static str, String)>,
    pub delay: Option<Duration>,
}

impl Reply {
    pub(crate) fn new(status: StatusCode, body: Value) -> Self {
        Self { status, body, header: None, delay: None }
    }

    /// An error with one of the documented codes, in the assumed shape.
    pub(crate) fn coded(status: StatusCode, code: &str, message: &str) -> Self {
        Self::new(status, json!({ "error": { "code": code, "message": message } }))
    }

    /// An error for which no code is documented.
    pub(crate) fn uncoded(status: StatusCode, message: &str) -> Self {
        Self::new(status, json!({ "error": { "message": message } }))
    }

    pub(crate) fn invalid(message: &str) -> Self {
        Self::coded(StatusCode::UNPROCESSABLE_ENTITY, "validation_error", message)
    }

    pub(crate) fn with_header(self, name: &'static str, value: impl ToString) -> Self {
        Self { header: Some((name, value.to_string())), ..self }
    }
}

impl From<Reply> for ResponseTemplate {
    fn from(reply: Reply) -> Self {
        let template =
            Self::new(reply.status).set_body_json(reply.body).append_headers(reply.header);
        reply.delay.into_iter().fold(template, Self::set_delay)
    }
}
