//! What a client is made of: settings, credentials, and what its clones share.

mod builder;
mod cache;
mod core;
mod credentials;
mod env;
mod hooks;
mod methods;
mod token;

pub use self::core::ClientCore;
pub(crate) use self::core::Shared;
pub use builder::{ApiClient, ClientBuilder};
pub(crate) use credentials::Authorizer;
pub use credentials::Credentials;
pub use hooks::Attempt;
pub(crate) use hooks::Hooks;
pub(crate) use token::{Bearer, no_token_within};
pub use token::{TemporaryError, Token};
