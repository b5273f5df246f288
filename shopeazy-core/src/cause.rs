//! What went wrong, before it is known what that means for the call.

use std::borrow::Cow;
use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;

use crate::conflict::Conflict;

/// The kind of an [`Error`](crate::Error). To decide what to do, use its
/// [`advice`](crate::Error::advice) instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting of the client's builder is not usable. A call fails with this if the server's
    /// certificate is not trusted, or a proxy wants credentials before it connects.
    InvalidConfig,
    /// The idempotency key is malformed. Nothing was sent.
    InvalidKey,
    /// The call was built wrongly, or its key belongs to another client or store key. This
    /// attempt sent nothing.
    InvalidRequest,
    /// The token is malformed, or the token function failed or took too long.
    Credentials,
    /// No connection could be made.
    Connect,
    /// The attempt ran out of time, or the call did while it waited for its turn.
    Timeout,
    /// The connection broke.
    Transport,
    /// The server answered with a status other than 2xx.
    Api,
    /// The server answered 2xx, with a body of the wrong shape or over the size limit.
    Decode,
    /// The server may have forgotten the key, so the call is no longer sent.
    KeyExpired,
    /// A journal's database could not be read or written.
    Storage,
    /// A checkout's lookup failed, panicked or took too long.
    Lookup,
}

/// A kind with its explanation, which holds no secret.
#[derive(Clone, Debug)]
pub struct Cause {
    pub(crate) kind: ErrorKind,
    pub(crate) message: Cow<'static, str>,
    pub(crate) source: Option<Arc<dyn StdError + Send + Sync>>,
    /// The cause held the request back, and may well have passed by the next attempt.
    pub(crate) is_temporary: bool,
    pub(crate) conflict: Option<Conflict>,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Cause {
    /// `message` is a clause, such as "the connection broke".
    pub fn new(kind: ErrorKind, message: impl Into<Cow<'static, str>>) -> Self {
        let message = message.into();
        Self { kind, message, source: None, is_temporary: false, conflict: None }
    }

    /// A mistake of the caller's.
    pub fn invalid_request(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::InvalidRequest, message)
    }

    /// A request that must not be sent, for what has gone before it.
    pub fn conflict(conflict: Conflict, message: impl Into<Cow<'static, str>>) -> Self {
        Self { conflict: Some(conflict), ..Self::invalid_request(message) }
    }

    /// A setting that cannot be used.
    pub fn invalid_config(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::InvalidConfig, message)
    }

    /// A hold-up before the request, after which the same call is worth sending again.
    pub fn temporary(kind: ErrorKind, message: impl Into<Cow<'static, str>>) -> Self {
        Self { is_temporary: true, ..Self::new(kind, message) }
    }

    /// Keeps the error behind this one.
    #[must_use]
    pub fn with_source(mut self, source: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        self.source = Some(source.into().into());
        self
    }
}
