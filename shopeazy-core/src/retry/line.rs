//! The order in which waiting calls are served.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::time::Duration;

use http::Method;
use tokio::sync::oneshot::{Receiver, Sender, channel};

use crate::clock::Instant;
use crate::request::Request;

/// Calls that wait in one lane: those of one operation, whose times are within a factor of two.
#[derive(Clone, PartialEq)]
pub(crate) struct CallClass {
    operation: Operation,
    time: u32,
}

/// A raw call's path holds ids, so only its method and depth count.
#[derive(Clone, PartialEq)]
pub(crate) enum Operation {
    Generated(Cow<'static, str>),
    Raw(Method, usize),
}

impl CallClass {
    pub(crate) fn of(request: &Request, time: Duration) -> Self {
        Self { operation: Operation::of(request), time: time.as_secs().leading_zeros() }
    }
}

impl Operation {
    pub(crate) fn of(request: &Request) -> Self {
        if request.is_generated {
            return Self::Generated(request.operation.clone());
        }
        Self::Raw(request.method.clone(), request.path.matches('/').count())
    }
}

/// Lanes take turns, so that a few calls need not wait for a crowd of another kind.
///
/// A lane serves its oldest call that has a quarter of its time to wait left, or else its newest.
/// Otherwise a long line would send each call at its last moment.
pub(super) struct Line<Lane, Given>(VecDeque<(Lane, VecDeque<Waiter<Given>>)>);

struct Waiter<Given> {
    since: Instant,
    max_wait: Duration,
    to: Sender<Given>,
}

impl<Lane, Given> Default for Line<Lane, Given> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<Lane: PartialEq, Given> Line<Lane, Given> {
    pub(super) fn join(&mut self, lane: Lane, max_wait: Duration) -> Receiver<Given> {
        let (to, given) = channel();
        let waiter = Waiter { since: Instant::now(), max_wait, to };
        match self.0.iter_mut().find(|(its, _)| *its == lane) {
            Some((_, waiters)) => {
                forget_those_gone(waiters);
                waiters.push_back(waiter);
            }
            None => self.0.push_back((lane, [waiter].into())),
        }
        given
    }

    pub(super) fn is_empty(&mut self) -> bool {
        while let Some((_, waiters)) = self.0.front_mut() {
            forget_those_gone(waiters);
            if !waiters.is_empty() {
                return false;
            }
            self.0.pop_front();
        }
        true
    }

    /// Whether a lane would need over three quarters of its newest call's time, at this pace.
    pub(super) fn is_too_long(&self, interval: Duration) -> bool {
        self.0.iter().any(|(_, waiters)| {
            let left = waiters.back().map(Waiter::left);
            left.is_some_and(|left| interval.mul_f64(waiters.len() as f64) > left / 4 * 3)
        })
    }

    /// The next call of a lane that `may_go`.
    pub(super) fn next(
        &mut self,
        may_go: impl Fn(&Lane) -> bool,
    ) -> Option<(&Lane, Sender<Given>)> {
        loop {
            let at = self.0.iter().position(|(lane, _)| may_go(lane))?;
            let (lane, mut waiters) = self.0.remove(at)?;
            forget_those_gone(&mut waiters);
            let Some(last) = waiters.len().checked_sub(1) else { continue };
            let in_time = waiters.partition_point(|it| it.left() < it.max_wait / 4);
            let served = waiters.remove(in_time.min(last))?;
            self.0.push_back((lane, waiters));
            if !served.to.is_closed() {
                return Some((&self.0.back()?.0, served.to));
            }
        }
    }
}

impl<Given> Waiter<Given> {
    fn left(&self) -> Duration {
        self.max_wait.saturating_sub(self.since.elapsed())
    }
}

fn forget_those_gone<Given>(waiters: &mut VecDeque<Waiter<Given>>) {
    while waiters.pop_front_if(|it| it.to.is_closed()).is_some() {}
    while waiters.pop_back_if(|it| it.to.is_closed()).is_some() {}
}
