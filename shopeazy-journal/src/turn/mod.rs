//! A call's turn as the one sender of a name: it waits, takes the lease, and gives that up.

mod keeper;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use keeper::Keeper;
use shopeazy_core::__private::{Cause, Instant, sleep, timeout};
use shopeazy_core::ErrorKind;

use crate::journal::Journal;
use crate::lease::{Decline, Leased, SenderId};
use crate::slot::Slot;
use crate::waiting::Ticket;

/// Between two looks at a lease that another process holds. The pause doubles.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub(crate) struct Turn<R: Leased> {
    pub slot: Slot<R>,
    pub keeper: Keeper<R>,
    ticket: Ticket,
    /// The first turn that this call overlapped, once that is known.
    waiting_since: Option<u64>,
    /// It has asked for the lease, and has not seen that the lease is free or another's.
    may_hold_lease: bool,
}

/// The call for which a record's lease is free.
#[derive(Clone, Copy)]
pub(crate) struct Caller {
    pub sender: SenderId,
    /// Another call has had a turn since this one began.
    pub has_waited: bool,
}

/// How the wait for a turn ended.
pub(crate) enum Waited<T> {
    /// The same request was declined meanwhile.
    Declined(Decline),
    Began(T),
}

/// What one look at the record found.
enum Look<T> {
    Busy,
    NewDeclines,
    Free(T),
}

impl<R: Leased> Turn<R> {
    /// The call counts as waiting from now.
    pub(crate) fn new(journal: &Journal, name: &str) -> Self {
        let mut slot = Slot::new(journal, name);
        let ticket = journal.queues.join(&slot.key);
        if ticket.is_at_front() {
            slot.expect_new();
        }
        let (keeper, waiting_since) = (Keeper::new(&slot), ticket.turn_under_way());
        Self { slot, keeper, ticket, waiting_since, may_hold_lease: false }
    }

    /// Waits at most `limit` for the lease to be free, and then commits `begin`, which may take it.
    /// Waiting costs no commit.
    pub(crate) async fn wait<T: Send + Sync + 'static>(
        &mut self,
        limit: Duration,
        mut is_same_request: impl FnMut(&R, &Decline) -> bool,
        begin: impl Fn(&mut R, Caller, u64) -> Result<T, Cause> + Send + Sync + 'static,
    ) -> Result<Waited<T>, Cause> {
        let (started, begin) = (Instant::now(), Arc::new(begin));
        let time_left = || limit.saturating_sub(started.elapsed());
        if !self.ticket.is_at_front() {
            if self.waiting_since.is_none() {
                self.waiting_since = Some(self.slot.read().await?.senders().current_turn());
            }
            timeout(time_left(), self.ticket.reach_front()).await.map_err(|_| waited_too_long())?;
        }
        let (mut pause, mut unseen_from) = (SHORTEST_PAUSE, 0);
        loop {
            let look = self.look(unseen_from, Arc::clone(&begin)).await?;
            let record = self.slot.seen();
            let current = record.senders().current_turn();
            let since = *self.waiting_since.get_or_insert(current);
            if let Look::Free(begun) = look {
                self.ticket.note_turn(current);
                return Ok(Waited::Began(begun));
            }
            let mut declines = record.senders().declines_since(since.max(unseen_from));
            if let Some(decline) = declines.find(|decline| is_same_request(record, decline)) {
                return Ok(Waited::Declined(decline.clone()));
            }
            drop(declines);
            unseen_from = current;
            if matches!(look, Look::Busy) {
                if time_left().is_zero() {
                    return Err(waited_too_long());
                }
                sleep(pause.min(time_left())).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
        }
    }

    /// A commit by the sender, which also renews its lease. `rule` must see whether it still has that.
    pub(crate) async fn update<T: Send + Sync + 'static>(
        &mut self,
        rule: impl Fn(&mut R, SenderId, u64) -> Result<T, Cause> + Send + Sync + 'static,
    ) -> Result<T, Cause> {
        self.may_hold_lease = true;
        let result = self.keeper.update(&mut self.slot, rule).await;
        if self.slot.is_in_touch() {
            self.may_hold_lease = self.slot.seen().senders().is_held_by(self.keeper.sender);
        }
        result
    }

    async fn look<T: Send + Sync + 'static>(
        &mut self,
        unseen_from: u64,
        begin: Arc<impl Fn(&mut R, Caller, u64) -> Result<T, Cause> + Send + Sync + 'static>,
    ) -> Result<Look<T>, Cause> {
        let waiting_since = self.waiting_since;
        let look = move |record: &mut R, sender, now| {
            let senders = record.senders();
            let since = waiting_since.unwrap_or(senders.current_turn());
            if senders.is_busy(now) {
                return Ok(Look::Busy);
            }
            if senders.declines_since(since.max(unseen_from)).next().is_some() {
                return Ok(Look::NewDeclines);
            }
            let has_waited = since < senders.current_turn();
            record.end_lapsed_turn(now);
            begin(record, Caller { sender, has_waited }, now).map(Look::Free)
        };
        self.update(look).await
    }
}

/// A call that is dropped frees its name at once, and leaves its request in doubt.
impl<R: Leased> Drop for Turn<R> {
    fn drop(&mut self) {
        let sender = self.keeper.sender;
        if self.may_hold_lease {
            self.slot.update_later(move |record, now| {
                if record.senders_mut().release(sender) {
                    record.sender_vanished(now);
                }
            });
        }
    }
}

fn waited_too_long() -> Cause {
    let why = "the call ran out of time while it waited for another of the same name";
    Cause::temporary(ErrorKind::Timeout, why)
}
