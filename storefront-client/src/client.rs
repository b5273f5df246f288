//! The hand-written part of the client. Its operations are in `generated`.

use shopeazy_core::__private::{ClientCore, Request, Value, client_methods};

use crate::{ClientBuilder, Method, RawCall};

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
/// let fake = shopeazy_fake::FakeShopEazy::start().await;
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
    pub(crate) core: ClientCore,
}

client_methods! {
    api: Storefront,
    credential: store_key from "SHOPEAZY_STORE_KEY",
    /// `store_key` is the publishable key that starts with `sez_pub_`.
    new,
    /// It is sent only under the store key that it was saved with.
    resume,
    /// **Use this only if the endpoint deduplicates by `Idempotency-Key`.** If it ignores the key,
    /// a retry writes twice. ShopEazy documents keys only for placing and paying for an order; for
    /// any other storefront write, use [`write_unkeyed`](Self::write_unkeyed).
    write,
}

impl Client {
    /// A write to an endpoint that takes no key. GET is refused.
    ///
    /// The retry helper resends it only after an attempt that is known to have done nothing.
    ///
    /// ```
    /// use shopeazy_fake::{Endpoint, FakeShopEazy, Fault};
    /// use storefront_client::{Advice, Client, Method, RetryPolicy};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), storefront_client::Error> {
    /// let fake = FakeShopEazy::start().await;
    /// let shop = Client::builder("sez_pub_test").base_url(fake.url()).build()?;
    /// let path = "/your/path";
    /// fake.add_endpoint(Endpoint::storefront(Method::POST, path));
    /// fake.inject(Fault::LoseAnswer);
    /// let call = shop.write_unkeyed(Method::POST, path).retry(&RetryPolicy::default());
    ///
    /// assert_eq!(call.await.unwrap_err().advice(), Advice::CheckFirst);
    /// assert_eq!(fake.ledger().other_writes.len(), 1);
    /// # Ok(()) }
    /// ```
    pub fn write_unkeyed(&self, method: Method, path: impl AsRef<str>) -> RawCall<Value> {
        self.core.raw_call(Request::raw_unkeyed_write(method, path.as_ref()))
    }
}
