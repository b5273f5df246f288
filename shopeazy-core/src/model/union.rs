//! Reading and writing a generated union.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer};
use serde::ser::{self, Serialize, Serializer};
use serde_json::Value;

use super::{Decode, Misfit, Nullable};
use crate::json::{self, Level, Portable};
use crate::secret::{Redacted, Secret};

/// How many objects and unions deep a case is scored.
const FIT_DEPTH: u8 = 5;

/// A generated union.
pub trait Union: Sized + 'static {
    /// The field that names the case, if there is one.
    const TAG: Option<&'static str>;
    /// The listed cases, in the spec's order.
    const CASES: &'static [Case<Self>];

    /// Keeps a value that is none of the listed cases.
    fn unlisted(value: Value) -> Self;
}

/// One case of a union.
#[derive(Debug)]
pub struct Case<U> {
    /// The values of the tag that mean this case. With none, it takes any tag.
    pub tags: &'static [&'static str],
    /// Scores a value.
    pub fit: fn(&Value, u8) -> Option<Misfit>,
    /// Decodes a value.
    pub read: fn(&Value) -> Result<U, serde_json::Error>,
}

/// Gives a union with an `Unlisted` case its serde.
///
/// A row is a case, the tags that mean it and, if the case may lack its tag, the one to add.
#[doc(hidden)]
#[macro_export]
macro_rules! __union {
    ($name:ident, tag: $field:expr, {
        $($variant:ident($type:ty): $tags:expr $(, adds $added:literal)?;)*
    }) => {
        impl $crate::__private::Union for $name {
            const TAG: Option<&'static str> = $field;
            const CASES: &'static [$crate::__private::Case<Self>] = &[$(
                $crate::__private::Case {
                    tags: &$tags,
                    fit: <$type as $crate::__private::Fit>::fit,
                    read: |value| $crate::__private::read_case(value).map(Self::$variant),
                },
            )*];

            #[inline]
            fn unlisted(value: $crate::__private::Value) -> Self {
                Self::Unlisted($crate::__private::UnlistedCase::new(value))
            }
        }

        impl $crate::__private::serde::Serialize for $name {
            fn serialize<S: $crate::__private::serde::Serializer>(
                &self,
                serializer: S,
            ) -> Result<S::Ok, S::Error> {
                use $crate::__private::{Union, write_case};
                match self {
                    $(Self::$variant(case) => {
                        write_case(case, <Self as Union>::TAG, &[$($added)?], serializer)
                    })*
                    Self::Unlisted(case) => write_case(case, None, &[], serializer),
                }
            }
        }

        impl<'de> $crate::__private::serde::Deserialize<'de> for $name {
            fn deserialize<D: $crate::__private::serde::Deserializer<'de>>(
                deserializer: D,
            ) -> Result<Self, D::Error> {
                $crate::__private::deserialize_union(deserializer)
            }
        }

        $crate::__decode_by_serde!($name);

        impl $crate::__private::Fit for $name {
            #[inline]
            fn fit(
                value: &$crate::__private::Value,
                depth: u8,
            ) -> Option<$crate::__private::Misfit> {
                $crate::__private::fit_union::<Self>(value, depth)
            }
        }
    };
}

/// Gives a union whose cases are all objects the `field` and `with_extra` that each of those has.
#[doc(hidden)]
#[macro_export]
macro_rules! __union_of_objects {
    ($name:ident { $($variant:ident;)* }) => {
        impl $name {
            /// Reads any field by its JSON name, whichever case this is.
            #[inline]
            pub fn field(&self, name: &str) -> Option<$crate::__private::Value> {
                $crate::__private::read_union_field(self, name)
            }

            /// Sets any field by its JSON name, as the case's own `with_extra` does.
            #[must_use]
            #[allow(clippy::useless_conversion, reason = "only some cases are boxed")]
            pub fn with_extra(
                self,
                name: impl Into<String>,
                value: impl $crate::__private::serde::Serialize,
            ) -> Self {
                match self {
                    $(Self::$variant(case) => Self::$variant(case.with_extra(name, value).into()),)*
                    Self::Unlisted(case) => Self::Unlisted(case.with_extra(name.into(), &value)),
                }
            }
        }
    };
}

/// One field of a union as it would be sent, which may be a tag that the case itself lacks.
pub fn read_union_field(union: &impl Serialize, name: &str) -> Option<Value> {
    serde_json::to_value(union).ok()?.get_mut(name).map(Value::take)
}

