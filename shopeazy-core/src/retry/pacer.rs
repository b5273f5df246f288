//! The queue in which one tenant's calls take turns, once the server's 429s pile up.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tracing::Instrument;

use super::line::{CallClass, Line, Operation};
use super::onset::Onset;
use super::pace::{Pace, PaceTicket, StopPacing};
use crate::clock::{Instant, sleep};
use crate::lock::lock;
use crate::request::Request;
use crate::runtime::{PerRuntime, spawn};
use crate::wait::Wait;

/// Pacing ends once nobody is waiting, this long after a 429 and its `Retry-After`.
const ENDS_AFTER: Duration = Duration::from_secs(10);
/// It is not tried for this long after it was found useless.
const REST: Duration = Duration::from_secs(60);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(10 * 60);
/// Timers are late. Turns that were missed by no more than this are made up.
const CATCH_UP: Duration = Duration::from_millis(5);
/// The longest that the queue takes to notice a new rate.
const TICK: Duration = Duration::from_millis(20);
/// A task that has not run for this long is replaced.
const STALLED: Duration = Duration::from_secs(1);

/// Permission to send one request.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct PacerTurn(Option<PaceTicket>);

impl PacerTurn {
    pub(crate) const UNPACED: Self = Self(None);
}

#[derive(Default)]
pub(crate) struct Pacer {
    /// Whether `PacerState::pacing` is set, to be read without the lock.
    is_on: AtomicBool,
    requests: AtomicU64,
    state: Mutex<PacerState>,
    queues: PerRuntime<Arc<PacerQueue>>,
}

#[derive(Default)]
struct PacerState {
    pacing: Option<Pacing>,
    onset: Onset,
    found_useless: Option<Instant>,
}

struct Pacing {
    pace: Pace,
    operations: Vec<Operation>,
    last_turn: Instant,
    ends: Instant,
}

/// `Some` while a `Dispatcher` serves it. The callers do not pass the turn on themselves, since one
/// that its app has stopped polling would hold up the rest.
#[derive(Default)]
struct PacerQueue(Mutex<Option<ActiveQueue>>);

struct ActiveQueue {
    line: Line<CallClass, PacerTurn>,
    /// When its task last ran. That stops with an idle runtime, or in a forked child.
    at: Instant,
}

impl Pacer {
    /// An operation is paced only once it has been refused, since a limit may be for another alone.
    pub(crate) fn holds(&self, request: &Request) -> bool {
        let has_it = |pacing: &Pacing| pacing.operations.contains(&Operation::of(request));
        self.is_on.load(Relaxed) && lock(&self.state).pacing.as_ref().is_some_and(has_it)
    }

    pub(crate) fn has_given_up(&self) -> bool {
        lock(&self.state).has_given_up()
    }

    pub(crate) async fn turn(self: &Arc<Self>, class: CallClass, max_wait: Duration) -> PacerTurn {
        loop {
            let queue = self.queues.current();
            let (needs_dispatcher, turn) = {
                let mut waiting = lock(&queue.0);
                if waiting.is_none()
                    && let Ok(turn) = self.take_turn(None)
                {
                    return turn;
                }
                let needs_dispatcher = waiting.as_ref().is_none_or(|it| it.at.elapsed() > STALLED);
                let served = waiting
                    .get_or_insert(ActiveQueue { line: Line::default(), at: Instant::now() });
                if needs_dispatcher {
                    served.at = Instant::now();
                }
                (needs_dispatcher, served.line.join(class.clone(), max_wait))
            };
            if needs_dispatcher {
                let (pacer, queue) = (Arc::clone(self), Arc::clone(queue));
                spawn(Dispatcher { pacer, queue: Some(queue) }.run());
            }
            // It fails only if the dispatcher's runtime was shut down.
            if let Ok(turn) = turn.instrument(Wait::Pacer.span()).await {
                return turn;
            }
        }
    }

    /// Numbers the requests in the order in which they leave.
    pub(crate) fn next_number(&self) -> u64 {
        self.requests.fetch_add(1, Relaxed)
    }

