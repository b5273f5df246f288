//! `finish`, and reading what it or `once` has stored.

use serde::de::DeserializeOwned;
use serde_json::Value;
use shopeazy_core::__private::journal::{Expected, Failure, Owner, Said};
use shopeazy_core::__private::{Cause, Decoder, Instant, RawResponse};
use shopeazy_core::{ApiClient, Conflict, Error, IdempotencyKey, Response, RetryPolicy};

use super::named::{Named, not_sent};
use crate::attempt::{Judged, Recorded, Sending};
use crate::journal::{Journal, check_name};
use crate::record::{Entry, Likeness, Request, State, Turn};
use crate::slot::{Slot, Step};

const FINISHING: &str = "finishing an action";

enum Next {
    Resend(Sending<Value>, Recorded, Request),
    AlreadyDone(IdempotencyKey, RawResponse),
    Nothing,
}

/// One call of `finish`.
#[derive(Clone)]
struct Finishing {
    owner: Owner,
    policy: RetryPolicy,
    started: Instant,
    tried: Vec<(Likeness, Request)>,
    /// The request that was just refused, perhaps for its headers. Only another copy of it, with
    /// other headers, may follow, unless something is known to hold the key.
    refused: Option<Likeness>,
}

impl Journal {
    /// Settles an action in doubt by resending its requests, the latest first. **This does the
    /// write if it has not happened**, so call it only for an action that should still happen. Do
    /// not use it for a payment, whose shopper may have left: a checkout's recovery never charges.
    ///
    /// It does not resend a request from before a decline, unless the server has since said that
    /// some request holds the key. So a write does not happen after it was shown as declined.
    ///
    /// Gives the JSON of the response, also of an action that is already done, or `null` if it is
    /// not JSON. [`response`](Self::response) gives it as a type.
    ///
    /// # Errors
    ///
    /// As for [`once`](Self::once), and [`NothingToResend`](crate::Conflict::NothingToResend).
    pub async fn finish(
        &self,
        client: &impl ApiClient,
        name: impl AsRef<str>,
        policy: &RetryPolicy,
    ) -> Result<Response<Value>, Error> {
        let (name, started) = (name.as_ref(), Instant::now());
        check_name(name).map_err(|cause| Failure::outside_action(FINISHING, cause))?;
        let stopped = |cause| Failure::new(FINISHING, cause).judge(true);
        let owner = &Owner::of(client.core(), Some(policy)).await.map_err(stopped)?;
        let mut finishing = Finishing {
            owner: owner.clone(),
            policy: policy.clone(),
            started,
            tried: Vec::new(),
            refused: None,
        };
        let mut last_failure = None;
        loop {
            let (mut slot, so_far) = (Slot::new(&self.books, name), finishing.clone());
            match slot.update(move |entry, now| so_far.next(entry, now)).await.map_err(stopped)? {
                Next::Resend(mut sending, attempt, request) => {
                    let mut named = Named { slot, owner, operation: request.call.operation() };
                    match sending.send(&attempt, owner, &mut named).await {
                        Err(judged)
                            if finishing.goes_on_after(&judged, sending.likeness, &request) =>
                        {
                            last_failure = Some(judged);
                        }
                        result => return result.map_err(Judged::into_error),
                    }
                }
                Next::AlreadyDone(key, stored) => {
                    let replay =
                        Decoder::expecting(Expected::Anything).replay(FINISHING, stored, &key);
                    return replay.map_err(|failure| failure.judge(true));
                }
                Next::Nothing => break,
            }
        }
        let why = "there is nothing to resend: the name has no entry, or each of its requests was \
                   declined or met a key in use";
        let nothing = Failure::new(FINISHING, Cause::conflict(Conflict::NothingToResend, why));
        Err(match last_failure {
            Some(judged) => judged.into_error(),
            None => not_sent(&self.books, name, nothing).await,
        })
    }

    /// The stored response of an action, or `None` unless it is done. Nothing is sent.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for a bad name or another owner's,
    /// [`Decode`](crate::ErrorKind::Decode) if it is not a `T`, and
    /// [`Storage`](crate::ErrorKind::Storage).
    pub async fn response<T: DeserializeOwned>(
        &self,
        client: &impl ApiClient,
        name: impl AsRef<str>,
    ) -> Result<Option<Response<T>>, Error> {
        const OPERATION: &str = "reading a stored response";
        let (name, client) = (name.as_ref(), client.core());
        check_name(name).map_err(|cause| Failure::outside_action(OPERATION, cause))?;
        let stored = async {
            let mut slot = Slot::<Entry>::new(&self.books, name);
            let Some(entry) = slot.load().await?.filter(|it| !it.is_blank()) else {
                return Ok(None);
            };
            entry.check_owner(&Owner::of(client, None).await?)?;
            match &entry.state {
                State::Done(done) if done.is_marked() => Ok(None),
                State::Done(done) => Ok(Some((done.response.replay()?, entry.key.clone()))),
                State::InDoubt(_) => Ok(None),
            }
        };
        let stored = stored.await.map_err(|cause| Failure::new(OPERATION, cause).judge(true))?;
        let decoded = stored.map(|(stored, key)| Decoder::chosen().replay(OPERATION, stored, &key));
        decoded.transpose().map_err(|failure| failure.judge(true))
    }
}

impl Finishing {
    /// The first commit of a resend.
    fn next(&self, entry: &mut Option<Entry>, now: u64) -> Result<Step<Next>, Cause> {
        let Some(entry) = entry.as_mut().filter(|it| !it.is_blank()) else {
            return Ok(Step::Unchanged(Next::Nothing));
        };
        entry.check_owner(&self.owner)?;
        let key_lives = entry.check_key_lives(now);
        let doubt = match &mut entry.state {
            State::InDoubt(doubt) => key_lives.map(|()| doubt)?,
            State::Done(done) => {
                return Ok(Step::Unchanged(Next::AlreadyDone(
                    entry.key.clone(),
                    done.response_to(&done.request)?.replay()?,
                )));
            }
        };
        let Some((likeness, request)) =
            doubt.resendable().find(|next| self.is_due(*next, doubt.can_pass_a_refusal()))
        else {
            return Ok(Step::Unchanged(Next::Nothing));
        };
        let (decoder, time) =
            (Decoder::expecting(request.expects), (Some(&self.policy), self.started));
        let (sending, request) =
            (Sending::again((likeness, request), decoder, &self.owner, time), request.clone());
        let attempt = sending.draft(&self.owner).record(
            doubt,
            (&entry.key, entry.first_sent),
            Turn::Resent,
            now,
        )?;
        Ok(Step::Changed(Next::Resend(sending, attempt, request)))
    }

    fn is_due(&self, (likeness, request): (&Likeness, &Request), key_is_held: bool) -> bool {
        let is_it =
            |(tried, with): &(Likeness, Request)| tried == likeness && with.has_headers_of(request);
        !self.tried.iter().any(is_it)
            && (key_is_held || self.refused.as_ref().is_none_or(|only| only == likeness))
    }

    fn goes_on_after(&mut self, judged: &Judged, likeness: Likeness, request: &Request) -> bool {
        self.refused = match judged.said {
            // An earlier request holds the key, and its resend will give the response.
            Said::KeyReused | Said::MentionsKeyReused => None,
            Said::Refused => Some(likeness.clone()),
            Said::Nothing | Said::Declined => return false,
        };
        self.tried.push((likeness, request.clone()));
        true
    }
}
