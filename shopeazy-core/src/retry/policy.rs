//! The retry helper's settings.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::RetryBudget;
use crate::error::Error;

/// An attempt with less time than this would mostly add doubt.
const SHORTEST_ATTEMPT: Duration = Duration::from_secs(1);
pub(super) const USUAL_ATTEMPTS: u32 = 8;

/// The opt-in retry helper. Give it to [`Call::retry`](crate::Call::retry).
///
/// It follows ShopEazy's rule of thumb: after no response, `409 in_flight`, 429 or a 5xx, it
/// resends the same bytes with the same key. That is, it resends on
/// [`Retry`](crate::Advice::Retry). That includes one 401 to a
/// [cached](crate::Credentials::cached) token, which is then replaced.
///
/// Delays double, with jitter of half either way. `Retry-After` is a minimum wait; when it does not
/// fit the time left, the error returns at once. When 429s pile up, calls are [paced](Self::pacing).
///
#[doc = example!()]
/// let policy = RetryPolicy::default().max_attempts(3).initial_delay(Duration::from_millis(10));
/// fake.inject(Fault::LoseAnswer);
///
/// let order = shop.orders().create(&input).retry(&policy).await?;
/// assert_eq!(order.attempts(), 2);
/// assert_eq!(fake.ledger().orders.len(), 1);
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct RetryPolicy {
    /// `None` for the default, to which a 429 does not count.
    pub(super) max_attempts: Option<u32>,
    pub(super) initial_delay: Duration,
    pub(super) max_delay: Duration,
    pub(super) max_elapsed: Duration,
    pub(super) jitter: f64,
    pub(super) is_paced: bool,
    pub(super) budget: Option<RetryBudget>,
    pub(super) on_retry: Option<Arc<Hook>>,
}

type Hook = dyn Fn(&RetryEvent<'_>) + Send + Sync;

/// Tells an [`on_retry`](RetryPolicy::on_retry) hook of a failed attempt that will be repeated.
#[derive(Debug)]
#[non_exhaustive]
pub struct RetryEvent<'a> {
    /// The number of the attempt that failed, from 1.
    pub attempt: u32,
    /// Why it failed.
    pub error: &'a Error,
    /// The wait before the next attempt.
    pub delay: Duration,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self {
            max_attempts: None,
            initial_delay: Duration::from_millis(250),
            max_delay: Duration::from_secs(10),
            max_elapsed: Duration::from_secs(120),
            jitter: 0.5,
            is_paced: true,
            budget: None,
            on_retry: None,
        }
    }
}

impl RetryPolicy {
    /// The most attempts, the first included, which always runs.
    ///
    /// By default there are 8, and one that gets a 429 is not counted: a call that is only
    /// rate-limited goes on until [`max_elapsed`](Self::max_elapsed). Once you set this, all count.
    pub fn max_attempts(self, max_attempts: u32) -> Self {
        Self { max_attempts: Some(max_attempts), ..self }
    }

    /// The delay before the second attempt. Default: 250 ms.
    pub fn initial_delay(self, initial_delay: Duration) -> Self {
        Self { initial_delay, ..self }
    }

    /// The longest delay, jitter included. Default: 10 s.
    ///
    /// Only `Retry-After` exceeds it, and the second that a rate-limited call waits at least, once it
    /// has made 8 attempts.
    pub fn max_delay(self, max_delay: Duration) -> Self {
        Self { max_delay, ..self }
    }

    /// The time for all attempts and waits together. Default: 2 minutes.
    ///
    /// It also cuts a running attempt short. No resend starts in the last second, or in the last
    /// quarter if that is shorter, and a first attempt that had to queue still gets that long. With
    /// zero there is one attempt, of up to a second. After a queue or a 429, a request is not sent
    /// unless it has time for a response, going by recent ones.
    pub fn max_elapsed(self, max_elapsed: Duration) -> Self {
        Self { max_elapsed, ..self }
    }

    /// Whether calls take turns once the server's 429s pile up. Default: `true`.
    ///
    /// The calls of one [`Credentials`](crate::Credentials) then go out at about the rate that the
    /// server takes, and each operation gets its turn. Pacing stops if slowing down does not lower
    /// the share of 429s. Waiting counts towards [`max_elapsed`](Self::max_elapsed), and is neither
    /// an attempt nor doubt.
    pub fn pacing(self, is_paced: bool) -> Self {
        Self { is_paced, ..self }
    }

    /// Draws retries from a budget, which clones of this policy share. A paced resend after a 429
    /// is free, as is the one with a renewed token. Default: none.
    pub fn budget(self, budget: RetryBudget) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// Calls `hook` before each wait. It runs on the calling task, so it should not block.
    pub fn on_retry(self, hook: impl Fn(&RetryEvent<'_>) + Send + Sync + 'static) -> Self {
        Self { on_retry: Some(Arc::new(hook)), ..self }
    }

    /// The least time that an attempt is given.
    pub(super) fn shortest_attempt(&self) -> Duration {
        if self.max_elapsed.is_zero() {
            return SHORTEST_ATTEMPT;
        }
        SHORTEST_ATTEMPT.min(self.max_elapsed / 4)
    }

    /// How long after its start an await may begin a request.
    pub(crate) fn time_to_send(&self) -> Duration {
        self.max_elapsed.max(SHORTEST_ATTEMPT)
    }

    /// The wait after this many rounds of something other than a plain resend, if another may follow.
    pub(crate) fn pause_after(&self, rounds: u32, elapsed: Duration) -> Option<Duration> {
        let doubled =
            self.initial_delay.saturating_mul(2_u32.saturating_pow(rounds.saturating_sub(1)));
        let pause = doubled.min(self.max_delay);
        (rounds < self.max_attempts.unwrap_or(USUAL_ATTEMPTS)
            && elapsed.saturating_add(pause) < self.max_elapsed)
            .then_some(pause)
    }

    /// Jitter is the one thing that a simulation's seed does not decide.
    #[doc(hidden)]
    pub fn __without_jitter(self) -> Self {
        Self { jitter: 0.0, ..self }
    }
}

impl fmt::Debug for RetryPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RetryPolicy")
            .field("max_attempts", &self.max_attempts)
            .field("initial_delay", &self.initial_delay)
            .field("max_delay", &self.max_delay)
            .field("max_elapsed", &self.max_elapsed)
            .field("pacing", &self.is_paced)
            .field("budget", &self.budget)
            .finish_non_exhaustive()
    }
}
