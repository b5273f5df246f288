//! A token that many calls share, fetched by one task at a time.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use tokio::sync::watch;
use tracing::Instrument;

use super::token::Fetch;
use super::{Bearer, Token, no_token_within};
use crate::cause::{Cause, ErrorKind};
use crate::clock::{Instant, timeout};
use crate::lock::lock;
use crate::runtime::spawn;
use crate::wait::Wait;

/// A fetch outlives its callers, so it needs a limit of its own.
const FETCH_TIMEOUT: Duration = Duration::from_secs(60);
/// A token is renewed in the last quarter of its life, or in this much if that is less.
const RENEWAL_MARGIN: Duration = Duration::from_secs(5 * 60);
/// A token is not sent in its last tenth, or in this much, since it could expire on the way.
const TRAVEL_MARGIN: Duration = Duration::from_secs(5);
/// The least wait after a failed renewal, while the old token serves.
const RENEWAL_PAUSE: Duration = Duration::from_secs(1);
/// So many fetches in a row may fail, or give a token that gets 401, before the next is held back.
const FREE_FAILURES: u32 = 2;
const BRAKE: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_secs(30);

type PendingFetch = watch::Receiver<Option<Result<Bearer, Cause>>>;

enum Found {
    Token(Bearer),
    Coming(PendingFetch),
    /// It is too soon to fetch again.
    RecentFailure(Cause),
}

pub(super) struct Cache {
    fetch: Fetch<Token>,
    state: Mutex<CacheState>,
}

#[derive(Default)]
struct CacheState {
    kept: Option<CachedToken>,
    /// The result of the latest fetch, and when that began. It is closed if its task was dropped.
    running: Option<(PendingFetch, Instant)>,
    fetches: u64,
    /// The latest fetch, if it failed.
    failure: Option<FailedFetch>,
    /// How many tokens in a row have got a 401 while they were fresh.
    rejections: u32,
}

struct CachedToken {
    bearer: Bearer,
    lifetime: Duration,
    /// When its fetch began, by each clock.
    asked_at: Instant,
    asked_on: SystemTime,
    is_rejected: bool,
}

struct FailedFetch {
    cause: Cause,
    at: Instant,
    /// How many have failed in a row, this one included.
    count: u32,
}

/// The wait for the next fetch, after so many in a row have been of no use.
fn brake(failures: u32) -> Duration {
    match failures.checked_sub(FREE_FAILURES + 1) {
        Some(doublings) => {
            BRAKE.start().saturating_mul(2_u32.saturating_pow(doublings)).min(*BRAKE.end())
        }
        None => Duration::ZERO,
    }
}

impl FailedFetch {
    /// How long it holds back the next fetch. A temporary failure may end at any moment.
    fn pause(&self) -> Duration {
        let pause = brake(self.count);
        if self.cause.is_temporary { pause.min(*BRAKE.start()) } else { pause }
    }
}

impl CachedToken {
    /// The monotonic clock stops while the machine sleeps, and the wall clock can be set back.
    fn life_left(&self, now: SystemTime) -> Duration {
        let by_wall_clock = now.duration_since(self.asked_on).unwrap_or_default();
        self.lifetime.saturating_sub(by_wall_clock.max(self.asked_at.elapsed()))
    }
}

impl CacheState {
    /// Drops a token that got a 401, once another may be fetched.
    fn drop_rejected(&mut self) {
        let wait = brake(self.rejections);
        self.kept.take_if(|kept| kept.is_rejected && kept.asked_at.elapsed() >= wait);
    }

    fn kept_as(&mut self, serial: u64) -> Option<&mut CachedToken> {
        self.kept.as_mut().filter(|kept| kept.bearer.serial == Some(serial))
    }
}

impl Cache {
    pub(super) fn new(fetch: Fetch<Token>) -> Self {
        Self { fetch, state: Mutex::default() }
    }

