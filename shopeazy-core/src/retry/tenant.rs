//! What the calls of one `Credentials` learn of the server together.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::pacer::Pacer;
use crate::clock::Instant;
use crate::lock::lock;

/// A response's time is remembered for this long, and at most twice that.
const REMEMBERED: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Tenant {
    pub pacer: Arc<Pacer>,
    /// The longest responses of the latest two periods, each with its period's end.
    slowest: Mutex<[Option<(Instant, Duration)>; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct TenantId(usize);

impl Tenant {
    pub(crate) fn id(&self) -> TenantId {
        TenantId(std::ptr::from_ref(self).addr())
    }

    /// The longest that a recent response took, with a margin, up to `most`.
    pub(crate) fn time_for_response(&self, most: Duration) -> Duration {
        let periods = lock(&self.slowest).into_iter().flatten();
        let recent = periods.filter(|(end, _)| end.elapsed() < REMEMBERED);
        recent.map(|(_, took)| took * 3 / 2).max().unwrap_or_default().min(most)
    }

    pub(crate) fn note_response(&self, took: Duration, now: Instant) {
        match &mut *lock(&self.slowest) {
            [Some((end, slowest)), _] if now < *end => *slowest = took.max(*slowest),
            periods => *periods = [Some((now + REMEMBERED, took)), periods[0]],
        }
    }
}
