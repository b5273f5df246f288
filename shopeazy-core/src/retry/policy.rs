//! When, and how often, to resend.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::RetryBudget;
use super::schedule::Schedule;
use crate::clock::{Instant, sleep};
use crate::error::{Advice, Error};

/// An attempt with less time than this would mostly add doubt.
const SHORTEST_ATTEMPT: Duration = Duration::from_secs(1);

/// The opt-in retry helper. Give it to [`Call::retry`](crate::Call::retry).
///
/// It follows ShopEazy's rule of thumb: after no response, `409 in_flight`, 429 or a 5xx, it resends
/// the same bytes with the same key. That is, it resends on [`Advice::Retry`] and on nothing else.
///
/// Delays double, with jitter of half either way. `Retry-After` is a minimum wait; when it does not
/// fit the time left, the error returns at once.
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
    max_attempts: u32,
    initial_delay: Duration,
    max_delay: Duration,
    max_elapsed: Duration,
    jitter: f64,
    budget: Option<RetryBudget>,
    on_retry: Option<Arc<Hook>>,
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
            max_attempts: 8,
            initial_delay: Duration::from_millis(250),
            max_delay: Duration::from_secs(10),
            max_elapsed: Duration::from_secs(120),
            jitter: 0.5,
            budget: None,
            on_retry: None,
        }
    }
}

impl RetryPolicy {
    /// The most attempts, the first included, which always runs. Default: 8.
    pub fn max_attempts(self, max_attempts: u32) -> Self {
        Self { max_attempts, ..self }
    }

    /// The delay before the second attempt. Default: 250 ms.
    pub fn initial_delay(self, initial_delay: Duration) -> Self {
        Self { initial_delay, ..self }
    }

    /// The longest delay, jitter included. Only `Retry-After` exceeds it. Default: 10 s.
    pub fn max_delay(self, max_delay: Duration) -> Self {
        Self { max_delay, ..self }
    }

    /// The time for all attempts and delays together. Default: 2 minutes.
    ///
    /// It also cuts a running attempt short. The first attempt always gets a second, and no later
    /// one starts with less.
    pub fn max_elapsed(self, max_elapsed: Duration) -> Self {
        Self { max_elapsed, ..self }
    }

    /// Draws every retry from a budget, which clones of this policy share. Default: none.
    pub fn budget(self, budget: RetryBudget) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// Calls `hook` before each wait. It runs on the calling task, so it should not block.
    pub fn on_retry(self, hook: impl Fn(&RetryEvent<'_>) + Send + Sync + 'static) -> Self {
        Self { on_retry: Some(Arc::new(hook)), ..self }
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
            .field("budget", &self.budget)
            .finish_non_exhaustive()
    }
}

/// A policy at work on one await.
pub(crate) struct Retries<'a> {
    policy: &'a RetryPolicy,
    started: Instant,
    /// Attempts that failed, whether or not they got as far as a request.
    failures: u32,
    /// Made on the first failure, since most calls have none.
    schedule: Option<Schedule>,
}

impl<'a> Retries<'a> {
    pub(crate) fn start(policy: &'a RetryPolicy) -> Self {
        Self { policy, started: Instant::now(), failures: 0, schedule: None }
    }

    /// The longest that an attempt starting now may take.
    pub(crate) fn attempt_limit(&self) -> Duration {
        // The first attempt has all the time, so most calls need not read the clock again.
        let is_first = self.schedule.is_none();
        if is_first { self.policy.max_elapsed } else { self.time_left() }.max(SHORTEST_ATTEMPT)
    }

    /// The wait before resending after `error`, or `None` to give up.
    pub(crate) fn next_delay(&mut self, error: &Error) -> Option<Duration> {
        let policy = self.policy;
        self.failures = self.failures.saturating_add(1);
        if error.advice() != Advice::Retry || self.failures >= policy.max_attempts {
            return None;
        }
        let schedule = self.schedule.get_or_insert_with(|| {
            Schedule::new(policy.initial_delay, policy.max_delay, policy.jitter)
        });
        let delay = schedule.next_delay().max(error.retry_after().unwrap_or_default());
        let fits = self.time_left().saturating_sub(delay) >= SHORTEST_ATTEMPT;
        (fits && policy.budget.as_ref().is_none_or(RetryBudget::take)).then_some(delay)
    }

    /// Waits for the next attempt. `false` if the wait overran and left no time for one.
    pub(crate) async fn wait(&self, error: &Error, delay: Duration) -> bool {
        if let Some(hook) = &self.policy.on_retry {
            hook(&RetryEvent { attempt: self.failures, error, delay });
        }
        sleep(delay).await;
        self.time_left() >= SHORTEST_ATTEMPT
    }

    pub(crate) fn note_success(&self) {
        if let Some(budget) = &self.policy.budget {
            budget.put_back();
        }
    }

    fn time_left(&self) -> Duration {
        self.policy.max_elapsed.saturating_sub(self.started.elapsed())
    }
}
