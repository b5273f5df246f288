//! The hand-written part of the client. Its operations are in `generated`.

use shopeazy_core::__private::serde::de::DeserializeOwned;
use shopeazy_core::__private::{Api, Connection, FromConnection, Request, Value};

use crate::{
    Call, ClientBuilder, Credentials, Error, IntoIdempotencyKey, Method, RawCall, SavedCall,
};

/// A client of the Merchant API. Make one and clone it: clones share a pool of connections.
///
/// Every write takes a key, and one await sends one request unless you ask for `retry`.
///
/// ```
/// use merchant_client::models::ProductUpdate;
/// use merchant_client::{Client, new_idempotency_key};
///
/// # #[tokio::main] async fn main() -> Result<(), merchant_client::Error> {
/// # let fake = shopeazy_fake::FakeShopEazy::start().await;
/// let api = Client::builder("a-token").base_url(fake.url()).build()?;
/// let patch = ProductUpdate::new().title("Rooibos tea");
///
/// let product = api.update_product("store_1", "prod_1", &patch, new_idempotency_key()).await?;
/// assert_eq!(product.title.as_deref(), Some("Rooibos tea"));
/// # Ok(()) }
/// ```
///
/// A write without a key does not compile, whether it is generated or raw:
///
/// ```compile_fail,E0061
/// # fn f(api: merchant_client::Client, patch: merchant_client::models::ProductUpdate) {
/// let call = api.update_product("store_1", "prod_1", &patch);
/// # }
/// ```
///
/// ```compile_fail,E0599
/// # fn f(api: merchant_client::Client) {
/// let call = api.write_unkeyed(merchant_client::Method::POST, "/your/path");
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Client {
    pub(crate) connection: Connection,
}

impl Client {
    /// A client of `https://api.shopeazy.co`, given a token or [`Credentials`].
    ///
    /// **Assumed:** that the Merchant API is on this host, and takes a bearer token.
    ///
    /// # Errors
    ///
    /// As for [`ClientBuilder::build`](shopeazy_core::ClientBuilder::build).
    pub fn new(token: impl Into<Credentials>) -> Result<Self, Error> {
        Self::builder(token).build()
    }

    /// Starts a client with other settings, such as a base URL or timeout.
    pub fn builder(token: impl Into<Credentials>) -> ClientBuilder {
        ClientBuilder::__new(token.into())
    }

    /// A client for another merchant, with the same settings and the same pool. Neither client
    /// ever sends the other's token.
    ///
    /// # Errors
    ///
    /// [`Credentials`](crate::ErrorKind::Credentials) for a malformed token or an empty owner.
    pub fn with_credentials(&self, token: impl Into<Credentials>) -> Result<Self, Error> {
        self.connection.with_credentials(token.into()).map(Self::from_connection)
    }

    /// Takes up a [`SavedCall`], whose answer is a `T`. The call starts in doubt.
    ///
    /// With a plain token, the owner is that very token. If it may change before you resume, use
    /// [`Credentials::from_fn`] when you save.
    pub fn resume<T: DeserializeOwned>(&self, saved: SavedCall) -> Call<T> {
        self.connection.resume(saved)
    }

    /// A GET of an endpoint that the spec lacks. `path` may hold `{name}` placeholders, and cannot
    /// leave the base URL.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), merchant_client::Error> {
    /// # let fake = shopeazy_fake::FakeShopEazy::start().await;
    /// # let api = merchant_client::Client::builder("a-token").base_url(fake.url()).build()?;
    /// let path = "/v1/stores/store_1/products/{id}";
    /// let product = api.get(path).path_param("id", "tea/green").await?;
    /// assert_eq!(product["id"], "tea/green");
    /// # Ok(()) }
    /// ```
    pub fn get(&self, path: impl AsRef<str>) -> RawCall<Value> {
        self.connection.raw_call(Request::raw_read(path.as_ref()))
    }

    /// A write to an endpoint that the spec lacks. GET is refused.
    pub fn write(
        &self,
        method: Method,
        path: impl AsRef<str>,
        key: impl IntoIdempotencyKey,
    ) -> RawCall<Value> {
        self.connection.raw_call(Request::raw_keyed_write(method, path.as_ref(), key))
    }
}

#[doc(hidden)]
impl FromConnection for Client {
    const API: Api = Api::Merchant;

    fn from_connection(connection: Connection) -> Self {
        Self { connection }
    }
}
