//! What a call can wait for before a request.

use tracing::Span;

use crate::cause::{Cause, ErrorKind};

/// The target of all spans and events.
pub(crate) const TARGET: &str = "shopeazy";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wait {
    Pacer,
    Place,
    Token,
}

impl Wait {
    /// Why a call was given up during this wait.
    pub(crate) fn ran_out(self) -> Cause {
        let awaited = match self {
            Self::Pacer => "its turn under the server's rate limit",
            Self::Place => "a place among the requests in flight",
            Self::Token => "its token",
        };
        let why = format!(
            "the request was not sent, as it ran short of time while it waited for {awaited}"
        );
        Cause::temporary(ErrorKind::Timeout, why)
    }

    pub(crate) fn span(self) -> Span {
        let name = match self {
            Self::Pacer => "pacer",
            Self::Place => "place",
            Self::Token => "token",
        };
        tracing::info_span!(target: TARGET, "shopeazy.wait", shopeazy.waiting_for = name)
    }
}
