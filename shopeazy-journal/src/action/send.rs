//! Sending an attempt that has been recorded, and recording how it ended.

use shopeazy_core::__private::journal::{Evidence, Failure, Gate, Owner, Refusal, Report, Write};
use shopeazy_core::__private::{BoxFuture, Cause, RawResponse};
use shopeazy_core::{Conflict, Error, Response};

use super::entry::{Entry, Success};
use super::rules::{Attempt, Failed};
use crate::format::{LastResponse, StoredResponse};
use crate::lease::stopped;
use crate::turn::Turn;

/// A failure, with what the journal knows of the whole action.
pub(super) struct Judged {
    pub failure: Failure,
    pub in_doubt: bool,
    /// How the server refused it, if that has been recorded.
    pub refusal: Option<Refusal>,
}

struct EntryGate<'a> {
    turn: &'a Turn<Entry>,
    attempt: &'a Attempt,
}

/// Ends the turn, and gives what the caller should now be told.
pub(super) async fn send<T>(
    turn: &mut Turn<Entry>,
    write: &mut Write<T>,
    owner: &Owner,
    attempt: &Attempt,
) -> Result<Response<T>, Judged> {
    let mut gate = EntryGate { turn, attempt };
    let sending = write.send(owner, &attempt.key, &mut gate);
    let Report { evidence, success, result } = turn.keeper.during(sending).await;
    match (success, result) {
        // A journal that has lost its last commits makes the same key again, perhaps for another file.
        (Some(_), Ok(response))
            if attempt.is_first_upload && response.replayed() && !evidence.is_unproven =>
        {
            record_success(turn, attempt, None).await;
            let why = "an earlier upload has used this name, and the server does not compare files";
            Err(Judged::in_doubt(write.not_sent(Cause::conflict(Conflict::Changed, why))))
        }
        (Some(success), result) => {
            record_success(turn, attempt, Some(&success)).await;
            result.map_err(Judged::in_doubt)
        }
        (None, Ok(response)) => Ok(response),
        (None, Err(failure)) => {
            let judged = record_failure(turn, attempt, evidence, failure).await;
            // A stalled sender's success may have been recorded meanwhile.
            let entry = turn.slot.seen();
            match entry.action.as_ref().filter(|it| it.key == attempt.key && entry.is_done()) {
                Some(action) => match action.response_to(&attempt.request) {
                    Ok(stored) => replay(write, attempt, stored),
                    Err(cause) => Err(Judged::in_doubt(judged.failure.with_cause(cause))),
                },
                None => Err(judged),
            }
        }
    }
}

fn replay<T>(
    write: &Write<T>,
    attempt: &Attempt,
    stored: &StoredResponse,
) -> Result<Response<T>, Judged> {
    let stored = stored.replay().map_err(|cause| Judged::in_doubt(write.not_sent(cause)))?;
    write.decoder.replay(write.operation(), stored, &attempt.key).map_err(Judged::in_doubt)
}

/// The caller gets its response even if this fails. The entry then stays in doubt until a resend.
async fn record_success(turn: &mut Turn<Entry>, attempt: &Attempt, response: Option<&RawResponse>) {
    let request = attempt.request.clone();
    let success = response.map(|it| Success { request, response: StoredResponse::of(it) });
    let (operation, attempt) = (&attempt.operation, attempt.clone());
    let succeed =
        move |entry: &mut Entry, sender, _| Ok(entry.succeed(&attempt, success.clone(), sender));
    match turn.update(succeed).await {
        Ok(true) => {}
        Ok(false) => tracing::warn!(
            target: "shopeazy",
            "{operation} succeeded after its entry had vanished from the journal, \
             so check that it was not done twice",
        ),
        Err(cause) => {
            tracing::warn!(target: "shopeazy", "a write is done, and could not be recorded: {cause}");
        }
    }
}

async fn record_failure(
    turn: &mut Turn<Entry>,
    attempt: &Attempt,
    evidence: Evidence,
    failure: Failure,
) -> Judged {
    let (refusal, attempt) = (evidence.refusal, attempt.clone());
    let is_decline = refusal == Some(Refusal::Declined);
    let decline = failure.response().filter(|_| is_decline).map(StoredResponse::of);
    let failed = Failed { evidence, decline, last_response: LastResponse::of(&failure) };
    let fail = move |entry: &mut Entry, sender, now| Ok(entry.fail(&attempt, &failed, sender, now));
    // A decline that is not on record could yet be resent, so it must not be shown.
    match turn.update(fail).await {
        Ok(true) => Judged { failure, in_doubt: turn.slot.seen().live_action().is_some(), refusal },
        Ok(false) if !is_decline => Judged::in_doubt(failure),
        Ok(false) => Judged::in_doubt(failure.with_cause(stopped())),
        Err(cause) => Judged::in_doubt(failure.with_cause(cause)),
    }
}

impl Judged {
    pub(super) fn in_doubt(failure: Failure) -> Self {
        Self { failure, in_doubt: true, refusal: None }
    }

    /// The one error, which is logged now.
    pub(super) fn into_error(self) -> Error {
        self.failure.judge(self.in_doubt)
    }
}

impl Gate for EntryGate<'_> {
    fn before_send(&mut self) -> BoxFuture<'_, Result<(), Cause>> {
        Box::pin(async {
            self.attempt.check_time(self.turn.keeper.check().await?)?;
            if self.attempt.is_first_upload {
                // This is not awaited, so that it is stored as the request leaves, and not before.
                let key = self.attempt.key.clone();
                self.turn.slot.update_later(move |entry, _| entry.note_upload_left(&key));
            }
            Ok(())
        })
    }
}
