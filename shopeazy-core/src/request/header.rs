//! Headers that a caller sets.

use http::header::{self, HeaderName, HeaderValue};

pub(crate) const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");

/// Headers that carry a guarantee or the framing, which a caller therefore cannot set.
pub(crate) const RESERVED: [HeaderName; 5] = [
    IDEMPOTENCY_KEY,
    header::AUTHORIZATION,
    header::HOST,
    header::CONTENT_LENGTH,
    header::TRANSFER_ENCODING,
];

/// Checks a caller's header. An error says why it is refused, and never quotes the value.
pub(crate) fn parse(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    let name = HeaderName::try_from(name).map_err(|_| "a header's name is not valid")?;
    if RESERVED.contains(&name) {
        return Err(format!("the header `{name}` is set by the SDK, and cannot be replaced"));
    }
    match HeaderValue::try_from(value) {
        Ok(mut parsed) if value.is_ascii() => {
            parsed.set_sensitive(true);
            Ok((name, parsed))
        }
        _ => Err(format!("the header `{name}` has a control or non-ASCII character")),
    }
}
