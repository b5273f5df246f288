//! A pool with one owner's credentials: the whole state of a client.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderValue;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Authorizer, BaseUrl, Credentials, Network};
use crate::call::Decoder;
use crate::error::{Cause, Error};
use crate::request::Request;
use crate::{Call, RawCall, SavedCall};

/// ShopEazy's two APIs, whose keys are in separate namespaces. The names are stored in saved calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// For shoppers.
    Storefront,
    /// For the people who run a store.
    Merchant,
}

/// What tenants share. It holds no credential.
pub(crate) struct Pool {
    pub api: Api,
    pub base_url: BaseUrl,
    pub user_agent: HeaderValue,
    pub timeout: Duration,
    pub network: Box<dyn Network>,
}

/// Turns described requests into calls.
#[derive(Clone)]
pub struct Connection {
    pub(crate) pool: Arc<Pool>,
    pub(crate) authorizer: Arc<Authorizer>,
}

impl Connection {
    pub(crate) fn new(pool: Arc<Pool>, credentials: Credentials) -> Result<Self, Cause> {
        Ok(Self { pool, authorizer: Arc::new(Authorizer::new(credentials)?) })
    }

    /// The same pool under other credentials.
    pub fn with_credentials(&self, credentials: Credentials) -> Result<Self, Error> {
        Self::new(Arc::clone(&self.pool), credentials)
            .map_err(|cause| Error::outside_call("setting credentials", cause))
    }

    /// A call of a generated operation.
    pub fn call<T>(&self, request: Request, decoder: Decoder<T>) -> Call<T> {
        Call::new(self.clone(), request, decoder)
    }

    /// A call of an endpoint that the spec lacks.
    pub fn raw_call(&self, request: Request) -> RawCall<Value> {
        Call::new(self.clone(), request, Decoder::json())
    }

    /// A saved call, in doubt.
    pub fn resume<T: DeserializeOwned>(&self, saved: SavedCall) -> Call<T> {
        Call::resumed(self.clone(), saved)
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection")
            .field("base_url", &self.pool.base_url.as_str())
            .finish_non_exhaustive()
    }
}
