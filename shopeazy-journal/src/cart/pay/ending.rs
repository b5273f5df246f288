//! The end of a call of `pay`: its last commit, and what the shopper is told.

use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::Failure;
use shopeazy_core::{Advice, Conflict, Error, ErrorKind};

use super::PAYING;
use crate::cart::outcome::Outcome;
use crate::cart::record::{Answer, App, CallEnd, Cart, Input, LastFailure};
use crate::format::{Record, StoredResponse};
use crate::keys::RequestHash;
use crate::lease::{Decline, stopped};
use crate::slot::Slot;
use crate::store::Row;
use crate::turn::Turn;

/// Why a call goes no further. Whichever it is, a cart that is paid or started gives that outcome.
/// The answers of a last lookup go into the last commit.
pub(super) enum Ending {
    /// The cart was paid or started before this call's turn.
    Settled,
    Accepted {
        request: RequestHash,
        answers: Vec<Answer>,
    },
    Declined {
        failure: Failure,
        request: RequestHash,
        answers: Vec<Answer>,
    },
    /// Another call's, for the same request.
    SharedDecline(Failure),
    Pending {
        failure: Failure,
        answers: Vec<Answer>,
    },
    OrderRefused(Failure),
    /// `Pending` if the same call may help or the cart may be paid, and otherwise `Err`.
    Failed(Failure),
}

impl From<Failure> for Ending {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<Cause> for Ending {
    fn from(cause: Cause) -> Self {
        Self::Failed(Failure::new(PAYING, cause))
    }
}

impl Ending {
    pub(super) fn shared(decline: &Decline) -> Self {
        match decline.response.as_ref().map(StoredResponse::replay).transpose() {
            Ok(response) => Self::SharedDecline(Failure::declined(PAYING, response)),
            Err(cause) => cause.into(),
        }
    }

    /// `app` is `None` if the store key could not be had.
    pub(super) async fn end(
        self,
        turn: &mut Turn<Cart>,
        app: Option<&App>,
        input: &Input,
    ) -> Result<Outcome, Error> {
        // A database that has just failed would only make the shopper wait again. The turn then ends
        // as that of a call which was dropped.
        let has_failed =
            matches!(&self, Self::Failed(failure) if failure.kind() == ErrorKind::Storage);
        let is_down = has_failed && !turn.slot.is_in_touch();
        if is_down {
            report_if_damaged(&turn.slot);
        }
        let is_recorded = matches!(self, Self::Settled | Self::SharedDecline(_))
            || (!is_down && self.record(turn).await.is_ok());
        let cart = turn.slot.seen();
        if app.is_some_and(|app| cart.is_of(&app.owner)) {
            match Outcome::of(&turn.slot, Some(input)) {
                Ok(Some(outcome)) => return Ok(outcome),
                Ok(None) => {}
                Err(cause) => {
                    let error = Failure::new(PAYING, cause).judge(true);
                    let is_erased = error.conflict() == Some(Conflict::AlreadyPaid);
                    return if is_erased { Err(error) } else { Ok(Outcome::Pending(error)) };
                }
            }
        }
        // With no last commit, a payment may be on record that this call has not seen.
        let may_be_paid = cart.may_be_paid() || !is_recorded;
        let failure = match self {
            Self::Accepted { .. } if cart.setback == Some(LastFailure::Failed) => {
                return Ok(Outcome::Declined(Failure::declined(PAYING, None).judge(may_be_paid)));
            }
            Self::Declined { failure, .. } | Self::SharedDecline(failure) => {
                return Ok(Outcome::Declined(failure.judge(may_be_paid)));
            }
            Self::Settled | Self::Accepted { .. } => Failure::new(PAYING, stopped()),
            Self::Pending { failure, .. } => failure,
            Self::OrderRefused(failure) | Self::Failed(failure) => {
                // A failed last commit is not enough, if the cart has been seen. Should that commit have
                // landed, no event would follow a `Pending`.
                let is_unseen = !is_recorded && !cart.exists();
                if !(cart.may_be_paid() || is_unseen || may_pass(&failure)) {
                    return Err(failure.judge(false));
                }
                failure
            }
        };
        // The order that gave no answer is watched, so it may have been paid since it was given up.
        let is_unanswered = failure.kind() == ErrorKind::Lookup;
        Ok(Outcome::Pending(failure.judge(may_be_paid || is_unanswered)))
    }

    async fn record(&self, turn: &mut Turn<Cart>) -> Result<(), Cause> {
        let (end, answers) = match self {
            Self::Accepted { request, answers } => {
                (CallEnd::Accepted(request.clone()), answers.clone())
            }
            Self::Declined { failure, request, answers } => {
                let response = failure.response().map(StoredResponse::of);
                (
                    response.map_or(CallEnd::Closed, |it| CallEnd::Declined(request.clone(), it)),
                    answers.clone(),
                )
            }
            Self::Pending { answers, .. } => (CallEnd::Pending, answers.clone()),
            Self::Failed(failure) if may_pass(failure) => (CallEnd::Pending, Vec::new()),
            Self::Settled | Self::SharedDecline(_) | Self::OrderRefused(_) | Self::Failed(_) => {
                (CallEnd::Closed, Vec::new())
            }
        };
        let end = move |cart: &mut Cart, sender, now| {
            cart.note_answers(&answers, cart.timing.redelivery(now), now);
            cart.call_ended(&end, sender, now);
            Ok(())
        };
        turn.update(end).await
    }
}

/// Ends a turn, so that the call can take another. It is owed an event, since it may make no more commits.
pub(super) async fn release(turn: &mut Turn<Cart>) -> Result<(), Cause> {
    let release = |cart: &mut Cart, sender, now| {
        cart.call_ended(&CallEnd::Pending, sender, now);
        Ok(())
    };
    turn.update(release).await
}

/// Recovery reads no cart that is finished, and this one's shopper is left waiting.
fn report_if_damaged(slot: &Slot<Cart>) {
    slot.journal.store.edit_later(slot.key.clone(), |row, _| {
        let is_unseen = |row: &mut Row| row.finished.is_some() && Cart::from_row(row).is_err();
        if let Some(damaged) = row.take_if(is_unseen) {
            *row = Some(Cart::due_for_review(damaged));
        }
    });
}

/// Whether the same call may do better later.
fn may_pass(failure: &Failure) -> bool {
    failure.advice() == Advice::Retry
        || matches!(
            failure.conflict(),
            Some(Conflict::Stopped | Conflict::OtherOwner | Conflict::InDoubt)
        )
}
