//! The small model of an API that OpenAPI 3.0 and 3.1 are both reduced to.

mod lists;
mod operations;
mod shapes;
mod types;

use std::fmt;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

pub use lists::*;
pub use operations::*;
pub use shapes::*;
pub use types::Type;

/// Which client is generated. It decides the key rule, and where the methods go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// The type that each of the storefront's resources has, by its method. Set by `name`.
    pub resource_types: IndexMap<String, String>,
    pub models: Models,
    pub webhooks: Vec<Webhook>,
    /// Types that are emitted even if nothing uses them.
    pub standalone: Vec<Type>,
    /// The models to emit, each with the resource whose file it goes in. Set by `settle`.
    pub emitted: Vec<(ModelId, String)>,
    pub examples: Vec<Example>,
    /// How many schemas declare a shape.
    pub shaped_schemas: usize,
    /// Where one of them became `serde_json::Value`.
    pub fallbacks: IndexSet<Note>,
    pub warnings: IndexSet<Note>,
    /// Each `$ref` that points to nothing. It is also a fallback or a warning.
    pub dangling: IndexSet<Note>,
    /// The pins that cannot be kept. Nothing is generated while there is one.
    pub conflicts: IndexSet<Note>,
    /// The places in the document that nothing read. Only for [`Purpose::Trial`].
    pub unused: Vec<String>,
}

impl Api {
    /// The bodies of errors and webhooks, which are in no method's signature.
    pub fn notices(&self) -> impl Iterator<Item = &Type> {
        let errors = self.operations.iter().flat_map(|operation| &operation.errors);
        errors
            .filter_map(|error| error.ty.as_ref())
            .chain(self.webhooks.iter().map(|hook| &hook.ty))
    }
}

/// What a document is read for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Code,
    /// Also gathers its examples, with a type for each, and notes what is not used.
    Trial,
}

/// A request that the server sends to the app.
pub struct Webhook {
    pub name: String,
    pub ty: Type,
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
    /// It is from the pin file, so no later step changes it.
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
        let responses = api.operations.iter().filter_map(Operation::received_type);
        api.models.reach(responses.chain(api.notices()), &mut received);
        Self { sent, received }
    }

    pub fn includes(&self, id: ModelId, flow: Flow) -> bool {
        match flow {
            Flow::Sent => self.sent.contains(&id),
            Flow::Received => self.received.contains(&id),
        }
    }
}
