//! Keeping a lease while its call runs, and knowing whether it still holds.

use std::convert::Infallible;
use std::marker::PhantomData;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use futures_util::future::{Either, select};
use shopeazy_core::__private::journal::Gate;
use shopeazy_core::__private::{BoxFuture, Cause, Instant, sleep};
use shopeazy_core::ErrorKind;

use crate::journal::Journal;
use crate::lease::{LEASE, Leased, SenderId, stopped};
use crate::slot::Slot;
use crate::store::Key;

const RENEW_EVERY: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) struct Keeper<R> {
    journal: Journal,
    key: Key,
    pub sender: SenderId,
    /// The last renewal, unless that found that the sender must stop.
    renewal: Arc<Mutex<Option<Renewal>>>,
    record: PhantomData<R>,
}

#[derive(Clone, Copy)]
struct Renewal {
    /// When it was asked for, by both of this machine's clocks: the monotonic one may stand still
    /// while the machine sleeps, and the calendar can be set back.
    instant: Instant,
    calendar: SystemTime,
    /// The journal's own time.
    at: u64,
}

impl<R: Leased> Keeper<R> {
    pub(super) fn new(slot: &Slot<R>) -> Self {
        Self {
            journal: slot.journal.clone(),
            key: slot.key.clone(),
            sender: SenderId::random(),
            renewal: Arc::default(),
            record: PhantomData,
        }
    }

    /// Renews the lease until `work` ends. Work that is quick pays no commit for it.
    pub(crate) async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        match select(pin!(work), pin!(self.keep_renewing())).await {
            Either::Left((result, _)) => result,
            Either::Right((never, _)) => match never {},
        }
    }

    /// Succeeds, with the journal's time, only if a request may leave now.
    pub(crate) async fn check(&self) -> Result<u64, Cause> {
        if let Some(now) = self.time_if_held() {
            return Ok(now);
        }
        self.renew().await?;
        let too_slow = || Cause::new(ErrorKind::Storage, "the journal's database is too slow");
        self.renewal().ok_or_else(stopped)?;
        self.time_if_held().ok_or_else(too_slow)
    }

    /// Renews the lease, if it is this sender's, in one commit with what `rule` changes.
    pub(super) async fn update<T: Send + Sync + 'static>(
        &self,
        slot: &mut Slot<R>,
        rule: impl Fn(&mut R, SenderId, u64) -> Result<T, Cause> + Send + Sync + 'static,
    ) -> Result<T, Cause> {
        let (sender, instant, calendar) = (self.sender, Instant::now(), self.journal.clock.local());
        self.journal.queues.note_activity(&self.key);
        let rule = move |record: &mut R, now| {
            record.senders_mut().renew(sender, now);
            rule(record, sender, now)
        };
        let result = slot.update(rule).await?;
        let may_send = slot.seen().senders().is_held_by(sender) && slot.seen().needs_sending();
        *self.renewal() = may_send.then_some(Renewal { instant, calendar, at: slot.seen_at });
        Ok(result)
    }

    async fn keep_renewing(&self) -> Infallible {
        loop {
            sleep(RENEW_EVERY).await;
            // A failure shows in `check`, which is all that depends on it.
            let _ = self.renew().await;
        }
    }

    async fn renew(&self) -> Result<(), Cause> {
        self.update(&mut Slot::new(&self.journal, &self.key.name), |_, _, _| Ok(())).await
    }

    fn time_if_held(&self) -> Option<u64> {
        let Renewal { instant, calendar, at } = (*self.renewal())?;
        let by_calendar = self.journal.clock.local().duration_since(calendar).unwrap_or_default();
        let age = instant.elapsed().max(by_calendar).as_secs();
        (age < LEASE).then(|| at + age)
    }

    fn renewal(&self) -> MutexGuard<'_, Option<Renewal>> {
        self.renewal.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// For a request that nothing but the lease holds back.
impl<R: Leased> Gate for Keeper<R> {
    fn before_send(&mut self) -> BoxFuture<'_, Result<(), Cause>> {
        Box::pin(async { self.check().await.map(drop) })
    }
}
