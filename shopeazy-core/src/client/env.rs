//! Settings from environment variables.

use std::env::{self, VarError};

use super::{ApiClient, Bearer, ClientBuilder};
use crate::cause::Cause;
use crate::error::Error;
use crate::transport::BaseUrl;

const BASE_URL: &str = "SHOPEAZY_BASE_URL";

impl<Client: ApiClient> ClientBuilder<Client> {
    #[doc(hidden)]
    pub fn __from_env(credential: &str) -> Result<Self, Error> {
        let builder = || {
            let token = read(credential)?;
            let token =
                token.ok_or_else(|| Cause::invalid_config(format!("{credential} is not set")))?;
            let token = token.into();
            Bearer::new(&token).map_err(|cause| blame(credential, cause))?;
            let builder = Self::__new(token.into());
            // An empty URL is refused, since falling back to the real shop could cost money.
            let Some(url) = read(BASE_URL)? else { return Ok(builder) };
            BaseUrl::parse(&url, true).map_err(|cause| blame(BASE_URL, cause))?;
            Ok(builder.base_url(url))
        };
        builder().map_err(|cause| Error::outside_call("reading the environment", cause))
    }
}

fn read(name: &str) -> Result<Option<String>, Cause> {
    match env::var(name) {
        Ok(value) => Ok(Some(value)),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => Err(Cause::invalid_config(format!("{name} is not UTF-8"))),
    }
}

fn blame(name: &str, cause: Cause) -> Cause {
    Cause::new(cause.kind, format!("in {name}, {}", cause.message))
}
