//! Whose calls these are: a token that is fixed, fetched before each attempt, or cached.

use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;

use tracing::Instrument;

use super::cache::Cache;
use super::token::{BoxError, Fetch, fetch_failed};
use super::{Bearer, Token};
use crate::cause::{Cause, ErrorKind};
use crate::clock::WallClock;
use crate::retry::Tenant;
use crate::secret::Secret;
use crate::wait::Wait;

/// How a client authenticates. A token converts into it; for one that expires, use
/// [`cached`](Self::cached).
///
/// Clones share the cached token, and take turns when the server limits their rate.
#[derive(Clone)]
pub struct Credentials {
    source: Source<Secret>,
    tenant: Arc<Tenant>,
}

#[derive(Clone)]
enum Source<Fixed> {
    Fixed(Fixed),
    Fetched { owner: Arc<str>, by: Fetcher },
}

#[derive(Clone)]
enum Fetcher {
    EachAttempt(Fetch<Secret>),
    Cached(Arc<Cache>),
}

impl Credentials {
    /// Keeps the [`Token`] that `fetch` gives, and renews it shortly before it expires.
    ///
    /// One fetch runs at a time, for up to a minute, and goes on if its caller is dropped. A failed
    /// renewal keeps a token that is still valid. A 401 drops the token that got it, and the
    /// error then advises [`Retry`](crate::Advice::Retry), except for an unkeyed write in doubt. With
    /// [`retry`](crate::Call::retry) the call is resent once, under the same key.
    ///
    /// If new tokens keep getting 401, the next is fetched after a second, and then less often, down
    /// to twice a minute. Calls use the old token meanwhile. Fetches that keep failing, as for a
    /// revoked grant, slow down in the same way, and calls meanwhile get the last error. After a
    /// [`TemporaryError`](crate::TemporaryError) the pause is at most a second.
    ///
    /// `owner`, and errors, are as for [`from_fn`](Self::from_fn).
    ///
    #[doc = example!()]
    /// async fn fetch_token() -> Result<String, std::io::Error> {
    ///     Ok("sez_pub_current".to_owned())
    /// }
    ///
    /// let credentials = Credentials::cached("store-17", || async {
    ///     let token = Token::new(fetch_token().await?);
    ///     Ok::<_, std::io::Error>(token.expires_in(Duration::from_secs(3600)))
    /// });
    /// shop.with_credentials(credentials)?.orders().create(&input).await?;
    /// assert_eq!(fake.requests()[0].header("authorization"), Some("Bearer sez_pub_current"));
    /// # Ok(()) }
    /// ```
    pub fn cached<F, Fut, E>(owner: impl Into<String>, fetch: F) -> Self
    where
        F: Fn() -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<Token, E>> + Send + 'static,
        E: Into<Box<dyn StdError + Send + Sync>>,
    {
        Self::fetched(owner.into(), Fetcher::Cached(Arc::new(Cache::new(boxed(fetch)))))
    }

    /// Asks `fetch` for the token before each attempt, inside that attempt's timeout. Nothing is
    /// cached, so `fetch` should keep a token while it is good. A 401 is never resent.
    ///
    /// `owner` names whoever owns the idempotency keys: a person or an OAuth connection. It must
    /// stay the same when the token changes, and differ between owners. A
    /// [`SavedCall`](crate::SavedCall) resumes only under the owner that saved it.
    ///
    /// On the storefront the owner is the store key itself, whatever `owner` says. A call in doubt
    /// stops if `fetch` gives another one. For that reason a call cannot be [saved](crate::Call::save)
    /// before its first send, when its store key is not yet known.
    ///
    /// If `fetch` fails or takes too long, the call fails with [`ErrorKind::Credentials`], and
    /// `fetch`'s error is its `source`. After a timeout or a
    /// [`TemporaryError`](crate::TemporaryError), the advice is `Retry`.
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
        Self::fetched(owner.into(), Fetcher::EachAttempt(boxed(fetch)))
    }

    fn fetched(owner: String, by: Fetcher) -> Self {
        Self { source: Source::Fetched { owner: owner.into(), by }, tenant: Arc::default() }
    }
}

fn boxed<T, Fut, Given, E>(fetch: impl Fn() -> Fut + Send + Sync + 'static) -> Fetch<T>
where
    Fut: Future<Output = Result<Given, E>> + Send + 'static,
    Given: Into<T>,
    E: Into<BoxError>,
{
    Arc::new(move || {
        let token = fetch();
        Box::pin(async { token.await.map(Into::into).map_err(|error| fetch_failed(error.into())) })
    })
}

impl<Token: Into<Secret>> From<Token> for Credentials {
    fn from(token: Token) -> Self {
        Self { source: Source::Fixed(token.into()), tenant: Arc::default() }
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

/// Credentials that have been checked.
pub(crate) struct Authorizer {
    source: Source<Bearer>,
    pub tenant: Arc<Tenant>,
}

impl Authorizer {
    pub(crate) fn new(Credentials { source, tenant }: Credentials) -> Result<Self, Cause> {
        let source = match source {
            Source::Fixed(token) => Source::Fixed(Bearer::new(&token)?),
            Source::Fetched { owner, .. } if owner.is_empty() => {
                let why = "the name of the keys' owner is empty";
                return Err(Cause::new(ErrorKind::Credentials, why));
            }
            Source::Fetched { owner, by } => Source::Fetched { owner, by },
        };
        Ok(Self { source, tenant })
    }

    pub(crate) async fn bearer(&self, clock: &dyn WallClock) -> Result<Bearer, Cause> {
        match &self.source {
            Source::Fixed(bearer) => Ok(bearer.clone()),
            Source::Fetched { by: Fetcher::Cached(cache), .. } => cache.bearer(clock.now()).await,
            Source::Fetched { by: Fetcher::EachAttempt(fetch), .. } => {
                Bearer::new(&fetch().instrument(Wait::Token.span()).await?)
            }
        }
    }

    /// Notes that the cached token with this serial got a 401. Says whether the next attempt would
    /// have another.
    pub(crate) fn reject(&self, serial: u64) -> bool {
        matches!(&self.source, Source::Fetched { by: Fetcher::Cached(cache), .. } if cache.reject(serial))
    }

    pub(crate) fn fixed(&self) -> Option<Bearer> {
        match &self.source {
            Source::Fixed(bearer) => Some(bearer.clone()),
            Source::Fetched { .. } => None,
        }
    }

    pub(crate) fn is_fetched(&self) -> bool {
        !matches!(self.source, Source::Fixed(_))
    }

    /// Tells owners apart. For a fixed token this is the token, so it is only ever stored hashed.
    pub(crate) fn identity(&self) -> Vec<u8> {
        match &self.source {
            Source::Fixed(bearer) => bearer.header.as_bytes().to_vec(),
            Source::Fetched { owner, .. } => format!("Owner {owner}").into_bytes(),
        }
    }
}
