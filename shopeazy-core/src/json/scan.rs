//! Looking through a JSON body without keeping it.

use std::fmt::{self, Write};

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::mend::mended;

/// Whether the body starts as JSON, and ends before that JSON does.
pub(crate) fn breaks_off(body: &[u8]) -> bool {
    serde_json::from_str::<IgnoredAny>(&mended(body)).is_err_and(|error| error.is_eof())
}

/// Gives `visit` the JSON Pointer and the text of each string. Fails if the body is not JSON, which
/// may only show after some visits.
pub(crate) fn for_each_string(
    body: &[u8],
    mut visit: impl FnMut(&str, &str),
) -> Result<(), serde_json::Error> {
    let body = mended(body);
    let mut input = serde_json::Deserializer::from_str(&body);
    Scan { pointer: String::new(), visit: &mut visit }.deserialize(&mut input)?;
    input.end()
}

struct Scan<'a> {
    pointer: String,
    visit: &'a mut dyn FnMut(&str, &str),
}

impl<'de> DeserializeSeed<'de> for &mut Scan<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

macro_rules! skip {
    ($($method:ident($($type:ty)?))*) => {$(
        fn $method<E>(self $(, _: $type)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for &mut Scan<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    skip! { visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        (self.visit)(&self.pointer, text);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let parent = self.pointer.len();
        for index in 0_usize.. {
            self.pointer.truncate(parent);
            let _ = write!(self.pointer, "/{index}");
            if items.next_element_seed(&mut *self)?.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let parent = self.pointer.len();
        while let Some(name) = fields.next_key::<String>()? {
            self.pointer.truncate(parent);
            self.pointer.push('/');
            self.pointer.push_str(&name.replace('/', "~1"));
            fields.next_value_seed(&mut *self)?;
        }
        Ok(())
    }
}
