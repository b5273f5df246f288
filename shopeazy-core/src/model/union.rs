//! Reading and writing a generated union.

use std::fmt;

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer};
use serde::ser::{self, Serialize, Serializer};
use serde_json::Value;

use super::{Misfit, Nullable};
use crate::Secret;
use crate::request::to_value;
use crate::secret::Redacted;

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

    /// Writes the case that this is.
    fn write<S: Serializer>(&self, output: UnionWriter<S>) -> Result<S::Ok, S::Error>;
}

/// One case of a union.
#[derive(Debug)]
pub struct Case<U> {
    /// The values of the tag that mean this case.
    pub tags: &'static [&'static str],
    /// Scores a value.
    pub fit: fn(&Value, u8) -> Option<Misfit>,
    /// Decodes a value.
    pub read: fn(&Value) -> Result<U, serde_json::Error>,
}

/// Gives a union its serde.
#[doc(hidden)]
#[macro_export]
macro_rules! __union_impls {
    ($name:ident) => {
        impl $crate::__private::serde::Serialize for $name {
            fn serialize<S: $crate::__private::serde::Serializer>(
                &self,
                serializer: S,
            ) -> Result<S::Ok, S::Error> {
                $crate::__private::Union::write(self, $crate::__private::UnionWriter(serializer))
            }
        }

        impl<'de> $crate::__private::serde::Deserialize<'de> for $name {
            fn deserialize<D: $crate::__private::serde::Deserializer<'de>>(
                deserializer: D,
            ) -> Result<Self, D::Error> {
                $crate::__private::deserialize_union(deserializer)
            }
        }

        impl $crate::__private::Fit for $name {
            fn fit(
                value: &$crate::__private::Value,
                depth: u8,
            ) -> Option<$crate::__private::Misfit> {
                $crate::__private::fit_union::<Self>(value, depth)
            }
        }
    };
}

/// Deserializes a union. A value that suits no case is kept whole. Only a value whose tag names
/// one case, and which is not that case, is an error.
pub fn deserialize_union<'de, U: Union, D: Deserializer<'de>>(input: D) -> Result<U, D::Error> {
    let value = Value::deserialize(input)?;
    let candidates: Vec<_> = candidates::<U>(&value).collect();
    if let [case] = candidates[..]
        && tag_of::<U>(&value).is_some()
    {
        return (case.read)(&value).map_err(de::Error::custom);
    }
    let scored = candidates.iter().filter_map(|case| Some(((case.fit)(&value, FIT_DEPTH)?, case)));
    let best = scored.min_by_key(|(misfit, _)| *misfit);
    Ok(best.and_then(|(_, case)| (case.read)(&value).ok()).unwrap_or_else(|| U::unlisted(value)))
}

/// Scores a value as its best case.
pub fn fit_union<U: Union>(value: &Value, depth: u8) -> Option<Misfit> {
    let Some(depth) = depth.checked_sub(1) else { return Some(Misfit::NONE) };
    candidates::<U>(value).filter_map(|case| (case.fit)(value, depth)).min()
}

/// Decodes one case.
pub fn read_case<T: DeserializeOwned>(value: &Value) -> Result<T, serde_json::Error> {
    T::deserialize(value)
}

fn tag_of<U: Union>(value: &Value) -> Option<&Value> {
    value.get(U::TAG?).filter(|tag| !tag.is_null())
}

/// A tag rules out every case that does not list it, so an unknown tag leaves none.
fn candidates<U: Union>(value: &Value) -> impl Iterator<Item = &'static Case<U>> {
    let tag = tag_of::<U>(value);
    U::CASES.iter().filter(move |case| {
        tag.is_none_or(|tag| tag.as_str().is_some_and(|tag| case.tags.contains(&tag)))
    })
}

/// Writes one case of a union.
#[derive(Debug)]
pub struct UnionWriter<S>(pub S);

impl<S: Serializer> UnionWriter<S> {
    /// Writes the case as it is.
    pub fn plain(self, case: &impl Serialize) -> Result<S::Ok, S::Error> {
        case.serialize(self.0)
    }

    /// Writes the case, adding its tag if the case does not carry one itself.
    pub fn tagged(self, field: &str, tag: &str, case: &impl Serialize) -> Result<S::Ok, S::Error> {
        let mut value = to_value(case).map_err(|cause| ser::Error::custom(cause.message))?;
        if let Value::Object(fields) = &mut value {
            fields.entry(field).or_insert_with(|| tag.into());
        }
        value.serialize(self.0)
    }
}

/// A value that is none of a union's listed cases. Users cannot build or match it.
#[derive(Clone, PartialEq, serde::Serialize)]
#[serde(transparent)]
pub struct UnlistedCase(pub Value);

impl UnlistedCase {
    /// The value's tag, or `""` if it has none.
    pub fn tag(&self, field: &str) -> &str {
        self.0.get(field).and_then(Value::as_str).unwrap_or_default()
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
