//! The schedule of delays. This is the only file that knows the `backoff` crate, which is
//! unmaintained (RUSTSEC-2025-0012).

use std::time::Duration;

#[cfg(not(target_arch = "wasm32"))]
use by_backoff::Delays;
#[cfg(target_arch = "wasm32")]
use in_a_page::Delays;

/// `backoff` panics on huge intervals. No key outlives this one.
const LONGEST_DELAY: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) struct Schedule {
    delays: Delays,
    cap: Duration,
}

impl Schedule {
    pub(super) fn new(initial: Duration, cap: Duration, jitter: f64) -> Box<Self> {
        let cap = cap.min(LONGEST_DELAY);
        Box::new(Self { delays: Delays::new(initial.min(cap), cap, jitter), cap })
    }

    pub(super) fn next_delay(&mut self) -> Duration {
        // Jitter is added after the cap.
        self.delays.draw().min(self.cap)
    }
}

/// From 0 to 1.
pub(super) fn luck() -> f64 {
    f64::from(getrandom::u32().unwrap_or_default()) / f64::from(u32::MAX)
}

#[cfg(not(target_arch = "wasm32"))]
mod by_backoff {
    use std::time::Duration;

    use backoff::backoff::Backoff;
    use backoff::{ExponentialBackoff, ExponentialBackoffBuilder};

    pub(super) struct Delays(ExponentialBackoff);

    impl Delays {
        pub(super) fn new(initial: Duration, cap: Duration, jitter: f64) -> Self {
            Self(
                ExponentialBackoffBuilder::new()
                    .with_initial_interval(initial)
                    .with_multiplier(2.0)
                    .with_randomization_factor(jitter)
                    .with_max_interval(cap)
                    .with_max_elapsed_time(None)
                    .build(),
            )
        }

        pub(super) fn draw(&mut self) -> Duration {
            self.0.next_backoff().unwrap_or(Duration::MAX)
        }
    }
}

/// The same delays, without the random number generator that `backoff` would add to the download.
#[cfg(any(test, target_arch = "wasm32"))]
mod in_a_page {
    use std::time::Duration;

    pub(super) struct Delays {
        next: Duration,
        cap: Duration,
        jitter: f64,
    }

    impl Delays {
        pub(super) fn new(initial: Duration, cap: Duration, jitter: f64) -> Self {
            Self { next: initial, cap, jitter }
        }

        pub(super) fn draw(&mut self) -> Duration {
            let delay = self.next.mul_f64(1.0 + self.jitter * (2.0 * super::luck() - 1.0));
            self.next = self.cap.min(self.next * 2);
            delay
        }
    }
}

#[test]
fn a_page_waits_as_long_as_a_server() {
    let (initial, cap) = (Duration::from_millis(250), Duration::from_secs(5));
    let mut server = by_backoff::Delays::new(initial, cap, 0.0);
    let [mut exact, mut jittered] = [0.0, 0.5].map(|it| in_a_page::Delays::new(initial, cap, it));
    let shares = [(); 200].map(|()| {
        let usual = server.draw();
        assert_eq!(exact.draw(), usual);
        jittered.draw().div_duration_f64(usual)
    });
    assert!(shares.iter().all(|share| (0.5..=1.5).contains(share)));
    assert!(shares.iter().any(|share| *share < 0.8) && shares.iter().any(|share| *share > 1.2));
}
