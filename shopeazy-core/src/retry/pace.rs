//! Finding a rate limit that the server does not state.
//!
//! After a 429 the pace probes slowly until a request passes, then speeds up quickly until it meets
//! the limit, and then holds there. The numbers were tuned against token buckets of several depths,
//! and fixed and sliding windows. `tests/simulation/src/pacing.rs` holds them to the targets.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::clock::Instant;

/// Rates are in requests a second.
const PROBING_RATE: f64 = 3.0;
const LEAST_STARTING_RATE: f64 = 8.0;
const LOWEST_RATE: f64 = 1.0;
const HIGHEST_RATE: f64 = 1e6;
/// A server that allows a burst hides its limit for that many requests, so the search grows by
/// about this share per burst.
const GROWTH_PER_BURST: f64 = 0.4;
/// What is left of the rate when the search meets the limit.
const AFTER_OVERSHOOT: f64 = 0.7;
/// These two balance where one request in twenty gets a 429.
const RISE_ON_SUCCESS: f64 = 0.14;
const FALL_ON_429: f64 = 3.0;
/// Some 429s come whatever the rate, and slowing down for them would never end. So once the rate has
/// fallen to this share of where it first held, or nearly to its lowest, they are suspected.
const SUSPICIOUS_FALL: f64 = 1.0 / 8.0;
/// Each success then excuses a share of a 429, which doubles whenever 429s and successes mix even
/// at a crawl.
const EXCUSED_PER_SUCCESS: RangeInclusive<f64> = 0.1..=0.5;
const CRAWL: f64 = 2.0 * LOWEST_RATE;
/// Excuses are saved up from no more successes than this.
const SUCCESSES_REMEMBERED: f64 = 30.0;
/// The limit may have lifted after this long and this many requests with no 429, or after
/// `LONG_CALM`.
const CALM: (Duration, u32) = (Duration::from_secs(2), 30);
const LONG_CALM: Duration = Duration::from_secs(6);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Phase {
    Probing,
    Searching,
    Holding,
}

pub(super) struct Pace {
    pub phase: Phase,
    rate: f64,
    /// How many requests the server let through at once.
    burst: f64,
    last_429: Instant,
    passed_since_429: u32,
    first_held: Option<f64>,
    excuses: Excuses,
}

/// How many 429s may be ignored. None, until they are suspected.
#[derive(Default)]
struct Excuses {
    per_success: f64,
    left: f64,
}

impl Excuses {
    fn earn(&mut self) {
        self.left = (self.left + self.per_success).min(SUCCESSES_REMEMBERED * self.per_success);
    }

    fn spend(&mut self) -> bool {
        let has_one = self.left >= 1.0;
        self.left -= f64::from(has_one);
        has_one
    }

    fn suspect(&mut self, growth: f64) {
        let (least, most) = EXCUSED_PER_SUCCESS.into_inner();
        self.per_success = (self.per_success * growth).clamp(least, most);
    }
}

impl Pace {
    /// `burst` requests passed in the second before the first 429.
    pub(super) fn new(burst: f64, now: Instant) -> Self {
        Self {
            phase: Phase::Probing,
            rate: PROBING_RATE,
            burst,
            last_429: now,
            passed_since_429: 0,
            first_held: None,
            excuses: Excuses::default(),
        }
    }

    pub(super) fn interval(&self) -> Duration {
        Duration::from_secs_f64(self.rate.recip())
    }

    /// `sent_in` is `None` for a request that left before pacing began.
    pub(super) fn passed(&mut self, sent_in: Option<Phase>, now: Instant) {
        if sent_in.is_none() {
            self.burst += 1.0;
            return;
        }
        self.passed_since_429 = self.passed_since_429.saturating_add(1);
        self.excuses.earn();
        let calm = now - self.last_429;
        let may_have_lifted = calm > LONG_CALM || (calm > CALM.0 && self.passed_since_429 > CALM.1);
        let (phase, rate) = match self.phase {
            Phase::Probing => (Phase::Searching, LEAST_STARTING_RATE.max(2.0 * self.burst)),
            Phase::Holding if !may_have_lifted => (Phase::Holding, self.rate + RISE_ON_SUCCESS),
            _ => (Phase::Searching, self.rate * (1.0 + GROWTH_PER_BURST / (self.burst + 1.0))),
        };
        (self.phase, self.rate) = (phase, rate.min(HIGHEST_RATE));
    }

    pub(super) fn limited(&mut self, sent_in: Option<Phase>, now: Instant) {
        if self.excuses.spend() {
            return;
        }
        let is_mixed_at_a_crawl = self.rate < CRAWL && self.passed_since_429 > 0;
        (self.last_429, self.passed_since_429) = (now, 0);
        let rate = match (self.phase, sent_in) {
            (Phase::Searching, Some(Phase::Searching | Phase::Holding)) => {
                self.rate * AFTER_OVERSHOOT
            }
            (Phase::Holding, Some(Phase::Holding)) => {
                (self.rate - FALL_ON_429).max(self.rate * AFTER_OVERSHOOT)
            }
            // It says nothing about the present rate.
            _ => return,
        };
        (self.phase, self.rate) = (Phase::Holding, rate.max(LOWEST_RATE));
        if rate < (*self.first_held.get_or_insert(rate) * SUSPICIOUS_FALL).max(CRAWL) {
            self.excuses.suspect(if is_mixed_at_a_crawl { 2.0 } else { 1.0 });
        }
        // After an outage, a burst from before it would make the next search crawl.
        self.burst = self.burst.min(2.0 * self.rate);
    }
}
