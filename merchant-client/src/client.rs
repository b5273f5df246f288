//! The hand-written part of the client. Its operations are in `generated`.

use shopeazy_core::__private::{ClientCore, client_methods};

use crate::ClientBuilder;

/// A client of the Merchant API. Make one and clone it: clones share a pool of connections.
///
/// Every write takes a key, and one await sends one request unless you ask for `retry` or
/// `default_retry`.
///
/// ```
/// use merchant_client::models::ProductUpdate;
/// use merchant_client::{Client, new_idempotency_key};
///
/// # #[tokio::main] async fn main() -> Result<(), merchant_client::Error> {
/// let fake = shopeazy_fake::FakeShopEazy::start().await;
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
    pub(crate) core: ClientCore,
}

client_methods! {
    api: Merchant,
    credential: token from "SHOPEAZY_TOKEN",
    /// `token` is a plain token, or [`Credentials`](crate::Credentials) for one that expires.
    ///
    /// **Assumed:** that the Merchant API is on this host, and takes a bearer token.
    new,
    /// With a plain token, the owner of the key is that very token. If the token may change before
    /// you resume, name the owner with [`Credentials`](crate::Credentials) when you save.
    resume,
    /// Every merchant write needs a key: take a new one for each action.
    write,
}
