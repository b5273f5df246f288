//! The limit on requests in flight, which one client's tenants share.

use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::oneshot::Receiver;
use tracing::Instrument;

use super::line::{CallClass, Line};
use super::tenant::TenantId;
use crate::lock::lock;
use crate::wait::Wait;

/// Among several tenants, each may have this many places for each one that is free. So slow calls
/// leave some for whoever comes next.
const HELD_PER_FREE: usize = 8;

pub(crate) struct Places(Mutex<PlacesState>);

struct PlacesState {
    capacity: Capacity,
    line: Line<Lane, ()>,
}

struct Capacity {
    total: usize,
    free: usize,
    has_tenants: bool,
    /// Each tenant's places, with those that it has set aside.
    held: Vec<(TenantId, usize)>,
}

#[derive(PartialEq)]
struct Lane {
    tenant: TenantId,
    /// `None` for calls that come back for a place which they set aside.
    class: Option<CallClass>,
}

/// Dropping it frees the place.
pub(crate) struct Place<'a> {
    places: &'a Places,
    tenant: TenantId,
    /// The place counts towards its tenant's share.
    is_held: bool,
    /// The place counts towards the limit.
    is_taken: bool,
    coming: Option<Receiver<()>>,
}

impl Places {
    pub(crate) fn new(total: usize) -> Self {
        let capacity = Capacity { total, free: total, has_tenants: false, held: Vec::new() };
        Self(Mutex::new(PlacesState { capacity, line: Line::default() }))
    }

    pub(crate) fn note_tenant(&self) {
        lock(&self.0).capacity.has_tenants = true;
    }

    /// This jumps no queue: a call is left waiting only while no place can be given to it.
    pub(crate) fn try_take(&self, tenant: TenantId) -> Option<Place<'_>> {
        let is_taken = lock(&self.0).capacity.try_take(tenant, false);
        is_taken.then(|| Place { places: self, tenant, is_held: true, is_taken, coming: None })
    }

    pub(crate) async fn take(
        &self,
        tenant: TenantId,
        class: CallClass,
        max_wait: Duration,
    ) -> Place<'_> {
        let mut place =
            Place { places: self, tenant, is_held: false, is_taken: false, coming: None };
        place.wait(Some(class), max_wait).await;
        place
    }
}

impl Place<'_> {
    /// Frees the place for other tenants. It still counts towards this tenant's share, or each of
    /// its queued calls in turn would take the place and then wait for the same token.
    pub(crate) fn set_aside(&mut self) {
        let mut state = lock(&self.places.0);
        state.capacity.free += usize::from(std::mem::take(&mut self.is_taken));
        state.serve();
    }

    /// Says whether it had to wait.
    pub(crate) async fn take_back(&mut self, max_wait: Duration) -> bool {
        self.wait(None, max_wait).await
    }

    async fn wait(&mut self, class: Option<CallClass>, max_wait: Duration) -> bool {
        {
            let mut state = lock(&self.places.0);
            if !state.capacity.try_take(self.tenant, self.is_held) {
                self.coming = Some(state.line.join(Lane { tenant: self.tenant, class }, max_wait));
            }
        }
        if let Some(coming) = &mut self.coming {
            let _ = coming.instrument(Wait::Place.span()).await;
        }
        self.is_held = true;
        self.is_taken = true;
        self.coming.take().is_some()
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.places.0);
        let has_come = self.coming.take().is_some_and(|mut coming| coming.try_recv().is_ok());
        state.capacity.free += usize::from(self.is_taken || has_come);
        if self.is_held || has_come {
            state.capacity.let_go(self.tenant);
            state.serve();
        }
    }
}

impl PlacesState {
    /// A waiter leaves only under this lock, so what is sent to it arrives.
    fn serve(&mut self) {
        let Self { capacity, line } = self;
        while capacity.free > 0
            && !line.is_empty()
            && let Some((lane, to)) = line.next(|it| capacity.fits(it.tenant, it.class.is_none()))
        {
            capacity.try_take(lane.tenant, lane.class.is_none());
            let _ = to.send(());
        }
    }
}

impl Capacity {
    fn fits(&self, tenant: TenantId, is_held: bool) -> bool {
        let held = self.held.iter().find(|(its, _)| *its == tenant).map_or(0, |(_, held)| *held);
        let share =
            if self.has_tenants { self.free.saturating_mul(HELD_PER_FREE) } else { usize::MAX };
        self.free > 0 && (is_held || held < share.min(self.total))
    }

    fn try_take(&mut self, tenant: TenantId, is_held: bool) -> bool {
        if !self.fits(tenant, is_held) {
            return false;
        }
        self.free -= 1;
        match self.held.iter_mut().find(|(its, _)| *its == tenant) {
            Some((_, held)) => *held += usize::from(!is_held),
            None => self.held.push((tenant, 1)),
        }
        true
    }

    fn let_go(&mut self, tenant: TenantId) {
        let Some(at) = self.held.iter().position(|(its, _)| *its == tenant) else { return };
        self.held[at].1 -= 1;
        if self.held[at].1 == 0 {
            self.held.swap_remove(at);
        }
    }
}
