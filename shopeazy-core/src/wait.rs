//! What a call can wait for before a request, as a trace shows it.

use tracing::Span;

/// The target of all spans and events.
pub(crate) const TARGET: &str = "shopeazy";

#[derive(Clone, Copy)]
pub(crate) enum Wait {
    Pacer,
    Place,
    Token,
}

impl Wait {
    pub(crate) fn span(self) -> Span {
        let name = match self {
            Self::Pacer => "pacer",
            Self::Place => "place",
            Self::Token => "token",
        };
        tracing::info_span!(target: TARGET, "shopeazy.wait", shopeazy.waiting_for = name)
    }
}
