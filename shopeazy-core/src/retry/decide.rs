//! Whether a failed call is sent again, and when. It reads no clock and changes nothing.

use std::time::Duration;

use super::RetryPolicy;
use super::policy::USUAL_ATTEMPTS;
use crate::error::Advice;

/// The most that jitter adds to a `Retry-After`, so that calls which were told to wait together do
/// not return together.
const LONGEST_SPREAD: Duration = Duration::from_secs(1);
/// Past the usual attempts, so that short delays do not hammer a server until the time is up.
const SHORTEST_LATE_DELAY: Duration = Duration::from_secs(1);

/// All that the decision depends on, besides the policy and the time spent.
#[derive(Clone, Copy)]
pub(super) struct LastFailure {
    pub advice: Advice,
    /// A cached token got a 401, and the call has yet to try the one that replaces it.
    pub has_new_token: bool,
    pub retry_after: Option<Duration>,
    /// The attempts that have failed, this one included.
    pub failures: u32,
    /// Those of them that got a 429.
    pub rate_limited: u32,
    /// The time that a resend must have left for its response.
    pub time_for_response: Duration,
    /// The next delay of the schedule, with its jitter.
    pub backoff: Duration,
    /// A random number from 0 to 1.
    pub random_share: f64,
}

#[derive(Debug, PartialEq)]
pub(super) enum Next {
    GiveUp,
    /// Resend at once, with the new token.
    UseNewToken,
    /// Resend after this long, if the budget allows.
    Wait(Duration),
}

impl RetryPolicy {
    pub(super) fn decide(&self, failure: &LastFailure, elapsed: Duration) -> Next {
        let has_attempts = match self.max_attempts {
            Some(most) => failure.failures < most,
            None => failure.failures - failure.rate_limited < USUAL_ATTEMPTS,
        };
        let needed = failure.time_for_response.max(self.shortest_attempt());
        let longest_wait = self.max_elapsed.saturating_sub(elapsed).checked_sub(needed);
        let Some(longest_wait) = longest_wait.filter(|_| has_attempts) else { return Next::GiveUp };
        if failure.advice != Advice::Retry {
            return Next::GiveUp;
        }
        if failure.has_new_token {
            return Next::UseNewToken;
        }

        let is_late = self.max_attempts.is_none() && failure.failures >= USUAL_ATTEMPTS;
        let backoff =
            if is_late { failure.backoff.max(SHORTEST_LATE_DELAY) } else { failure.backoff };
        let asked = failure.retry_after.unwrap_or_default();
        let Some(spare) = longest_wait.checked_sub(backoff.max(asked)) else { return Next::GiveUp };
        let spread = asked.min(2 * LONGEST_SPREAD).mul_f64(self.jitter).min(spare / 2);
        Next::Wait(backoff.max(asked + spread.mul_f64(failure.random_share)))
    }
}

#[test]
fn each_failure_has_its_next_step() {
    let seconds = Duration::from_secs;
    let first = LastFailure {
        advice: Advice::Retry,
        has_new_token: false,
        retry_after: None,
        failures: 1,
        rate_limited: 0,
        time_for_response: Duration::ZERO,
        backoff: Duration::from_millis(250),
        random_share: 1.0,
    };
    let refused = LastFailure { advice: Advice::FixRequest, ..first };
    let rows = [
        (first, 0, Next::Wait(first.backoff)),
        (first, 119, Next::GiveUp),
        (refused, 0, Next::GiveUp),
        (LastFailure { has_new_token: true, ..first }, 0, Next::UseNewToken),
        (LastFailure { has_new_token: true, ..refused }, 0, Next::GiveUp),
        (LastFailure { failures: 8, ..first }, 0, Next::GiveUp),
        (LastFailure { failures: 8, rate_limited: 1, ..first }, 0, Next::Wait(seconds(1))),
        (LastFailure { retry_after: Some(seconds(30)), ..first }, 0, Next::Wait(seconds(31))),
        (LastFailure { retry_after: Some(seconds(30)), ..first }, 100, Next::GiveUp),
        (LastFailure { time_for_response: seconds(30), ..first }, 100, Next::GiveUp),
    ];
    for (row, (failure, elapsed, next)) in rows.into_iter().enumerate() {
        assert_eq!(RetryPolicy::default().decide(&failure, seconds(elapsed)), next, "row {row}");
    }
}
