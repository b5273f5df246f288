//! What an error response says, in a body whose shape is only assumed.

use http::StatusCode;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{ErrorCode, message};
use crate::json;

// The first of each is the shape that the spec assumes. The rest are where other APIs put it.
const CODE: [&str; 3] = ["/error/code", "/code", "/errors/0/code"];
const REQUEST_ID: [&str; 2] = ["/error/requestId", "/requestId"];
/// Nothing is read from a larger body, since a `Value` can take 85 times the memory of its text.
const LARGEST_READ: usize = 512 * 1024;

#[derive(Clone, Default)]
pub(crate) struct ErrorBody {
    pub code: Option<ErrorCode>,
    pub message: Option<String>,
    pub request_id: Option<String>,
    pub is_json: bool,
    /// `code` stood where a code does, and was not only mentioned.
    pub is_own_code: bool,
}

impl ErrorBody {
    pub(super) fn read(status: StatusCode, body: &[u8]) -> Self {
        let text = json::mended(body);
        if text.len() > LARGEST_READ {
            let is_json = serde_json::from_str::<IgnoredAny>(&text).is_ok();
            return Self { is_json, ..Self::default() };
        }
        let Ok(body) = serde_json::from_str::<Value>(&text) else { return Self::default() };
        let first_of =
            |places: &[&str]| places.iter().find_map(|place| message::text(body.pointer(place)?));
        // `error` as a string is a code in some APIs, and prose in others.
        let (bare_code, bare_message) = match message::text(&body["error"]) {
            Some(text) if is_plain(text) => (Some(text), None),
            text => (None, text),
        };
        let code = first_of(&CODE).map(ErrorCode::from);
        let mention = mentioned_code(status, &body);
        let own_code = code.clone().or(bare_code.map(ErrorCode::from));
        let code = match (status, code) {
            (_, Some(code @ (ErrorCode::InFlight | ErrorCode::IdempotencyKeyReused))) => Some(code),
            // A mention makes a 409 more careful. `"error": "Conflict"` would make it less so.
            (StatusCode::CONFLICT, code) => mention.or(code),
            (_, code) => code.or(mention).or(bare_code.map(ErrorCode::from)),
        };
        Self {
            is_own_code: code == own_code,
            code,
            message: message::find(&body).or(bare_message.map(Into::into)),
            request_id: first_of(&REQUEST_ID).map(Into::into),
            is_json: true,
        }
    }
}

/// Whether a code or an id is fit to print. Anything else may be prose that quotes a secret.
pub(crate) fn is_plain(text: &str) -> bool {
    text.len() <= 64
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}

/// A documented code that stands anywhere in a body: as a whole string, or else as a word of one.
///
/// A body can echo the request, so a mention may add doubt and must never remove it. That is why
/// the code of a 503, which says that nothing was done, is not looked for.
fn mentioned_code(status: StatusCode, body: &Value) -> Option<ErrorCode> {
    let codes: &[_] = match status.as_u16() {
        // The one that stops the retry helper is first.
        409 => &["idempotency_key_reused", "in_flight"],
        422 => &["validation_error"],
        _ => &[],
    };
    let strings = strings(body);
    let words = strings.iter().flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let whole = codes.iter().find(|code| strings.contains(code));
    let code = whole.or_else(|| codes.iter().find(|code| words.clone().any(|it| it == **code)));
    code.map(|code| ErrorCode::from(*code))
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        other => other.as_str().into_iter().collect(),
    }
}
