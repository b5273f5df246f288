//! From the body of a 2xx to a value.

use std::fmt;

use http::HeaderValue;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::client::Answer;
use crate::error::{Cause, ErrorKind};
use crate::model::Union;
use crate::request::JSON;

const ANYTHING: HeaderValue = HeaderValue::from_static("*/*");

/// How an operation's answer is read.
pub struct Decoder<T> {
    wants_json: bool,
    decode: fn(&Answer) -> Result<T, Cause>,
}

impl<T> Decoder<T> {
    pub(super) fn accept(&self) -> HeaderValue {
        if self.wants_json { JSON } else { ANYTHING }
    }

    pub(super) fn decode(&self, answer: &Answer) -> Result<T, Cause> {
        (self.decode)(answer)
    }
}

impl<T: DeserializeOwned> Decoder<T> {
    /// As JSON.
    pub fn json() -> Self {
        Self { wants_json: true, decode: |answer| json(&answer.body) }
    }
}

impl<T: Union> Decoder<T> {
    /// As the case whose tag is the answer's status.
    pub fn by_status() -> Self {
        Self { wants_json: true, decode: by_status }
    }
}

impl Decoder<Vec<u8>> {
    /// As it is.
    pub fn bytes() -> Self {
        Self { wants_json: false, decode: |answer| Ok(answer.body.to_vec()) }
    }
}

impl Decoder<()> {
    /// Not at all, so that a body which the server adds later fails no call.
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

fn json<T: DeserializeOwned>(body: &[u8]) -> Result<T, Cause> {
    if body.trim_ascii().is_empty() {
        // An empty body suits any type that requires nothing.
        return serde_json::from_slice(b"null").or_else(|_| json(b"{}"));
    }
    serde_json::from_slice(body).map_err(|error| {
        // Tracking the path is slow, so it is paid for only now.
        let mut again = serde_json::Deserializer::from_slice(body);
        let place = serde_path_to_error::deserialize::<_, T>(&mut again).err();
        undecodable(&error, place.map(|error| error.path().to_string()))
    })
}

fn by_status<T: Union>(answer: &Answer) -> Result<T, Cause> {
    let value: Value = json(&answer.body)?;
    match T::CASES.iter().find(|case| case.tags.contains(&answer.status.as_str())) {
        Some(case) => (case.read)(&value)
            .or_else(|error| match value {
                Value::Null => (case.read)(&Value::Object(serde_json::Map::new())),
                _ => Err(error),
            })
            .map_err(|error| undecodable(&error, None)),
        None => Ok(T::unlisted(value)),
    }
}

/// serde quotes the value that it rejects, which may be a secret. So only the parts of its message
/// that come from the type are kept, and it is not the error's source.
fn undecodable(error: &serde_json::Error, path: Option<String>) -> Cause {
    let message = error.to_string();
    let why = if !error.is_data() {
        format!("it is not valid JSON: {message}")
    } else if message.starts_with("missing field") || message.starts_with("duplicate field") {
        message
    } else if let Some((_, expected)) = message.rsplit_once(", expected ")
        && (message.starts_with("invalid ") || message.starts_with("unknown "))
    {
        format!("expected {expected}")
    } else {
        "its value was rejected".to_owned()
    };
    let place = match path.as_deref() {
        None | Some("." | "?") => String::new(),
        Some(path) => format!(" at `{}`", path.escape_debug().take(200).collect::<String>()),
    };
    Cause::new(ErrorKind::Decode, format!("the answer could not be decoded{place} ({why})"))
}
