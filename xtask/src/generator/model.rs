//! The small model of an API that OpenAPI 3.0 and 3.1 are both reduced to.

use std::fmt;
use std::ops::{Index, IndexMut};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Which client is generated. It decides the key rule, and where the methods go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Side {
    Storefront,
    Merchant,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Storefront, Self::Merchant];

    pub fn name(self) -> &'static str {
        match self {
            Self::Storefront => "storefront",
            Self::Merchant => "merchant",
        }
    }
}

pub struct Api {
    pub side: Side,
    pub operations: Vec<Operation>,
    pub models: Models,
    /// Types that are emitted even if no operation uses them, such as the bodies of webhooks.
    pub standalone: Vec<Type>,
    /// The models to emit, each with the resource whose file it goes in. Set by `settle`.
    pub emitted: Vec<(ModelId, String)>,
    pub examples: Vec<Example>,
    /// How many schemas declare a shape.
    pub shaped_schemas: usize,
    /// Where one of them became `serde_json::Value`.
    pub fallbacks: IndexSet<Note>,
    pub warnings: IndexSet<Note>,
}

/// Something to say about a place in the document.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    pub place: String,
    pub text: String,
}

impl Note {
    pub fn new(place: impl Into<String>, text: impl Into<String>) -> Self {
        Self { place: place.into(), text: text.into() }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.text)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Docs {
    /// The document's own Markdown, which is not yet safe to emit.
    pub text: String,
    pub assumed: bool,
    pub deprecated: bool,
}

/// The document's words until `name` has run, and a Rust identifier from then on.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    /// A pinned item has been released: no later step changes its name or type.
    pub pinned: bool,
}

impl Name {
    pub fn hint(text: impl Into<String>) -> Self {
        Self { text: text.into(), pinned: false }
    }

    pub fn pinned(text: impl Into<String>) -> Self {
        Self { text: text.into(), pinned: true }
    }
}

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

    /// The types that are not pinned, and so may still change.
    pub fn open_types(&mut self) -> Vec<&mut Type> {
        match &mut self.shape {
            Shape::Struct(shape) => {
                shape.fields.iter_mut().filter(|f| !f.name.pinned).map(|f| &mut f.ty).collect()
            }
            Shape::Union(union) => {
                union.cases.iter_mut().filter(|c| !c.name.pinned).map(|c| &mut c.ty).collect()
            }
            Shape::Enum(_) => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Struct {
    pub fields: Vec<Field>,
    /// The JSON names of the arguments of `new`. Set by a pin, or else by `settle`.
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
        }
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tag {
    #[default]
    None,
    /// The status of the answer.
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

#[derive(Clone, Debug)]
pub struct Operation {
    /// In capitals.
    pub method: String,
    /// With the server's prefix.
    pub path: String,
    pub resource: Name,
    pub name: Name,
    pub docs: Docs,
    pub safety: Safety,
    /// The method's arguments before the body: the path's in order, then the required others.
    pub arguments: Vec<Parameter>,
    /// The other parameters, whose `name` is that of their field in `params`.
    pub optional: Vec<Parameter>,
    pub params: Option<Type>,
    pub body: Option<Body>,
    pub answer: Answer,
}

impl Operation {
    pub fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// What errors and traces call it.
    pub fn label(&self, side: Side) -> String {
        let label = match side {
            Side::Storefront => format!("{}.{}", self.resource.text, self.name.text),
            Side::Merchant => self.name.text.clone(),
        };
        label.replace("r#", "")
    }

    pub fn sent_types(&self) -> impl Iterator<Item = &Type> {
        let arguments = self.arguments.iter().map(|argument| &argument.ty);
        arguments.chain(self.body.iter().filter_map(|body| body.ty.as_ref())).chain(&self.params)
    }

    pub fn types_mut(&mut self) -> impl Iterator<Item = &mut Type> {
        let arguments = self.arguments.iter_mut().map(|argument| &mut argument.ty);
        let body = self.body.iter_mut().filter_map(|body| body.ty.as_mut());
        let answer = if let Answer::Json(ty) = &mut self.answer { Some(ty) } else { None };
        arguments.chain(body).chain(&mut self.params).chain(answer)
    }

    pub fn received_type(&self) -> Option<&Type> {
        if let Answer::Json(ty) = &self.answer { Some(ty) } else { None }
    }
}

/// The path with the names of its placeholders left out, since documents disagree on them.
pub fn path_pattern(path: &str) -> String {
    let parts = path.split('{').map(|part| part.find('}').map_or(part, |end| &part[end..]));
    parts.collect::<Vec<_>>().join("{")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safety {
    Read,
    KeyedWrite,
    UnkeyedWrite,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    /// A Rust name for an argument, and a JSON name for an optional parameter.
    pub name: String,
    pub wire_name: String,
    pub location: Location,
    pub style: Style,
    pub ty: Type,
    pub docs: Docs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Path,
    Query,
    Header,
    Cookie,
}

impl Location {
    pub const ALL: [Self; 4] = [Self::Path, Self::Query, Self::Header, Self::Cookie];

    pub fn name(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Query => "query",
            Self::Header => "header",
            Self::Cookie => "cookie",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Style {
    Exploded,
    Deep,
    Joined(&'static str),
    Json,
}

#[derive(Clone, Debug)]
pub struct Body {
    /// `None` for bytes. `OrNull` for a body that can be left out.
    pub ty: Option<Type>,
    pub encoding: Encoding,
    /// Where it is not the usual one for the encoding.
    pub media_type: Option<String>,
    pub required: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encoding {
    Json,
    Form,
    Multipart,
    Bytes,
}

#[derive(Clone, Debug)]
pub enum Answer {
    Nothing,
    Bytes,
    Json(Type),
}

/// Which way a value travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flow {
    Sent,
    Received,
}

pub struct Example {
    pub place: String,
    pub value: Value,
    pub schema_place: String,
    pub flow: Option<Flow>,
    pub ty: Type,
}

/// The models that travel each way.
pub struct Usage {
    sent: IndexSet<ModelId>,
    received: IndexSet<ModelId>,
}

impl Usage {
    pub fn of(api: &Api) -> Self {
        let (mut sent, mut received) = Default::default();
        api.models.reach(api.operations.iter().flat_map(Operation::sent_types), &mut sent);
        api.models.reach(api.operations.iter().filter_map(Operation::received_type), &mut received);
        Self { sent, received }
    }

    pub fn includes(&self, id: ModelId, flow: Flow) -> bool {
        match flow {
            Flow::Sent => self.sent.contains(&id),
            Flow::Received => self.received.contains(&id),
        }
    }
}
