//! What an attempt waits for before it starts: its turn, and then a place in flight.

use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use tokio::sync::{Semaphore, SemaphorePermit};
use tracing::Instrument;

use crate::cause::{Cause, ErrorKind};
use crate::clock::timeout;
use crate::error::FailedAttempt;
use crate::retry::{Pacer, Retries, Turn};
use crate::wait::Wait;

/// Leave to make one attempt. Dropping it frees the place.
pub(super) struct Admission<'a> {
    _place: Option<SemaphorePermit<'a>>,
    pacer: Option<&'a Arc<Pacer>>,
    turn: Turn,
    pub has_waited: bool,
}

impl<'a> Admission<'a> {
    /// As for most calls.
    pub(super) fn at_once(pacer: Option<&'a Arc<Pacer>>, places: &'a Semaphore) -> Option<Self> {
        if is_pacing(pacer) {
            return None;
        }
        let place = places.try_acquire().ok()?;
        Some(Self { _place: Some(place), pacer, turn: Turn::UNPACED, has_waited: false })
    }

    pub(super) async fn within(
        limit: Duration,
        pacer: Option<&'a Arc<Pacer>>,
        places: &'a Semaphore,
    ) -> Result<Self, Cause> {
        let mut awaited = "";
        let wait = async {
            loop {
                awaited = "its turn under the server's rate limit";
                let turn = match pacer {
                    Some(pacer) => pacer.turn().await,
                    None => Turn::UNPACED,
                };
                awaited = "a place among the requests in flight";
                let place = match places.try_acquire() {
                    Ok(place) => Some(place),
                    Err(_) => places.acquire().instrument(Wait::Place.span()).await.ok(),
                };
                // The first 429 may have come meanwhile.
                if turn != Turn::UNPACED || !is_pacing(pacer) {
                    return Self { _place: place, pacer, turn, has_waited: true };
                }
            }
        };
        timeout(limit, wait).await.map_err(|_| {
            let why = format!("the call ran out of time while it waited for {awaited}");
            Cause::temporary(ErrorKind::Timeout, why)
        })
    }

    /// Tells the pacer before it frees the place, so that the next call in line knows of a 429.
    pub(super) fn end(self, retries: Option<&Retries<'_>>, failure: Option<&FailedAttempt>) {
        let Some((pacer, retries)) = self.pacer.zip(retries) else { return };
        match failure.map(|failure| (failure.status(), failure.retry_after)) {
            Some((Some(StatusCode::TOO_MANY_REQUESTS), wait)) => pacer.limited(self.turn, wait),
            Some((status, _)) if status.is_none_or(|status| status.is_server_error()) => {}
            _ => pacer.passed(self.turn, retries.started),
        }
    }
}

fn is_pacing(pacer: Option<&Arc<Pacer>>) -> bool {
    pacer.is_some_and(|pacer| pacer.is_on())
}
