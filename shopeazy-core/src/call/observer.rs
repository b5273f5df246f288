//! The points at which something outside the send loop takes part in it.

use std::future::ready;
use std::time::Duration;

use super::Decoder;
use crate::cause::{Cause, ErrorKind};
use crate::client::{Bearer, ClientCore};
use crate::clock::Instant;
use crate::error::FailedAttempt;
use crate::transport::RawResponse;

/// Follows the attempts of a call, and may hold a request back. The default of each method is what
/// a plain call needs.
pub(super) trait Observer: Send {
    /// When the caller began to wait.
    fn began(&self) -> Instant {
        Instant::now()
    }

    /// How many requests the call has made before this run of the loop.
    fn earlier_requests(&self) -> u32 {
        0
    }

    /// A token for the next request, which then need not fetch one.
    fn bearer(&self) -> Option<Bearer> {
        None
    }

    /// Asked just before a request leaves. A failure holds the request back.
    fn before_send(
        &mut self,
        _client: &ClientCore,
        _bearer: &Bearer,
    ) -> impl Future<Output = Result<(), Cause>> + Send {
        ready(Ok(()))
    }

    /// Why the attempt failed, if `before_send` used up all of its `limit`.
    fn too_slow(&self, limit: Duration) -> Cause {
        Cause::temporary(ErrorKind::Timeout, format!("it could not be sent within {limit:?}"))
    }

    /// A request is leaving.
    fn request_started(&mut self) {}

    /// Reads a whole 2xx.
    fn decode<T>(&mut self, decoder: &Decoder<T>, response: &RawResponse) -> Result<T, Cause> {
        decoder.decode(response)
    }

    /// `may_be_a_repeat` says that the response may be to a browser's second copy of the request.
    fn attempt_failed(&mut self, _failed: &FailedAttempt, _may_be_a_repeat: bool) {}

    /// Asked after the wait for a retry. A failure ends the call.
    fn before_resend(&mut self) -> impl Future<Output = Result<(), Cause>> + Send {
        ready(Ok(()))
    }
}

/// The observer of a plain call.
pub(super) struct Nobody;

impl Observer for Nobody {}
