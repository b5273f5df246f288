//! Sending under a name: record the attempt, send it, and settle it.
//!
//! Each commit replaces the entry only if nobody else has meanwhile. If somebody has, the rules are
//! applied again to what they left.

use std::sync::Arc;

use bytes::Bytes;
use shopeazy_core::__private::journal::{self as core, Owner, Veto, Write};
use shopeazy_core::__private::{Cause, ClientCore};
use shopeazy_core::{Conflict, Error, Response, RetryPolicy};

use crate::entry::{AttemptId, Entry, InDoubt, Request, State, StoredResponse};
use crate::journal::Journal;
use crate::likeness::Likeness;
use crate::rules::{self, Outcome, Settled};

/// An entry, with the revision at which it was stored.
pub(crate) struct Loaded {
    pub entry: Entry,
    revision: i64,
}

/// An attempt that is on disk, and so may be sent.
struct Recorded {
    loaded: Loaded,
    id: AttemptId,
    likeness: Likeness,
}

enum Begun<T> {
    Recorded(T),
    AlreadyDone(Response<Bytes>),
}

/// One name in one journal.
#[derive(Clone, Copy)]
pub(crate) struct Action<'a> {
    pub journal: &'a Journal,
    pub name: &'a str,
}

impl Action<'_> {
    pub(crate) async fn once(
        self,
        operation: &str,
        write: Write,
    ) -> Result<Response<Bytes>, Error> {
        let owner = match write.owner().await {
            Ok(owner) => owner,
            Err(cause) => return Err(self.not_sent(operation, cause).await),
        };
        match self.record(operation, &write, &owner).await {
            Ok(Begun::Recorded(recorded)) => self.send(write, &owner, recorded, None).await,
            Ok(Begun::AlreadyDone(response)) => Ok(response),
            Err(cause) => Err(core::not_sent(operation, cause, true)),
        }
    }

    pub(crate) async fn finish(
        self,
        client: &ClientCore,
        policy: &RetryPolicy,
    ) -> Result<Response<Bytes>, Error> {
        const OPERATION: &str = "finishing an action";
        let stopped = |cause| core::not_sent(OPERATION, cause, true);
        let owner = Owner::of(client, Some(policy)).await.map_err(stopped)?;
        let (mut tried, mut key_reused) = (Vec::new(), None);
        loop {
            let (request, recorded) = match self
                .record_resend(&owner, &tried)
                .await
                .map_err(stopped)?
            {
                Some(Begun::Recorded(next)) => next,
                Some(Begun::AlreadyDone(response)) => return Ok(response),
                None => {
                    let why = "there is nothing to resend: the name has no entry, or each of its \
                               requests was declined or met a key in use";
                    return Err(match key_reused {
                        Some(error) => error,
                        None => {
                            self.not_sent(
                                OPERATION,
                                Cause::conflict(Conflict::NothingToResend, why),
                            )
                            .await
                        }
                    });
                }
            };
            tried.push(recorded.likeness.clone());
            let write = Write::restore(request.call, request.expects, &owner, policy);
            let veto = self.veto_once_stopped(recorded.id.clone());
            match self.send(write, &owner, recorded, Some(veto)).await {
                // An earlier request holds the key, and its resend will give the response.
                Err(error) if core::key_was_reused(&error) => key_reused = Some(error),
                result => return result,
            }
        }
    }

    /// An error from before the first commit. It is in doubt unless the name is seen to have no
    /// entry.
    pub(crate) async fn not_sent(self, operation: &str, cause: Cause) -> Error {
        let is_clean = matches!(self.journal.store.load(self.name).await, Ok(None));
        core::not_sent(operation, cause, !is_clean)
    }

    pub(crate) async fn load(self) -> Result<Option<Loaded>, Cause> {
        let Some(row) = self.journal.store.load(self.name).await? else { return Ok(None) };
        Ok(Some(Loaded { entry: Entry::from_row(&row)?, revision: row.revision }))
    }

    /// The first commit of `once`.
    async fn record(
        self,
        operation: &str,
        write: &Write,
        owner: &Owner,
    ) -> Result<Begun<Recorded>, Cause> {
        let (likeness, is_upload) = (Likeness::of(&write.compared()), write.compared().is_upload);
        // Most names are new, so try that before paying for a read.
        let mut found: Option<Loaded> = None;
        loop {
            let (now, revision) = (self.journal.now(), found.as_ref().map(|found| found.revision));
            let mut entry = match found {
                Some(Loaded { entry, .. }) => {
                    rules::check_owner(&entry, owner)?;
                    rules::check_operation(&entry, operation)?;
                    entry
                }
                None => Entry {
                    operation: operation.to_owned(),
                    first_sent: now,
                    key: write.key.clone(),
                    scope: owner.scope(&write.key),
                    state: State::InDoubt(InDoubt::default()),
                },
            };
            let doubt = match &mut entry.state {
                State::InDoubt(doubt) => doubt,
                State::Done(done) => {
                    return rules::replay(done, &likeness)?
                        .replay(&entry.key, 0)
                        .map(Begun::AlreadyDone);
                }
            };
            rules::check_key_lives(entry.first_sent, now)?;
            let call = write.save(&entry.key, entry.scope.clone(), entry.first_sent);
            let (id, request) =
                (AttemptId::random(), Request { call, expects: write.expected, is_upload });
            rules::begin(doubt, id.clone(), likeness.clone(), request)?;
            if let Some(loaded) = self.commit(revision, entry).await? {
                return Ok(Begun::Recorded(Recorded { loaded, id, likeness }));
            }
            found = self.load().await?;
        }
    }

    /// The first commit of a resend by `finish`. `None` if no request is due.
    async fn record_resend(
        self,
        owner: &Owner,
        tried: &[Likeness],
    ) -> Result<Option<Begun<(Request, Recorded)>>, Cause> {
        while let Some(Loaded { mut entry, revision }) = self.load().await? {
            rules::check_owner(&entry, owner)?;
            let doubt = match &mut entry.state {
                State::InDoubt(doubt) => doubt,
                State::Done(done) => {
                    return Ok(Some(Begun::AlreadyDone(done.response.replay(&entry.key, 0)?)));
                }
            };
            rules::check_key_lives(entry.first_sent, self.journal.now())?;
            let Some((likeness, request)) = rules::next_to_resend(doubt, tried) else { break };
            let (id, likeness, request) = (AttemptId::random(), likeness.clone(), request.clone());
            rules::begin(doubt, id.clone(), likeness.clone(), request.clone())?;
            if let Some(loaded) = self.commit(Some(revision), entry).await? {
                return Ok(Some(Begun::Recorded((request, Recorded { loaded, id, likeness }))));
            }
        }
        Ok(None)
    }

    fn veto_once_stopped(self, id: AttemptId) -> Veto {
        let (journal, name) = (self.journal.clone(), self.name.to_owned());
        Arc::new(move || {
            let (journal, name, id) = (journal.clone(), name.clone(), id.clone());
            Box::pin(async move {
                let loaded = Action { journal: &journal, name: &name }.load().await?;
                match rules::may_go_on(loaded.as_ref().map(|loaded| &loaded.entry), &id) {
                    true => Ok(()),
                    false => Err(Cause::conflict(
                        Conflict::Stopped,
                        "the request has been declined meanwhile",
                    )),
                }
            })
        })
    }

    async fn send(
        self,
        write: Write,
        owner: &Owner,
        Recorded { loaded, id, likeness }: Recorded,
        veto: Option<Veto>,
    ) -> Result<Response<Bytes>, Error> {
        let (key, is_finishing) = (loaded.entry.key.clone(), veto.is_some());
        let error = match write.send(owner, &key, loaded.entry.first_sent, veto).await {
            Ok(response) => {
                let outcome = Outcome::Succeeded(StoredResponse::of(&response));
                if let Err(cause) = self.settle(loaded, &id, &outcome).await {
                    // The write is done. The entry stays in doubt, and a resend will settle it.
                    let error = core::outside_call("recording a success", cause);
                    tracing::warn!(target: "shopeazy", "{error}");
                }
                return Ok(response);
            }
            Err(error) => error,
        };
        match self.settle(loaded, &id, &Outcome::of_error(&error)).await {
            Ok((Settled::Clean, _)) => Err(core::without_doubt(error)),
            // A twin has succeeded meanwhile.
            Ok((_, Some(Entry { state: State::Done(done), key: its_key, .. })))
                if its_key == key =>
            {
                let request = if is_finishing { &done.request } else { &likeness };
                let response = rules::replay(&done, request);
                match response.and_then(|response| response.replay(&key, error.attempts())) {
                    Ok(response) => Ok(response),
                    Err(_) if core::key_was_reused(&error) => Err(error),
                    Err(cause) => Err(core::overruled(error, cause)),
                }
            }
            Ok(_) => Err(error),
            // A decline that `finish` does not know of must not be shown to the shopper.
            Err(cause) => Err(core::overruled(error, cause)),
        }
    }

    /// The second commit. Also gives the entry as it then is.
    async fn settle(
        self,
        recorded: Loaded,
        id: &AttemptId,
        outcome: &Outcome,
    ) -> Result<(Settled, Option<Entry>), Cause> {
        let key = recorded.entry.key.clone();
        let mut found = Some(recorded);
        while let Some(Loaded { mut entry, revision }) = found {
            match rules::settle(&mut entry, (&key, id), outcome, self.journal.now()) {
                Settled::Ignored => return Ok((Settled::Ignored, Some(entry))),
                Settled::Changed => {
                    if let Some(loaded) = self.commit(Some(revision), entry).await? {
                        return Ok((Settled::Changed, Some(loaded.entry)));
                    }
                }
                Settled::Clean => {
                    if self.journal.store.delete(self.name, revision).await? {
                        return Ok((Settled::Clean, None));
                    }
                }
            }
            found = self.load().await?;
        }
        Ok((Settled::Ignored, None))
    }

    /// `None` if the stored entry is no longer at `revision`.
    async fn commit(self, revision: Option<i64>, entry: Entry) -> Result<Option<Loaded>, Cause> {
        let row = entry.to_row()?;
        let is_stored = self.journal.store.put(self.name, revision, &row).await?;
        Ok(is_stored.then_some(Loaded { entry, revision: row.revision }))
    }
}
