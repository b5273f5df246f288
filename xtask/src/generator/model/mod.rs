//! The small model of an API that OpenAPI 3.0 and 3.1 are both reduced to.

mod operations;
mod shapes;
mod types;

use std::fmt;

use indexmap::IndexSet;
use serde_json::Value;

pub use operations::*;
pub use shapes::*;
pub use types::Type;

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
