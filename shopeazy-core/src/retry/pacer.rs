//! The queue in which one tenant's calls take turns, once the server has answered 429.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::oneshot;
use tracing::Instrument;

use super::pace::{Pace, Phase};
use crate::clock::{Instant, sleep};
use crate::lock::lock;
use crate::runtime::{PerRuntime, spawn};
use crate::wait::Wait;

const SECOND: Duration = Duration::from_secs(1);
/// Pacing ends once nobody is waiting, this long after a 429 and its `Retry-After`.
const ENDS_AFTER: Duration = Duration::from_secs(10);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(10 * 60);
/// Timers are late. Turns that were missed by no more than this are made up.
const CATCH_UP: Duration = Duration::from_millis(5);
/// The longest that the queue takes to notice a new rate.
const TICK: Duration = Duration::from_millis(20);

/// Leave to send one request, which remembers the phase that it was given in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Turn(Option<Phase>);

impl Turn {
    pub(crate) const UNPACED: Self = Self(None);
}

#[derive(Default)]
pub(crate) struct Pacer {
    /// Whether `State::pacing` is set, to be read without the lock.
    is_on: AtomicBool,
    state: Mutex<State>,
    queues: PerRuntime<Arc<Queue>>,
}

#[derive(Default)]
struct State {
    pacing: Option<Pacing>,
    recent: Option<Recent>,
}

struct Pacing {
    pace: Pace,
    last_turn: Instant,
    ends: Instant,
}

/// The requests that passed in the second from `since`, and in the one before it.
struct Recent {
    since: Instant,
    passed: f64,
    passed_before: f64,
}

/// `Some` while a task serves it. The callers do not pass the turn on themselves, since one that
/// its app has stopped polling would hold up the rest.
#[derive(Default)]
struct Queue(Mutex<Option<VecDeque<oneshot::Sender<Turn>>>>);

impl Pacer {
    pub(crate) fn is_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    pub(crate) async fn turn(self: &Arc<Self>) -> Turn {
        loop {
            let queue = self.queues.current();
            let (sender, turn) = oneshot::channel();
            let needs_server = {
                let mut waiting = lock(&queue.0);
                let is_first = waiting.is_none();
                if is_first && let Ok(turn) = self.take_turn(true) {
                    return turn;
                }
                waiting.get_or_insert_default().push_back(sender);
                is_first
            };
            if needs_server {
                let (pacer, queue) = (Arc::clone(self), Arc::clone(queue));
                spawn(Server { pacer, queue: Some(queue) }.run());
            }
            // It fails only if the server's runtime was shut down.
            if let Ok(turn) = turn.instrument(Wait::Pacer.span()).await {
                return turn;
            }
        }
    }

    /// Notes that the rate limit let through a request of a call that began at `started`.
    pub(crate) fn passed(&self, turn: Turn, started: Instant) {
        let State { pacing, recent } = &mut *lock(&self.state);
        match pacing {
            Some(pacing) => pacing.pace.passed(turn.0, Instant::now()),
            None => {
                let new = || Recent { since: started, passed: 0.0, passed_before: 0.0 };
                recent.get_or_insert_with(new).at(started).passed += 1.0;
            }
        }
    }

    /// Notes a 429.
    pub(crate) fn limited(&self, turn: Turn, retry_after: Option<Duration>) {
        let (now, State { pacing, recent }) = (Instant::now(), &mut *lock(&self.state));
        let pacing = pacing.get_or_insert_with(|| {
            let burst = recent.take().map_or(0.0, |mut recent| recent.in_last_second(now));
            Pacing { pace: Pace::new(burst, now), last_turn: now, ends: now }
        });
        pacing.pace.limited(turn.0, now);
        let ends = now + retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER) + ENDS_AFTER;
        pacing.ends = pacing.ends.max(ends);
        self.is_on.store(true, Relaxed);
    }

    /// Fails with the time until the next turn.
    fn take_turn(&self, is_alone: bool) -> Result<Turn, Duration> {
        let (now, mut state) = (Instant::now(), lock(&self.state));
        if state.pacing.take_if(|pacing| is_alone && now >= pacing.ends).is_some() {
            self.is_on.store(false, Relaxed);
        }
        let Some(pacing) = &mut state.pacing else { return Ok(Turn::UNPACED) };
        let due = pacing.last_turn + pacing.pace.interval();
        if now < due {
            return Err(due - now);
        }
        pacing.last_turn = due + (now - due).saturating_sub(CATCH_UP);
        Ok(Turn(Some(pacing.pace.phase)))
    }
}

impl Recent {
    fn at(&mut self, now: Instant) -> &mut Self {
        if now < self.since + SECOND {
            return self;
        }
        if now >= self.since + 2 * SECOND {
            *self = Self { since: now, passed: 0.0, passed_before: 0.0 };
        } else {
            *self = Self { since: self.since + SECOND, passed: 0.0, passed_before: self.passed };
        }
        self
    }

    fn in_last_second(&mut self, now: Instant) -> f64 {
        let share_gone = now.saturating_duration_since(self.at(now).since).as_secs_f64();
        self.passed + self.passed_before * (1.0 - share_gone)
    }
}

/// Hands out turns until its queue is empty.
struct Server {
    pacer: Arc<Pacer>,
    queue: Option<Arc<Queue>>,
}

impl Server {
    async fn run(mut self) {
        while let Some(wait) = self.serve_those_due() {
            sleep(wait.min(TICK)).await;
        }
    }

    fn serve_those_due(&mut self) -> Option<Duration> {
        let queue = self.queue.clone()?;
        let mut waiting = lock(&queue.0);
        while let Some(line) = waiting.as_mut()
            && let Some(caller) = line.pop_front()
        {
            if caller.is_closed() {
                continue;
            }
            match self.pacer.take_turn(false) {
                Ok(turn) => _ = caller.send(turn),
                Err(wait) => {
                    line.push_front(caller);
                    return Some(wait);
                }
            }
        }
        (*waiting, self.queue) = (None, None);
        None
    }
}

/// If its runtime ends first, callers on other runtimes queue again.
impl Drop for Server {
    fn drop(&mut self) {
        if let Some(queue) = &self.queue {
            *lock(&queue.0) = None;
        }
    }
}
