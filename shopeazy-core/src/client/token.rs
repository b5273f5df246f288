//! What a token function gives: a token, or an error that may be temporary.

use std::error::Error as StdError;
use std::iter;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderValue;

use crate::cause::{Cause, ErrorKind};
use crate::secret::Secret;
use crate::transport::BoxFuture;

pub(super) type BoxError = Box<dyn StdError + Send + Sync>;

/// A token and how long it lasts.
///
/// It goes wherever credentials are taken. Only [`Credentials::cached`](crate::Credentials::cached)
/// can renew it, so elsewhere its lifetime is not used.
#[derive(Clone, Debug)]
#[must_use]
pub struct Token {
    pub(super) text: Secret,
    pub(super) lifetime: Duration,
}

impl Token {
    /// A token that is used until the server answers 401.
    pub fn new(token: impl Into<Secret>) -> Self {
        Self { text: token.into(), lifetime: Duration::MAX }
    }

    /// Says how long it lasts, as OAuth's `expires_in` does. That is counted from the start of the
    /// fetch.
    pub fn expires_in(self, lifetime: Duration) -> Self {
        Self { lifetime, ..self }
    }
}

impl From<Token> for Secret {
    fn from(token: Token) -> Self {
        token.text
    }
}

impl From<&Token> for Secret {
    fn from(token: &Token) -> Self {
        token.text.clone()
    }
}

/// Marks a token function's error as one that may pass, such as a 503 from your identity provider.
/// The call then advises [`Retry`](crate::Advice::Retry).
///
/// Return it as the error, or anywhere in the error's chain of sources.
///
#[doc = example!()]
/// let credentials = Credentials::cached("store-17", || async {
///     Err::<Token, _>(TemporaryError::new("the vault is restarting"))
/// });
/// let error = shop.with_credentials(credentials)?.orders().create(&input).await.unwrap_err();
/// assert_eq!((error.advice(), error.may_have_applied()), (Advice::Retry, false));
/// # Ok(()) }
/// ```
#[derive(Debug, thiserror::Error)]
#[error("a temporary failure")]
pub struct TemporaryError(#[source] TemporaryMarker);

/// A source of its own, so that it is found behind a wrapper that hides our type, as anyhow's does.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct TemporaryMarker(BoxError);

impl TemporaryError {
    /// Wraps your error.
    pub fn new(error: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        Self(TemporaryMarker(error.into()))
    }
}

/// The error's own message is not ours to print: it may quote a token.
pub(super) fn fetch_failed(error: BoxError) -> Cause {
    let mut chain = iter::successors(Some::<&dyn StdError>(&*error), |&error| error.source());
    let cause = if chain.any(<dyn StdError>::is::<TemporaryMarker>) {
        Cause::temporary
    } else {
        Cause::new
    };
    cause(ErrorKind::Credentials, "the token function failed").with_source(error)
}

/// A token that has been checked.
#[derive(Clone)]
pub(crate) struct Bearer {
    pub header: HeaderValue,
    /// Which of a cache's fetches gave it, since two may give the same text.
    pub serial: Option<u64>,
}

impl Bearer {
    pub(super) fn new(token: &Secret) -> Result<Self, Cause> {
        let token = token.expose();
        let refuse = |why: &str| Cause::new(ErrorKind::Credentials, format!("the token {why}"));
        match token.chars().find(|c| !c.is_ascii_graphic()) {
            None if token.is_empty() => Err(refuse("is empty")),
            None => {
                let mut header = HeaderValue::try_from(format!("Bearer {token}"))
                    .map_err(|_| refuse("cannot be sent in a header"))?;
                header.set_sensitive(true);
                Ok(Self { header, serial: None })
            }
            Some('\n' | '\r') => Err(refuse("contains a newline")),
            Some(c) if c.is_whitespace() => Err(refuse("contains whitespace")),
            Some(_) => Err(refuse("contains a control or non-ASCII character")),
        }
    }
}

pub(super) type Fetch<T> = Arc<dyn Fn() -> BoxFuture<'static, Result<T, Cause>> + Send + Sync>;

pub(crate) fn no_token_within(limit: Duration) -> Cause {
    let why = format!("the token function gave no token within {limit:?}");
    Cause::temporary(ErrorKind::Credentials, why)
}
