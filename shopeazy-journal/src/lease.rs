//! One sender at a time: the part of a record that says whose turn it is. Nothing here does I/O.
//!
//! A lease only gives order. Safety comes from the key, so one that is wrongly taken over can never
//! write twice.

use serde::{Deserialize, Serialize};
use shopeazy_core::__private::Cause;
use shopeazy_core::Conflict;

use crate::format::{Record, StoredResponse, random_id};
use crate::keys::RequestHash;

/// How long a lease lasts unless it is renewed, in seconds.
pub(crate) const LEASE: u64 = 5;
const MOST_DECLINES: usize = 32;

/// Tells one call from all others.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct SenderId(u64);

/// The call for which a record's lease is free.
#[derive(Clone, Copy)]
pub(crate) struct Caller {
    pub sender: SenderId,
    /// The first turn that it waited for, or else the one that it is about to take.
    pub first_turn: u64,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Senders {
    /// How many have taken the lease. It orders calls and declines with no clock.
    turns: u64,
    lease: Option<Lease>,
    /// The latest for each request, kept for calls with the same one that were waiting.
    declines: Vec<Decline>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Lease {
    holder: SenderId,
    until: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Decline {
    pub turn: u64,
    pub request: RequestHash,
    /// `None` if the payment got a 2xx, and a lookup then said that it had failed.
    pub response: Option<StoredResponse>,
}

/// A record with one sender.
pub(crate) trait Leased: Record {
    fn senders(&self) -> &Senders;

    fn senders_mut(&mut self) -> &mut Senders;

    /// `false` once something has made the sender's request needless.
    fn needs_sending(&self) -> bool;

    /// The sender is gone, and has not said how its request ended. None left after `last_sent`.
    fn sender_vanished(&mut self, last_sent: u64);

    #[cfg(feature = "checkout")]
    fn has_lapsed_turn(&self, now: u64) -> bool {
        self.senders().lease.as_ref().is_some_and(|lease| !lease.holds(now))
    }

    /// Ends the turn of a sender that was killed or has stalled.
    fn end_lapsed_turn(&mut self, now: u64) {
        let lapsed = self.senders_mut().lease.take_if(|lease| !lease.holds(now));
        if let Some(lease) = lapsed {
            // One second more, as times are rounded down.
            self.sender_vanished(lease.until.saturating_add(1));
        }
    }
}

impl SenderId {
    pub(crate) fn random() -> Self {
        Self(random_id())
    }
}

impl Lease {
    /// One from the far future was taken before the clock was set back, and must not block for long.
    fn holds(&self, now: u64) -> bool {
        (now..=now.saturating_add(2 * LEASE)).contains(&self.until)
    }
}

impl Senders {
    pub(crate) fn is_busy(&self, now: u64) -> bool {
        self.lease.as_ref().is_some_and(|lease| lease.holds(now))
    }

    /// When the lease lapses, if there is one.
    pub(crate) fn lapses_at(&self) -> Option<u64> {
        Some(self.lease.as_ref()?.until.saturating_add(1))
    }

    pub(crate) fn is_held_by(&self, sender: SenderId) -> bool {
        self.lease.as_ref().is_some_and(|lease| lease.holder == sender)
    }

    /// The number of the turn that is under way, or else of the next. One whose lease has lapsed is
    /// over, so a call that comes later does not take its decline for a twin's.
    pub(crate) fn current_turn(&self, now: u64) -> u64 {
        if self.is_busy(now) { self.turns } else { self.turns.saturating_add(1) }
    }

    /// The number of the latest turn that was taken.
    pub(crate) fn last_turn(&self) -> u64 {
        self.turns
    }

    /// The lease must be free.
    pub(crate) fn take(&mut self, holder: SenderId, now: u64) {
        self.turns = self.turns.saturating_add(1);
        self.lease = Some(Lease { holder, until: now + LEASE });
    }

    /// A lease that has lapsed is still its holder's, until someone else has seen that.
    pub(crate) fn renew(&mut self, sender: SenderId, now: u64) {
        if let Some(lease) = self.lease.as_mut().filter(|lease| lease.holder == sender) {
            lease.until = now + LEASE;
        }
    }

    /// Says whether it was this sender's.
    pub(crate) fn release(&mut self, sender: SenderId) -> bool {
        self.lease.take_if(|lease| lease.holder == sender).is_some()
    }

    pub(crate) fn note_decline(&mut self, request: &RequestHash, response: Option<StoredResponse>) {
        self.declines.retain(|decline| decline.request != *request);
        self.declines.push(Decline { turn: self.turns, request: request.clone(), response });
        self.declines.drain(..self.declines.len().saturating_sub(MOST_DECLINES));
    }

    /// The declines of this turn and of later ones.
    pub(crate) fn declines_since(&self, turn: u64) -> impl Iterator<Item = &Decline> {
        self.declines.iter().filter(move |decline| decline.turn >= turn)
    }

    pub(crate) fn forget_declines(&mut self) {
        self.declines.clear();
    }

    /// For what a person does, which must not race with a sender.
    pub(crate) fn check_idle(&self, now: u64) -> Result<(), Cause> {
        let why = "a call is still running, so wait until it has ended";
        if self.is_busy(now) { Err(Cause::conflict(Conflict::InDoubt, why)) } else { Ok(()) }
    }
}

/// Why a sender sends no more.
pub(crate) fn stopped() -> Cause {
    Cause::conflict(Conflict::Stopped, "another call took over while this one waited")
}
