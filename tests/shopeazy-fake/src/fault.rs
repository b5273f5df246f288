//! Scripted faults.

use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;
use http::StatusCode;

use crate::route::{Route, is_lookup};
use crate::{ReceivedRequest, Reply};

/// Something that goes wrong with one request. See [`inject`](crate::FakeShopEazy::inject).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Closes the connection, and does nothing.
    LoseRequest,
    /// Does the work, then closes the connection.
    LoseAnswer,
    /// Does the work and closes the connection, then answers `409 in_flight` to this many further
    /// requests under the key.
    StayInFlight(u32),
    /// Does the work, and answers this much later. Until then the key is in flight, also if the
    /// work fails.
    Slow(Duration),
    /// Answers `503 idempotency_unavailable` if the request has a key, and does nothing.
    KeyStoreDown,
    /// Answers 429 with this `Retry-After`, rounded up to whole seconds, and does nothing.
    RateLimit(Duration),
    /// Answers with this status, and does nothing.
    Reject(StatusCode),
    /// Does the work, then answers with this status, as a gateway in front might.
    FailAfterWork(StatusCode),
    /// Does the work, answers with this 5xx, and forgets the key. A resend then does the work
    /// again, so no client survives this. The SDK assumes that ShopEazy never does it.
    FailAndForget(StatusCode),
    /// Answers with this status, a JSON error and an `x-vercel-error` header, as the API's host
    /// might, and does nothing.
    HostError(StatusCode),
    /// Answers with this status and an HTML page, as a CDN might, and does nothing.
    ErrorPage(StatusCode),
}

pub(crate) const INJECTED: &str = "This fault was injected.";

/// A fault in the queue.
#[derive(Debug)]
pub(crate) struct Scripted {
    pub fault: Fault,
    /// Requests for other routes pass it by.
    pub route: Option<Route>,
    /// In the place of the usual error, for a fault that has a status.
    pub reply: Option<Reply>,
}

impl From<Fault> for Scripted {
    fn from(fault: Fault) -> Self {
        Self { fault, route: None, reply: None }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Faults {
    pub queue: VecDeque<Scripted>,
    /// With the share of requests that it hits.
    pub random: Option<(Rng, f64)>,
}

impl Faults {
    pub(crate) fn next_for(&mut self, request: &ReceivedRequest) -> Option<Scripted> {
        let waits_for_it = |next: &Scripted| match &next.route {
            Some(route) => request.is_for(route),
            // A lookup in the background would take the fault that a test meant for its next write.
            None => !is_lookup(&request.path),
        };
        match self.queue.iter().position(waits_for_it) {
            Some(index) => self.queue.remove(index),
            None => self.draw().map(Scripted::from),
        }
    }

    /// Only faults that a correct client survives by resending.
    fn draw(&mut self) -> Option<Fault> {
        let (random, share) = self.random.as_mut()?;
        let faults = [
            Fault::LoseRequest,
            Fault::LoseAnswer,
            Fault::StayInFlight(1),
            Fault::Slow(Duration::from_millis(50)),
            Fault::KeyStoreDown,
            Fault::RateLimit(Duration::ZERO),
            Fault::Reject(StatusCode::SERVICE_UNAVAILABLE),
            Fault::FailAfterWork(StatusCode::GATEWAY_TIMEOUT),
        ];
        (random.f64() < *share).then(|| faults[usize::from(random.u8(..)) % faults.len()])
    }
}
