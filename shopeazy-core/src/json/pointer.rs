//! Finding one value in JSON text by a JSON Pointer.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// `None` if nothing is there. `pointer` is empty or starts with `/`.
pub(crate) fn at<'a>(json: &'a RawValue, pointer: &str) -> Option<&'a RawValue> {
    pointer.split('/').skip(1).try_fold(json, |json, step| {
        let text = json.get();
        if text.starts_with('[') {
            return serde_json::from_str::<Vec<_>>(text)
                .ok()?
                .get(step.parse::<usize>().ok()?)
                .copied();
        }
        let name = step.replace("~1", "/").replace("~0", "~");
        serde_json::from_str::<BTreeMap<String, _>>(text).ok()?.remove(&name)
    })
}

/// A string's text, or a number's own digits, which no `f64` has rounded.
pub(crate) fn scalar_text(json: &RawValue) -> Option<String> {
    let is_number = json.get().starts_with(|c: char| c == '-' || c.is_ascii_digit());
    if is_number { Some(json.get().to_owned()) } else { serde_json::from_str(json.get()).ok() }
}
