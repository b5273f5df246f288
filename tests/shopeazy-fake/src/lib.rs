#![doc = include_str!("../README.md")]

mod endpoint;
mod fault;
mod keys;
mod ledger;
mod reply;
mod request;
mod server;
mod shop;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use endpoint::Endpoint;
pub use fault::Fault;
pub use http::{Method, StatusCode};
pub use keys::Owner;
pub use ledger::{Ledger, Order, OtherWrite, Payment, ProductUpdate};
pub use request::ReceivedRequest;
use server::Server;
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

/// A running fake of both of ShopEazy's APIs, on loopback. It stops when dropped.
///
/// Any store key that starts with `sez_pub_` and any merchant token is accepted, and owns a
/// namespace of keys. Every product exists.
#[derive(Debug)]
pub struct FakeShopEazy {
    server: Shared<Server>,
    wiremock: MockServer,
}

type Shared<T> = Arc<Mutex<T>>;

fn lock<T>(shared: &Shared<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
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

        // A responder cannot drop a connection. So the matcher decides, and a request that it gives
        // no reply falls to the second mock. wiremock holds one lock across both steps.
        let reply = Shared::<Option<ResponseTemplate>>::default();
        let (decider, decided) = (Arc::clone(&server), Arc::clone(&reply));
        let has_reply = move |request: &Request| {
            let mut reply = lock(&decided);
            *reply = lock(&decider).handle(ReceivedRequest::of(request)).map(Into::into);
            reply.is_some()
        };
        let send = move |_: &Request| lock(&reply).take().unwrap_or(ResponseTemplate::new(500));
        Mock::given(has_reply).respond_with(send).mount(&wiremock).await;
        let hang_up = |_: &Request| io::Error::from(io::ErrorKind::ConnectionReset);
        Mock::given(any()).respond_with_err(hang_up).mount(&wiremock).await;
        Ok(Self { server, wiremock })
    }

    /// The base URL to give a client.
    pub fn url(&self) -> String {
        self.wiremock.uri()
    }

    /// What has really been done, whatever the clients were told.
    pub fn ledger(&self) -> Ledger {
        lock(&self.server).shop.ledger.clone()
    }

    /// Every request so far, in order.
    pub fn requests(&self) -> Vec<ReceivedRequest> {
        lock(&self.server).requests.clone()
    }

    /// Queues a fault. Each request takes the next one in the queue.
    pub fn inject(&self, fault: Fault) {
        self.inject_all([fault]);
    }

    /// Queues several faults, for as many requests.
    pub fn inject_all(&self, faults: impl IntoIterator<Item = Fault>) {
        lock(&self.server).faults.extend(faults);
    }

    /// Moves the fake's clock forward. It forgets a key 24 hours after claiming it.
    pub fn advance_clock(&self, by: Duration) {
        lock(&self.server).keys.advance_clock(by);
    }

    /// Says whose merchant token this is. Tokens of one owner share a namespace of keys.
    pub fn issue_token(&self, token: impl Into<String>, owner: Owner) {
        lock(&self.server).tokens.insert(token.into(), Some(owner));
    }

    /// Answers 401 to this token or store key from now on.
    pub fn revoke_token(&self, token: impl Into<String>) {
        lock(&self.server).tokens.insert(token.into(), None);
    }

    /// Serves an endpoint that the fake lacks. Its writes go to [`Ledger::other_writes`].
    pub fn add_endpoint(&self, endpoint: Endpoint) {
        lock(&self.server).shop.endpoints.push(endpoint);
    }
}
