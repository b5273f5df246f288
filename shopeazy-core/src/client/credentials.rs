//! Tokens: fixed, or fetched before each attempt.

use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderValue;

use crate::cause::{Cause, ErrorKind};
use crate::clock::timeout;
use crate::secret::Secret;
use crate::transport::BoxFuture;

type BoxError = Box<dyn StdError + Send + Sync>;
type TokenFn = dyn Fn() -> BoxFuture<'static, Result<Secret, BoxError>> + Send + Sync;

/// How a client authenticates. A token converts into it; for one that expires, use
/// [`from_fn`](Self::from_fn).
#[derive(Clone)]
pub struct Credentials(Source<Secret>);

#[derive(Clone)]
enum Source<Token> {
    Fixed(Token),
    Fetched { owner: Arc<str>, fetch: Arc<TokenFn> },
}

impl Credentials {
    /// Asks `fetch` for the token before each attempt, inside that attempt's timeout. Nothing is
    /// cached, so `fetch` should keep a token while it is good. A 401 is never resent.
    ///
    /// `owner` names whoever owns the idempotency keys: a person or an OAuth connection. It must
    /// stay the same when the token changes, and differ between owners. A
    /// [`SavedCall`](crate::SavedCall) resumes only under the owner that saved it.
    ///
    /// On the storefront the owner is the store key itself, whatever `owner` says. A call in doubt
    /// stops if `fetch` gives another one. But **a call saved before its first send cannot know the
    /// store key**, and would write again if it were resumed under a new one. So give a plain store
    /// key to a storefront client whose calls you save.
    ///
    /// If `fetch` fails or takes too long, the call fails with [`ErrorKind::Credentials`], and
    /// `fetch`'s error is its `source`.
    ///
    #[doc = example!()]
    /// async fn fetch_token() -> Result<String, std::io::Error> {
    ///     Ok("sez_pub_current".to_owned())
    /// }
    ///
    /// let tenant = shop.with_credentials(Credentials::from_fn("store-17", fetch_token))?;
    /// tenant.orders().create(&input).await?;
    /// assert_eq!(fake.requests()[0].header("authorization"), Some("Bearer sez_pub_current"));
    /// # Ok(()) }
    /// ```
    pub fn from_fn<F, Fut, Token, E>(owner: impl Into<String>, fetch: F) -> Self
    where
        F: Fn() -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<Token, E>> + Send + 'static,
        Token: Into<Secret>,
        E: Into<Box<dyn StdError + Send + Sync>>,
    {
        let fetch: Arc<TokenFn> = Arc::new(move || {
            let token = fetch();
            Box::pin(async move { token.await.map(Into::into).map_err(Into::into) })
        });
        Self(Source::Fetched { owner: owner.into().into(), fetch })
    }
}

impl<Token: Into<Secret>> From<Token> for Credentials {
    fn from(token: Token) -> Self {
        Self(Source::Fixed(token.into()))
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

/// Credentials that have been checked.
pub(crate) struct Authorizer(Source<HeaderValue>);

impl Authorizer {
    pub(crate) fn new(credentials: Credentials) -> Result<Self, Cause> {
        match credentials.0 {
            Source::Fixed(token) => Ok(Self(Source::Fixed(bearer(&token)?))),
            Source::Fetched { owner, .. } if owner.is_empty() => {
                Err(Cause::new(ErrorKind::Credentials, "the name of the keys' owner is empty"))
            }
            Source::Fetched { owner, fetch } => Ok(Self(Source::Fetched { owner, fetch })),
        }
    }

    pub(crate) async fn header(&self) -> Result<HeaderValue, Cause> {
        match &self.0 {
            Source::Fixed(header) => Ok(header.clone()),
            Source::Fetched { fetch, .. } => bearer(&fetch().await.map_err(|error| {
                // Its message is not ours to print: it may quote a token.
                Cause::new(ErrorKind::Credentials, "the token function failed").with_source(error)
            })?),
        }
    }

    pub(crate) async fn header_within(&self, limit: Duration) -> Result<HeaderValue, Cause> {
        timeout(limit, self.header()).await.unwrap_or_else(|_| Err(no_token_within(limit)))
    }

    pub(crate) fn is_fetched(&self) -> bool {
        !matches!(self.0, Source::Fixed(_))
    }

    /// Tells owners apart. For a fixed token this is the token, so it is only ever stored hashed.
    pub(crate) fn identity(&self) -> Vec<u8> {
        match &self.0 {
            Source::Fixed(header) => header.as_bytes().to_vec(),
            Source::Fetched { owner, .. } => format!("Owner {owner}").into_bytes(),
        }
    }
}

pub(crate) fn no_token_within(limit: Duration) -> Cause {
    Cause::new(ErrorKind::Credentials, format!("the token function gave no token within {limit:?}"))
}

fn bearer(token: &Secret) -> Result<HeaderValue, Cause> {
    let token = token.expose();
    let refuse = |why: &str| Cause::new(ErrorKind::Credentials, format!("the token {why}"));
    match token.chars().find(|c| !c.is_ascii_graphic()) {
        None if token.is_empty() => Err(refuse("is empty")),
        None => {
            let mut header = HeaderValue::try_from(format!("Bearer {token}"))
                .map_err(|_| refuse("cannot be sent in a header"))?;
            header.set_sensitive(true);
            Ok(header)
        }
        Some('\n' | '\r') => Err(refuse("contains a newline")),
        Some(c) if c.is_whitespace() => Err(refuse("contains whitespace")),
        Some(_) => Err(refuse("contains a control or non-ASCII character")),
    }
}
