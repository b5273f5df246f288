//! Copying a value from any serde format into JSON text, and out again.
//!
//! Keeping serde_json's `RawValue` would be shorter, but that fails under `flatten`, `untagged` and
//! other formats, all of which users apply to our models.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{self, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::scan::every_byte;

/// The one field of the map that stands for a number, if any crate of the app turns on
/// serde_json's `arbitrary_precision`.
const NUMBER: &str = "$serde_json::private::Number";

/// Reads one value, and appends it as compact JSON.
pub(crate) struct Append<'a>(pub &'a mut Vec<u8>);

impl Append<'_> {
    fn scalar<E: de::Error>(&mut self, value: impl Serialize) -> Result<(), E> {
        serde_json::to_writer(&mut *self.0, &value).map_err(E::custom)
    }

    fn close(self, bracket: u8) {
        self.0.pop_if(|last| *last == b',');
        self.0.push(bracket);
    }
}

impl<'de> DeserializeSeed<'de> for Append<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E: de::Error>(mut self, value: $type) -> Result<(), E> {
            self.scalar(value)
        }
    )*};
}

impl<'de> Visitor<'de> for Append<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    scalars! {
        visit_bool(bool) visit_f64(f64)
        visit_i64(i64) visit_u64(u64) visit_i128(i128) visit_u128(u128)
    }

    fn visit_str<E: de::Error>(mut self, text: &str) -> Result<(), E> {
        if !every_byte(text, |it| (it >= b' ') & (it != b'"') & (it != b'\\')) {
            return self.scalar(text);
        }
        self.0.push(b'"');
        self.0.extend(text.as_bytes());
        self.0.push(b'"');
        Ok(())
    }

    fn visit_unit<E: de::Error>(mut self) -> Result<(), E> {
        self.scalar(())
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        self.deserialize(input)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.0.push(b'[');
        while items.next_element_seed(Append(self.0))?.is_some() {
            self.0.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<(), A::Error> {
        let mut next = fields.next_key::<String>()?;
        if next.as_deref() == Some(NUMBER) {
            let number = fields.next_value::<String>()?.parse::<serde_json::Number>();
            return self.scalar(number.map_err(de::Error::custom)?);
        }
        self.0.push(b'{');
        while let Some(name) = next {
            self.scalar(name)?;
            self.0.push(b':');
            fields.next_value_seed(Append(self.0))?;
            self.0.push(b',');
            next = fields.next_key()?;
        }
        self.close(b'}');
        Ok(())
    }
}

/// Compact JSON text, which serializes as the value that it spells.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a>(pub &'a [u8]);

impl<'a> Text<'a> {
    pub(crate) fn parse<T: serde::Deserialize<'a>>(self) -> Result<T, serde_json::Error> {
        serde_json::from_str(str::from_utf8(self.0).unwrap_or_default())
    }

    fn of(raw: &'a RawValue) -> Self {
        Self(raw.get().as_bytes())
    }
}

/// A level at a time, since some formats need a container's length before its contents.
impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            [b'[', ..] => {
                let items: Vec<&RawValue> = self.parse().map_err(ser::Error::custom)?;
                output.collect_seq(items.into_iter().map(Text::of))
            }
            [b'{', ..] => {
                let fields: BTreeMap<String, _> = self.parse().map_err(ser::Error::custom)?;
                output.collect_map(fields.into_iter().map(|(name, raw)| (name, Text::of(raw))))
            }
            // A string with no escape is its own text.
            [b'"', text @ .., b'"'] if !text.contains(&b'\\') => {
                output.serialize_str(str::from_utf8(text).map_err(ser::Error::custom)?)
            }
            _ => self.parse::<Value>().map_err(ser::Error::custom)?.serialize(output),
        }
    }
}

/// Whatever the order of fields.
impl PartialEq for Text<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
            || matches!((self.parse::<Value>(), other.parse::<Value>()), (Ok(a), Ok(b)) if a == b)
    }
}
