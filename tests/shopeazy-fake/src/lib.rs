#![cfg_attr(feature = "checkout", doc = "[testing]: shopeazy_journal::manual::testing\n")]
#![doc = include_str!("../README.md")]

mod cards;
mod clock;
mod control;
mod cors;
mod endpoint;
mod fault;
mod host;
mod keys;
mod ledger;
#[cfg(feature = "checkout")]
mod lookup;
mod orders;
mod pages;
mod provider;
mod rate_limit;
mod reply;
mod request;
mod responder;
pub mod route;
mod samples;
mod server;
mod shop;
mod webhook;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};
use std::{io, thread};

use clock::Clock;
pub use endpoint::Endpoint;
pub use fault::Fault;
use fault::Scripted;
pub use http::{Method, StatusCode};
pub use keys::Owner;
pub use ledger::{Ledger, Order, OtherWrite, Payment, ProductUpdate};
#[cfg(feature = "checkout")]
pub use lookup::look_up;
pub use pages::{Page, PageState};
pub use rate_limit::RateLimit;
pub use reply::Reply;
pub use request::ReceivedRequest;
use route::Route;
use serde_json::Value;
use server::Server;
use webhook::Webhook;
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

/// A running fake of both of ShopEazy's APIs, on loopback. It stops when dropped.
///
/// Any store key that starts with `sez_pub_` and any merchant token is accepted, and owns a
/// namespace of keys. Every product exists, until you [seed](Self::seed_product) one.
#[derive(Debug)]
pub struct FakeShopEazy {
    server: Shared<Server>,
    clock: Clock,
    wiremock: MockServer,
}

type Shared<T> = Arc<Mutex<T>>;

