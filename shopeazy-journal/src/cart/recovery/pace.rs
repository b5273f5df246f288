//! Keeping recovery's lookups from crowding out the shoppers' own requests.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use shopeazy_core::__private::{Instant, sleep};

const BURST: f64 = 50.0;
/// A higher one would let a few orders whose lookups fail for good hold up all the others.
const MOST_SLOWDOWN: u32 = 4;

/// A token bucket, for one store.
pub(super) struct LookupPace {
    per_second: u32,
    /// Whoever holds this is next.
    line: tokio::sync::Mutex<()>,
    bucket: Mutex<Bucket>,
}

struct Bucket {
    tokens: f64,
    counted: Instant,
    failures_in_a_row: u32,
}

impl LookupPace {
    pub(super) fn new(per_second: u32) -> Self {
        let bucket = Bucket { tokens: BURST, counted: Instant::now(), failures_in_a_row: 0 };
        Self { per_second, line: tokio::sync::Mutex::default(), bucket: Mutex::new(bucket) }
    }

    pub(super) async fn wait_for(&self, lookups: usize) {
        let _is_next = self.line.lock().await;
        let wait = self.take(lookups);
        if !wait.is_zero() {
            sleep(wait).await;
        }
    }

    /// For lookups that another replica has made, so that each replica keeps its whole rate.
    pub(super) fn give_back(&self, lookups: usize) {
        self.bucket().tokens += lookups as f64;
    }

    pub(super) fn note(&self, has_answered: bool) {
        let mut bucket = self.bucket();
        bucket.failures_in_a_row =
            if has_answered { 0 } else { bucket.failures_in_a_row.saturating_add(1) };
    }

    /// Gives the time until the bucket is out of debt.
    fn take(&self, lookups: usize) -> Duration {
        let mut bucket = self.bucket();
        let slowdown = bucket.failures_in_a_row.clamp(1, MOST_SLOWDOWN);
        let rate = f64::from(self.per_second) / f64::from(slowdown);
        let earned = bucket.counted.elapsed().as_secs_f64() * rate;
        bucket.tokens = BURST.min(bucket.tokens + earned) - lookups as f64;
        bucket.counted = Instant::now();
        Duration::from_secs_f64((-bucket.tokens / rate).max(0.0))
    }

    fn bucket(&self) -> MutexGuard<'_, Bucket> {
        self.bucket.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
