//! Structs, enums and unions: the types that need a name.

use std::ops::{Index, IndexMut};

use indexmap::IndexSet;
use serde_json::Value;

use super::{Docs, Name, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModelId(usize);

#[derive(Default)]
pub struct Models(Vec<Model>);

impl Models {
    pub fn add(&mut self, model: Model) -> ModelId {
        self.0.push(model);
        ModelId(self.0.len() - 1)
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = ModelId> + use<> {
        (0..self.0.len()).map(ModelId)
    }

    /// Adds to `seen` each model that `roots` lead to, and returns those that were new to it.
    pub fn reach<'a>(
        &'a self,
        roots: impl IntoIterator<Item = &'a Type>,
        seen: &mut IndexSet<ModelId>,
    ) -> Vec<ModelId> {
        let start = seen.len();
        seen.extend(roots.into_iter().flat_map(Type::leaves).filter_map(Type::model));
        let mut next = start;
        while let Some(&id) = seen.get_index(next) {
            seen.extend(self[id].types().flat_map(Type::leaves).filter_map(Type::model));
            next += 1;
        }
        seen[start..].iter().copied().collect()
    }

    /// The shape of the model that `ty` is, if it is one.
    pub fn shape_of(&self, ty: &Type) -> Option<&Shape> {
        ty.model().map(|id| &self[id].shape)
    }

    /// Whether `ty` is a JSON string.
    pub fn is_string(&self, ty: &Type) -> bool {
        ty.is_text() || matches!(self.shape_of(ty), Some(Shape::Enum(_)))
    }
}

impl Index<ModelId> for Models {
    type Output = Model;

    fn index(&self, id: ModelId) -> &Model {
        &self.0[id.0]
    }
}

impl IndexMut<ModelId> for Models {
    fn index_mut(&mut self, id: ModelId) -> &mut Model {
        &mut self.0[id.0]
    }
}

/// A type that Rust needs a name for.
#[derive(Clone, Debug)]
pub struct Model {
    pub name: Name,
    /// A JSON pointer into the document.
    pub place: String,
    pub docs: Docs,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Struct(Struct),
    Enum(Vec<EnumValue>),
    Union(Union),
}

impl Model {
    /// Whether a person named it, in the document's `components`.
    pub fn is_component(&self) -> bool {
        self.place.strip_prefix("#/components/schemas/").is_some_and(|name| !name.contains('/'))
    }

    pub fn fields(&self) -> &[Field] {
        if let Shape::Struct(shape) = &self.shape { &shape.fields } else { &[] }
    }

    pub fn field(&self, json: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.json == json)
    }

    pub fn cases(&self) -> &[Case] {
        if let Shape::Union(union) = &self.shape { &union.cases } else { &[] }
    }

    pub fn types(&self) -> impl Iterator<Item = &Type> {
        self.fields().iter().map(|field| &field.ty).chain(self.cases().iter().map(|case| &case.ty))
    }

    pub fn types_mut(&mut self) -> Vec<&mut Type> {
        match &mut self.shape {
            Shape::Struct(shape) => shape.fields.iter_mut().map(|f| &mut f.ty).collect(),
            Shape::Union(union) => union.cases.iter_mut().map(|c| &mut c.ty).collect(),
            Shape::Enum(_) => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Struct {
    pub fields: Vec<Field>,
    /// The JSON names of the arguments of `new`. Set by `settle`.
    pub new: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Name,
    pub json: String,
    pub docs: Docs,
    pub ty: Type,
    pub presence: Presence,
    pub access: Access,
    /// The values of its `const` or `enum`, if it has one.
    pub allowed: Vec<Value>,
    /// What `new` puts in a required field that has one allowed value.
    pub filled: Option<Value>,
    /// Hidden in `Debug`, although its type is not `Secret`.
    pub redacted: bool,
    /// Such as `uri` or `date-time`.
    pub format: Option<String>,
}

impl Field {
    pub fn new(json: &str, ty: Type, presence: Presence) -> Self {
        Self {
            name: Name::hint(json),
            json: json.to_owned(),
            docs: Docs::default(),
            ty,
            presence,
            access: Access::Both,
            allowed: Vec::new(),
            filled: None,
            redacted: false,
            format: None,
        }
    }

    pub fn is_url(&self) -> bool {
        matches!(self.format.as_deref(), Some("uri" | "url" | "uri-reference"))
    }

    /// Whether `null` is read, and is no error.
    pub fn takes_null(&self) -> bool {
        self.presence != Presence::Required || matches!(self.ty, Type::OrNull(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Required,
    /// `Option<T>`.
    Optional,
    /// `Nullable<T>`, which tells absent from `null`.
    Nullable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Both,
    ReadOnly,
    WriteOnly,
}

#[derive(Clone, Debug)]
pub struct EnumValue {
    pub name: Name,
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Union {
    pub tag: Tag,
    pub cases: Vec<Case>,
}

/// What names the case of a union.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Tag {
    #[default]
    None,
    /// The status of the response.
    Status,
    /// A field that every value must have.
    Discriminator(String),
    /// A field whose allowed values happen to tell the cases apart.
    Field(String),
}

impl Tag {
    pub fn field(&self) -> Option<&str> {
        match self {
            Self::Discriminator(field) | Self::Field(field) => Some(field),
            Self::None | Self::Status => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pub name: Name,
    pub ty: Type,
    pub tags: Vec<String>,
}
