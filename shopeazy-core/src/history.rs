//! What a call and its clones know together: whether the write may have happened, how old its key
//! is, and which store key it went to.

use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use crate::cause::{Cause, ErrorKind};
use crate::clock::{Instant, unix_seconds};
use crate::conflict::Conflict;
use crate::lock::lock;
use crate::owner::Fingerprint;

const HOUR: u64 = 60 * 60;
/// The server keeps a key for 24 hours. The last one is margin for clocks and slow attempts.
const KEY_LIFE: u64 = 23 * HOUR;
const MOST_AHEAD: u64 = HOUR;

#[derive(Default)]
pub(crate) struct History(Mutex<HistoryState>);

#[derive(Default)]
struct HistoryState {
    /// When the key was first sent or saved, in Unix seconds.
    first_sent: Option<u64>,
    /// The key's end by the monotonic clock, so that setting the wall clock back cannot revive it.
    key_ends: Option<Instant>,
    /// The call has been sent or saved, so its key, query and body are final.
    frozen: bool,
    /// Never goes back to `false`.
    in_doubt: bool,
    /// Awaits under way. Each may still write, even while it only waits to retry.
    running: usize,
    /// The store key that was last used, where a function gives it and so it can change.
    store_key: Option<Fingerprint>,
    /// A saved copy holds that store key, and will be sent under it.
    store_key_is_saved: bool,
    /// The key was first used where this call cannot send it, so it cannot pass to a correction.
    key_is_foreign: bool,
    /// A journal has taken the call, and it alone knows what became of it.
    is_journalled: bool,
}

impl History {
    /// Of a call that was saved, and may have been sent.
    pub(crate) fn resumed(first_sent: u64) -> Self {
        let first_sent = Some(first_sent);
        Self(Mutex::new(HistoryState {
            first_sent,
            frozen: true,
            in_doubt: true,
            ..HistoryState::default()
        }))
    }

    /// Hands the call to a journal. `false` if it may have been sent in some other way.
    pub(crate) fn give_to_journal(&self) -> bool {
        let mut state = lock(&self.0);
        state.is_journalled |= !(state.frozen || state.in_doubt || state.running > 0);
        state.in_doubt |= state.is_journalled;
        state.is_journalled
    }

    pub(crate) fn is_journalled(&self) -> bool {
        lock(&self.0).is_journalled
    }

    /// Of a changed request that takes over this one's key.
    pub(crate) fn for_correction(&self) -> Self {
        let HistoryState { first_sent, key_ends, .. } = *lock(&self.0);
        Self(Mutex::new(HistoryState {
            first_sent,
            key_ends,
            in_doubt: true,
            ..HistoryState::default()
        }))
    }

    /// Two requests share a key, whose age counts from whichever was sent first.
    pub(crate) fn inherit_age(&self, other: &Self) {
        let HistoryState { first_sent, key_ends, .. } = *lock(&other.0);
        let mut state = lock(&self.0);
        state.first_sent = state.first_sent.into_iter().chain(first_sent).min();
        state.key_ends = state.key_ends.into_iter().chain(key_ends).min();
    }

    pub(crate) fn is_frozen(&self) -> bool {
        let state = lock(&self.0);
        state.frozen || state.running > 0
    }

    pub(crate) fn in_doubt(&self) -> bool {
        let state = lock(&self.0);
        state.in_doubt || state.running > 0
    }

    pub(crate) fn mark_in_doubt(&self) {
        lock(&self.0).in_doubt = true;
    }

    pub(crate) fn key_is_foreign(&self) -> bool {
        lock(&self.0).key_is_foreign
    }

    pub(crate) fn mark_key_foreign(&self) {
        let mut state = lock(&self.0);
        (state.key_is_foreign, state.in_doubt) = (true, true);
    }

    pub(crate) fn store_key(&self) -> Option<Fingerprint> {
        lock(&self.0).store_key.clone()
    }

    pub(crate) fn set_store_key(&self, store_key: Fingerprint) {
        lock(&self.0).store_key = Some(store_key);
    }

