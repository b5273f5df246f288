//! From a body to a value, with an error that quotes none of it.

use serde::de::{DeserializeOwned, IgnoredAny};

use super::mend::{mended, trimmed};
use crate::cause::{Cause, ErrorKind};

pub(crate) fn read<T: DeserializeOwned>(body: &[u8]) -> Result<T, Cause> {
    // Mending and tracking the path are slow, so they are paid for only after a failure.
    match str::from_utf8(body).map(serde_json::from_str) {
        Ok(Ok(value)) => Ok(value),
        // An empty body suits any type that requires nothing.
        _ if trimmed(body).is_empty() => serde_json::from_str("null").or_else(|_| read(b"{}")),
        _ => read_with_path(&mended(body)),
    }
}

/// Whether the body starts as JSON, and ends before that JSON does.
pub(crate) fn breaks_off(body: &[u8]) -> bool {
    serde_json::from_str::<IgnoredAny>(&mended(body)).is_err_and(|error| error.is_eof())
}

fn read_with_path<T: DeserializeOwned>(text: &str) -> Result<T, Cause> {
    serde_json::from_str(text).map_err(|error| {
        let mut again = serde_json::Deserializer::from_str(text);
        let place = serde_path_to_error::deserialize::<_, T>(&mut again).err();
        undecodable(&error, place.map(|error| error.path().to_string()))
    })
}

/// serde quotes the value that it rejects, which may be a secret. So only the parts of its message
/// that come from the type are kept, and it is not the error's source.
pub(crate) fn undecodable(error: &serde_json::Error, path: Option<String>) -> Cause {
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
        Some(path) => format!(
            " at `{}`",
            String::from_iter(path.chars().flat_map(char::escape_debug).take(200))
        ),
    };
    Cause::new(ErrorKind::Decode, format!("the response could not be decoded{place} ({why})"))
}
