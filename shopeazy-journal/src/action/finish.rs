//! `finish`, and reading what it or `once` has stored.

use serde::de::DeserializeOwned;
use serde_json::Value;
use shopeazy_core::__private::journal::{Began, Expected, Failure, Owner, Refusal, Write};
use shopeazy_core::__private::{Cause, Decoder};
use shopeazy_core::{ApiClient, Conflict, Error, Response, RetryPolicy};

use super::entry::Entry;
use super::rules::Resends;
use super::send::{Judged, send};
use crate::journal::Journal;
use crate::lease::Caller;
use crate::name::check_name;
use crate::slot::Slot;
use crate::turn::Turn;

const FINISHING: &str = "finishing an action";

impl Journal {
    /// Settles an action in doubt by resending its latest request. **This does the write if it has
    /// not happened**, so call it only for an action that should still happen. Do not use it for a
    /// payment, whose shopper may have left: a checkout's recovery never charges.
    ///
    /// It goes on to earlier requests only after `idempotency_key_reused`. It resends none from before
    /// a decline, unless the server has since said that some request holds the key. So a write does
    /// not happen after it was shown as declined.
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
        let (name, began) = (name.as_ref(), Began::now(client.core()));
        check_name(name).map_err(|cause| Failure::outside_action(FINISHING, cause))?;
        let owner = Owner::of(client.core(), Some(policy)).await;
        let owner = owner.map_err(|cause| Failure::new(FINISHING, cause).judge(true))?;
        let mut turn = Turn::new(self, name);
        resend(&mut turn, &owner, None, Some(policy.clone()), began)
            .await
            .map_err(Judged::into_error)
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
        let entry = async {
            let entry = Slot::<Entry>::new(self, name).read().await?;
            if let Some(action) = entry.live_action() {
                action.check_owner(&Owner::of(client, None).await?)?;
            }
            Ok(entry)
        };
        let entry = entry.await.map_err(|cause| Failure::new(OPERATION, cause).judge(true))?;
        entry.replay(OPERATION, &Decoder::chosen()).map_err(|failure| failure.judge(true))
    }
}

impl Entry {
    /// The stored response, if there is one.
    pub(super) fn replay<T>(
        &self,
        operation: &str,
        decoder: &Decoder<T>,
    ) -> Result<Option<Response<T>>, Failure> {
        let Some(action) = &self.action else { return Ok(None) };
        let Some(success) = action.success() else { return Ok(None) };
        let stored = success.response.replay();
        let stored = stored.map_err(|cause| Failure::new(operation.to_owned(), cause))?;
        decoder.replay(operation, stored, &action.key).map(Some)
    }
}

/// Resends what is in doubt until one request succeeds, or none may follow. With `below`, it does so
/// only for a lower version than that.
pub(super) async fn resend(
    turn: &mut Turn<Entry>,
    owner: &Owner,
    below: Option<u64>,
    policy: Option<RetryPolicy>,
    began: Began,
) -> Result<Response<Value>, Judged> {
    let mut so_far = Resends { owner: owner.clone(), below, tried: Vec::new(), only: None };
    let mut last_failure = None;
    loop {
        let (resends, limit) =
            (so_far.clone(), began.time_left(&policy.clone().unwrap_or_default()));
        let begin =
            move |entry: &mut Entry, by: Caller, now| entry.begin_resend(&resends, by.sender, now);
        let waited = turn.wait(limit, begin).await;
        let waited = waited.map_err(|cause| Judged::in_doubt(Failure::new(FINISHING, cause)))?;
        let Some((attempt, request)) = waited else { break };

        let decoder = Decoder::expecting(request.expects);
        let mut write = Write::restore(&request.call, decoder, owner, policy.as_ref());
        // Its type is not known, so a body that looks like an error is no success.
        (write.began, write.may_be_empty, write.is_wary) = (began, request.may_be_empty, true);
        let judged = match send(turn, &mut write, owner, &attempt).await {
            Ok(response) => return Ok(response),
            Err(judged) => judged,
        };
        so_far.only = match judged.refusal {
            // An earlier request holds the key, and its resend will give the response.
            Some(Refusal::KeyReused | Refusal::MentionsKeyReused) => None,
            Some(Refusal::Other) => Some(request.hash.clone()),
            None if judged.failure.conflict() == Some(Conflict::Changed) => None,
            None | Some(Refusal::Declined) => return Err(judged),
        };
        so_far.tried.push(request);
        last_failure = Some(judged);
    }
    let entry = turn.slot.seen();
    let stored = entry.replay(FINISHING, &Decoder::expecting(Expected::Anything));
    let stored = stored.map_err(Judged::in_doubt)?;
    stored.ok_or_else(|| last_failure.unwrap_or_else(|| nothing_to_resend(entry)))
}

fn nothing_to_resend(entry: &Entry) -> Judged {
    let cause = if entry.is_done() {
        Cause::conflict(Conflict::Changed, "the action has been marked as done")
    } else {
        let why = "there is nothing to resend: the name has no entry, or each of its requests was \
                   declined or met a key in use";
        Cause::conflict(Conflict::NothingToResend, why)
    };
    let in_doubt = entry.live_action().is_some();
    Judged { failure: Failure::new(FINISHING, cause), in_doubt, refusal: None }
}