    pub(crate) fn freeze(&self) {
        lock(&self.0).frozen = true;
    }

    /// Saving counts as a first send. Returns the time of that, and the store key if it is known.
    pub(crate) fn note_saved(&self, now: SystemTime) -> (u64, Option<Fingerprint>) {
        let mut state = lock(&self.0);
        (state.frozen, state.store_key_is_saved) = (true, state.store_key.is_some());
        (*state.first_sent.get_or_insert(unix_seconds(now)), state.store_key.clone())
    }

    /// How much longer the key may be sent. Its life starts now, unless it has already.
    pub(crate) fn key_life_left(&self, now: SystemTime) -> Result<Duration, Cause> {
        let (now, instant) = (unix_seconds(now), Instant::now());
        let mut state = lock(&self.0);
        state.frozen = true;
        let life_left = key_life_left(*state.first_sent.get_or_insert(now), now)?;
        let by_wall_clock = instant + life_left;
        let ends = state.key_ends.map_or(by_wall_clock, |ends| ends.min(by_wall_clock));
        state.key_ends = Some(ends);
        if ends <= instant {
            return Err(key_expired());
        }
        Ok(if ends == by_wall_clock { life_left } else { ends - instant })
    }

    pub(crate) fn begin(&self) -> Run<'_> {
        lock(&self.0).running += 1;
        Run { history: self, earlier_attempt_unproven: false, attempt_unproven: false }
    }
}

/// By the wall clock alone, in Unix seconds. Zero once the key has expired, and an error if its age
/// cannot be told.
pub fn key_life_left(first_sent: u64, now: u64) -> Result<Duration, Cause> {
    if first_sent.saturating_sub(now) > MOST_AHEAD {
        let why = "the time of the first send is over an hour ahead of this clock, \
                   so the key may have expired";
        return Err(Cause::new(ErrorKind::KeyExpired, why));
    }
    Ok(Duration::from_secs((first_sent + KEY_LIFE).saturating_sub(now)))
}

/// Why a key with no life left is not sent.
pub fn key_expired() -> Cause {
    let why = "the key is over 23 hours old and has expired, so the server may have forgotten it";
    Cause::new(ErrorKind::KeyExpired, why)
}

/// One await of a call. However it ends, by success, error or drop, it leaves the call in doubt
/// unless each of its attempts was proven to have done nothing.
pub(crate) struct Run<'a> {
    history: &'a History,
    earlier_attempt_unproven: bool,
    attempt_unproven: bool,
}

impl Run<'_> {
    /// Notes the store key of the next attempt. Under another one the server would not know the
    /// idempotency key, so it may change only while nothing can have been written.
    pub(crate) fn use_store_key(&self, store_key: Fingerprint) -> Result<(), Cause> {
        let mut state = lock(&self.history.0);
        let has_changed = state.store_key.as_ref().is_some_and(|used| *used != store_key);
        if has_changed && (self.doubts(&state) || state.store_key_is_saved) {
            return Err(Cause::conflict(
                Conflict::OtherOwner,
                "the store key has changed, and the idempotency key means nothing under another owner",
            ));
        }
        state.store_key = Some(store_key);
        Ok(())
    }

    pub(crate) fn start_attempt(&mut self) {
        self.attempt_unproven = true;
    }

    pub(crate) fn end_attempt(&mut self, may_have_applied: bool) {
        self.earlier_attempt_unproven |= may_have_applied;
        self.attempt_unproven = false;
    }

    pub(crate) fn in_doubt(&self) -> bool {
        self.doubts(&lock(&self.history.0))
    }

    fn doubts(&self, state: &HistoryState) -> bool {
        self.is_unproven() || state.in_doubt || state.running > 1
    }

    fn is_unproven(&self) -> bool {
        self.earlier_attempt_unproven || self.attempt_unproven
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.history.0);
        state.in_doubt |= self.is_unproven();
        state.running -= 1;
    }
}
