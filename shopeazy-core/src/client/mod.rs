//! What a client is made of: settings, credentials, and what its clones share.

mod builder;
mod core;
mod credentials;
mod methods;

pub use self::core::ClientCore;
pub(crate) use self::core::Shared;
pub use builder::{ApiClient, ClientBuilder};
pub use credentials::Credentials;
pub(crate) use credentials::{Authorizer, no_token_within};
