//! Error codes, and how one is found in a body whose shape is only assumed.

use std::fmt;

use http::StatusCode;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::model::UnlistedText;

/// The machine-readable code of an error answer.
///
/// The enum is open. A code that this release does not know is kept, and only
/// [`as_str`](Self::as_str) reads it, so a comparison keeps its meaning when the code gains a
/// variant.
///
/// ```
/// use shopeazy_core::ErrorCode;
///
/// assert_eq!(ErrorCode::from("in_flight"), ErrorCode::InFlight);
/// assert_eq!(ErrorCode::from("something_new").as_str(), "something_new");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "String")]
#[non_exhaustive]
pub enum ErrorCode {
    /// With 409: the first request under this key is still running.
    InFlight,
    /// With 409: the key was already used with another method, path, query or body.
    IdempotencyKeyReused,
    /// With 503: the server could not read its key store, and did nothing.
    IdempotencyUnavailable,
    /// With 422: the request, or its key, is not valid.
    ValidationError,
    #[doc(hidden)]
    #[non_exhaustive]
    Unlisted(UnlistedText),
}

/// The documented codes with their statuses. Of two that share a status, the one that stops the
/// retry helper is first.
const DOCUMENTED: [(u16, ErrorCode); 4] = [
    (409, ErrorCode::IdempotencyKeyReused),
    (409, ErrorCode::InFlight),
    (422, ErrorCode::ValidationError),
    (503, ErrorCode::IdempotencyUnavailable),
];

/// Where APIs commonly put a code. The first is the shape that the spec assumes.
const USUAL_PLACES: [&str; 3] = ["/error/code", "/code", "/errors/0/code"];

impl ErrorCode {
    /// The code as the server spells it.
    pub fn as_str(&self) -> &str {
        match self {
            Self::InFlight => "in_flight",
            Self::IdempotencyKeyReused => "idempotency_key_reused",
            Self::IdempotencyUnavailable => "idempotency_unavailable",
            Self::ValidationError => "validation_error",
            Self::Unlisted(text) => text.as_str(),
        }
    }

    /// A documented code wins wherever it stands, so a wrong guess at the shape costs nothing.
    pub(crate) fn find(status: StatusCode, body: &[u8]) -> Option<Self> {
        let json: Value = serde_json::from_slice(body).ok()?;
        let in_usual_place = USUAL_PLACES
            .iter()
            .filter_map(|place| json.pointer(place)?.as_str())
            .find(|text| !text.is_empty());

        // A body can echo the request, so a code that suits the status is believed first.
        let strongest = DOCUMENTED.into_iter().filter_map(|(its_status, code)| {
            let text = code.as_str();
            let distance = if in_usual_place == Some(text) {
                0
            } else if any_string(&json, &|string| string == text) {
                1
            } else if any_string(&json, &|string| has_word(string, text)) {
                2
            } else {
                return None;
            };
            Some(((status != its_status, distance), code))
        });
        let documented = strongest.min_by_key(|(rank, _)| *rank).map(|(_, code)| code);
        documented.or_else(|| in_usual_place.map(Self::from))
    }
}

fn any_string(json: &Value, test: &dyn Fn(&str) -> bool) -> bool {
    match json {
        Value::String(string) => test(string),
        Value::Array(items) => items.iter().any(|item| any_string(item, test)),
        Value::Object(fields) => fields.values().any(|field| any_string(field, test)),
        _ => false,
    }
}

fn has_word(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|candidate| candidate == word)
}

impl From<&str> for ErrorCode {
    fn from(text: &str) -> Self {
        let mut documented = DOCUMENTED.into_iter().map(|(_, code)| code);
        documented
            .find(|code| code.as_str() == text)
            .unwrap_or_else(|| Self::Unlisted(UnlistedText::new(text)))
    }
}

impl From<String> for ErrorCode {
    fn from(text: String) -> Self {
        Self::from(text.as_str())
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for ErrorCode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
