//! Keeping recovery's lookups from crowding out the shoppers' own requests.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use shopeazy_core::__private::{Instant, sleep};
use tokio::sync::Mutex;

const BURST: f64 = 50.0;
/// A higher one would let a few orders whose lookups fail for good hold up all the others.
const MOST_SLOWDOWN: u32 = 4;

/// A token bucket.
pub(super) struct LookupPace {
    per_second: u32,
    /// The tokens, and when they were counted. Whoever holds the lock is next.
    bucket: Mutex<(f64, Instant)>,
    failures_in_a_row: AtomicU32,
}

impl LookupPace {
    pub(super) fn new(per_second: u32) -> Self {
        let bucket = Mutex::new((BURST, Instant::now()));
        Self { per_second, bucket, failures_in_a_row: AtomicU32::new(0) }
    }

    pub(super) async fn wait_for(&self, lookups: usize) {
        let (tokens, counted) = &mut *self.bucket.lock().await;
        let slowdown = self.failures_in_a_row.load(Relaxed).clamp(1, MOST_SLOWDOWN);
        let rate = f64::from(self.per_second) / f64::from(slowdown);
        *tokens = BURST.min(*tokens + counted.elapsed().as_secs_f64() * rate) - lookups as f64;
        *counted = Instant::now();
        if *tokens < 0.0 {
            sleep(Duration::from_secs_f64(-*tokens / rate)).await;
        }
    }

    pub(super) fn note(&self, has_answered: bool) {
        let failures = self.failures_in_a_row.load(Relaxed).saturating_add(1);
        self.failures_in_a_row.store(if has_answered { 0 } else { failures }, Relaxed);
    }
}
