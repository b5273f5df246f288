//! Time and sleeping.
//!
//! Waits and the monotonic clock are Tokio's, which a simulation can pause. The calendar is a trait,
//! so that it can also make that jump.

use std::time::{Duration, SystemTime};

pub(crate) use tokio::time::{Instant, sleep};

/// The calendar time, which can be wrong and can jump.
pub trait WallClock: Send + Sync {
    /// The time now.
    fn now(&self) -> SystemTime;
}

/// The machine's own calendar.
#[derive(Debug)]
pub struct SystemClock;

impl WallClock for SystemClock {
    fn now(&self) -> SystemTime {
        SystemTime::now()
    }
}

pub(crate) use tokio::time::timeout;

/// Whole seconds since 1970, as stored formats hold a time.
pub fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or(Duration::ZERO).as_secs()
}
