//! An error's message, which some APIs give in parts.

use serde_json::Value;

/// No more parts are added to a message of this many bytes.
const LONGEST: usize = 16 * 1024;
/// The most characters of a message that an error's `Display` shows.
const LONGEST_SHOWN: usize = 200;

/// All the text of the likeliest place that has any. The first is what the spec assumes, and the
/// rest are where other APIs put it.
pub(super) fn find(body: &Value) -> Option<String> {
    let (errors, detail) = (&body["errors"], &body["detail"]);
    join(texts(&body["error"]["message"]))
        .or_else(|| join(texts(&body["message"])))
        .or_else(|| join(in_each(errors, "message")))
        .or_else(|| join(text(detail).into_iter().chain(in_each(detail, "msg"))))
        .or_else(|| join(in_each(errors, "detail")))
        .or_else(|| join(texts(errors)))
        .or_else(|| join(by_field(errors)))
}

/// The start of a message, with nothing in it that could begin or reorder a line of a log.
pub(super) fn short_line(message: &str) -> String {
    let sets_direction = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_gap = |c: char| c.is_whitespace() || c.is_control() || sets_direction(c);
    let words: Vec<_> = message.split(is_gap).filter(|word| !word.is_empty()).collect();
    let line = words.join(" ");
    if line.chars().count() <= LONGEST_SHOWN {
        return line;
    }
    line.chars().take(LONGEST_SHOWN - 1).chain(['…']).collect()
}

/// A string that is not empty.
pub(super) fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// A string, or those of an array.
fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().chain([value]).filter_map(text)
}

/// One field of each object in an array.
fn in_each<'a>(array: &'a Value, field: &'a str) -> impl Iterator<Item = &'a str> {
    array.as_array().into_iter().flatten().filter_map(move |item| text(&item[field]))
}

/// From `{"title": ["is blank"]}`, `title: is blank`.
fn by_field(errors: &Value) -> impl Iterator<Item = String> {
    let fields = errors.as_object().into_iter().flatten();
    fields.flat_map(|(field, value)| texts(value).map(move |text| format!("{field}: {text}")))
}

fn join(mut parts: impl Iterator<Item: AsRef<str>>) -> Option<String> {
    let mut message = parts.next()?.as_ref().to_owned();
    while message.len() < LONGEST
        && let Some(part) = parts.next()
    {
        message.extend(["; ", part.as_ref()]);
    }
    Some(message)
}
