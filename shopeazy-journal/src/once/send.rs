//! `once`.

use shopeazy_core::__private::journal::{Owner, Write};
use shopeazy_core::__private::{Cause, RawResponse};
use shopeazy_core::{Call, Conflict, Error, IdempotencyKey, Response};
use tracing::Instrument;

use super::named::{Named, not_sent};
use crate::attempt::{Draft, Judged, Recorded, Sending};
use crate::journal::{Journal, check_name};
use crate::record::{Entry, State, Turn};
use crate::slot::{Slot, Step};
use crate::trace;

enum Begun {
    Recorded(Recorded),
    AlreadyDone(IdempotencyKey, RawResponse),
}

impl Journal {
    /// Does a keyed write once under `name`, and returns what the call would.
    ///
    /// | The action | The same request | A changed request, such as another card |
    /// |---|---|---|
    /// | Is new, or has done nothing | Is sent under the call's own key | The same |
    /// | Is in doubt | Is sent under the first key | The same, unless either is an upload. On `idempotency_key_reused`, call [`finish`](Self::finish) |
    /// | Is in doubt, and 23 hours old | `KeyExpired`, until you [`forget`](Self::forget) it | The same |
    /// | Is done | Gives the stored response, `replayed()` | [`Changed`](crate::Conflict::Changed) |
    /// | Is of another API, base URL, owner or operation | [`OtherOwner`](crate::Conflict::OtherOwner) or [`OtherOperation`](crate::Conflict::OtherOperation) | The same |
    ///
    /// Twins share a decline: a call that is waiting to send returns the decline that the same
    /// request has got meanwhile. A decline also stops the requests that began before it.
    ///
    /// The time of the call's retry policy starts here, and no request leaves after it has run out.
    /// Dropping the future is like a crash: the action stays in doubt.
    ///
    /// # Errors
    ///
    /// Those of the call, with the doubt of the whole action. After any of them it is safe to call
    /// `once` again with the same name. Do not use `correcting` or `in_doubt` here.
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for a bad name, a read, an unkeyed
    /// write, or a call that was sent, saved, resumed or put in doubt outside the journal.
    ///
    /// [`Storage`](crate::ErrorKind::Storage) if the database fails before the send, which is then
    /// not made, or after a failure, which is then not shown. After a success you get the response.
    pub async fn once<T, Kind>(
        &self,
        name: impl AsRef<str>,
        call: Call<T, Kind>,
    ) -> Result<Response<T>, Error> {
        let (name, span) = (name.as_ref(), trace::span("once", name.as_ref()));
        let result = self.do_once(name, call).instrument(span.clone()).await;
        span.record(
            trace::OUTCOME,
            match &result {
                Ok(_) => "done",
                Err(error) if error.may_have_applied() => "in_doubt",
                Err(_) => "not_done",
            },
        );
        result
    }

    async fn do_once<T, Kind>(
        &self,
        name: &str,
        call: Call<T, Kind>,
    ) -> Result<Response<T>, Error> {
        let write = match (check_name(name), Write::take(call)) {
            (Ok(()), Ok(write)) => write,
            (_, Err((failure, true))) => return Err(failure.judge(true)),
            (Ok(()), Err((failure, false))) => {
                return Err(not_sent(&self.books, name, failure).await);
            }
            (Err(cause), Err((failure, false))) => {
                return Err(failure.with_cause(cause).judge(false));
            }
            (Err(cause), Ok(write)) => return Err(write.not_sent(cause).judge(false)),
        };
        let mut sending = Sending::new(write);
        loop {
            let owner = match sending.write.owner().await {
                Ok(owner) => owner,
                Err(cause) => {
                    return Err(not_sent(&self.books, name, sending.write.not_sent(cause)).await);
                }
            };
            match self.send_as(&owner, name, &mut sending).await {
                // The store key has changed, and nothing was done under the old one.
                Err(Judged { failure, in_doubt: false, .. })
                    if failure.conflict() == Some(Conflict::OtherOwner) => {}
                result => return result.map_err(Judged::into_error),
            }
        }
    }

    async fn send_as<T>(
        &self,
        owner: &Owner,
        name: &str,
        sending: &mut Sending<T>,
    ) -> Result<Response<T>, Judged> {
        let operation = &sending.write.operation().clone();
        let mut named = Named { slot: Slot::new(&self.books, name), owner, operation };
        let draft = sending.draft(owner);
        let begun = named.slot.update(move |entry, now| begin(entry, &draft, now)).await;
        match begun.map_err(|cause| Judged::in_doubt(sending.write.not_sent(cause)))? {
            Begun::Recorded(attempt) => sending.send(&attempt, owner, &mut named).await,
            Begun::AlreadyDone(key, stored) => {
                sending.write.decoder.replay(operation, stored, &key).map_err(Judged::in_doubt)
            }
        }
    }
}

/// The first commit.
fn begin(entry: &mut Option<Entry>, draft: &Draft, now: u64) -> Result<Step<Begun>, Cause> {
    let (call, owner) = (&draft.request.call, &draft.owner);
    let operation = call.operation();
    let fits = |entry: &Entry| entry.check_owner(owner).and(entry.check_operation(operation));
    entry.take_if(|it| it.is_resting() && fits(it).and(it.check_key_lives(now)).is_err());
    entry.as_ref().map(fits).transpose()?;
    let entry = entry.get_or_insert_with(|| Entry::new(operation, call.key(), owner, now));
    let key_lives = entry.check_key_lives(now);
    match &mut entry.state {
        State::Done(done) => {
            let stored = done.response_to(&draft.likeness)?.replay()?;
            Ok(Step::Unchanged(Begun::AlreadyDone(entry.key.clone(), stored)))
        }
        State::InDoubt(doubt) => {
            key_lives?;
            let attempt = draft.record(doubt, (&entry.key, entry.first_sent), Turn::Asked, now)?;
            Ok(Step::Changed(Begun::Recorded(attempt)))
        }
    }
}
