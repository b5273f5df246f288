//! A span for each action, around those of its calls.

use tracing::Span;
use tracing::field::Empty;

pub(crate) const OUTCOME: &str = "shopeazy.outcome";

pub(crate) fn span(method: &'static str, name: &str) -> Span {
    tracing::info_span!(
        target: "shopeazy",
        "shopeazy.journal",
        otel.name = method,
        // Escaped, since a name may hold anything.
        shopeazy.name = %name.escape_debug(),
        shopeazy.outcome = Empty,
    )
}
