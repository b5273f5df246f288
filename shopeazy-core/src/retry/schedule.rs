//! The schedule of delays. This is the only file that knows the `backoff` crate, which is
//! unmaintained (RUSTSEC-2025-0012).

use std::time::Duration;

use backoff::ExponentialBackoffBuilder;
use backoff::backoff::Backoff;

use super::RetryPolicy;

/// `backoff` panics on huge intervals. No key outlives this one.
const LONGEST_DELAY: Duration = Duration::from_secs(24 * 60 * 60);
/// After this many, even a nanosecond has passed `LONGEST_DELAY`.
const MOST_DOUBLINGS: u32 = 47;

/// The delay, with its jitter, of a call that has already waited `waits` times.
pub(super) fn backoff(policy: &RetryPolicy, waits: u32) -> Duration {
    let cap = policy.max_delay.min(LONGEST_DELAY);
    let mut delays = ExponentialBackoffBuilder::new()
        .with_initial_interval(policy.initial_delay.min(cap))
        .with_multiplier(2.0)
        .with_randomization_factor(policy.jitter)
        .with_max_interval(cap)
        .with_max_elapsed_time(None)
        .build();
    let delay = (0..=waits.min(MOST_DOUBLINGS)).filter_map(|_| delays.next_backoff()).last();
    // `backoff` adds its jitter after its own cap.
    delay.unwrap_or(cap).min(cap)
}

/// A random number from 0 to 1.
pub(super) fn random_share() -> f64 {
    f64::from(getrandom::u32().unwrap_or_default()) / f64::from(u32::MAX)
}
