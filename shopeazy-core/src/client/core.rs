//! The whole state of a client: what its tenants share, and one owner's credentials.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use http::HeaderValue;

use super::{Authorizer, Bearer, Credentials, Hooks};
use crate::cause::Cause;
use crate::clock::WallClock;
use crate::error::Error;
use crate::key::IdempotencyKey;
use crate::owner::{Api, Fingerprint, KeyScope};
use crate::retry::{Places, RetryPolicy};
use crate::transport::{BaseUrl, Transport};

/// What tenants share. It holds no credential.
pub(crate) struct Shared {
    pub api: Api,
    pub base_url: BaseUrl,
    pub user_agent: HeaderValue,
    pub timeout: Duration,
    pub hooks: Hooks,
    pub default_retry: Option<RetryPolicy>,
    pub shows_server_messages: bool,
    pub places: Places,
    pub transport: Box<dyn Transport>,
    pub clock: Box<dyn WallClock>,
}

/// What each `Client` wraps.
#[derive(Clone)]
pub struct ClientCore {
    pub(crate) shared: Arc<Shared>,
    pub(crate) authorizer: Arc<Authorizer>,
    /// A checkout has lent this client to its lookup. The checkout decides when to ask again, and
    /// it traces the lookup's errors, so the client has no default retry and shows no messages.
    pub(crate) is_for_lookup: bool,
}

impl ClientCore {
    pub(crate) fn new(shared: Arc<Shared>, credentials: Credentials) -> Result<Self, Cause> {
        Ok(Self {
            shared,
            authorizer: Arc::new(Authorizer::new(credentials)?),
            is_for_lookup: false,
        })
    }

    /// The same settings and connections under other credentials.
    pub fn with_credentials(&self, credentials: Credentials) -> Result<Self, Error> {
        self.shared.places.note_tenant();
        match Self::new(Arc::clone(&self.shared), credentials) {
            Ok(other) => Ok(Self { is_for_lookup: self.is_for_lookup, ..other }),
            Err(cause) => Err(Error::outside_call("setting credentials", cause)),
        }
    }

    pub(crate) fn default_retry(&self) -> Option<&RetryPolicy> {
        self.shared.default_retry.as_ref().filter(|_| !self.is_for_lookup)
    }

    pub(crate) fn shows_server_messages(&self) -> bool {
        self.shared.shows_server_messages && !self.is_for_lookup
    }

    pub(crate) fn now(&self) -> SystemTime {
        self.shared.clock.now()
    }

    pub(crate) fn bearer(&self) -> impl Future<Output = Result<Bearer, Cause>> {
        self.authorizer.bearer(&*self.shared.clock)
    }

    /// On the storefront the owner of a key is the store key itself. If a function gives that, the
    /// owner is not known until it has been asked.
    pub(crate) fn fetches_its_owner(&self) -> bool {
        self.shared.api == Api::Storefront && self.authorizer.is_fetched()
    }

    /// Where this client would send `key`, as far as that is known without fetching a token.
    pub(crate) fn scope(&self, key: &IdempotencyKey) -> KeyScope {
        KeyScope {
            api: self.shared.api,
            base_url: self.shared.base_url.as_str().into(),
            owner: Fingerprint::new(&self.authorizer.identity(), key.as_str().as_bytes()),
        }
    }
}

impl fmt::Debug for ClientCore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientCore")
            .field("base_url", &self.shared.base_url.as_str())
            .finish_non_exhaustive()
    }
}
