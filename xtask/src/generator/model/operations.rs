//! Operations, with their parameters, bodies and answers.

use super::{Docs, Name, Side, Type};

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

    /// Its method, after its resource on the storefront.
    pub fn full_name(&self, side: Side) -> String {
        match side {
            Side::Storefront => format!("{}.{}", self.resource.text, self.name.text),
            Side::Merchant => self.name.text.clone(),
        }
    }

    /// What errors and traces call it.
    pub fn label(&self, side: Side) -> String {
        self.full_name(side).replace("r#", "")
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
