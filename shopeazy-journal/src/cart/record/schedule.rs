//! When recovery looks an order up, and when time ends the state of its payment.

use serde::{Deserialize, Serialize};

use super::order::{PaymentState, PlacedOrder};
use crate::format::{DAY, HOUR, MINUTE};

/// Assumed: that a payment which was given up takes no money after this.
const WATCHED_FOR: u64 = 14 * DAY;

/// In seconds.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Timing {
    /// No request arrives, or goes on running, for longer than this after we gave up on it.
    pub quiet: u64,
    /// How long a provider's page can be paid.
    pub open_for: u64,
}

impl Default for Timing {
    fn default() -> Self {
        Self { quiet: 15 * MINUTE, open_for: DAY }
    }
}

// A test that shortens the quiet period shortens these with it.
impl Timing {
    /// The shortest time between two of recovery's lookups of one order.
    pub(crate) fn shortest_pause(self) -> u64 {
        self.quiet.clamp(1, 15)
    }

    /// When an event that is given now comes again.
    pub(crate) fn redelivery(self, now: u64) -> u64 {
        now.saturating_add(self.quiet.clamp(1, 5 * MINUTE))
    }

    /// When an order that a webhook names now is looked up once more.
    pub(super) fn recheck(self, now: u64) -> u64 {
        now.saturating_add(self.quiet.clamp(1, MINUTE))
    }
}

impl PlacedOrder {
    /// A lookup that begins after this, and sees no money, ends the payment's present state.
    pub(crate) fn deadline(&self, timing: Timing) -> Option<u64> {
        let wait = match self.payment {
            PaymentState::InDoubt | PaymentState::DeclinedInPage => timing.quiet,
            PaymentState::Started => timing.open_for,
            // Its request may have arrived late, and opened a page only then.
            PaymentState::GivenUp => timing.open_for.saturating_add(timing.quiet),
            PaymentState::Closed => WATCHED_FOR,
            PaymentState::None | PaymentState::Over | PaymentState::Paid => return None,
        };
        Some(self.last_sent.saturating_add(wait))
    }

    /// A lookup that `began` at this time has seen no money.
    pub(super) fn pass_deadlines(&mut self, timing: Timing, began: u64) {
        while self.deadline(timing).is_some_and(|deadline| began > deadline) {
            match self.payment {
                PaymentState::GivenUp => self.payment = PaymentState::Closed,
                PaymentState::Closed => self.payment = PaymentState::Over,
                _ => self.give_up(),
            }
        }
    }

    /// Each pause is as long as what is being watched has lasted, so the lookups thin out.
    pub(super) fn next_lookup(&self, timing: Timing) -> Option<u64> {
        let after_a_pause = |since: u64, longest: u64| {
            let last = self.looked_up.max(since);
            last.saturating_add((last - since).clamp(timing.shortest_pause(), longest))
        };
        if let Some(failing) = &self.failing {
            return Some(after_a_pause(failing.since, HOUR));
        }
        let usual = match (&self.hold, self.deadline(timing)) {
            (Some(hold), _) => Some(after_a_pause(hold.since, HOUR)),
            (None, Some(deadline)) => {
                Some(after_a_pause(self.last_sent, u64::MAX).min(deadline.saturating_add(1)))
            }
            (None, None) => None,
        };
        usual.into_iter().chain(self.recheck_at).min()
    }
}
