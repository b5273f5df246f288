//! From stored JSON to a record, or to nothing.
//!
//! serde's messages may quote a card, so none is ever shown. Not making them, and reading a struct
//! only from an object, also keeps much code out of a page.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, MapAccess, Visitor};
use serde_json::Value;

/// `None` if the text is not a `T`.
pub(crate) fn read<T: DeserializeOwned>(text: &str) -> Option<T> {
    T::deserialize(Stored(&serde_json::from_str(text).ok()?)).ok()
}

struct Stored<'a>(&'a Value);

#[derive(Debug, thiserror::Error)]
#[error("damaged")]
struct Damaged;

impl de::Error for Damaged {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

impl<'a> Stored<'a> {
    fn fields(self) -> Result<impl MapAccess<'a, Error = Damaged>, Damaged> {
        let fields = self.0.as_object().ok_or(Damaged)?.iter();
        Ok(MapDeserializer::new(fields.map(|(name, value)| (name.as_str(), Self(value)))))
    }
}

impl<'a> IntoDeserializer<'a, Damaged> for Stored<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> Deserializer<'a> for Stored<'a> {
    type Error = Damaged;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Damaged> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(*flag),
            Value::Number(number) => match number.as_u64() {
                Some(number) => visitor.visit_u64(number),
                None => visitor.visit_i64(number.as_i64().ok_or(Damaged)?),
            },
            Value::String(text) => visitor.visit_str(text),
            Value::Array(items) => {
                SeqDeserializer::new(items.iter().map(Self)).deserialize_any(visitor)
            }
            Value::Object(_) => visitor.visit_map(self.fields()?),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Damaged> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Damaged> {
        visitor.visit_map(self.fields()?)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Damaged> {
        match self.0.as_str() {
            Some(variant) => visitor.visit_enum(variant.into_deserializer()),
            None => visitor.visit_enum(MapAccessDeserializer::new(self.fields()?)),
        }
    }

    /// A newer release's field may hold anything.
    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Damaged> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map identifier
    }
}

#[test]
fn a_record_is_read_as_serde_json_reads_it() {
    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Record {
        id: u64,
        revision: Option<i64>,
        #[serde(default)]
        states: Vec<(bool, State)>,
    }
    #[derive(Debug, PartialEq, serde::Deserialize)]
    enum State {
        Open,
        Held(String),
        Paid { order: u16 },
    }
    let whole = [
        r#"{"id":18446744073709551615,"revision":-9223372036854775808,"newer":[1.5,{}]}"#,
        r#"{"id":0,"states":[[true,"Open"],[false,{"Held":"\n"}],[true,{"Paid":{"order":1}}]]}"#,
    ];
    for text in whole {
        assert_eq!(read(text), Some(serde_json::from_str::<Record>(text).unwrap()));
    }
    let states = [r#""Held""#, r#""Newer""#, r#"{"Paid":{"order":65536}}"#, "{}", r#""Open",1"#];
    let bad_states = states.map(|state| format!(r#"{{"id":0,"states":[[true,{state}]]}}"#));
    let others = ["", "{", "{}", "null", "[0,0]", r#"{"id":-1}"#, r#"{"id":1.5}"#, r#"{"id":"1"}"#];
    for text in bad_states.iter().map(String::as_str).chain(others) {
        assert_eq!(read::<Record>(text), None, "{text}");
    }
}