    pub(super) async fn bearer(self: &Arc<Self>, now: SystemTime) -> Result<Bearer, Cause> {
        let mut pending = match self.look_up(now) {
            Found::Token(bearer) => return Ok(bearer),
            Found::RecentFailure(cause) => return Err(cause),
            Found::Coming(pending) => pending,
        };
        let done = pending.wait_for(Option::is_some).instrument(Wait::Token.span()).await;
        done.ok().and_then(|done| done.clone()).unwrap_or_else(|| {
            let why = "the token function panicked, or its runtime was shut down";
            Err(Cause::temporary(ErrorKind::Credentials, why))
        })
    }

    /// Drops a token that got a 401, and no newer one. `false` if it must serve a while longer.
    pub(super) fn reject(&self, serial: u64) -> bool {
        let mut state = lock(&self.state);
        let earlier = state.rejections;
        if let Some(kept) = state.kept_as(serial).filter(|kept| !kept.is_rejected) {
            kept.is_rejected = true;
            let is_fresh = kept.asked_at.elapsed() < *BRAKE.end();
            state.rejections = if is_fresh { earlier.saturating_add(1) } else { 0 };
        }
        state.drop_rejected();
        state.kept_as(serial).is_none()
    }

    fn look_up(self: &Arc<Self>, now: SystemTime) -> Found {
        let mut state = lock(&self.state);
        state.drop_rejected();
        let is_usable =
            |kept: &&CachedToken| kept.life_left(now) > TRAVEL_MARGIN.min(kept.lifetime / 10);
        let Some(kept) = state.kept.as_ref().filter(is_usable) else {
            return match &state.failure {
                Some(failure) if failure.at.elapsed() < failure.pause() => {
                    Found::RecentFailure(failure.cause.clone())
                }
                _ => Found::Coming(self.ensure_fetch(state, now)),
            };
        };
        let bearer = kept.bearer.clone();
        let is_due = kept.life_left(now) <= RENEWAL_MARGIN.min(kept.lifetime / 4);
        let is_paused =
            |failure: &FailedFetch| failure.at.elapsed() < failure.pause().max(RENEWAL_PAUSE);
        if is_due && !state.failure.as_ref().is_some_and(is_paused) {
            self.ensure_fetch(state, now);
        }
        Found::Token(bearer)
    }

    /// Starts a fetch unless one is running. A fetch has a task of its own, since a refresh token
    /// may be good for one use, and so no caller may cut it short.
    fn ensure_fetch(
        self: &Arc<Self>,
        mut state: MutexGuard<'_, CacheState>,
        now: SystemTime,
    ) -> PendingFetch {
        // One that is past its limit is on an idle runtime, or in the process that this was forked from.
        let is_alive = |(it, since): &&(PendingFetch, Instant)| {
            it.has_changed().is_ok() && since.elapsed() <= 2 * FETCH_TIMEOUT
        };
        if let Some((running, _)) = state.running.as_ref().filter(is_alive) {
            return running.clone();
        }
        let (sender, pending) = watch::channel(None);
        let asked_at = Instant::now();
        state.running = Some((pending.clone(), asked_at));
        state.fetches += 1;
        let (cache, serial) = (Arc::clone(self), state.fetches);
        drop(state);
        let task = async move {
            let fetched = timeout(FETCH_TIMEOUT, (cache.fetch)()).await;
            let token = fetched.unwrap_or_else(|_| Err(no_token_within(FETCH_TIMEOUT)));
            let kept = token.and_then(|Token { text, lifetime }| {
                let bearer = Bearer { serial: Some(serial), ..Bearer::new(&text)? };
                Ok(CachedToken { bearer, lifetime, asked_at, asked_on: now, is_rejected: false })
            });
            sender.send_replace(Some(cache.end_fetch(kept)));
        };
        spawn(task.in_current_span());
        pending
    }

    fn end_fetch(&self, fetched: Result<CachedToken, Cause>) -> Result<Bearer, Cause> {
        let mut state = lock(&self.state);
        state.running = None;
        let earlier = state.failure.take().map_or(0, |failure| failure.count);
        match fetched {
            Ok(token) => Ok(state.kept.insert(token).bearer.clone()),
            Err(cause) => {
                let count = earlier.saturating_add(1);
                state.failure =
                    Some(FailedFetch { cause: cause.clone(), at: Instant::now(), count });
                Err(cause)
            }
        }
    }
}
