//! Paths that stay below the base URL.
//!
//! The `url` crate resolves `.` and `..`, reads `\` as `/`, and drops tabs and newlines. So all of
//! those are refused here, before it sees them.

use std::borrow::Cow;
use std::iter::successors;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::cause::Cause;
use crate::scan::every_byte;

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
    } else if path.split('/').any(|part| is_dots(&percent_decode_str(part).decode_utf8_lossy())) {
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
    let Some(first) = around_placeholder(path, name) else {
        return refuse("is not in the path, or was set twice");
    };
    // As most ids are. It needs no encoding, and can make no dot segment but after a `%`.
    let is_plain =
        |part: &str| every_byte(part, |it| it.is_ascii_alphanumeric() | matches!(it, b'_' | b'-'));
    let value = match parts {
        [only] if is_plain(only.as_ref()) => Cow::Borrowed(only.as_ref()),
        _ => Cow::Owned(encode_joined(parts, separator, ESCAPED)),
    };
    if value.is_empty() {
        return refuse("is empty");
    } else if is_dots(&value) {
        return refuse("is '.' or '..'");
    }
    let (mut filled, mut rest) = (String::with_capacity(path.len() + value.len()), path);
    for (before, after) in successors(Some(first), |(_, after)| around_placeholder(after, name)) {
        filled.push_str(before);
        filled.push_str(&value);
        rest = after;
    }
    filled.push_str(rest);
    match value {
        Cow::Borrowed(_) if every_byte(path, |it| it != b'%') => Ok(filled),
        _ if parts.iter().any(|part| part.as_ref().contains(char::is_control)) => {
            refuse("holds a control character")
        }
        // A value can complete a dot segment that the text beside it began.
        _ => check(&filled).map(|()| filled),
    }
}

/// What comes before and after the first `{name}`.
fn around_placeholder<'a>(path: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    let mut braces = path.bytes().enumerate().filter(|(_, byte)| *byte == b'{');
    braces.find_map(|(at, _)| {
        Some((&path[..at], path[at + 1..].strip_prefix(name)?.strip_prefix('}')?))
    })
}

/// A separator within a part is always encoded, so that it cannot split the part.
pub(super) fn encode_joined(
    parts: &[impl AsRef<str>],
    separator: &str,
    escaped: &'static AsciiSet,
) -> String {
    let mut joined = String::new();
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
    if every_byte(path, |it| it != b'{') {
        return Ok(());
    }
    let (_, rest) = path.split_once('{').unwrap_or_default();
    let name = rest.split(['}', '/']).next().unwrap_or_default();
    Err(Cause::invalid_request(format!("the path parameter {name:?} was not set")))
}

fn is_dots(segment: &str) -> bool {
    matches!(segment, "." | "..")
}
