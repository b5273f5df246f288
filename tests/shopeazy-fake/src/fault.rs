//! Scripted faults.

use std::time::Duration;

use http::StatusCode;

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
    /// Does the work, and answers this much later. Until then the key is in flight.
    Slow(Duration),
    /// Answers `503 idempotency_unavailable` if the request has a key, and does nothing.
    KeyStoreDown,
    /// Answers 429 with this `Retry-After`, rounded up to whole seconds, and does nothing.
    RateLimit(Duration),
    /// Answers with this status, and does nothing.
    Reject(StatusCode),
    /// Does the work, then answers with this status, as a gateway in front might.
    FailAfterWork(StatusCode),
}
