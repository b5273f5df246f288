//! Reading, writing and printing a generated struct.
//!
//! serde's derive cannot do this: a flattened map writes a repeated field twice, and hides the path
//! of an error.

use std::borrow::Cow;
use std::fmt;
use std::iter;
use std::marker::PhantomData;

use serde::de::value::MapDeserializer;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{self, Serialize, SerializeMap, Serializer};
use serde_json::Value;

use super::decode::expect_empty;
use super::unlisted::UnlistedField;
use super::{Decode, Decoded, Nullable, Unlisted};
use crate::json::{Members, Portable};
use crate::secret::Redacted;

/// A generated struct.
pub trait Object: Sized {
    /// The struct's name.
    const NAME: &'static str;

    /// Reads the listed fields, and keeps the rest.
    fn read<'de, A: MapAccess<'de>>(input: Reader<A>) -> Result<Self, A::Error>;

    /// Writes the listed fields.
    fn write<M: SerializeMap>(&self, output: &mut Writer<'_, M>) -> Result<(), M::Error>;

    /// Prints the listed fields.
    fn show(&self, fields: &mut Fields<'_, '_>);
}

/// Gives a struct with an `unlisted` field its serde, `Debug`, `field` and `with_extra`.
///
/// A row is a field's Rust name, JSON name, presence (a method of [`Reader`], [`Writer`] and
/// `Probe`), how it prints (a method of [`Fields`]) and, as JSON, its only allowed value if any.
#[doc(hidden)]
#[macro_export]
macro_rules! __object {
    ($name:ident {
        $($field:ident: $json:literal, $presence:ident, $print:ident $(, only $only:literal)?;)*
    }) => {
        impl $crate::__private::Object for $name {
            const NAME: &'static str = stringify!($name);

            fn read<'de, A: $crate::__private::serde::de::MapAccess<'de>>(
                mut input: $crate::__private::Reader<A>,
            ) -> Result<Self, A::Error> {
                $(let mut $field = None;)*
                while let Some(name) = input.next_name()? {
                    match &*name {
                        $($json => $field = input.value()?,)*
                        _ => input.keep(name)?,
                    }
                }
                Ok(Self { $($field: input.$presence($json, $field)?,)* unlisted: input.finish() })
            }

            fn write<M: $crate::__private::serde::ser::SerializeMap>(
                &self,
                _output: &mut $crate::__private::Writer<'_, M>,
            ) -> Result<(), M::Error> {
                $(_output.$presence($json, &self.$field)?;)*
                Ok(())
            }

            #[inline]
            fn show(&self, _fields: &mut $crate::__private::Fields<'_, '_>) {
                $(_fields.$print(stringify!($field), &self.$field);)*
            }
        }

        impl $crate::__private::Fit for $name {
            #[inline]
            fn fit(
                value: &$crate::__private::Value,
                depth: u8,
            ) -> Option<$crate::__private::Misfit> {
                let probe = $crate::__private::Probe::new(value, depth)?;
                $(
                    $(probe.constant($json, $only)?;)?
                    let probe = probe.$presence($json, |model: &Self| &model.$field)?;
                )*
                Some(probe.finish())
            }
        }

        impl $name {
            /// Reads any field by its JSON name, whether the spec lists it or not.
            #[inline]
            pub fn field(&self, name: &str) -> Option<$crate::__private::Value> {
                $crate::__private::read_field(self, &self.unlisted, name)
            }

            /// Sets any field by its JSON name, whether the spec lists it or not. It wins over a
            /// listed field of the same name, until that field's setter is called. With a value that
            /// cannot be JSON, such as NaN, the model fails to serialise.
            #[must_use]
            pub fn with_extra(
                mut self,
                name: impl Into<String>,
                value: impl $crate::__private::serde::Serialize,
            ) -> Self {
                self.unlisted.insert(name.into(), &value);
                self
            }
        }

        impl $crate::__private::serde::Serialize for $name {
            fn serialize<S: $crate::__private::serde::Serializer>(
                &self,
                serializer: S,
            ) -> Result<S::Ok, S::Error> {
                $crate::__private::serialize_object(self, &self.unlisted, serializer)
            }
        }

        impl<'de> $crate::__private::serde::Deserialize<'de> for $name {
            fn deserialize<D: $crate::__private::serde::Deserializer<'de>>(
                deserializer: D,
            ) -> Result<Self, D::Error> {
                $crate::__private::deserialize_object(deserializer)
            }
        }

        $crate::__decode_by_serde!($name);

        impl ::std::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                $crate::__private::Fields::print(self, &self.unlisted, f)
            }
        }
    };
}

/// Deserializes a generated struct.
pub fn deserialize_object<'de, T: Object, D: Deserializer<'de>>(input: D) -> Result<T, D::Error> {
    struct ObjectVisitor<T>(PhantomData<T>);

    impl<'de, T: Object> Visitor<'de> for ObjectVisitor<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "an object for {}", T::NAME)
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
            T::read(Reader { map, unlisted: Unlisted::default() })
        }

        fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<T, A::Error> {
            expect_empty(items, &self)?;
            self.visit_map(MapDeserializer::new(iter::empty::<(&str, ())>()))
        }
    }

    input.deserialize_any(ObjectVisitor(PhantomData))
}

/// The fields of a JSON object, as they arrive.
#[expect(missing_debug_implementations, reason = "its values must not be printed")]
pub struct Reader<A> {
    map: A,
    unlisted: Unlisted,
}

