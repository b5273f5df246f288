//! Enums that accept values which the spec does not list.

/// The text of an unlisted enum value. Users cannot build or match it, so their code keeps its
/// meaning when the value gains a variant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UnlistedText(Box<str>);

impl UnlistedText {
    /// Keeps `text`.
    pub fn new(text: &str) -> Self {
        Self(text.into())
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Gives an enum with an `Unlisted` case its conversions to and from text.
#[doc(hidden)]
#[macro_export]
macro_rules! __open_enum {
    ($name:ident { $($variant:ident: $text:literal;)* }) => {
        impl $name {
            /// The value as the server spells it, also when this release does not list it.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $text,)*
                    Self::Unlisted(text) => text.as_str(),
                }
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                match text {
                    $($text => Self::$variant,)*
                    _ => Self::Unlisted($crate::__private::UnlistedText::new(text)),
                }
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self::from(text.as_str())
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl $crate::__private::serde::Serialize for $name {
            fn serialize<S: $crate::__private::serde::Serializer>(
                &self,
                serializer: S,
            ) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> $crate::__private::serde::Deserialize<'de> for $name {
            fn deserialize<D: $crate::__private::serde::Deserializer<'de>>(
                deserializer: D,
            ) -> Result<Self, D::Error> {
                <String as $crate::__private::serde::Deserialize>::deserialize(deserializer)
                    .map(Self::from)
            }
        }

        $crate::__decode_by_serde!($name);

        impl $crate::__private::Tag for $name {
            fn text(&self) -> Option<&str> {
                Some(self.as_str())
            }
        }

        impl $crate::__private::Fit for $name {
            fn fit(value: &$crate::__private::Value, _: u8) -> Option<$crate::__private::Misfit> {
                Some(match Self::from(value.as_str()?) {
                    Self::Unlisted(_) => $crate::__private::Misfit::UNLISTED_VALUE,
                    _ => $crate::__private::Misfit::NONE,
                })
            }
        }
    };
}
