//! What an attempt waits for before it starts: its turn, and then a place in flight.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Mutex;
use std::task::Poll;
use std::time::Duration;

use http::StatusCode;

use super::Plan;
use crate::cause::{Cause, ErrorKind};
use crate::client::Bearer;
use crate::clock::{Instant, timeout};
use crate::error::FailedAttempt;
use crate::lock::lock;
use crate::retry::{CallClass, Operation, PacerTurn, Place, Retries};
use crate::wait::Wait;

/// A wait shorter than this is not split to look at the time left again.
const SHORT_WAIT: Duration = Duration::from_millis(200);

/// Permission to make one attempt. Dropping it frees the place.
pub(super) struct Admission<'a> {
    plan: &'a Plan,
    place: Place<'a>,
    turn: PacerTurn,
    /// The attempt's position among the requests of its tenant.
    number: u64,
    /// When the permission was given, or when the request could leave if that was later.
    since: Instant,
    /// What the attempt is waiting for, until it has its token and its place.
    pub awaited: Option<Wait>,
}

impl<'a> Admission<'a> {
    /// `None` if the attempt would have to wait.
    pub(super) fn at_once(plan: &'a Plan, retries: Option<&Retries<'_>>) -> Option<Self> {
        if is_pacing(plan, retries) {
            return None;
        }
        let place = plan.client.shared.places.try_take(plan.client.authorizer.tenant.id())?;
        Some(Self::new(plan, place, PacerTurn::UNPACED))
    }

    /// Gives up once too little time is left for a response. Without `retries` the attempt has its
    /// own time, and the wait has `limit`.
    pub(super) async fn in_time(
        plan: &'a Plan,
        retries: Option<&Retries<'_>>,
        limit: Duration,
    ) -> Result<Self, Cause> {
        let (tenant, started) = (&*plan.client.authorizer.tenant, Instant::now());
        let max_wait = || match retries {
            Some(retries) => retries.max_wait(tenant),
            None => Some(limit.saturating_sub(started.elapsed())),
        };
        let time = retries.map_or(limit, Retries::max_elapsed);
        let (class, awaited) = (CallClass::of(&plan.request, time), Mutex::new(Wait::Place));
        let mut admitted = pin!(async {
            loop {
                let mut turn = PacerTurn::UNPACED;
                if is_pacing(plan, retries) {
                    *lock(&awaited) = Wait::Pacer;
                    turn = tenant.pacer.turn(class.clone(), max_wait().unwrap_or_default()).await;
                }
                let places = &plan.client.shared.places;
                let place = match places.try_take(tenant.id()) {
                    Some(place) => place,
                    None => {
                        *lock(&awaited) = Wait::Place;
                        places
                            .take(tenant.id(), class.clone(), max_wait().unwrap_or_default())
                            .await
                    }
                };
                // Pacing may have begun meanwhile.
                if turn != PacerTurn::UNPACED || !is_pacing(plan, retries) {
                    return Self::new(plan, place, turn);
                }
            }
        });
        loop {
            let left = max_wait().unwrap_or_default();
            // Half at a time: if responses slow down meanwhile, less time is left to wait.
            match timeout(if left > SHORT_WAIT { left / 2 } else { left }, &mut admitted).await {
                Ok(admission) if max_wait().is_some() => return Ok(admission),
                Err(_) if max_wait().is_some_and(|left| !left.is_zero()) => {}
                _ => return Err(lock(&awaited).ran_out()),
            }
        }
    }

    fn new(plan: &'a Plan, place: Place<'a>, turn: PacerTurn) -> Self {
        let number = plan.client.authorizer.tenant.pacer.next_number();
        Self { plan, place, turn, number, since: Instant::now(), awaited: None }
    }

    /// The token for an attempt that may take `limit`. No place is held while that is waited for,
    /// since the token function may need one itself.
    pub(super) async fn bearer(&mut self, limit: Duration) -> Result<Bearer, Cause> {
        let client = &self.plan.client;
        let mut fetch = pin!(client.bearer());
        if let Poll::Ready(bearer) =
            poll_fn(|context| Poll::Ready(fetch.as_mut().poll(context))).await
        {
            return bearer;
        }
        self.awaited = Some(Wait::Token);
        self.place.set_aside();
        let bearer = fetch.await?;
        self.awaited = Some(Wait::Place);
        let needed = client.authorizer.tenant.time_for_response(limit / 10 * 9);
        let max_wait = |since: Instant| limit.saturating_sub(needed + since.elapsed());
        let has_waited = self.place.take_back(max_wait(self.since)).await;
        if max_wait(self.since).is_zero() {
            return Err(if has_waited { Wait::Place } else { Wait::Token }.ran_out());
        }
        self.since = Instant::now();
        self.awaited = None;
        Ok(bearer)
    }

    /// Tells the pacer before it frees the place, so that the next call in line knows of a 429.
    pub(super) fn end(self, retries: Option<&Retries<'_>>, failure: Option<&FailedAttempt>) {
        let (tenant, now) = (&self.plan.client.authorizer.tenant, Instant::now());
        let paced = retries.filter(|it| it.is_paced());
        match failure.map(|failure| (failure.status(), failure)) {
            Some((Some(StatusCode::TOO_MANY_REQUESTS), failure)) => {
                let Some(retries) = paced else { return };
                let operation = Operation::of(&self.plan.request);
                let is_first = !retries.was_rate_limited();
                tenant.pacer.limited(
                    self.turn,
                    self.number,
                    operation,
                    is_first,
                    failure.retry_after,
                );
            }
            // A timeout counts as a response that took at least this long.
            Some((None, FailedAttempt { cause, .. }))
                if cause.kind == ErrorKind::Timeout && !cause.is_temporary =>
            {
                tenant.note_response(now - self.since, now);
            }
            Some((status, _)) if status.is_none_or(|status| status.is_server_error()) => {}
            _ => {
                tenant.note_response(now - self.since, now);
                if paced.is_some() {
                    tenant.pacer.passed(self.turn, now);
                }
            }
        }
    }
}

fn is_pacing(plan: &Plan, retries: Option<&Retries<'_>>) -> bool {
    retries.is_some_and(Retries::is_paced)
        && plan.client.authorizer.tenant.pacer.holds(&plan.request)
}