/// Unlike a bare `Cow`, this borrows from the input when it can.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct FieldName<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de, A: MapAccess<'de>> Reader<A> {
    /// The next field's name.
    pub fn next_name(&mut self) -> Result<Option<Cow<'de, str>>, A::Error> {
        Ok(self.map.next_key::<FieldName<'de>>()?.map(|name| name.0))
    }

    /// The value of the field just named.
    pub fn value<T: Decode>(&mut self) -> Result<Option<T>, A::Error> {
        self.map.next_value().map(|Decoded(value)| Some(value))
    }

    /// Keeps the field just named, which the spec does not list.
    pub fn keep(&mut self, name: Cow<'de, str>) -> Result<(), A::Error> {
        self.map.next_value_seed(UnlistedField { name: &name, into: &mut self.unlisted })
    }

    /// Settles a required field.
    pub fn required<T>(&self, name: &'static str, read: Option<T>) -> Result<T, A::Error> {
        read.ok_or_else(|| de::Error::missing_field(name))
    }

    /// Settles a required field that takes `null`. Its absence says as much, and fails no call.
    pub fn or_null<T>(&self, _: &str, read: Option<Option<T>>) -> Result<Option<T>, A::Error> {
        Ok(read.flatten())
    }

    /// Settles an optional field. A `null` is accepted whatever the spec says, and remembered.
    pub fn optional<T>(
        &mut self,
        name: &'static str,
        read: Option<Option<T>>,
    ) -> Result<Option<T>, A::Error> {
        if matches!(read, Some(None)) {
            self.unlisted.contents_mut().nulls.push(name);
        }
        Ok(read.flatten())
    }

    /// Settles a field that tells absent from `null`.
    pub fn nullable<T>(&self, _: &str, read: Option<Option<T>>) -> Result<Nullable<T>, A::Error> {
        Ok(read.map_or(Nullable::Absent, Nullable::from))
    }

    /// All that was kept.
    pub fn finish(self) -> Unlisted {
        self.unlisted
    }
}

/// Serializes a generated struct.
pub fn serialize_object<S: Serializer>(
    object: &impl Object,
    unlisted: &Unlisted,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    if let Some(name) = unlisted.0.as_ref().and_then(|contents| contents.unwritable.first()) {
        let why = format!("the extra field {name:?} holds NaN, infinity or another non-JSON value");
        return Err(ser::Error::custom(why));
    }
    let mut output = Writer::new(serializer.serialize_map(None)?, unlisted);
    object.write(&mut output)?;
    for (name, value) in &output.extras {
        output.map.serialize_entry(name, &Portable(value))?;
    }
    output.map.end()
}

/// One field of a generated struct as JSON, without serialising the others.
pub fn read_field(object: &impl Object, unlisted: &Unlisted, name: &str) -> Option<Value> {
    let map = serde_json::value::Serializer.serialize_map(None).ok()?;
    let mut output = Writer { only: Some(name), ..Writer::new(map, unlisted) };
    if let Some(value) = output.extras.get(name) {
        return serde_json::from_str(value.get()).ok();
    }
    object.write(&mut output).ok()?;
    output.map.end().ok()?.get_mut(name).map(Value::take)
}

/// Writes listed fields, except those that an extra replaces.
#[expect(missing_debug_implementations, reason = "its values must not be printed")]
pub struct Writer<'a, M> {
    map: M,
    unlisted: &'a Unlisted,
    extras: Members<'a>,
    /// The one field to write, if not all.
    only: Option<&'a str>,
}

impl<'a, M: SerializeMap> Writer<'a, M> {
    fn new(map: M, unlisted: &'a Unlisted) -> Self {
        Self { map, unlisted, extras: unlisted.fields(), only: None }
    }

    /// Writes a field always.
    pub fn required<T: Serialize>(&mut self, name: &str, value: &T) -> Result<(), M::Error> {
        if self.extras.contains_key(name) || self.only.is_some_and(|only| only != name) {
            return Ok(());
        }
        self.map.serialize_entry(name, value)
    }

    /// Writes a field always, as `null` if it is not set.
    pub fn or_null<T: Serialize>(&mut self, name: &str, value: &Option<T>) -> Result<(), M::Error> {
        self.required(name, value)
    }

    /// Writes a field that is set, or that arrived as `null`.
    pub fn optional<T: Serialize>(
        &mut self,
        name: &str,
        value: &Option<T>,
    ) -> Result<(), M::Error> {
        if value.is_none() && !self.unlisted.arrived_null(name) {
            return Ok(());
        }
        self.required(name, value)
    }

    /// Writes a field unless it is absent.
    pub fn nullable<T: Serialize>(
        &mut self,
        name: &str,
        value: &Nullable<T>,
    ) -> Result<(), M::Error> {
        match value {
            Nullable::Absent => Ok(()),
            _ => self.required(name, &value.value()),
        }
    }
}

/// Prints a generated struct.
#[expect(missing_debug_implementations, reason = "it is a formatter")]
pub struct Fields<'a, 'b>(fmt::DebugStruct<'a, 'b>);

impl Fields<'_, '_> {
    /// Prints the listed fields, then the names of the others.
    pub fn print<T: Object>(
        object: &T,
        unlisted: &Unlisted,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let mut fields = Fields(f.debug_struct(T::NAME));
        object.show(&mut fields);
        let names: Vec<_> = unlisted.fields().into_keys().collect();
        if !names.is_empty() {
            fields.show("unlisted", &names);
        }
        fields.0.finish()
    }

    /// Prints a field.
    pub fn show(&mut self, name: &str, value: &dyn fmt::Debug) {
        self.0.field(name.trim_start_matches("r#"), value);
    }

    /// Prints a field's name alone.
    pub fn redact(&mut self, name: &str, _: &dyn fmt::Debug) {
        self.show(name, &Redacted);
    }
}
