//! What a call and its clones know together: whether it may have applied, and how old its key is.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use tokio::time::Instant;

use crate::error::{Cause, ErrorKind};

const HOUR: u64 = 60 * 60;
/// The server keeps a key for 24 hours. The last one is margin for clocks and slow attempts.
const KEY_LIFE: u64 = 23 * HOUR;
const MOST_AHEAD: u64 = HOUR;

#[derive(Default)]
pub(super) struct History(Mutex<State>);

#[derive(Default)]
struct State {
    /// When the call was first sent or saved, in Unix seconds.
    stamp: Option<u64>,
    /// The key's end by the monotonic clock, so that setting the wall clock back cannot revive it.
    key_ends: Option<Instant>,
    /// Never goes back to `false`.
    in_doubt: bool,
    /// Awaits under way. Each may still apply, even while it only waits to retry.
    running: usize,
}

impl History {
    pub(super) fn resumed(stamp: u64) -> Self {
        Self(Mutex::new(State { stamp: Some(stamp), in_doubt: true, ..State::default() }))
    }

    /// Whether the key, query and body are final.
    pub(super) fn is_frozen(&self) -> bool {
        let state = self.lock();
        state.stamp.is_some() || state.running > 0
    }

    pub(super) fn in_doubt(&self) -> bool {
        let state = self.lock();
        state.in_doubt || state.running > 0
    }

    pub(super) fn mark_in_doubt(&self) {
        self.lock().in_doubt = true;
    }

    /// Stamps the call unless it has a stamp, and returns the stamp.
    pub(super) fn stamp(&self, now: SystemTime) -> u64 {
        *self.lock().stamp.get_or_insert(unix_seconds(now))
    }

    /// How much longer the key may be sent. Stamps the call unless it has a stamp.
    pub(super) fn key_life_left(&self, now: SystemTime) -> Result<Duration, Cause> {
        let expired = |why| Err(Cause::new(ErrorKind::KeyExpired, why));
        let (now, instant) = (unix_seconds(now), Instant::now());
        let mut state = self.lock();
        let stamp = *state.stamp.get_or_insert(now);
        if stamp.saturating_sub(now) > MOST_AHEAD {
            return expired(
                "the call's stamp is over an hour ahead of this clock, so the key may have expired",
            );
        }
        let by_wall_clock = instant + Duration::from_secs((stamp + KEY_LIFE).saturating_sub(now));
        let ends = state.key_ends.map_or(by_wall_clock, |ends| ends.min(by_wall_clock));
        state.key_ends = Some(ends);
        if ends <= instant {
            return expired(
                "the key is over 23 hours old and has expired, so the server may have forgotten it",
            );
        }
        Ok(ends - instant)
    }

    pub(super) fn begin(&self) -> Run<'_> {
        self.lock().running += 1;
        Run { history: self, earlier_attempt_unproven: false, attempt_unproven: false }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One await of a call. However it ends, by success, error or drop, it leaves the call in doubt
/// unless each of its attempts was proven not to have applied.
pub(super) struct Run<'a> {
    history: &'a History,
    earlier_attempt_unproven: bool,
    attempt_unproven: bool,
}

impl Run<'_> {
    pub(super) fn start_attempt(&mut self) {
        self.attempt_unproven = true;
    }

    pub(super) fn end_attempt(&mut self, may_have_applied: bool) {
        self.earlier_attempt_unproven |= may_have_applied;
        self.attempt_unproven = false;
    }

    pub(super) fn in_doubt(&self) -> bool {
        let state = self.history.lock();
        self.is_unproven() || state.in_doubt || state.running > 1
    }

    fn is_unproven(&self) -> bool {
        self.earlier_attempt_unproven || self.attempt_unproven
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        let mut state = self.history.lock();
        state.in_doubt |= self.is_unproven();
        state.running -= 1;
    }
}

fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}
