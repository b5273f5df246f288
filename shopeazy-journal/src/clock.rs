//! The time, as all who share a journal see it.

use std::sync::Arc;
use std::time::SystemTime;

use shopeazy_core::__private::{WallClock, unix_seconds};

#[derive(Clone)]
pub(crate) enum Clock {
    /// The machines' own clocks may differ, so a database's comes first.
    Machine(Arc<dyn WallClock>),
    /// A test's, which comes before any other and may jump.
    Given(Arc<dyn Fn() -> SystemTime + Send + Sync>),
}

impl Clock {
    /// In Unix seconds.
    pub(crate) fn now(&self, databases: Option<SystemTime>) -> u64 {
        unix_seconds(match (self, databases) {
            (Self::Machine(_), Some(time)) => time,
            _ => self.local(),
        })
    }

    /// Without asking the database.
    pub(crate) fn local(&self) -> SystemTime {
        match self {
            Self::Machine(clock) => clock.now(),
            Self::Given(clock) => clock(),
        }
    }
}
