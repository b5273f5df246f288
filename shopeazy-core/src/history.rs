//! What is known of the requests under one key: whether one may have written, how old the key is,
//! and which store key it went to. A call with no key has a history that only its clones share.

use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use http::HeaderValue;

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
pub(crate) struct History {
    /// The key came as text, so it may have been sent where this history could not see.
    pub came_as_text: bool,
    state: Mutex<HistoryState>,
}

#[derive(Default)]
struct HistoryState {
    /// The requests that may have written. Each counts from its start until its own response
    /// proves otherwise, so one whose future is dropped counts for good.
    unproven: u64,
    /// Awaits under way. Each may still write, even while it only waits to retry.
    running: usize,
    /// When the key was first sent or saved, in Unix seconds.
    first_sent: Option<u64>,
    /// The key's end by the monotonic clock, so that setting the wall clock back cannot revive it.
    key_ends: Option<Instant>,
    /// The store key that the key was last sent or saved under.
    store_key: Option<StoreKey>,
    /// A saved call holds that store key, and will be sent under it.
    store_key_is_saved: bool,
}

enum StoreKey {
    /// The `Authorization` header that was sent.
    Header(HeaderValue),
    /// All that a saved call holds of it.
    Saved(Fingerprint),
}

/// Counts an await as under way, until this is dropped.
pub(crate) struct Running<'a>(&'a History);

impl History {
    pub(crate) fn of_text() -> Self {
        Self { came_as_text: true, ..Self::default() }
    }

    /// The history of a call that was saved, and may have been sent.
    pub(crate) fn resumed(first_sent: u64, store_key: Option<Fingerprint>) -> Self {
        let state = HistoryState {
            unproven: 1,
            first_sent: Some(first_sent),
            store_key: store_key.map(StoreKey::Saved),
            ..HistoryState::default()
        };
        Self { came_as_text: false, state: Mutex::new(state) }
    }

    pub(crate) fn begin(&self) -> Running<'_> {
        lock(&self.state).running += 1;
        Running(self)
    }

    /// Notes a request that may write.
    pub(crate) fn add_doubt(&self) {
        lock(&self.state).unproven += 1;
    }

    /// Takes back one `add_doubt`, for a request that is proven to have done nothing.
    pub(crate) fn request_did_nothing(&self) {
        lock(&self.state).unproven -= 1;
    }

    /// Whether a request that this history knows of may have written, or may yet.
    pub(crate) fn has_seen_doubt(&self) -> bool {
        let state = lock(&self.state);
        state.unproven > 0 || state.running > 0
    }

    /// The same, for an await that is under way and does not count itself.
    pub(crate) fn has_seen_other_doubt(&self) -> bool {
        lock(&self.state).has_other_doubt()
    }

    /// Notes the store key that `key` is about to be sent or saved under, by an await that is under
    /// way. Under another one the server would not know `key`, so it may change only while nothing
    /// can have been written.
    pub(crate) fn use_store_key(
        &self,
        header: &HeaderValue,
        key: &HeaderValue,
    ) -> Result<(), Cause> {
        let mut state = lock(&self.state);
        let has_changed = match &state.store_key {
            None => false,
            Some(StoreKey::Header(used)) => used != header,
            Some(StoreKey::Saved(used)) => {
                *used != Fingerprint::new(header.as_bytes(), key.as_bytes())
            }
        };
        // The saved call can still write under the old store key, so a new key would not be safe.
        if has_changed && state.store_key_is_saved {
            state.unproven += 1;
        }
        let in_doubt = self.came_as_text || state.has_other_doubt();
        if has_changed && in_doubt {
            return Err(Cause::conflict(
                Conflict::OtherOwner,
                "the store key has changed, and the idempotency key means nothing under another owner",
            ));
        }
        state.store_key = Some(StoreKey::Header(header.clone()));
        Ok(())
    }

    pub(crate) fn knows_store_key(&self) -> bool {
        lock(&self.state).store_key.is_some()
    }

    /// Fixes the store key for a saved call of `key`, and gives its fingerprint if it is known.
    pub(crate) fn save_store_key(&self, key: &HeaderValue) -> Option<Fingerprint> {
        let mut state = lock(&self.state);
        let fingerprint = match state.store_key.as_ref()? {
            StoreKey::Header(used) => Fingerprint::new(used.as_bytes(), key.as_bytes()),
            StoreKey::Saved(used) => used.clone(),
        };
        state.store_key_is_saved = true;
        Some(fingerprint)
    }

    /// When the key was first sent or saved, in Unix seconds. That is now, unless it has been.
    pub(crate) fn first_sent(&self, now: SystemTime) -> u64 {
        *lock(&self.state).first_sent.get_or_insert(unix_seconds(now))
    }

    /// How much longer the key may be sent. Its life starts now, unless it has already.
    pub(crate) fn key_life_left(&self, now: SystemTime) -> Result<Duration, Cause> {
        let (now, instant) = (unix_seconds(now), Instant::now());
        let mut state = lock(&self.state);
        let life_left = key_life_left(*state.first_sent.get_or_insert(now), now)?;
        let by_wall_clock = instant + life_left;
        let ends = state.key_ends.map_or(by_wall_clock, |ends| ends.min(by_wall_clock));
        state.key_ends = Some(ends);
        if ends <= instant {
            return Err(key_expired());
        }
        Ok(if ends == by_wall_clock { life_left } else { ends - instant })
    }
}

impl HistoryState {
    fn has_other_doubt(&self) -> bool {
        self.unproven > 0 || self.running > 1
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).running -= 1;
    }
}

/// How much longer a key may be sent, by the wall clock alone. Both times are Unix seconds. It is
/// zero once the key has expired, and an error if the key's age cannot be told.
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
