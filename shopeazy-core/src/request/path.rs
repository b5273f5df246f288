//! Paths that stay below the base URL.
//!
//! The `url` crate resolves `.` and `..`, reads `\` as `/`, and drops tabs and newlines. So all of
//! those are refused here, before it sees them.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::cause::Cause;

/// Everything but RFC 3986's unreserved characters.
pub(super) const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Checks a path that came from a caller or a saved call.
pub(crate) fn check(path: &str) -> Result<(), Cause> {
    let refuse = |why: &str| Err(Cause::invalid_request(format!("the path {why}")));
    if !path.starts_with('/') || path.starts_with("//") {
        refuse("must start with a single '/'")
    } else if path.contains(['?', '#']) {
        refuse("must not hold '?' or '#'; use `query` and `path_param`")
    } else if path.contains(|c: char| c.is_control() || c == '\\') {
        refuse("must not hold a control character or a backslash")
    } else if has_dot_segment(path) {
        refuse("must not have a '.' or '..' segment")
    } else {
        Ok(())
    }
}

/// Puts `parts` in the place of `{name}`, encoded so that they stay within one segment.
pub(super) fn fill(
    path: &str,
    name: &str,
    parts: &[impl AsRef<str>],
    separator: &str,
) -> Result<String, Cause> {
    let refuse = |why| Err(Cause::invalid_request(format!("the path parameter {name:?} {why}")));
    let value = encode_joined(parts, separator, ESCAPED);
    let filled = replace_placeholder(path, name, &value);
    if filled == path {
        refuse("is not in the path, or was set twice")
    } else if value.is_empty() {
        refuse("is empty")
    } else if is_dots(&value) {
        refuse("is '.' or '..'")
    } else if parts.iter().any(|part| part.as_ref().contains(char::is_control)) {
        refuse("holds a control character")
    } else if has_dot_segment(&filled) {
        refuse("makes a '.' or '..' segment with the text beside it")
    } else {
        Ok(filled)
    }
}

/// Does what `str::replace` would, but in one allocation, since every payment fills a path.
fn replace_placeholder(path: &str, name: &str, value: &str) -> String {
    let mut filled = String::with_capacity(path.len() + value.len());
    let mut rest = path;
    while let Some((before, after)) = rest.split_once('{') {
        filled.push_str(before);
        match after.strip_prefix(name).and_then(|after| after.strip_prefix('}')) {
            Some(after) => {
                filled.push_str(value);
                rest = after;
            }
            None => {
                filled.push('{');
                rest = after;
            }
        }
    }
    filled + rest
}

/// A separator within a part is always encoded, so that it cannot split the part.
pub(super) fn encode_joined(
    parts: &[impl AsRef<str>],
    separator: &str,
    escaped: &'static AsciiSet,
) -> String {
    let mut joined = String::with_capacity(parts.iter().map(|part| part.as_ref().len()).sum());
    for (index, part) in parts.iter().map(AsRef::as_ref).enumerate() {
        if index > 0 {
            joined.push_str(if separator == " " { "%20" } else { separator });
        }
        let holds_separator = !separator.is_empty() && part.contains(separator);
        joined.extend(utf8_percent_encode(part, if holds_separator { ESCAPED } else { escaped }));
    }
    joined
}

pub(super) fn check_filled(path: &str) -> Result<(), Cause> {
    let Some((_, rest)) = path.split_once('{') else { return Ok(()) };
    let name = rest.split(['}', '/']).next().unwrap_or_default();
    Err(Cause::invalid_request(format!("the path parameter {name:?} was not set")))
}

fn has_dot_segment(path: &str) -> bool {
    (path.contains('.') || path.contains('%'))
        && path.split('/').any(|part| is_dots(&percent_decode_str(part).decode_utf8_lossy()))
}

fn is_dots(segment: &str) -> bool {
    matches!(segment, "." | "..")
}
