//! A field that can be left out, or sent as `null`.

/// An optional field of a request that also takes `null`. A server usually reads "left out" as
/// "keep it" and `null` as "clear it".
///
/// A model's setter takes an `Option`: `None` sends `null`. To leave the field out, do not set it.
///
/// ```
/// use shopeazy_core::Nullable;
///
/// assert_eq!(Nullable::<u8>::default(), Nullable::Absent);
/// assert_eq!(Nullable::<u8>::from(None), Nullable::Null);
/// assert_eq!(Nullable::from(Some(3)).value(), Some(&3));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Nullable<T> {
    /// Left out.
    #[default]
    Absent,
    /// Sent as `null`.
    Null,
    /// Sent with this value.
    Value(T),
}

impl<T> Nullable<T> {
    /// The value, if there is one.
    pub fn value(&self) -> Option<&T> {
        match self {
            Self::Value(value) => Some(value),
            Self::Absent | Self::Null => None,
        }
    }
}

impl<T> From<Option<T>> for Nullable<T> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Self::Value)
    }
}
