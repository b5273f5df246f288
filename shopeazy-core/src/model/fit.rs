//! How well a JSON value suits a type, which picks the case of a union.
//!
//! Trying each case in turn would take the first that merely parses, and would take exponential
//! time on recursive unions. So cases are scored, a few levels deep, and only the best is decoded.

use std::collections::BTreeMap;
use std::ops::Add;
use std::sync::LazyLock;

use serde_json::{Map, Value};

use super::Nullable;
use super::decode::as_integer;
use crate::request::FilePart;
use crate::secret::Secret;

/// How loosely a type holds a value. Less is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Misfit(u32);

impl Misfit {
    /// The type describes the value exactly.
    pub const NONE: Self = Self(0);
    /// A narrower type could exist, as an enum is narrower than a string.
    const WIDE: Self = Self(1);
    const UNTYPED: Self = Self(2);
    /// An enum does not list the value.
    pub const UNLISTED_VALUE: Self = Self(3);
    const UNLISTED_FIELD: Self = Self(4);
}

impl Add for Misfit {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

/// A type that can be a union's case, or part of one.
pub trait Fit {
    /// `None` if the type cannot hold `value`. Looks `depth` more objects deep.
    fn fit(value: &Value, depth: u8) -> Option<Misfit>;
}

macro_rules! leaves {
    ($($leaf:ty: $test:ident => $misfit:ident,)*) => {$(
        impl Fit for $leaf {
            fn fit(value: &Value, _: u8) -> Option<Misfit> {
                value.$test().then_some(Misfit::$misfit)
            }
        }
    )*};
}

leaves! {
    (): is_null => NONE,
    bool: is_boolean => NONE,
    f64: is_number => WIDE,
    String: is_string => WIDE,
    Secret: is_string => WIDE,
    FilePart: is_object => WIDE,
}

macro_rules! integers {
    ($($integer:ty: $test:ident,)*) => {$(
        impl Fit for $integer {
            fn fit(value: &Value, _: u8) -> Option<Misfit> {
                // `1.0` is an integer too, but a float holds it better.
                let as_float = || as_integer::<Self>(value.as_f64()?).map(|_| Misfit::UNTYPED);
                value.$test().then_some(Misfit::NONE).or_else(as_float)
            }
        }
    )*};
}

integers! {
    i64: is_i64,
    u64: is_u64,
}

impl Fit for Value {
    fn fit(value: &Value, _: u8) -> Option<Misfit> {
        // As an object, it must lose to a struct that lists the same fields.
        let fields = value.as_object().map_or(0, Map::len);
        Some((0..fields).fold(Misfit::UNTYPED, |sum, _| sum + Misfit::UNTYPED))
    }
}

impl<T: Fit> Fit for Box<T> {
    fn fit(value: &Value, depth: u8) -> Option<Misfit> {
        T::fit(value, depth)
    }
}

impl<T: Fit> Fit for Option<T> {
    fn fit(value: &Value, depth: u8) -> Option<Misfit> {
        if value.is_null() { Some(Misfit::NONE) } else { T::fit(value, depth) }
    }
}

impl<T: Fit> Fit for Vec<T> {
    fn fit(value: &Value, depth: u8) -> Option<Misfit> {
        value
            .as_array()?
            .iter()
            .try_fold(Misfit::NONE, |sum, item| Some(sum + T::fit(item, depth)?))
    }
}

impl<T: Fit> Fit for BTreeMap<String, T> {
    fn fit(value: &Value, depth: u8) -> Option<Misfit> {
        let add = |sum, entry| Some(sum + Misfit::WIDE + T::fit(entry, depth)?);
        let (fields, misfit) = as_object(value)?;
        fields.values().try_fold(misfit, add)
    }
}

/// PHP writes an empty object as `[]`, which a list holds better.
fn as_object(value: &Value) -> Option<(&Map<String, Value>, Misfit)> {
    static EMPTY: LazyLock<Map<String, Value>> = LazyLock::new(Map::new);
    match value {
        Value::Object(fields) => Some((fields, Misfit::NONE)),
        Value::Array(items) if items.is_empty() => Some((&EMPTY, Misfit::UNLISTED_VALUE)),
        _ => None,
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Fit, $($rest: Fit),*> Fit for ($first, $($rest),*) {
            fn fit(value: &Value, depth: u8) -> Option<Misfit> {
                let mut items = value.as_array()?.iter();
                let sum = $first::fit(items.next()?, depth)? $(+ $rest::fit(items.next()?, depth)?)*;
                items.next().is_none().then_some(sum)
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);

/// Scores an object against a struct, field by field.
#[expect(missing_debug_implementations, reason = "its values must not be printed")]
pub struct Probe<'a> {
    fields: &'a Map<String, Value>,
    depth: u8,
    listed: usize,
    misfit: Misfit,
}

impl<'a> Probe<'a> {
    /// `None` unless `value` is an object.
    pub fn new(value: &'a Value, depth: u8) -> Option<Self> {
        let (fields, misfit) = as_object(value)?;
        Some(Self { fields, depth, listed: 0, misfit })
    }

    /// A field that must be there. The last argument only names the field's type.
    pub fn required<M, T: Fit>(self, name: &str, _: fn(&M) -> &T) -> Option<Self> {
        let value = self.fields.get(name)?;
        self.score(Some(value), T::fit)
    }

    /// A field that must be there, and may be `null`.
    pub fn or_null<M, T: Fit>(self, name: &str, field: fn(&M) -> &Option<T>) -> Option<Self> {
        self.required(name, field)
    }

    /// A field that may be absent or `null`.
    pub fn optional<M, T: Fit>(self, name: &str, _: fn(&M) -> &Option<T>) -> Option<Self> {
        let value = self.fields.get(name);
        self.score(value, Option::<T>::fit)
    }

    /// The same, for a field that tells the two apart.
    pub fn nullable<M, T: Fit>(self, name: &str, _: fn(&M) -> &Nullable<T>) -> Option<Self> {
        self.optional::<Option<T>, T>(name, |field| field)
    }

    /// A field with one allowed value, given as JSON. Any other value means another case.
    pub fn constant(&self, name: &str, json: &str) -> Option<()> {
        let Some(value) = self.fields.get(name).filter(|value| !value.is_null()) else {
            return Some(());
        };
        (serde_json::from_str::<Value>(json).ok()? == *value).then_some(())
    }

    /// The score, with the fields that the struct does not list.
    pub fn finish(self) -> Misfit {
        (self.listed..self.fields.len()).fold(self.misfit, |sum, _| sum + Misfit::UNLISTED_FIELD)
    }

    fn score(
        mut self,
        value: Option<&Value>,
        fit: fn(&Value, u8) -> Option<Misfit>,
    ) -> Option<Self> {
        self.listed += usize::from(value.is_some());
        if let Some((value, depth)) = value.zip(self.depth.checked_sub(1)) {
            self.misfit = self.misfit + fit(value, depth)?;
        }
        Some(self)
    }
}
