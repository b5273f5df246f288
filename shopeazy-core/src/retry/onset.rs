//! When pacing begins: once the server refuses most of a run of requests, of many different calls.

use std::time::Duration;

use crate::clock::Instant;

const SECOND: Duration = Duration::from_secs(1);
/// So many more calls have been refused than have passed.
const BACKLOG: u32 = 8;

#[derive(Default)]
pub(super) struct Onset {
    streak: Option<Streak>,
    recent: Option<Recent>,
}

struct Streak {
    backlog: u32,
    refusals: u64,
    /// The numbers of the first and the last request that were refused. Those between them that
    /// passed may not have been heard of yet, since a refusal is quick.
    first: u64,
    last: u64,
}

/// The requests that passed in the second before `until`, and in the one before it.
struct Recent {
    until: Instant,
    passed: f64,
    passed_before: f64,
}

impl Onset {
    pub(super) fn passed(&mut self, now: Instant) {
        self.streak.take_if(|streak| {
            streak.backlog -= 1;
            streak.backlog == 0
        });
        let new = || Recent { until: now + SECOND, passed: 0.0, passed_before: 0.0 };
        self.recent.get_or_insert_with(new).at(now).passed += 1.0;
    }

    /// Notes a 429 to the request of this number. If pacing should begin, gives how many passed in
    /// the last second.
    ///
    /// Only a call's first adds to the backlog, since one request may always be refused.
    pub(super) fn limited(&mut self, number: u64, is_first: bool, now: Instant) -> Option<f64> {
        let new = Streak { backlog: 0, refusals: 0, first: number, last: number };
        let streak =
            if is_first { self.streak.get_or_insert(new) } else { self.streak.as_mut()? };
        (streak.backlog, streak.refusals) =
            (streak.backlog.saturating_add(is_first.into()), streak.refusals + 1);
        (streak.first, streak.last) = (streak.first.min(number), streak.last.max(number));
        let has_begun = is_first
            && streak.backlog >= BACKLOG
            && 2 * streak.refusals > streak.last - streak.first;
        has_begun.then(|| std::mem::take(self).recent.map_or(0.0, |mut it| it.in_last_second(now)))
    }
}

impl Recent {
    fn at(&mut self, now: Instant) -> &mut Self {
        if now < self.until {
            return self;
        }
        *self = match self.until + SECOND {
            until if now < until => Self { until, passed: 0.0, passed_before: self.passed },
            _ => Self { until: now + SECOND, passed: 0.0, passed_before: 0.0 },
        };
        self
    }

    fn in_last_second(&mut self, now: Instant) -> f64 {
        let share_left = (self.at(now).until - now).as_secs_f64();
        self.passed + self.passed_before * share_left
    }
}
