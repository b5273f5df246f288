//! Error codes.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use crate::model::UnlistedText;

/// The machine-readable code of an error response.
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

const DOCUMENTED: [ErrorCode; 4] = [
    ErrorCode::InFlight,
    ErrorCode::IdempotencyKeyReused,
    ErrorCode::IdempotencyUnavailable,
    ErrorCode::ValidationError,
];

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
}

impl From<&str> for ErrorCode {
    fn from(text: &str) -> Self {
        DOCUMENTED
            .into_iter()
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
