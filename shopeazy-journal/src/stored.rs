//! From stored JSON to a record, or to nothing.
//!
//! serde's messages may quote a card, so none is ever shown. Not making them, and reading a struct
//! only from an object, also keeps much code out of a page.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, IntoDeserializer};
use serde::de::{MapAccess, Visitor};
use serde_json::from_str;
use serde_json::value::RawValue;

/// Twice that of any record.
const MOST_DEPTH: u8 = 32;

/// `None` if the text is not a `T`.
pub(crate) fn read<T: DeserializeOwned>(text: &str) -> Option<T> {
    T::deserialize(&Json::of(from_str(text).ok()?, MOST_DEPTH)).ok()
}

/// An object's fields as they stand. A map would hide one that stands twice.
pub(crate) struct Fields<Name, Value>(pub Vec<(Name, Value)>);

enum Json {
    Null,
    Flag(bool),
    Unsigned(u64),
    Signed(i64),
    Text(String),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
    /// Of no kind that a record has. A newer release's field may hold anything.
    Other,
}

#[derive(Debug, thiserror::Error)]
#[error("damaged")]
struct Damaged;

impl de::Error for Damaged {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

impl Json {
    fn of(raw: &RawValue, depth_left: u8) -> Self {
        let (text, within) = (raw.get(), |raw| Self::of(raw, depth_left - 1));
        let json = match text.as_bytes() {
            _ if depth_left == 0 => None,
            b"null" => Some(Self::Null),
            b"true" | b"false" => Some(Self::Flag(text == "true")),
            [b'"', ..] => from_str(text).ok().map(Self::Text),
            [b'[', ..] => from_str(text)
                .ok()
                .map(|items: Vec<_>| Self::Array(items.into_iter().map(within).collect())),
            [b'{', ..] => from_str(text).ok().map(|Fields(fields)| {
                Self::Object(fields.into_iter().map(|(name, raw)| (name, within(raw))).collect())
            }),
            [b'-', ..] => text.parse().ok().map(Self::Signed),
            _ => text.parse().ok().map(Self::Unsigned),
        };
        json.unwrap_or(Self::Other)
    }
}

fn access(fields: &[(String, Json)]) -> impl MapAccess<'_, Error = Damaged> {
    MapDeserializer::new(fields.iter().map(|(name, value)| (name.as_str(), value)))
}

impl<'a> IntoDeserializer<'a, Damaged> for &'a Json {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> Deserializer<'a> for &'a Json {
    type Error = Damaged;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Damaged> {
        match self {
            Json::Null => visitor.visit_unit(),
            Json::Flag(flag) => visitor.visit_bool(*flag),
            Json::Unsigned(number) => visitor.visit_u64(*number),
            Json::Signed(number) => visitor.visit_i64(*number),
            Json::Text(text) => visitor.visit_str(text),
            Json::Array(items) => SeqDeserializer::new(items.iter()).deserialize_any(visitor),
            Json::Object(fields) => visitor.visit_map(access(fields)),
            Json::Other => Err(Damaged),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Damaged> {
        if matches!(self, Json::Null) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Damaged> {
        let Json::Object(fields) = self else { return Err(Damaged) };
        visitor.visit_map(access(fields))
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Damaged> {
        match self {
            Json::Text(variant) => visitor.visit_enum(variant.as_str().into_deserializer()),
            Json::Object(only) if only.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(access(only)))
            }
            _ => Err(Damaged),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Damaged> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map identifier
    }
}

impl<'a, Name: Deserialize<'a>, Value: Deserialize<'a>> Deserialize<'a> for Fields<Name, Value> {
    fn deserialize<D: Deserializer<'a>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Object(PhantomData))
    }
}

struct Object<T>(PhantomData<T>);

impl<'a, Name: Deserialize<'a>, Value: Deserialize<'a>> Visitor<'a> for Object<(Name, Value)> {
    type Value = Fields<Name, Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some(field) = object.next_entry()? {
            fields.push(field);
        }
        Ok(Fields(fields))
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
        r#" { "id" : 0 , "revision" : null , "states" : [ [ true , "Open" ] ] } "#,
        r#"{"id":0,"states":[[true,"Open"],[false,{"Held":"\n"}],[true,{"Paid":{"order":1}}]]}"#,
    ];
    for text in whole {
        assert_eq!(read(text), Some(from_str::<Record>(text).unwrap()));
    }
    let states = [r#""Held""#, r#""Newer""#, r#"{"Paid":{"order":65536}}"#, "{}", r#""Open",1"#];
    let bad_states = states.map(|state| format!(r#"{{"id":0,"states":[[true,{state}]]}}"#));
    let others = ["", "{", "{}", "null", "[0,0]", r#"{"id":-1}"#, r#"{"id":1.5}"#, r#"{"id":"1"}"#];
    let ambiguous = [r#"{"id":0,"id":1}"#, r#"{"id":0,"states":[[true,{"Open":null,"Held":""}]]}"#];
    for text in bad_states.iter().map(String::as_str).chain(others).chain(ambiguous) {
        assert_eq!(read::<Record>(text), None, "{text}");
    }
}
