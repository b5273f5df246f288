//! From the body of a 2xx to a value.

use std::fmt;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use serde::de::value::Error as ValueError;
use serde::de::{DeserializeOwned, Deserializer, Error as _, IgnoredAny, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cause::{Cause, ErrorKind};
use crate::json::{self, undecodable};
use crate::model::{Decode, Decoded, Union};
use crate::transport::RawResponse;

/// How an operation's response is read.
pub struct Decoder<T> {
    wants_json: bool,
    decode: fn(&RawResponse) -> Result<T, Cause>,
}

impl<T> Decoder<T> {
    pub(super) fn wants_json(&self) -> bool {
        self.wants_json
    }

    pub(super) fn expected(&self) -> Expected {
        let (status, headers) = (StatusCode::NO_CONTENT, HeaderMap::new());
        if !self.wants_json {
            Expected::Anything
        } else if self.decode(&RawResponse { status, headers, body: Bytes::new() }).is_ok() {
            Expected::JsonOrNothing
        } else {
            Expected::Json
        }
    }

    /// A model with no required field is read from an empty body too, but is not from `null`.
    pub(super) fn expects_a_model(&self) -> bool {
        let (status, headers, body) =
            (StatusCode::OK, HeaderMap::new(), Bytes::from_static(b"null"));
        self.wants_json && self.decode(&RawResponse { status, headers, body }).is_err()
    }

    /// Reads the body of a 2xx.
    pub fn decode(&self, response: &RawResponse) -> Result<T, Cause> {
        (self.decode)(response)
    }
}

impl<T: Decode> Decoder<T> {
    /// Reads the body as JSON.
    pub fn json() -> Self {
        Self { wants_json: true, decode: |response| json::read(&response.body).map(|Decoded(v)| v) }
    }
}

impl<T: DeserializeOwned> Decoder<T> {
    /// Reads JSON into a type that the caller chose. `()` ignores the body, which need not be JSON.
    pub fn chosen() -> Self {
        match T::deserialize(OnlyUnit) {
            Ok(_) => Self {
                wants_json: false,
                decode: |_| T::deserialize(OnlyUnit).or_else(|_| json::read(b"")),
            },
            Err(_) => Self { wants_json: true, decode: |response| json::read(&response.body) },
        }
    }
}

/// Gives a value only to a type that asks for `()`.
struct OnlyUnit;

impl<'de> Deserializer<'de> for OnlyUnit {
    type Error = ValueError;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, ValueError> {
        Err(ValueError::custom("not a unit"))
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl<T: Union> Decoder<T> {
    /// Reads the body as the case whose tag is the response's status.
    pub fn by_status() -> Self {
        Self { wants_json: true, decode: by_status }
    }
}

impl Decoder<Value> {
    /// Reads the response to a stored request, whose type is not known. A body that is as expected
    /// and yet gives no `Value` is `null`.
    pub fn expecting(expected: Expected) -> Self {
        fn or_null(response: &RawResponse) -> Result<Value, Cause> {
            Ok(json::read(&response.body).unwrap_or_default())
        }
        let decode: fn(&RawResponse) -> _ = match expected {
            Expected::Anything => or_null,
            Expected::JsonOrNothing => |response| json_text(response).and(or_null(response)),
            Expected::Json => |response| match json::trimmed(&response.body) {
                [] => Err(no_body()),
                _ => json_text(response).and(or_null(response)),
            },
        };
        Self { wants_json: expected != Expected::Anything, decode }
    }
}

impl Decoder<Bytes> {
    /// Gives the body as it is, if it is JSON or empty.
    pub(super) fn json_text() -> Self {
        Self { wants_json: true, decode: json_text }
    }
}

fn json_text(response: &RawResponse) -> Result<Bytes, Cause> {
    json::read::<IgnoredAny>(&response.body).map(|_| response.body.clone())
}

pub(super) fn no_body() -> Cause {
    Cause::new(ErrorKind::Decode, "the response has no body")
}

impl Decoder<Vec<u8>> {
    /// Gives the body as it is.
    pub fn bytes() -> Self {
        Self { wants_json: false, decode: |response| Ok(response.body.to_vec()) }
    }
}

/// The body without which a 2xx is not believed, as a portal's page must not be. The names are part
/// of the journal's stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Expected {
    /// JSON of any shape.
    Json,
    /// That, or an empty body.
    JsonOrNothing,
    /// Any body.
    Anything,
}

impl Decoder<()> {
    /// Ignores the body, so that one which the server adds later fails no call.
    pub fn nothing() -> Self {
        Self { wants_json: false, decode: |_| Ok(()) }
    }
}

impl<T> Clone for Decoder<T> {
    fn clone(&self) -> Self {
        Self { wants_json: self.wants_json, decode: self.decode }
    }
}

impl<T> fmt::Debug for Decoder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder").finish_non_exhaustive()
    }
}

fn by_status<T: Union>(response: &RawResponse) -> Result<T, Cause> {
    let value: Value = json::read(&response.body)?;
    match T::CASES.iter().find(|case| case.tags.contains(&response.status.as_str())) {
        Some(case) => (case.read)(&value)
            .or_else(|error| match value {
                Value::Null => (case.read)(&Value::Object(serde_json::Map::new())),
                _ => Err(error),
            })
            .map_err(|error| undecodable(&error, None)),
        None => Ok(T::unlisted(value)),
    }
}