/// Deserializes a union. A value that suits no case is kept whole. Only a value whose tag leaves
/// one case, and which is not that case, is an error.
pub fn deserialize_union<'de, U: Union, D: Deserializer<'de>>(input: D) -> Result<U, D::Error> {
    let value = Value::deserialize(input)?;
    let candidates: Vec<_> = candidates::<U>(&value).collect();
    let is_tagged = tag_of::<U>(&value).is_some();
    if let [case] = candidates[..]
        && is_tagged
        && !case.tags.is_empty()
    {
        return (case.read)(&value).map_err(de::Error::custom);
    }
    let scored = candidates.iter().filter_map(|case| Some(((case.fit)(&value, FIT_DEPTH)?, case)));
    let best = scored.min_by_key(|(misfit, case)| (is_tagged && case.tags.is_empty(), *misfit));
    Ok(best.and_then(|(_, case)| (case.read)(&value).ok()).unwrap_or_else(|| U::unlisted(value)))
}

/// Scores a value as its best case.
pub fn fit_union<U: Union>(value: &Value, depth: u8) -> Option<Misfit> {
    let Some(depth) = depth.checked_sub(1) else { return Some(Misfit::NONE) };
    candidates::<U>(value).filter_map(|case| (case.fit)(value, depth)).min()
}

/// Decodes one case.
pub fn read_case<T: Decode>(value: &Value) -> Result<T, serde_json::Error> {
    T::decode(value)
}

fn tag_of<U: Union>(value: &Value) -> Option<&Value> {
    value.get(U::TAG?).filter(|tag| !tag.is_null())
}

/// A tag rules out every case that lists others, so an unknown tag is never read as one of them.
fn candidates<U: Union>(value: &Value) -> impl Iterator<Item = &'static Case<U>> {
    let tag = tag_of::<U>(value);
    U::CASES.iter().filter(move |case| {
        let lists = |tag: &Value| tag.as_str().is_some_and(|tag| case.tags.contains(&tag));
        case.tags.is_empty() || tag.is_none_or(lists)
    })
}

/// Writes one case. If it lacks `field`, the tag in `added` is put there.
pub fn write_case<S: Serializer>(
    case: &impl Serialize,
    field: Option<&str>,
    added: &[&str],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let (Some(field), [tag]) = (field, added) else { return case.serialize(serializer) };
    let (json, tag) = (json::to_raw(case), json::to_raw(tag));
    let (json, tag) = (json.map_err(ser::Error::custom)?, tag.map_err(ser::Error::custom)?);
    let Level::Object(mut fields) = Level::of(&json) else { return case.serialize(serializer) };
    fields.entry(field.to_owned()).or_insert(&tag);
    serializer.collect_map(fields.into_iter().map(|(name, value)| (name, Portable(value))))
}

/// A value that is none of a union's listed cases. Users cannot build or match it.
#[derive(Clone, PartialEq)]
pub struct UnlistedCase {
    value: Value,
    /// Extras that could not be set. The union then fails to serialise.
    unwritable: Vec<String>,
}

impl UnlistedCase {
    /// Keeps `value`.
    pub fn new(value: Value) -> Self {
        Self { value, unwritable: Vec::new() }
    }

    /// The value's tag, or `""` if it has none.
    pub fn tag(&self, field: &str) -> &str {
        self.value.get(field).and_then(Value::as_str).unwrap_or_default()
    }

    /// Sets a field of the value.
    pub fn with_extra(mut self, name: String, extra: &impl Serialize) -> Self {
        self.unwritable.retain(|other| *other != name);
        let extra = json::to_raw(extra).ok().and_then(|json| json.get().parse::<Value>().ok());
        match (&mut self.value, extra) {
            (Value::Object(fields), Some(extra)) => drop(fields.insert(name, extra)),
            _ => self.unwritable.push(name),
        }
        self
    }
}

impl Serialize for UnlistedCase {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.unwritable.first() {
            None => self.value.serialize(serializer),
            Some(name) => Err(ser::Error::custom(format!(
                "the extra field {name:?} is not JSON, or was set on a value that is no object"
            ))),
        }
    }
}

impl fmt::Debug for UnlistedCase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Redacted.fmt(f)
    }
}

/// A field that can hold a union's tag.
pub trait Tag {
    /// The tag, if the field is set.
    fn text(&self) -> Option<&str>;
}

impl Tag for String {
    fn text(&self) -> Option<&str> {
        Some(self)
    }
}

impl Tag for Secret {
    fn text(&self) -> Option<&str> {
        Some(self.expose())
    }
}

impl<T: Tag> Tag for Option<T> {
    fn text(&self) -> Option<&str> {
        self.as_ref()?.text()
    }
}

impl<T: Tag> Tag for Nullable<T> {
    fn text(&self) -> Option<&str> {
        self.value()?.text()
    }
}
