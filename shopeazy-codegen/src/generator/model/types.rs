//! The type of a field, case, argument or body.

use super::ModelId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Any,
    Null,
    Bool,
    Integer,
    Unsigned,
    Number,
    Text,
    Secret,
    /// `format: binary`, which is text anywhere but in a multipart body.
    Binary,
    File,
    OrNull(Box<Type>),
    List(Box<Type>),
    Map(Box<Type>),
    Boxed(Box<Type>),
    Tuple(Vec<Type>),
    Model(ModelId),
}

impl Type {
    pub fn or_null(self) -> Self {
        match self {
            Self::Any | Self::Null | Self::OrNull(_) => self,
            _ => Self::OrNull(Box::new(self)),
        }
    }

    pub fn without_null(&self) -> &Self {
        if let Self::OrNull(inner) = self { inner } else { self }
    }

    pub fn unboxed(&self) -> &Self {
        if let Self::Boxed(inner) = self { inner } else { self }
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text | Self::Secret | Self::Binary)
    }

    /// The model that this is, if it is one.
    pub fn model(&self) -> Option<ModelId> {
        if let Self::Model(id) = self.unboxed() { Some(*id) } else { None }
    }

    /// The types at the ends of this one's lists, maps and tuples.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::OrNull(inner) | Self::List(inner) | Self::Map(inner) | Self::Boxed(inner) => {
                inner.leaves()
            }
            Self::Tuple(items) => items.iter().flat_map(Self::leaves).collect(),
            _ => vec![self],
        }
    }

    pub fn change_leaves(&mut self, change: &mut impl FnMut(&mut Self)) {
        match self {
            Self::OrNull(inner) | Self::List(inner) | Self::Map(inner) | Self::Boxed(inner) => {
                inner.change_leaves(change);
            }
            Self::Tuple(items) => items.iter_mut().for_each(|item| item.change_leaves(change)),
            _ => change(self),
        }
    }
}
