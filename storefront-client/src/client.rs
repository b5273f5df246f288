//! The hand-written part of the client. Its operations are in `generated`.

use shopeazy_core::__private::serde::de::DeserializeOwned;
use shopeazy_core::__private::{Api, Connection, FromConnection, Request, Value};

use crate::{
    Call, ClientBuilder, Credentials, Error, IntoIdempotencyKey, Method, RawCall, SavedCall,
};

/// A client of the Storefront API. Make one and clone it: clones share a pool of connections.
///
/// Each call of a keyed write takes a fresh key, which protects that call's retries. A shopper's
/// double tap is two calls, so give both the key of the checkout form:
///
/// ```
/// use storefront_client::models::{Customer, NewOrder, OrderLine};
/// use storefront_client::{Client, new_idempotency_key};
///
/// # #[tokio::main] async fn main() -> Result<(), storefront_client::Error> {
/// # let fake = shopeazy_fake::FakeShopEazy::start().await;
/// let shop = Client::builder("sez_pub_test").base_url(fake.url()).build()?;
/// let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
/// let form_key = new_idempotency_key();
///
/// let first = shop.orders().create(&input).idempotency_key(&form_key).await?;
/// let second = shop.orders().create(&input).idempotency_key(&form_key).await?;
/// assert_eq!(first.id, second.id);
/// # Ok(()) }
/// ```
///
/// A generated operation's body is fixed by its argument. Only a raw call has `json`:
///
/// ```compile_fail,E0599
/// # fn f(shop: storefront_client::Client, a: storefront_client::models::NewOrder) {
/// let call = shop.orders().create(&a).json(&a);
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Client {
    pub(crate) connection: Connection,
}

impl Client {
    /// A client of `https://api.shopeazy.co`, given the store key or [`Credentials`].
    ///
    /// # Errors
    ///
    /// As for [`ClientBuilder::build`](shopeazy_core::ClientBuilder::build).
    pub fn new(store_key: impl Into<Credentials>) -> Result<Self, Error> {
        Self::builder(store_key).build()
    }

    /// Starts a client with other settings, such as a base URL or timeout.
    pub fn builder(store_key: impl Into<Credentials>) -> ClientBuilder {
        ClientBuilder::__new(store_key.into())
    }

    /// A client for another store, with the same settings and the same pool.
    ///
    /// # Errors
    ///
    /// [`Credentials`](crate::ErrorKind::Credentials) for a malformed store key.
    pub fn with_credentials(&self, store_key: impl Into<Credentials>) -> Result<Self, Error> {
        self.connection.with_credentials(store_key.into()).map(Self::from_connection)
    }

    /// Takes up a [`SavedCall`], whose answer is a `T`. The call starts in doubt.
    pub fn resume<T: DeserializeOwned>(&self, saved: SavedCall) -> Call<T> {
        self.connection.resume(saved)
    }

    /// A GET of an endpoint that the spec lacks. `path` may hold `{name}` placeholders, and cannot
    /// leave the base URL.
    pub fn get(&self, path: impl AsRef<str>) -> RawCall<Value> {
        self.connection.raw_call(Request::raw_read(path.as_ref()))
    }

    /// A keyed write to an endpoint that the spec lacks. GET is refused.
    ///
    /// **This is your word that the endpoint honours keys.** If it ignores them, a retry writes
    /// twice. ShopEazy documents keys only for placing and paying for an order; for any other
    /// storefront write, use [`write_unkeyed`](Self::write_unkeyed).
    pub fn write(
        &self,
        method: Method,
        path: impl AsRef<str>,
        key: impl IntoIdempotencyKey,
    ) -> RawCall<Value> {
        self.connection.raw_call(Request::raw_keyed_write(method, path.as_ref(), key))
    }

    /// A write to an endpoint that takes no key. GET is refused.
    ///
    /// The retry helper resends it only after an attempt that is known to have done nothing.
    ///
    /// ```
    /// use shopeazy_fake::{Endpoint, FakeShopEazy, Fault};
    /// use storefront_client::{Advice, Client, Method, RetryPolicy};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), storefront_client::Error> {
    /// # let fake = FakeShopEazy::start().await;
    /// # let shop = Client::builder("sez_pub_test").base_url(fake.url()).build()?;
    /// # let path = "/your/path";
    /// # fake.add_endpoint(Endpoint::storefront(Method::POST, path).ignoring_keys());
    /// fake.inject(Fault::LoseAnswer);
    /// let call = shop.write_unkeyed(Method::POST, path).retry(&RetryPolicy::default());
    ///
    /// assert_eq!(call.await.unwrap_err().advice(), Advice::CheckFirst);
    /// assert_eq!(fake.ledger().other_writes.len(), 1);
    /// # Ok(()) }
    /// ```
    pub fn write_unkeyed(&self, method: Method, path: impl AsRef<str>) -> RawCall<Value> {
        self.connection.raw_call(Request::raw_unkeyed_write(method, path.as_ref()))
    }
}

#[doc(hidden)]
impl FromConnection for Client {
    const API: Api = Api::Storefront;

    fn from_connection(connection: Connection) -> Self {
        Self { connection }
    }
}
