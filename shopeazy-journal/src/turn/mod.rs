//! A call's turn as the one sender of a name: it waits, takes the lease, and gives that up.

mod keeper;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use keeper::Keeper;
use shopeazy_core::__private::{Cause, Instant, sleep, timeout};
use shopeazy_core::ErrorKind;

use crate::journal::Journal;
use crate::lease::{Caller, Leased, SenderId};
use crate::slot::Slot;
use crate::waiting::Ticket;

/// Between two looks at a lease that another process holds. The pause doubles.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub(crate) struct Turn<R: Leased> {
    pub slot: Slot<R>,
    pub keeper: Keeper<R>,
    ticket: Ticket,
    /// The first turn that this call waited for or took, once that is known.
    first_turn: Option<u64>,
    /// It has asked for the lease, and has not seen that the lease is free or another's.
    may_hold_lease: bool,
}

impl<R: Leased> Turn<R> {
    /// The call counts as waiting from now.
    pub(crate) fn new(journal: &Journal, name: &str) -> Self {
        let mut slot = Slot::new(journal, name);
        let ticket = journal.queues.join(&slot.key);
        if ticket.is_at_front() {
            slot.expect_new();
        }
        let keeper = Keeper::new(&slot);
        let first_turn = ticket.turn_under_way();
        Self { slot, keeper, ticket, first_turn, may_hold_lease: false }
    }

    #[cfg(feature = "checkout")]
    pub(crate) fn first_turn(&self) -> Option<u64> {
        self.first_turn
    }

    /// Waits at most `limit` for the lease to be free, and then commits `begin`, which may take it.
    /// Waiting costs no commit.
    pub(crate) async fn wait<T: Send + Sync + 'static>(
        &mut self,
        limit: Duration,
        begin: impl Fn(&mut R, Caller, u64) -> Result<T, Cause> + Send + Sync + 'static,
    ) -> Result<T, Cause> {
        let started = Instant::now();
        let time_left = || limit.saturating_sub(started.elapsed());
        if !self.ticket.is_at_front() {
            if self.first_turn.is_none() {
                self.slot.read().await?;
                self.first_turn = Some(self.current_turn());
            }
            timeout(time_left(), self.ticket.reach_front()).await.map_err(|_| waited_too_long())?;
        }
        let begin = Arc::new(begin);
        let mut pause = SHORTEST_PAUSE;
        loop {
            let begun = self.begin_if_free(Arc::clone(&begin)).await?;
            let current = self.current_turn();
            self.first_turn.get_or_insert(current);
            if let Some(begun) = begun {
                self.ticket.note_turn(current);
                return Ok(begun);
            }
            if time_left().is_zero() {
                return Err(waited_too_long());
            }
            sleep(pause.min(time_left())).await;
            pause = LONGEST_PAUSE.min(pause * 2);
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

    /// `None` if another call has the lease.
    async fn begin_if_free<T: Send + Sync + 'static>(
        &mut self,
        begin: Arc<impl Fn(&mut R, Caller, u64) -> Result<T, Cause> + Send + Sync + 'static>,
    ) -> Result<Option<T>, Cause> {
        let first_turn = self.first_turn;
        let look = move |record: &mut R, sender, now| {
            if record.senders().is_busy(now) {
                return Ok(None);
            }
            record.end_lapsed_turn(now);
            let first_turn = first_turn.unwrap_or(record.senders().current_turn(now));
            begin(record, Caller { sender, first_turn }, now).map(Some)
        };
        self.update(look).await
    }

    fn current_turn(&self) -> u64 {
        self.slot.seen().senders().current_turn(self.slot.seen_at)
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