fn lock<T>(shared: &Shared<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A mistake in a test's set-up fails that test, at the line that made it.
#[track_caller]
fn or_panic<T>(result: Result<T, String>) -> T {
    match result {
        Ok(value) => value,
        Err(mistake) => panic!("{mistake}"),
    }
}

impl FakeShopEazy {
    /// Starts on a free port.
    ///
    /// # Panics
    ///
    /// If no loopback port can be opened.
    pub async fn start() -> Self {
        Self::start_on(0).await.expect("a free loopback port")
    }

    /// Starts on this port of `127.0.0.1`.
    ///
    /// # Errors
    ///
    /// If the port cannot be opened.
    pub async fn start_on(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let wiremock =
            MockServer::builder().listener(listener).disable_request_recording().start().await;
        let server = Shared::<Server>::default();
        let clock = lock(&server).shop.clock.clone();
        lock(&server).shop.base_url = wiremock.uri();

        // A responder cannot drop a connection. So the matcher decides, and a request that it gives
        // no reply falls to the second mock. wiremock holds one lock across both steps.
        let reply = Shared::<Option<ResponseTemplate>>::default();
        let (decider, decided) = (Arc::clone(&server), Arc::clone(&reply));
        let has_reply = move |request: &Request| {
            let mut reply = lock(&decided);
            let (server, request) = (&mut *lock(&decider), ReceivedRequest::of(request));
            let found = provider::handle(&mut server.shop, &request)
                .or_else(|| control::handle(server, &request))
                .or_else(|| server.handle(&request));
            *reply = found.map(|it| server.give_id(it).into_template());
            reply.is_some()
        };
        let send = move |_: &Request| lock(&reply).take().unwrap_or(ResponseTemplate::new(500));
        Mock::given(has_reply).respond_with(send).mount(&wiremock).await;
        let hang_up = |_: &Request| io::Error::from(io::ErrorKind::ConnectionReset);
        Mock::given(any()).respond_with_err(hang_up).mount(&wiremock).await;
        Ok(Self { server, clock, wiremock })
    }

    /// The base URL to give a client.
    pub fn url(&self) -> String {
        self.wiremock.uri()
    }

    /// What has really been done, whatever the clients were told.
    pub fn ledger(&self) -> Ledger {
        self.server().shop.ledger.clone()
    }

    /// Every request to the API or to [`route::READ_ORDER`] so far, in order.
    pub fn requests(&self) -> Vec<ReceivedRequest> {
        self.server().requests.clone()
    }

    /// Queues a fault. Each request to the API takes the next one in the queue. A request to
    /// [`route::READ_ORDER`] takes only those that are [aimed at it](Self::inject_at).
    pub fn inject(&self, fault: Fault) {
        self.inject_all([fault]);
    }

    /// Queues several faults, for as many requests.
    pub fn inject_all(&self, faults: impl IntoIterator<Item = Fault>) {
        self.server().faults.queue.extend(faults.into_iter().map(Scripted::from));
    }

    /// Queues a fault that waits for a request to this [`route`]. Other requests pass it by.
    ///
    /// # Panics
    ///
    /// If the fake has no such route.
    #[track_caller]
    pub fn inject_at(&self, route: &str, fault: Fault) {
        let route = Some(self.route(route));
        self.server().faults.queue.push_back(Scripted { fault, route, reply: None });
    }

    /// Refuses the next request to this [`route`], as [`Fault::Reject`] does, with a code and a
    /// message.
    ///
    /// # Panics
    ///
    /// If the fake has no such route.
    #[track_caller]
    pub fn refuse(&self, route: &str, status: StatusCode, code: &str, message: &str) {
        let (route, reply) = (Some(self.route(route)), Some(Reply::error(status, code, message)));
        self.server().faults.queue.push_back(Scripted {
            fault: Fault::Reject(status),
            route,
            reply,
        });
    }

    /// From now on, hits this share of requests, from 0 to 1, with a fault that a resend survives.
    /// The same seed gives the same faults in the same order. A queued fault goes first. Requests
    /// to [`route::READ_ORDER`] are hit too.
    ///
    /// # Panics
    ///
    /// If `share` is not from 0 to 1.
    #[track_caller]
    pub fn random_faults(&self, seed: u64, share: f64) {
        assert!((0.0..=1.0).contains(&share), "the share must be from 0 to 1, not {share}");
        self.server().faults.random = Some((fastrand::Rng::with_seed(seed), share));
    }

    /// Sets a steady rate limit, or lifts it with `None`.
    pub fn limit_rate(&self, limit: impl Into<Option<RateLimit>>) {
        self.server().limiter = limit.into().map(rate_limit::Limiter::new);
    }

    /// Lets `responder` decide the response of a [`route`], built in or added. It gets the request
    /// and the usual response, which for a second responder is that of the first.
    ///
    /// It runs where the real work would: behind authentication and the key store. So a replay does
    /// not reach it, a 2xx goes in the ledger or opens a [page](Self::use_payment_pages), and a failure
    /// is forgotten. It cannot use the fake.
    ///
    /// ```
    /// use shopeazy_fake::{FakeShopEazy, Reply, StatusCode, route};
    ///
    /// # #[tokio::main] async fn main() {
    /// let fake = FakeShopEazy::start().await;
    /// fake.respond(route::CREATE_ORDER, |_, usual| usual.with_field("giftWrap", true));
    /// fake.respond(route::PAY_ORDER, |request, usual| match request.json()["card"].as_str() {
    ///     Some("empty") => Reply::error(StatusCode::PAYMENT_REQUIRED, "card_declined", "No funds"),
    ///     _ => usual,
    /// });
    /// # }
    /// ```
    ///
    /// # Panics
    ///
    /// If the fake has no such route. If `responder` panics, the client gets a 500, and the test
    /// fails with the same message when it next uses the fake or drops it.
    #[track_caller]
    pub fn respond(
        &self,
        route: &str,
        responder: impl FnMut(&ReceivedRequest, Reply) -> Reply + Send + 'static,
    ) {
        let route = self.route(route);
        self.server().shop.responders.all.push((route, Box::new(responder)));
    }

    /// Adds a product with these fields. From then on, a product that was not seeded is 404.
    ///
    /// # Panics
    ///
    /// If `fields` is not a JSON object.
    #[track_caller]
    pub fn seed_product(&self, store_id: &str, product_id: &str, fields: Value) {
        let Value::Object(fields) = fields else { panic!("a product's fields are a JSON object") };
        self.server().shop.seed(vec![store_id.into(), product_id.into()], fields);
    }

    /// Starts or ends an outage. While it lasts, each API request is recorded, and gets the host's
    /// 503: an HTML page with an `x-vercel-error` header. Nothing is done, and no fault is used up.
    pub fn set_outage(&self, on: bool) {
        self.server().has_outage = on;
    }

    /// Answers `402 card_declined` to each payment whose JSON has this text as a whole string
    /// value, at any depth.
    ///
    /// It happens where the work does: behind the key store, and only for an order that exists.
    /// A [responder](Self::respond) gets the 402 as the usual response.
    pub fn decline_card(&self, text: impl Into<String>) {
        self.server().shop.cards.decline(text.into());
    }

    /// Declines a card as [`decline_card`](Self::decline_card) does, but only the first time that a
    /// payment with it really runs. Calling this again declines it once more.
    pub fn soft_card(&self, text: impl Into<String>) {
        self.server().shop.cards.decline_once(text.into());
    }

    /// Whether payments are taken on a provider's page. At first the money is taken at once.
    ///
    /// While this is on, a payment that is not refused takes no money. It opens a [`Page`], and gets
    /// `200 {"status":"created","redirectUrl":".."}`. A browser can pay, fail or leave there, and is
    /// then sent to the `returnUrl` of the payment's body, if that has one. The page and these fields
    /// are stand-ins: ShopEazy's own are not known.
    ///
    /// ```
    /// use serde_json::json;
    /// use shopeazy_fake::FakeShopEazy;
    ///
    /// # #[tokio::main] async fn main() -> reqwest::Result<()> {
    /// let fake = FakeShopEazy::start().await;
    /// fake.use_payment_pages(true);
    /// let post = |path| reqwest::Client::new().post(fake.url() + path).bearer_auth("sez_pub_test");
    /// let order = json!({ "lines": [{ "itemId": "tea", "quantity": 1 }], "customer": { "name": "Sipho" } });
    /// post("/v1/store/orders").json(&order).send().await?;
    /// post("/v1/store/orders/order_1/pay").json(&json!({})).send().await?.error_for_status()?;
    /// assert!(fake.ledger().payments.is_empty());
    ///
    /// fake.complete_page("order_1");
    /// assert_eq!(fake.ledger().payments.len(), 1);
    /// # Ok(()) }
    /// ```
    pub fn use_payment_pages(&self, on: bool) {
        self.server().shop.uses_pages = on;
    }

    /// Every page that was opened, oldest first. A replay opens none.
    pub fn pages(&self) -> Vec<Page> {
        self.server().shop.pages.iter().cloned().collect()
    }

    /// Pays on the order's latest page. That takes the money once, also after the page has failed
    /// or the order was cancelled.
    ///
    /// # Panics
    ///
    /// If the order has no page.
    #[track_caller]
    pub fn complete_page(&self, order_id: impl AsRef<str>) {
        or_panic(self.server().shop.end_latest_page(order_id.as_ref(), PageState::Paid));
    }

    /// Fails the order's latest page, unless it is paid. The order then reads as `failed`.
    ///
    /// # Panics
    ///
    /// If the order has no page.
    #[track_caller]
    pub fn fail_page(&self, order_id: impl AsRef<str>) {
        or_panic(self.server().shop.end_latest_page(order_id.as_ref(), PageState::Failed));
    }

    /// From now on, posts `{"orderId":".."}` to this URL whenever a page is completed or failed, or
    /// an order is left processing or paid in part. Each is sent once, in the background. The body is a stand-in.
    ///
    /// # Panics
    ///
    /// If it is not an `http://` URL on loopback.
    #[track_caller]
    pub fn send_webhooks_to(&self, url: impl AsRef<str>) {
        self.server().shop.webhook = Some(or_panic(Webhook::to(url.as_ref())));
    }

    /// From now on, refuses the order's payments with this status and the code
    /// `fake_order_cancelled`, behind the key store. Unless it is paid, it reads as `failed`.
    ///
    /// # Panics
    ///
    /// If there is no such order, or the status is not a 4xx.
    #[track_caller]
    pub fn cancel_order(&self, order_id: impl AsRef<str>, status: StatusCode) {
        or_panic(self.server().shop.cancel_order(order_id.as_ref(), status));
    }

    /// Takes the order's money with no request, as a bank transfer does.
    ///
    /// # Panics
    ///
    /// If there is no such order.
    #[track_caller]
    pub fn pay_by_transfer(&self, order_id: impl AsRef<str>) {
        or_panic(self.server().shop.pay_by_transfer(order_id.as_ref()));
    }

    /// Puts the order's money on its way, as a debit or an authorisation does. The order reads as
    /// `processing`, and nothing is in the ledger.
    ///
    /// If the order has a page, [`complete_page`](Self::complete_page) or [`fail_page`](Self::fail_page)
    /// ends that. Otherwise [`pay_by_transfer`](Self::pay_by_transfer) or
    /// [`cancel_order`](Self::cancel_order) does.
    ///
    /// # Panics
    ///
    /// If there is no such order.
    #[track_caller]
    pub fn leave_processing(&self, order_id: impl AsRef<str>) {
        or_panic(self.server().shop.leave_processing(order_id.as_ref()));
    }

    /// Pays a part of the order's total. The order reads as `part_paid`, and nothing is in the ledger.
    /// That ends as [`leave_processing`](Self::leave_processing) does.
    ///
    /// # Panics
    ///
    /// If there is no such order.
    #[track_caller]
    pub fn pay_in_part(&self, order_id: impl AsRef<str>) {
        or_panic(self.server().shop.pay_in_part(order_id.as_ref()));
    }

    /// From now on, a lookup sees each order as it was this long ago by the fake's
    /// [`clock`](Self::clock), as one that reads a cache or a replica does.
    pub fn lag_lookups(&self, by: Duration) {
        self.server().shop.lookup_lag = by;
    }

    /// Whether a payment for an order that the store does not have gets its 404 before its key is
    /// looked at, and so before any responder. At first the key store comes first.
    pub fn look_for_order_first(&self, on: bool) {
        self.server().looks_for_order_first = on;
    }

    /// Whether a web page may read `Idempotent-Replay`, `Retry-After` and `X-Request-Id`. At first
    /// it may.
    pub fn expose_headers(&self, expose: bool) {
        self.server().hides_headers = !expose;
    }

    /// Forgets keys, faults, the rate limit, requests, pages and the ledger, and ends an outage. The
    /// clock and the rest of the set-up stay, and each soft card is declined once more.
    pub fn reset(&self) {
        self.server().reset();
    }

    /// Moves the fake's clock forward. It forgets a key 24 hours after claiming it.
    pub fn advance_clock(&self, by: Duration) {
        self.server().shop.clock.advance(by);
    }

    /// A clock for an app to share with the fake: the real time, plus all that
    /// [`advance_clock`](Self::advance_clock) has skipped. It stops at the end of the year 9999.
    ///
    /// No reset turns it back. It outlives the fake, and a responder may read it.
    pub fn clock(&self) -> impl Fn() -> SystemTime + Clone + Send + Sync + 'static + use<> {
        let clock = self.clock.clone();
        move || clock.now()
    }

    /// Says whose merchant token this is. Tokens of one owner share a namespace of keys.
    pub fn issue_token(&self, token: impl Into<String>, owner: Owner) {
        self.server().tokens.insert(token.into(), Some(owner));
    }

    /// Answers 401 to this token or store key from now on.
    pub fn revoke_token(&self, token: impl Into<String>) {
        self.server().tokens.insert(token.into(), None);
    }

    /// Serves an endpoint that the fake lacks. Its writes go to [`Ledger::other_writes`].
    pub fn add_endpoint(&self, endpoint: Endpoint) {
        self.server().shop.endpoints.push(endpoint);
    }

    /// Serves each operation of a spec. `samples` is the `SAMPLES` that `shopeazy-codegen` has
    /// generated from it.
    ///
    /// An operation follows its API's rules for credentials and keys, meets faults, and can have a
    /// [responder](Self::respond). Its writes go to [`Ledger::other_writes`]. It has no other state,
    /// so it always gives the same sample: a list has one item, and any later page is empty.
    ///
    /// The fake's own [routes](route) keep their behaviour, and their responses gain the fields that
    /// the spec requires. A literal segment of a path beats a placeholder, and an
    /// [added endpoint](Self::add_endpoint) beats both.
    ///
    /// # Panics
    ///
    /// If `samples` is anything else.
    #[track_caller]
    pub fn serve(&self, samples: &str) {
        let samples = or_panic(samples::read(samples));
        self.server().shop.samples.extend(samples);
    }

    #[track_caller]
    fn route(&self, text: &str) -> Route {
        or_panic(self.server().shop.known_route(text))
    }

    /// Passes on a responder's panic, now that this is the test's thread.
    fn server(&self) -> MutexGuard<'_, Server> {
        assert!(!responder::IS_RESPONDING.get(), "a responder cannot use the fake");
        let mut server = lock(&self.server);
        match server.shop.responders.panic.take() {
            Some(message) if !thread::panicking() => panic!("{message}"),
            _ => server,
        }
    }
}

impl Drop for FakeShopEazy {
    fn drop(&mut self) {
        drop(self.server());
    }
}
