//! The schedule of delays. This is the only file that knows the `backoff` crate, which is
//! unmaintained (RUSTSEC-2025-0012).

use std::time::Duration;

use backoff::backoff::Backoff;
use backoff::{ExponentialBackoff, ExponentialBackoffBuilder};

/// `backoff` panics on huge intervals. No key outlives this one.
const LONGEST_DELAY: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) struct Schedule(Box<ExponentialBackoff>);

impl Schedule {
    pub(super) fn new(initial: Duration, cap: Duration, jitter: f64) -> Self {
        let cap = cap.min(LONGEST_DELAY);
        Self(Box::new(
            ExponentialBackoffBuilder::new()
                .with_initial_interval(initial.min(cap))
                .with_multiplier(2.0)
                .with_randomization_factor(jitter)
                .with_max_interval(cap)
                .with_max_elapsed_time(None)
                .build(),
        ))
    }

    pub(super) fn next_delay(&mut self) -> Duration {
        // `backoff` adds its jitter after its cap.
        let cap = self.0.max_interval;
        self.0.next_backoff().map_or(cap, |delay| delay.min(cap))
    }
}
