//! A fake, a wire in front of it, and both clients.

use std::time::Duration;

use merchant_client::models::{Product, ProductUpdate};
use shopeazy_fake::{Endpoint, FakeShopEazy};
use storefront_client::models::{Order, Payment};
use storefront_client::{Advice, Call, Error, ErrorKind, Method, RetryPolicy, new_idempotency_key};
pub use test_data::{order as input, payment};
pub use tests::faults::{answers, coded};
pub use tests::log::Log;
use tests::wire::{Mishap, Wire};
use tokio::net::TcpSocket;

pub const STORE_KEY: &str = "sez_pub_test";
/// A storefront endpoint of the tests' own, which ignores keys.
pub const UNKEYED: &str = "/test/unkeyed";
/// A merchant endpoint of the tests' own.
pub const UPLOAD: &str = "/test/upload";
/// For an attempt that is meant to time out.
pub const BRIEF: Duration = Duration::from_millis(500);

pub struct Rig {
    pub fake: FakeShopEazy,
    pub wire: Wire,
    pub shop: storefront_client::Client,
    pub api: merchant_client::Client,
}

impl Rig {
    pub async fn start() -> Self {
        Self::with([]).await
    }

    /// The first requests meet these mishaps, and later ones none.
    pub async fn with(mishaps: impl IntoIterator<Item = Mishap>) -> Self {
        let mishaps: Vec<_> = mishaps.into_iter().collect();
        let fake = FakeShopEazy::start().await;
        fake.add_endpoint(Endpoint::storefront(Method::POST, UNKEYED));
        fake.add_endpoint(Endpoint::merchant(Method::POST, UPLOAD));
        let script = move |number: usize| mishaps.get(number).cloned().unwrap_or(Mishap::None);
        let wire = Wire::start(&fake.url(), script).await.unwrap();
        let (shop, api) = (shop_at(&wire.url), api_at(&wire.url));
        Self { fake, wire, shop, api }
    }

    /// The same, once an order has been placed past the wire.
    pub async fn with_order(mishaps: impl IntoIterator<Item = Mishap>) -> Self {
        let rig = Self::with(mishaps).await;
        shop_at(&rig.fake.url()).orders().create(&input()).await.unwrap();
        rig
    }

    /// For a storefront client with settings of its own.
    pub fn shop_builder(&self) -> storefront_client::ClientBuilder {
        storefront_client::Client::builder(STORE_KEY).base_url(&self.wire.url)
    }

    pub fn create(&self) -> Call<Order> {
        self.shop.orders().create(&input())
    }

    /// Pays for the first order.
    pub fn pay(&self, card: &str) -> Call<Payment> {
        pay(&self.shop, card)
    }

    /// The cards that were charged.
    pub fn cards(&self) -> Vec<serde_json::Value> {
        self.fake.ledger().payments.iter().map(|payment| payment.body["card"].clone()).collect()
    }

    pub fn update(&self) -> Call<Product> {
        update(&self.api)
    }

    pub fn orders(&self) -> usize {
        self.fake.ledger().orders.len()
    }

    /// Checks that a call failed on our side, and that its message names `cause`.
    #[track_caller]
    pub fn assert_refused<T>(&self, result: Result<T, Error>, kind: ErrorKind, cause: &str) {
        let error = result.err().expect("the call is refused");
        assert!(error.to_string().contains(cause), "{error} does not name {cause:?}");
        assert_eq!((error.kind(), verdict(&error)), (kind, (false, Advice::FixRequest)), "{error}");
        assert_eq!((error.attempts(), self.wire.requests()), (0, 0));
    }
}

pub fn shop_at(url: &str) -> storefront_client::Client {
    storefront_client::Client::builder(STORE_KEY).base_url(url).build().unwrap()
}

pub fn api_at(url: &str) -> merchant_client::Client {
    merchant_client::Client::builder("merchant-token").base_url(url).build().unwrap()
}

pub fn pay(shop: &storefront_client::Client, card: &str) -> Call<Payment> {
    shop.orders().pay("order_1", &test_data::card(card))
}

pub fn patch() -> ProductUpdate {
    ProductUpdate::new().title("Rooibos tea")
}

pub fn update(api: &merchant_client::Client) -> Call<Product> {
    api.update_product("store_1", "prod_1", &patch(), new_idempotency_key())
}

/// The default policy, without its waits.
pub fn quick() -> RetryPolicy {
    RetryPolicy::default().initial_delay(Duration::from_millis(1))
}

pub fn verdict(error: &Error) -> (bool, Advice) {
    (error.may_have_applied(), error.advice())
}

pub fn declined() -> Mishap {
    answers(402, r#"{"error":{"code":"card_declined","message":"No funds"}}"#)
}

/// A port of ours on which nothing listens, for as long as the socket is kept.
pub fn closed_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}
