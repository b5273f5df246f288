//! A JSON value that is kept as text, so that it takes little memory and no number is rounded.

use std::collections::BTreeMap;

use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Number, Value};

/// The fields of an object. Of two with one name, the later counts.
pub(crate) type Members<'a> = BTreeMap<String, &'a RawValue>;

/// The top level of a value. What it holds stays text.
pub(crate) enum Level<'a> {
    Array(Vec<&'a RawValue>),
    Object(Members<'a>),
    Scalar,
}

impl<'a> Level<'a> {
    pub(crate) fn of(json: &'a RawValue) -> Self {
        let level = match json.get().as_bytes() {
            [b'[', ..] => serde_json::from_str(json.get()).map(Self::Array),
            [b'{', ..] => serde_json::from_str(json.get()).map(Self::Object),
            _ => Ok(Self::Scalar),
        };
        level.unwrap_or(Self::Scalar)
    }
}

/// Writes JSON text to any serde format. Only serde_json understands a bare `RawValue`, so that is
/// kept for a number which nothing else would write with every digit.
pub(crate) struct Portable<'a>(pub &'a RawValue);

impl Serialize for Portable<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let text = self.0.get();
        match Level::of(self.0) {
            Level::Array(items) => output.collect_seq(items.into_iter().map(Portable)),
            // With serde_json's `arbitrary_precision`, a number is transcoded as an object.
            Level::Object(_) if let Ok(number) = serde_json::from_str::<Number>(text) => {
                number.serialize(output)
            }
            Level::Object(fields) => {
                output.collect_map(fields.into_iter().map(|(name, value)| (name, Portable(value))))
            }
            Level::Scalar
                if is_number(self.0)
                    && exact_number(self.0).is_none()
                    && output.is_human_readable() =>
            {
                self.0.serialize(output)
            }
            // A string without escapes needs no copy.
            Level::Scalar
                if text.starts_with('"')
                    && let Ok(text) = serde_json::from_str::<&str>(text) =>
            {
                output.serialize_str(text)
            }
            Level::Scalar => {
                serde_json::from_str::<Value>(text).map_err(S::Error::custom)?.serialize(output)
            }
        }
    }
}

/// Whatever the order of fields. Numbers are equal only if they are written alike.
impl PartialEq for Portable<'_> {
    fn eq(&self, other: &Self) -> bool {
        serde_json::to_vec(self).ok() == serde_json::to_vec(other).ok()
    }
}

/// The number, if it would be written back as it stands.
pub(crate) fn exact_number(json: &RawValue) -> Option<Number> {
    serde_json::from_str(json.get()).ok().filter(|number: &Number| number.to_string() == json.get())
}

/// A string's text, or a number's own digits.
pub(crate) fn scalar_text(json: &RawValue) -> Option<String> {
    if is_number(json) {
        Some(json.get().to_owned())
    } else {
        serde_json::from_str(json.get()).ok()
    }
}

fn is_number(json: &RawValue) -> bool {
    json.get().starts_with(|c: char| c == '-' || c.is_ascii_digit())
}

/// What a JSON Pointer leads to. `pointer` is empty or starts with `/`.
pub(crate) fn at<'a>(json: &'a RawValue, pointer: &str) -> Option<&'a RawValue> {
    pointer.split('/').skip(1).try_fold(json, |json, step| match Level::of(json) {
        Level::Array(items) => items.get(step.parse::<usize>().ok()?).copied(),
        Level::Object(mut fields) => fields.remove(&step.replace("~1", "/").replace("~0", "~")),
        Level::Scalar => None,
    })
}
