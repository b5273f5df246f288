//! Operations, with their parameters, bodies and responses.

use super::{Docs, Listed, Name, Paging, Side, Type};

#[derive(Clone, Debug)]
pub struct Operation {
    /// In capitals.
    pub method: String,
    /// With the server's prefix.
    pub path: String,
    /// The document's `operationId`.
    pub id: Option<String>,
    pub tags: Vec<String>,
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
    pub response: Response,
    /// Of its first success, or the first that has a body. `None` if any 2xx will do.
    pub status: Option<u16>,
    pub errors: Vec<Failure>,
    /// Its only success is a redirect, which the clients never follow.
    pub only_redirects: bool,
    /// Stated by a pin, or else guessed.
    pub paging: Option<Paging>,
    pub listed: Option<Listed>,
}

/// A response that is not a success.
#[derive(Clone, Debug)]
pub struct Failure {
    pub status: String,
    pub description: String,
    pub ty: Option<Type>,
}

impl Operation {
    pub fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// Its method, after its resource on the storefront.
    pub fn full_name(&self, side: Side) -> String {
        match side {
            Side::Storefront => format!("{}.{}", self.resource.text, self.name.text),
            Side::Merchant => self.name.text.clone(),
        }
    }

    /// What errors, traces, saved calls and journals call it.
    pub fn label(&self, side: Side) -> String {
        self.full_name(side).replace("r#", "")
    }

    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.arguments.iter().chain(&self.optional)
    }

    pub fn sent_types(&self) -> impl Iterator<Item = &Type> {
        let arguments = self.arguments.iter().map(|argument| &argument.ty);
        arguments.chain(self.body.iter().filter_map(|body| body.ty.as_ref())).chain(&self.params)
    }

    pub fn received_type(&self) -> Option<&Type> {
        if let Response::Json(ty) = &self.response { Some(ty) } else { None }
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
    pub is_required: bool,
    /// It stands for a security scheme.
    pub is_credential: bool,
    pub allows_reserved: bool,
    /// Its default or its minimum, which for a page number is the first page.
    pub starts_at: Option<u64>,
}

impl Parameter {
    /// Text, of which nothing more is known.
    pub fn new(name: &str, location: Location) -> Self {
        Self {
            name: name.to_owned(),
            wire_name: name.to_owned(),
            location,
            style: Style::Joined(","),
            ty: Type::Text,
            docs: Docs::default(),
            is_required: true,
            is_credential: false,
            allows_reserved: false,
            starts_at: None,
        }
    }

    pub fn is_at(&self, location: Location, name: &str) -> bool {
        let ignores_case =
            location == Location::Header && self.wire_name.eq_ignore_ascii_case(name);
        self.location == location && (ignores_case || self.wire_name == name)
    }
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

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// `None` for bytes. `OrNull` for a body that can be left out.
    pub ty: Option<Type>,
    pub encoding: Encoding,
    /// Where it is not the usual one for the encoding.
    pub media_type: Option<String>,
    /// Of a multipart body: the fields that have a media type, each with it.
    pub part_types: Vec<(String, String)>,
    /// Of a form: the fields whose style is `deepObject`.
    pub deep_fields: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encoding {
    #[default]
    Json,
    Form,
    Multipart,
    Bytes,
}

#[derive(Clone, Debug)]
pub enum Response {
    Nothing,
    Bytes,
    Json(Type),
}
