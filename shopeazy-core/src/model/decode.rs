//! Reading the types of a generated model's fields.
//!
//! JSON Schema counts `1.0` as an integer, and serde does not. So integers have their own reader
//! here, and containers pass that on. So do maps, since PHP writes an empty one as `[]`.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{
    self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Unexpected, Visitor,
};
use serde_json::Value;

use crate::request::FilePart;
use crate::secret::Secret;

/// Beyond this, a float no longer says which integer was meant.
const LARGEST_EXACT: f64 = ((1_u64 << f64::MANTISSA_DIGITS) - 1) as f64;

/// A type that a generated model or operation can hold.
pub trait Decode: Sized {
    /// As `Deserialize`, but for integers and empty maps.
    fn decode<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error>;
}

/// Deserializes a `T` by [`Decode`].
pub(crate) struct Decoded<T>(pub T);

impl<'de, T: Decode> Deserialize<'de> for Decoded<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        T::decode(input).map(Self)
    }
}

/// Implements [`Decode`] by the type's own `Deserialize`.
#[doc(hidden)]
#[macro_export]
macro_rules! __decode_by_serde {
    ($($type:ty),*) => {$(
        impl $crate::__private::Decode for $type {
            #[inline]
            fn decode<'de, D: $crate::__private::serde::Deserializer<'de>>(
                input: D,
            ) -> Result<Self, D::Error> {
                $crate::__private::serde::Deserialize::deserialize(input)
            }
        }
    )*};
}

__decode_by_serde!((), bool, f64, String, Secret, FilePart, Value);

pub(super) fn as_integer<T: TryFrom<i64>>(number: f64) -> Option<T> {
    let is_exact = number.fract() == 0.0 && number.abs() <= LARGEST_EXACT;
    T::try_from(number as i64).ok().filter(|_| is_exact)
}

struct Integer<T>(PhantomData<T>);

impl<T: TryFrom<i64> + TryFrom<u64>> Visitor<'_> for Integer<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(std::any::type_name::<T>())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        T::try_from(number).map_err(|_| E::invalid_value(Unexpected::Signed(number), &self))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        T::try_from(number).map_err(|_| E::invalid_value(Unexpected::Unsigned(number), &self))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<T, E> {
        as_integer(number).ok_or_else(|| E::invalid_value(Unexpected::Float(number), &self))
    }
}

impl Decode for i64 {
    fn decode<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_i64(Integer(PhantomData))
    }
}

impl Decode for u64 {
    fn decode<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_u64(Integer(PhantomData))
    }
}

impl<T: Decode> Decode for Box<T> {
    fn decode<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        T::decode(input).map(Self::new)
    }
}

impl<T: Decode> Decode for Option<T> {
    fn decode<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Option::deserialize(input)?.map(|Decoded(value)| value))
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Vec::deserialize(input)?.into_iter().map(|Decoded(item)| item).collect())
    }
}

impl<T: Decode> Decode for BTreeMap<String, T> {
    fn decode<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(MapVisitor(PhantomData))
    }
}

struct MapVisitor<T>(PhantomData<T>);

impl<'de, T: Decode> Visitor<'de> for MapVisitor<T> {
    type Value = BTreeMap<String, T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        let entries = BTreeMap::<String, _>::deserialize(MapAccessDeserializer::new(map))?;
        Ok(entries.into_iter().map(|(name, Decoded(value))| (name, value)).collect())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        expect_empty(items, &self).map(|()| BTreeMap::new())
    }
}

/// For an array that stands where an object should.
pub(super) fn expect_empty<'de, A: SeqAccess<'de>>(
    mut items: A,
    expected: &dyn de::Expected,
) -> Result<(), A::Error> {
    match items.next_element::<IgnoredAny>()? {
        None => Ok(()),
        Some(_) => Err(de::Error::invalid_type(Unexpected::Seq, expected)),
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Decode, $($rest: Decode),*> Decode for ($first, $($rest),*) {
            #[expect(non_snake_case, reason = "each item is named for its type")]
            fn decode<'de, In: Deserializer<'de>>(input: In) -> Result<Self, In::Error> {
                let (Decoded($first), $(Decoded($rest)),*) = Deserialize::deserialize(input)?;
                Ok(($first, $($rest),*))
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