    /// Notes that the rate limit let a request through.
    pub(crate) fn passed(&self, turn: PacerTurn, now: Instant) {
        let state = &mut *lock(&self.state);
        match state.pacing {
            Some(_) => self.note(state, turn, false, now),
            None => state.onset.passed(now),
        }
    }

    /// Notes a 429 to the request of this number. `is_first` if its call has had none before.
    pub(crate) fn limited(
        &self,
        turn: PacerTurn,
        number: u64,
        operation: Operation,
        is_first: bool,
        retry_after: Option<Duration>,
    ) {
        let (now, state) = (Instant::now(), &mut *lock(&self.state));
        if state.pacing.is_none()
            && !state.has_given_up()
            && let Some(burst) = state.onset.limited(number, is_first, now)
        {
            state.pacing = Some(Pacing {
                pace: Pace::new(burst),
                operations: Vec::new(),
                last_turn: now,
                ends: now,
            });
            self.is_on.store(true, Relaxed);
        }
        if let Some(pacing) = &mut state.pacing {
            let ends = now + retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER) + ENDS_AFTER;
            pacing.ends = pacing.ends.max(ends);
            if !pacing.operations.contains(&operation) {
                pacing.operations.push(operation);
            }
        }
        self.note(state, turn, true, now);
    }

    fn note(&self, state: &mut PacerState, turn: PacerTurn, is_refused: bool, now: Instant) {
        let pace = state.pacing.as_mut().map(|pacing| &mut pacing.pace);
        if let Some(stop) = pace.and_then(|pace| pace.note(turn.0, is_refused)) {
            (state.pacing, state.found_useless) =
                (None, matches!(stop, StopPacing::Useless).then_some(now));
            self.is_on.store(false, Relaxed);
        }
    }

    /// Fails with the time until the next turn.
    fn take_turn(&self, line: Option<&Line<CallClass, PacerTurn>>) -> Result<PacerTurn, Duration> {
        let (now, mut state) = (Instant::now(), lock(&self.state));
        if state.pacing.take_if(|pacing| line.is_none() && now >= pacing.ends).is_some() {
            self.is_on.store(false, Relaxed);
        }
        let Some(pacing) = &mut state.pacing else { return Ok(PacerTurn::UNPACED) };
        let due = pacing.last_turn + pacing.pace.interval();
        if now < due {
            return Err(due - now);
        }
        pacing.last_turn = due + (now - due).saturating_sub(CATCH_UP);
        let is_pressed = line.is_some_and(|line| line.is_too_long(pacing.pace.interval()));
        Ok(PacerTurn(Some(pacing.pace.ticket(now, is_pressed))))
    }
}

impl PacerState {
    fn has_given_up(&self) -> bool {
        self.found_useless.is_some_and(|at| at.elapsed() < REST)
    }
}

/// Hands out turns until its queue is empty.
struct Dispatcher {
    pacer: Arc<Pacer>,
    queue: Option<Arc<PacerQueue>>,
}

impl Dispatcher {
    async fn run(mut self) {
        while let Some(wait) = self.serve_those_due() {
            sleep(wait.min(TICK)).await;
        }
    }

    fn serve_those_due(&mut self) -> Option<Duration> {
        let queue = self.queue.clone()?;
        let mut waiting = lock(&queue.0);
        while let Some(ActiveQueue { line, at }) = waiting.as_mut()
            && !line.is_empty()
        {
            *at = Instant::now();
            match self.pacer.take_turn(Some(line)) {
                Ok(turn) => _ = line.next(|_| true).map(|(_, caller)| caller.send(turn)),
                Err(wait) => return Some(wait),
            }
        }
        (*waiting, self.queue) = (None, None);
        None
    }
}

/// If its runtime ends first, callers on other runtimes queue again.
impl Drop for Dispatcher {
    fn drop(&mut self) {
        if let Some(queue) = &self.queue {
            *lock(&queue.0) = None;
        }
    }
}
