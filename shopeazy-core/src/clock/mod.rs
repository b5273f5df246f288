//! Time and sleeping.
//!
//! Waits and the monotonic clock are Tokio's, which a simulation can pause, or on WebAssembly the
//! host's. The calendar is a trait, so that a simulation can also make that jump.

#[cfg(target_arch = "wasm32")]
mod web;

use std::time::{Duration, SystemTime};

#[cfg(not(target_arch = "wasm32"))]
pub use tokio::time::{Instant, sleep, timeout};
#[cfg(target_arch = "wasm32")]
pub use web::{Instant, sleep, timeout};

/// The calendar time, which can be wrong and can jump.
pub trait WallClock: Send + Sync {
    /// The time now.
    fn now(&self) -> SystemTime;
}

/// The machine's own calendar.
#[derive(Debug)]
pub struct SystemClock;

impl WallClock for SystemClock {
    #[cfg(not(target_arch = "wasm32"))]
    fn now(&self) -> SystemTime {
        SystemTime::now()
    }

    #[cfg(target_arch = "wasm32")]
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(js_sys::Date::now() as u64)
    }
}

/// Whole seconds since 1970, as stored formats hold a time.
pub fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or(Duration::ZERO).as_secs()
}
