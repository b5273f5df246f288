//! The entry of one name, as the place where its attempts are recorded.

use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::{Failure, Owner};
use shopeazy_core::Error;

use crate::attempt::{Place, Recorded, Settled};
use crate::record::{Ending, Entry, State, StoredResponse, Turn};
use crate::slot::{Books, Slot, Step};

pub(super) struct Named<'a> {
    pub slot: Slot<'a, Entry>,
    pub owner: &'a Owner,
    pub operation: &'a str,
}

impl Place for Named<'_> {
    async fn reload(&mut self) -> Result<(), Cause> {
        self.slot.load().await.map(drop)
    }

    fn may_send(&self, attempt: &Recorded) -> Result<bool, Cause> {
        Ok(match self.slot.last_seen()?.filter(|entry| entry.key == attempt.key) {
            Some(Entry { state: State::InDoubt(doubt), .. }) => doubt.may_send(&attempt.ticket),
            _ => false,
        })
    }

    async fn settle(&mut self, attempt: &Recorded, ending: Ending) -> Result<Settled, Cause> {
        let attempt = attempt.clone();
        let failed = match ending {
            Ending::Succeeded(response) => return self.store_success(attempt, response).await,
            Ending::Failed(failed) => failed,
        };
        let fail = move |entry: &mut Option<Entry>, _| {
            let ticket = &attempt.ticket;
            let state = entry.as_mut().filter(|it| it.key == attempt.key).map(|it| &mut it.state);
            Ok(match state {
                None => Step::Unchanged(Settled::default()),
                Some(State::Done(done)) => {
                    // A resend is after whichever request was done.
                    let wanted =
                        if attempt.turn == Turn::Resent { &done.request } else { &ticket.request };
                    let twins_success = Some(done.response_to(wanted).cloned());
                    Step::Unchanged(Settled { twins_success, ..Settled::default() })
                }
                Some(State::InDoubt(doubt)) => {
                    let (settled, keeps_key) =
                        (Settled::fail(doubt, ticket, &failed), doubt.keeps_key());
                    entry.take_if(|_| settled.is_clean && !keeps_key);
                    Step::Changed(settled)
                }
            })
        };
        self.slot.update(fail).await
    }
}

impl Named<'_> {
    /// A success is never thrown away, even if the name was forgotten or the database restored
    /// while it was on its way.
    async fn store_success(
        &mut self,
        attempt: Recorded,
        response: StoredResponse,
    ) -> Result<Settled, Cause> {
        let (owner, operation) = (self.owner.clone(), self.operation.to_owned());
        let succeed = move |entry: &mut Option<Entry>, now| {
            let (owner, operation) = (&owner, &operation);
            let was_kept = entry.as_ref().is_some_and(|entry| entry.key == attempt.key);
            let gives_way = |found: &Entry| {
                let is_ours =
                    found.check_owner(owner).and(found.check_operation(operation)).is_ok();
                found.is_resting() || (is_ours && matches!(found.state, State::InDoubt(_)))
            };
            if !entry.as_ref().is_none_or(gives_way) {
                return Ok(Step::Unchanged(was_kept));
            }
            let done = entry.insert(Entry::new(operation, &attempt.key, owner, attempt.first_sent));
            done.succeed(&attempt.ticket.request, &response, now);
            Ok(Step::Changed(was_kept))
        };
        if !self.slot.update(succeed).await? {
            tracing::warn!(
                target: "shopeazy",
                "{} succeeded after its entry had vanished from the journal, \
                 so check that it was not done twice",
                self.operation,
            );
        }
        Ok(Settled::default())
    }
}

/// The error of an action from before its first commit. It is in doubt unless the name is seen to
/// have done nothing.
pub(super) async fn not_sent(books: &Books, name: &str, failure: Failure) -> Error {
    let mut slot = Slot::new(books, name);
    failure.judge(!slot.load().await.is_ok_and(|entry| entry.is_none_or(Entry::is_resting)))
}
