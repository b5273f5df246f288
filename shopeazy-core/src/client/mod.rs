//! What a client is made of: a base URL, a pool of connections and credentials.

mod base_url;
mod builder;
mod connection;
mod credentials;
mod http;
mod network;

pub(crate) use base_url::BaseUrl;
pub use builder::{ClientBuilder, FromConnection};
pub(crate) use connection::Pool;
pub use connection::{Api, Connection};
pub(crate) use credentials::Authorizer;
pub use credentials::Credentials;
pub(crate) use network::{Answer, BoxFuture, Network};
