//! Telling a changed request from the same one. The hash is part of the stored format.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac_sha256::Hash;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use shopeazy_core::__private::journal::Compared;

/// Equal for two requests that the server takes for the same, but different for different uploads.
///
/// Anyone can make one, and so could guess a card from it. It is stored only beside what it was
/// made from, and elsewhere as a [`RequestHash`](crate::keys::RequestHash).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Digest(Arc<str>);

impl Digest {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// The digest of a cart's input, in which the order of the lines does not count.
    pub(crate) fn of_input(input: &str) -> Self {
        let mut json = serde_json::from_str(input).unwrap_or(Value::Null);
        json.sort_all_objects();
        if let Some(Value::Array(lines)) = json.get_mut("lines") {
            lines.sort_by_cached_key(|line| hash_of(line).finalize());
        }
        Self(BASE64_STANDARD.encode(hash_of(&json).finalize()).into())
    }

    pub(crate) fn of(request: &Compared<'_>) -> Self {
        let mut hash = Hash::new();
        for text in [request.method.as_str(), request.path, request.query] {
            add(&mut hash, b't', text.as_bytes());
        }
        if let Some(boundary) = boundary(request) {
            let (mut rest, boundary) = (request.body, boundary.as_bytes());
            while let Some(end) = rest.windows(boundary.len()).position(|it| it == boundary) {
                add(&mut hash, b'p', &rest[..end]);
                rest = &rest[end + boundary.len()..];
            }
            add(&mut hash, b'p', rest);
        } else if let Ok(mut json) = serde_json::from_slice::<Value>(request.body) {
            // They are sorted already, unless the app turns on serde_json's `preserve_order`.
            json.sort_all_objects();
            add_json(&mut hash, &json);
        } else {
            add(&mut hash, b'b', request.body);
        }
        Self(BASE64_STANDARD.encode(hash.finalize()).into())
    }
}

fn hash_of(json: &Value) -> Hash {
    let mut hash = Hash::new();
    add_json(&mut hash, json);
    hash
}

/// It is random, so it differs each time that an upload is built.
fn boundary<'a>(request: &Compared<'a>) -> Option<&'a str> {
    let (_, rest) = request.media_type.split_once("boundary=").filter(|_| request.is_upload)?;
    rest.split(';').next().map(|text| text.trim().trim_matches('"')).filter(|text| !text.is_empty())
}

fn add(hash: &mut Hash, tag: u8, bytes: &[u8]) {
    hash.update([tag]);
    hash.update((bytes.len() as u64).to_be_bytes());
    hash.update(bytes);
}

/// Not by way of JSON text, which differs between the versions and features of serde_json.
fn add_json(hash: &mut Hash, json: &Value) {
    match json {
        Value::Null => add(hash, b'n', &[]),
        Value::Bool(flag) => add(hash, b'?', &[u8::from(*flag)]),
        Value::String(text) => add(hash, b't', text.as_bytes()),
        Value::Number(number) => {
            match number.as_i64().map(i128::from).or(number.as_u64().map(i128::from)) {
                Some(integer) => add(hash, b'i', &integer.to_be_bytes()),
                None => add(hash, b'f', &number.as_f64().unwrap_or(f64::MAX).to_be_bytes()),
            }
        }
        Value::Array(items) => {
            add(hash, b'[', &(items.len() as u64).to_be_bytes());
            items.iter().for_each(|item| add_json(hash, item));
        }
        Value::Object(fields) => {
            add(hash, b'{', &(fields.len() as u64).to_be_bytes());
            for (name, value) in fields {
                add(hash, b't', name.as_bytes());
                add_json(hash, value);
            }
        }
    }
}
