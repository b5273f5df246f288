//! Sending under a name: record the attempt, send it, and settle it.
//!
//! Each commit replaces the entry only if nobody else has meanwhile. If somebody has, the rules are
//! applied again to what they left.

use std::time::Duration;

use serde_json::Value;
use shopeazy_core::__private::journal::{Expected, Facts, Failure, Gate, Owner, Said, Write};
use shopeazy_core::__private::{BoxFuture, Cause, ClientCore, Decoder, RawResponse};
use shopeazy_core::{Conflict, Error, IdempotencyKey, Response, RetryPolicy};

use crate::journal::Journal;
use crate::record::entry::{AttemptId, Entry, InDoubt, Request, State};
use crate::record::likeness::Likeness;
use crate::record::rules::{self, Outcome, Settled};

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
    AlreadyDone(IdempotencyKey, RawResponse),
}

/// One name in one journal.
#[derive(Clone, Copy)]
pub(crate) struct Action<'a> {
    pub journal: &'a Journal,
    pub name: &'a str,
}

impl Action<'_> {
    pub(crate) async fn once<T>(self, mut write: Write<T>) -> Result<Response<T>, Error> {
        let operation = write.operation().clone();
        let owner = match write.owner().await {
            Ok(owner) => owner,
            Err(cause) => return Err(self.not_sent(Failure::new(operation, cause)).await),
        };
        let result = match self.record(&operation, &write, &owner).await {
            Ok(Begun::Recorded(recorded)) => self.send(&mut write, &owner, recorded, false).await.0,
            Ok(Begun::AlreadyDone(key, stored)) => {
                write.decoder.replay(&operation, stored, &key, 0).map_err(|failure| (failure, true))
            }
            Err(cause) => Err((Failure::new(operation, cause), true)),
        };
        result.map_err(|(failure, in_doubt)| failure.judge(in_doubt))
    }

    pub(crate) async fn finish(
        self,
        client: &ClientCore,
        policy: &RetryPolicy,
    ) -> Result<Response<Value>, Error> {
        const OPERATION: &str = "finishing an action";
        let stopped = |cause| Failure::new(OPERATION, cause).judge(true);
        let owner = Owner::of(client, Some(policy)).await.map_err(stopped)?;
        let (mut tried, mut key_reused) = (Vec::new(), None::<Failure>);
        loop {
            let (request, recorded) = match self
                .record_resend(&owner, &tried)
                .await
                .map_err(stopped)?
            {
                Some(Begun::Recorded(next)) => next,
                Some(Begun::AlreadyDone(key, stored)) => {
                    let replay =
                        Decoder::expecting(Expected::Anything).replay(OPERATION, stored, &key, 0);
                    return replay.map_err(|failure| failure.judge(true));
                }
                None => {
                    let why = "there is nothing to resend: the name has no entry, or each of its \
                               requests was declined or met a key in use";
                    let nothing = Cause::conflict(Conflict::NothingToResend, why);
                    return Err(match key_reused {
                        Some(failure) => failure.judge(true),
                        None => self.not_sent(Failure::new(OPERATION, nothing)).await,
                    });
                }
            };
            tried.push(recorded.likeness.clone());
            let decoder = Decoder::expecting(request.expects);
            let mut write = Write::restore(&request.call, decoder, &owner, Some(policy));
            match self.send(&mut write, &owner, recorded, true).await {
                // An earlier request holds the key, and its resend will give the response.
                (Err((failure, _)), Said::KeyReused | Said::MentionsKeyReused) => {
                    key_reused = Some(failure)
                }
                (result, _) => {
                    return result.map_err(|(failure, in_doubt)| failure.judge(in_doubt));
                }
            }
        }
    }

    /// An error from before the first commit. It is in doubt unless the name is seen to have no
    /// entry.
    pub(crate) async fn not_sent(self, failure: Failure) -> Error {
        failure.judge(!matches!(self.journal.store.load(self.name).await, Ok(None)))
    }

    pub(crate) async fn load(self) -> Result<Option<Loaded>, Cause> {
        let Some(row) = self.journal.store.load(self.name).await? else { return Ok(None) };
        Ok(Some(Loaded { entry: Entry::from_row(&row)?, revision: row.revision }))
    }

    /// The first commit of `once`.
    async fn record<T>(
        self,
        operation: &str,
        write: &Write<T>,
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
                    let stored = rules::replay(done, &likeness)?.replay()?;
                    return Ok(Begun::AlreadyDone(entry.key, stored));
                }
            };
            rules::check_key_lives(entry.first_sent, now)?;
            let call = write.save(owner, &entry.key, entry.first_sent);
            let (id, request) =
                (AttemptId::random(), Request { call, expects: write.expected(), is_upload });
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
                    return Ok(Some(Begun::AlreadyDone(entry.key, done.response.replay()?)));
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

    /// A failure comes with the doubt of the action.
    async fn send<T>(
        self,
        write: &mut Write<T>,
        owner: &Owner,
        Recorded { loaded, id, likeness }: Recorded,
        is_finishing: bool,
    ) -> (Result<Response<T>, (Failure, bool)>, Said) {
        let key = loaded.entry.key.clone();
        let age = Duration::from_secs(self.journal.now().saturating_sub(loaded.entry.first_sent));
        let mut gate = Veto { action: self, id: is_finishing.then_some(&id) };
        let report = write.send(owner, (&key, age), &mut gate).await;
        let (settled, facts) =
            (self.settle(loaded, &id, &Outcome::of(&report)).await, report.facts);
        if let (Some(_), Err(cause)) = (&report.success, &settled) {
            // The write is done. The entry stays in doubt, and a resend will settle it.
            let error = Failure::outside_action("recording a success", cause.clone());
            tracing::warn!(target: "shopeazy", "{error}");
        }
        let result = report.result.or_else(|failure| match settled {
            _ if report.success.is_some() => Err((failure, true)),
            Ok((Settled::Clean, _)) => Err((failure, false)),
            // A twin has succeeded meanwhile.
            Ok((_, Some(Entry { state: State::Done(done), key: its_key, .. })))
                if its_key == key =>
            {
                let request = if is_finishing { &done.request } else { &likeness };
                match rules::replay(&done, request).and_then(|stored| stored.replay()) {
                    Ok(stored) => write.decoder.replay(write.operation(), stored, &key, facts.sent),
                    Err(_) if facts.said == Said::KeyReused => Err(failure),
                    Err(cause) => Err(failure.with_cause(cause)),
                }
                .map_err(|failure| (failure, true))
            }
            Ok(_) => Err((failure, true)),
            // A decline that `finish` does not know of must not be shown to the shopper.
            Err(cause) => Err((failure.with_cause(cause), true)),
        });
        (result, facts.said)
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

/// Stops an attempt of `finish` once a decline has been recorded.
struct Veto<'a> {
    action: Action<'a>,
    id: Option<&'a AttemptId>,
}

impl Gate for Veto<'_> {
    fn before_send(&mut self, _: Facts) -> BoxFuture<'_, Result<(), Cause>> {
        Box::pin(async {
            let Some(id) = self.id else { return Ok(()) };
            let loaded = self.action.load().await?;
            match rules::may_go_on(loaded.as_ref().map(|loaded| &loaded.entry), id) {
                true => Ok(()),
                false => Err(Cause::conflict(
                    Conflict::Stopped,
                    "the request has been declined meanwhile",
                )),
            }
        })
    }
}
