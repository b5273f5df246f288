//! One handshake at a time, unless the server is known to speak HTTP/1.1.
//!
//! hyper opens a connection for each request that finds none. If they turn out to be HTTP/2, it
//! keeps one and throws the rest away.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use hyper_util::client::legacy::connect::Connection;
use tokio::sync::Mutex;
use tower::{BoxError, Layer, Service, ServiceExt};

use crate::clock::sleep;
use crate::transport::BoxFuture;

/// Ample for hyper to hand a new HTTP/2 connection to the requests that wait for one.
const HANDOVER: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub(super) struct OneAtATime(Arc<Handshakes>);

#[derive(Default)]
struct Handshakes {
    turn: Mutex<()>,
    /// The latest handshake gave no connection to share, so waiting for another would not help.
    is_open: AtomicBool,
    shared_connections: AtomicU32,
}

#[derive(Clone)]
pub(super) struct Throttled<Connector>(Connector, Arc<Handshakes>);

impl<Connector> Layer<Connector> for OneAtATime {
    type Service = Throttled<Connector>;

    fn layer(&self, connector: Connector) -> Throttled<Connector> {
        Throttled(connector, Arc::clone(&self.0))
    }
}

impl<Connector, Target: Send + 'static> Service<Target> for Throttled<Connector>
where
    Connector: Service<Target, Response: Connection, Error = BoxError, Future: Send>,
    Connector: Clone + Send + 'static,
{
    type Response = Connector::Response;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Self::Response, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, target: Target) -> Self::Future {
        let Self(connector, handshakes) = self.clone();
        let shared_before = handshakes.shared_connections.load(Relaxed);
        Box::pin(async move {
            let turn = if handshakes.is_open.load(Relaxed) {
                None
            } else {
                Some(handshakes.turn.lock().await)
            };
            if handshakes.shared_connections.load(Relaxed) != shared_before {
                drop(turn);
                // The request sees this error only if it was not given that connection.
                sleep(HANDOVER).await;
                return Err("a new HTTP/2 connection closed before it could be used".into());
            }
            let _turn = turn.filter(|_| !handshakes.is_open.load(Relaxed));
            let made = connector.oneshot(target).await;
            let is_shared = made.as_ref().is_ok_and(|made| made.connected().is_negotiated_h2());
            handshakes.shared_connections.fetch_add(is_shared.into(), Relaxed);
            handshakes.is_open.store(!is_shared, Relaxed);
            made
        })
    }
}
