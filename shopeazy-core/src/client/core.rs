//! The whole state of a client: what its tenants share, and one owner's credentials.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use http::HeaderValue;

use super::{Authorizer, Bearer, Credentials};
use crate::cause::Cause;
use crate::clock::WallClock;
use crate::error::Error;
use crate::key::IdempotencyKey;
use crate::owner::{Api, Fingerprint, KeyScope};
use crate::retry::Places;
use crate::transport::{BaseUrl, Transport};

/// What tenants share. It holds no credential.
pub(crate) struct Shared {
    pub api: Api,
    pub base_url: BaseUrl,
    pub user_agent: HeaderValue,
    pub timeout: Duration,
    pub places: Places,
    pub transport: Box<dyn Transport>,
    pub clock: Box<dyn WallClock>,
}

/// What each `Client` wraps.
#[derive(Clone)]
pub struct ClientCore {
    pub(crate) shared: Arc<Shared>,
    pub(crate) authorizer: Arc<Authorizer>,
}

impl ClientCore {
    pub(crate) fn new(shared: Arc<Shared>, credentials: Credentials) -> Result<Self, Cause> {
        Ok(Self { shared, authorizer: Arc::new(Authorizer::new(credentials)?) })
    }

    /// The same settings and connections under other credentials.
    pub fn with_credentials(&self, credentials: Credentials) -> Result<Self, Error> {
        self.shared.places.note_tenant();
        Self::new(Arc::clone(&self.shared), credentials)
            .map_err(|cause| Error::outside_call("setting credentials", cause))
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
            owner: Fingerprint::new(&self.authorizer.identity(), key),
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
