//! A policy at work on one await: it keeps the counts and reads the clock for `decide`.

use std::time::Duration;

use http::StatusCode;

use super::decide::{LastFailure, Next};
use super::schedule::{backoff, random_share};
use super::{RetryBudget, RetryEvent, RetryPolicy, Tenant};
use crate::clock::{Instant, sleep};
use crate::error::{Advice, Error, FailedAttempt};

pub(crate) struct Retries<'a> {
    policy: &'a RetryPolicy,
    started: Instant,
    /// Attempts that failed, whether or not they got as far as a request.
    failures: u32,
    /// Those of them that got a 429.
    rate_limited: u32,
    waits: u32,
}

impl<'a> Retries<'a> {
    /// The retries of an await that began at `started`, and has had so many `failures`.
    pub(crate) fn new(policy: &'a RetryPolicy, started: Instant, failures: u32) -> Self {
        Self { policy, started, failures, rate_limited: 0, waits: 0 }
    }

    pub(crate) fn is_paced(&self) -> bool {
        self.policy.is_paced
    }

    pub(crate) fn max_elapsed(&self) -> Duration {
        self.policy.max_elapsed
    }

    pub(crate) fn was_rate_limited(&self) -> bool {
        self.rate_limited > 0
    }

    /// How much longer a call may wait to be sent, if it may be sent at all.
    pub(crate) fn max_wait(&self, tenant: &Tenant) -> Option<Duration> {
        let (needed, shortest) = (self.time_for_response(tenant), self.policy.shortest_attempt());
        // The first attempt gets the shortest time however late it starts.
        if self.failures == 0 && needed <= shortest {
            return Some(self.time_left());
        }
        self.time_left().checked_sub(needed.max(shortest))
    }

    /// The time that a response is likely to need. It is capped at a share of `max_elapsed`, so
    /// that a call which has hardly waited is sent.
    fn time_for_response(&self, tenant: &Tenant) -> Duration {
        // One slow response of another kind must not end all resends.
        let tenths = if self.failures == 0 { 9 } else { 5 };
        tenant.time_for_response(self.policy.max_elapsed / 10 * tenths)
    }

    /// The longest that an attempt starting now may take.
    pub(crate) fn attempt_limit(&self) -> Duration {
        self.time_left().max(self.policy.shortest_attempt())
    }

    /// The wait before resending after `failed`, or `None` to give up.
    pub(crate) fn next_delay(
        &mut self,
        failed: &FailedAttempt,
        advice: Advice,
        tenant: &Tenant,
    ) -> Option<Duration> {
        let is_limited = failed.status() == Some(StatusCode::TOO_MANY_REQUESTS);
        self.failures = self.failures.saturating_add(1);
        self.rate_limited = self.rate_limited.saturating_add(is_limited.into());
        let last = LastFailure {
            advice,
            has_new_token: failed.has_new_token,
            retry_after: failed.retry_after,
            failures: self.failures,
            rate_limited: self.rate_limited,
            // A 429 left nothing in doubt, and a resend that is too late for its response would.
            time_for_response: if is_limited {
                self.time_for_response(tenant)
            } else {
                Duration::ZERO
            },
            backoff: backoff(self.policy, self.waits),
            random_share: random_share(),
        };
        match self.policy.decide(&last, self.started.elapsed()) {
            Next::GiveUp => None,
            Next::UseNewToken => Some(Duration::ZERO),
            Next::Wait(delay) => {
                self.waits = self.waits.saturating_add(1);
                // The pacer already keeps these from piling up, so they cost no budget.
                let is_free = self.policy.is_paced && is_limited && !tenant.pacer.has_given_up();
                (is_free || self.policy.budget.as_ref().is_none_or(RetryBudget::take))
                    .then_some(delay)
            }
        }
    }

    /// Waits for the next attempt. `false` if the wait overran and left no time for one.
    pub(crate) async fn wait(&self, error: &Error, delay: Duration) -> bool {
        if let Some(hook) = &self.policy.on_retry {
            hook(&RetryEvent { attempt: self.failures, error, delay });
        }
        sleep(delay).await;
        self.time_left() >= self.policy.shortest_attempt()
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
