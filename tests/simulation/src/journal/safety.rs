//! What must never have happened, by the ledger and the logs of a whole history.

use std::time::Duration;

use super::shop::{Caller, Card, HOUSEKEEPER, Shop};
use crate::database::Table;
use crate::server::Sent;
use crate::world::{HOUR, Heard, State};

struct Logs<'a> {
    callers: &'a [Caller],
    state: &'a State,
    table: &'a Table,
}

pub fn check(shop: &Shop) {
    let logs = Logs {
        callers: &shop.callers.borrow(),
        state: &shop.world.state(),
        table: &shop.database.table(),
    };
    let Logs { callers, state, table } = logs;
    for pair in state.server.ledger.windows(2) {
        shop.ensure(logs.may_write_again(&pair[0], &pair[1]), "a name was written twice");
    }
    for commit in table.commits_by(HOUSEKEEPER) {
        let in_doubt = commit.before.as_ref().filter(|row| row.finished.is_none());
        let same_age = table
            .commits
            .iter()
            .find(|it| it.after.as_ref().map(|row| row.time) == in_doubt.map(|row| row.time));
        let is_live =
            in_doubt.is_some() && same_age.is_some_and(|it| commit.at < it.issued + 22 * HOUR);
        shop.ensure(!is_live, "a live key was forgotten");
    }
    for sent in &state.sent {
        let is_recorded =
            table.commits_by(sent.caller).next().is_some_and(|first| first.at <= sent.at);
        shop.ensure(is_recorded, "a request was not recorded");
        let Caller { began, max_elapsed, .. } = callers[sent.caller];
        shop.ensure(sent.at <= began + max_elapsed, "a request left after its time had run out");
    }
    let shown = (0..callers.len()).filter(|number| callers[*number].showed_a_decline);
    let last_heard = |number| state.heard.iter().rfind(|heard| heard.request.caller == number);
    for decline in shown.filter_map(last_heard).filter(|heard| is_decline(heard)) {
        let is_twins = |sent: &Sent| logs.is_twins(decline, sent);
        shop.ensure(
            !state.sent.iter().any(is_twins),
            "a twin sent a request that had been declined",
        );
        let defies = |write: &Sent| logs.defies(decline, write);
        shop.ensure(!state.server.ledger.iter().any(defies), "`finish` wrote after a decline");
    }
}

/// The definition, for the responses that this world gives.
pub fn is_decline(heard: &Heard) -> bool {
    matches!(heard.reply, (402, _) | (400 | 422, "{}"))
}

impl Logs<'_> {
    /// A person may let it. After lost commits, the same key protects it for a day under one store key.
    fn may_write_again(&self, first: &Sent, second: &Sent) -> bool {
        let since = self.callers[first.caller].began;
        let housekeeping = || self.table.commits_by(HOUSEKEEPER).map(|commit| commit.at);
        let has_lost = self.table.losses.iter().any(|at| *at <= second.at);
        housekeeping().any(|at| (since..second.at).contains(&at))
            || (has_lost
                && (second.at >= first.at + 24 * HOUR
                    || first.owner != second.owner
                    || housekeeping().any(|at| at < second.at)))
    }

    /// Whether `sent` follows `decline`, and is of a call with the same card that saw the other at work.
    fn is_twins(&self, decline: &Heard, sent: &Sent) -> bool {
        let began = self.table.commits_by(decline.request.caller).rev().find(|it| {
            it.at <= decline.request.at
                && it.before.as_ref().is_none_or(|row| row.details.contains(r#""lease":null"#))
        });
        let first_read = self.table.reads.iter().find(|(by, _)| *by == sent.caller);
        let was_waiting = began.zip(first_read).is_some_and(|(began, (_, read))| {
            began.at < *read && *read < decline.at && !self.table.has_lost_since(began.at)
        });
        was_waiting
            && sent.at > decline.at
            && self.callers[sent.caller].card == Some(Card(decline.request.mark))
    }

    /// Whether `finish` did this write after `decline` was shown, though nobody has asked for it since.
    fn defies(&self, decline: &Heard, write: &Sent) -> bool {
        let by = decline.request.caller;
        let Some(recorded) = self.table.commits_by(by).next_back().map(|commit| commit.at) else {
            return false;
        };
        let since = |at: Duration| (recorded..=write.at).contains(&at);
        let has_asked = |(number, caller): (usize, &Caller)| {
            caller.card == Some(Card(write.mark))
                && self
                    .table
                    .commits_by(number)
                    .any(|it| it.at > recorded && since(it.issued.max(it.at)))
        };
        // It was seen to hold the key itself, and must then have been declined unseen.
        let held_the_key =
            self.state.server.reuses.iter().any(|(at, mark)| since(*at) && *mark == write.mark);
        let finisher = &self.callers[write.caller];
        finisher.card.is_none()
            && self.table.commits_by(write.caller).next().is_some_and(|first| first.at > recorded)
            && !self.callers.iter().enumerate().any(has_asked)
            && !held_the_key
            && !self.table.has_lost_since(recorded)
    }
}
