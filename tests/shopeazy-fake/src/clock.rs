//! The time that was skipped, which the fake shares with an app.

use std::time::{Duration, SystemTime};

use crate::{Shared, lock};

/// From 1970 to the end of 9999: every platform holds that, with room for an app to add to it.
const LATEST: Duration = Duration::from_secs(253_402_300_799);

/// It has a lock of its own, so reading it never waits for a request.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clock {
    skipped: Shared<Duration>,
}

impl Clock {
    pub(crate) fn advance(&self, by: Duration) {
        let mut skipped = lock(&self.skipped);
        *skipped = skipped.saturating_add(by);
    }

    pub(crate) fn skipped(&self) -> Duration {
        *lock(&self.skipped)
    }

    pub(crate) fn now(&self) -> SystemTime {
        let latest = SystemTime::UNIX_EPOCH + LATEST;
        SystemTime::now().checked_add(self.skipped()).map_or(latest, |now| now.min(latest))
    }
}
