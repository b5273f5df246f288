//! Where a key means something: under one owner, at one API.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac_sha256::HMAC;
use serde::{Deserialize, Serialize};

/// ShopEazy's two APIs, whose keys are in separate namespaces. The names are part of stored
/// formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// For shoppers.
    Storefront,
    /// For the people who run a store.
    Merchant,
}

/// Tells the owners of a key apart without giving a credential away. It is part of stored formats.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fingerprint(Arc<str>);

impl Fingerprint {
    /// Salted with the key, so that records cannot be grouped by owner.
    pub(crate) fn new(identity: &[u8], key: &[u8]) -> Self {
        Self(BASE64_STANDARD.encode(HMAC::mac(identity, key)).into())
    }
}

/// The namespace in which the server keeps a key. Anywhere else, the same key is a new write.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeyScope {
    pub(crate) api: Api,
    pub(crate) base_url: Arc<str>,
    pub(crate) owner: Fingerprint,
}

impl KeyScope {
    /// The first part that is not the same, in words.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let parts = [
            (self.api != other.api, "API"),
            (self.base_url != other.base_url, "base URL"),
            (self.owner != other.owner, "owner"),
        ];
        parts.into_iter().find_map(|(differs, part)| differs.then_some(part))
    }
}
