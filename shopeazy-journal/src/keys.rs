//! Keys that outlive a lost commit.
//!
//! A key is an HMAC, under the journal's secret, of what it is for. Nobody can guess it, and a
//! journal that has lost its last commits makes the same one again, so the server replays or
//! refuses. How they are made is a stored format.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac_sha256::HMAC;
use serde::{Deserialize, Serialize};
use shopeazy_core::IdempotencyKey;

use crate::format::Digest;

/// Holds the journal's secret.
#[derive(Clone)]
pub(crate) struct Signer(Arc<str>);

/// What a name's key is for. Each number counts the keys before it.
pub(crate) enum Purpose {
    Order { number: u64 },
    Payment { number: u64 },
    Once { number: u64 },
    Latest { version: u64, forgotten: u64 },
}

/// Tells a changed request from the same one, and gives nothing of it away.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct RequestHash(Arc<str>);

impl Signer {
    pub(crate) fn new(secret: Arc<str>) -> Self {
        Self(secret)
    }

    pub(crate) fn key(&self, name: &str, purpose: Purpose) -> IdempotencyKey {
        // The name comes last, as it alone can hold a space.
        let text = match purpose {
            Purpose::Order { number } => format!("orders {number} {name}"),
            Purpose::Payment { number } => format!("payment {number} {name}"),
            Purpose::Once { number } => format!("once {number} {name}"),
            Purpose::Latest { version, forgotten: 0 } => format!("latest {version} {name}"),
            Purpose::Latest { version, forgotten } => {
                format!("latest {version}.{forgotten} {name}")
            }
        };
        let mac = HMAC::mac(text, &*self.0);
        uuid::Builder::from_custom_bytes(std::array::from_fn(|at| mac[at])).into_uuid().into()
    }

    pub(crate) fn hash(&self, digest: &Digest) -> RequestHash {
        let mac = HMAC::mac(format!("request {}", digest.as_str()), &*self.0);
        RequestHash(BASE64_STANDARD.encode(mac).into())
    }
}
