//! What may be sent, and what an outcome proves. These functions do no I/O.

use std::time::Duration;

use shopeazy_core::__private::journal::{Owner, Report, Said};
use shopeazy_core::__private::{Cause, key_expired, key_life_left};
use shopeazy_core::{Conflict, IdempotencyKey};

use crate::record::entry::{
    Attempt, AttemptId, Done, Entry, InDoubt, Request, State, StoredResponse,
};
use crate::record::likeness::Likeness;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// How an attempt ended.
pub(crate) enum Outcome {
    Succeeded(StoredResponse),
    Failed { may_have_written: bool, evidence: Evidence },
}

/// What a failure says about the entry's other attempts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Evidence {
    None,
    /// The request was turned down, and the app may now tell the shopper so.
    Declined,
    /// Another request holds the key.
    KeyReused,
}

impl Outcome {
    pub(crate) fn of<T>(Report { facts, success, .. }: &Report<T>) -> Self {
        let evidence = match facts.said {
            Said::KeyReused | Said::MentionsKeyReused => Evidence::KeyReused,
            Said::Declined => Evidence::Declined,
            Said::Nothing => Evidence::None,
        };
        match success {
            Some(response) => Self::Succeeded(StoredResponse::of(response)),
            None => Self::Failed {
                may_have_written: facts.is_unproven || facts.in_flight > 0,
                evidence,
            },
        }
    }
}

/// Elsewhere the key would not prevent a second write, and the response is someone else's.
pub(crate) fn check_owner(entry: &Entry, owner: &Owner) -> Result<(), Cause> {
    owner
        .scope(&entry.key)
        .difference(&entry.scope)
        .map_or(Ok(()), |part| Err(taken_by(Conflict::OtherOwner, part)))
}

pub(crate) fn check_operation(entry: &Entry, operation: &str) -> Result<(), Cause> {
    if entry.operation == operation {
        Ok(())
    } else {
        Err(taken_by(Conflict::OtherOperation, "operation"))
    }
}

fn taken_by(conflict: Conflict, part: &str) -> Cause {
    Cause::conflict(conflict, format!("the name is in use under another {part}"))
}

/// The stored response, unless it is that of another request.
pub(crate) fn replay<'a>(done: &'a Done, request: &Likeness) -> Result<&'a StoredResponse, Cause> {
    if done.request == *request {
        return Ok(&done.response);
    }
    Err(Cause::conflict(
        Conflict::Changed,
        "the action has already been done, with another request",
    ))
}

pub(crate) fn check_key_lives(first_sent: u64, now: u64) -> Result<(), Cause> {
    if key_life_left(first_sent, now)?.is_zero() { Err(key_expired()) } else { Ok(()) }
}

/// Records an attempt as unproven, before anything is sent.
pub(crate) fn begin(
    doubt: &mut InDoubt,
    id: AttemptId,
    likeness: Likeness,
    request: Request,
) -> Result<(), Cause> {
    let clashes = |(other, held): (&Likeness, &Request)| {
        *other != likeness && (request.is_upload || held.is_upload)
    };
    if doubt.requests.iter().any(clashes) || (request.is_upload && doubt.key_reused) {
        return Err(Cause::conflict(
            Conflict::Changed,
            "the request has changed while an upload is in doubt, and the server cannot compare those",
        ));
    }
    doubt.requests.insert(likeness.clone(), request);
    doubt.attempts.push(Attempt { id, request: likeness, ended: false, stopped: false });
    Ok(())
}

/// The request that `finish` sends next: the shopper's latest that no decline has stopped.
pub(crate) fn next_to_resend<'a>(
    doubt: &'a InDoubt,
    tried: &[Likeness],
) -> Option<(&'a Likeness, &'a Request)> {
    let is_due = |attempt: &&Attempt| !attempt.stopped && !tried.contains(&attempt.request);
    doubt.requests.get_key_value(&doubt.attempts.iter().rfind(is_due)?.request)
}

/// Whether an attempt of `finish` may still send. A decline can be recorded while it waits to
/// retry.
pub(crate) fn may_go_on(entry: Option<&Entry>, id: &AttemptId) -> bool {
    let Some(Entry { state: State::InDoubt(doubt), .. }) = entry else { return false };
    doubt.attempts.iter().any(|attempt| attempt.id == *id && !attempt.stopped)
}

/// What settling an attempt did to its entry.
#[derive(PartialEq)]
pub(crate) enum Settled {
    /// The entry does not hold that attempt, or no longer.
    Ignored,
    Changed,
    /// Every attempt is now proven to have done nothing.
    Clean,
}

pub(crate) fn settle(
    entry: &mut Entry,
    (key, id): (&IdempotencyKey, &AttemptId),
    outcome: &Outcome,
    now: u64,
) -> Settled {
    let State::InDoubt(doubt) = &mut entry.state else { return Settled::Ignored };
    let running = doubt.attempts.iter().position(|attempt| attempt.id == *id && !attempt.ended);
    let Some(index) = running.filter(|_| entry.key == *key) else { return Settled::Ignored };
    let Attempt { request, stopped: was_stopped, .. } = doubt.attempts[index].clone();

    let (may_have_written, evidence) = match outcome {
        Outcome::Succeeded(response) => {
            entry.state = State::Done(Done { finished: now, request, response: response.clone() });
            return Settled::Changed;
        }
        Outcome::Failed { may_have_written, evidence } => (*may_have_written, *evidence),
    };
    if may_have_written {
        doubt.attempts[index].ended = true;
        // It stands for the earlier ones of its request that have ended, so the list stays short.
        let later = doubt.attempts.split_off(index);
        doubt.attempts.retain(|earlier| !(earlier.ended && earlier.request == request));
        doubt.attempts.extend(later);
    } else {
        doubt.attempts.remove(index);
    }
    match evidence {
        Evidence::Declined => doubt.attempts.iter_mut().for_each(|other| other.stopped = true),
        // Only an attempt that began after the decline shows that something has taken the key
        // since.
        Evidence::KeyReused if !was_stopped => {
            doubt.attempts.iter_mut().for_each(|other| other.stopped = false);
        }
        Evidence::KeyReused | Evidence::None => {}
    }
    doubt.key_reused |= evidence == Evidence::KeyReused;
    doubt.requests.retain(|likeness, _| doubt.attempts.iter().any(|a| a.request == *likeness));
    if doubt.attempts.is_empty() && !doubt.key_reused { Settled::Clean } else { Settled::Changed }
}

/// While its key lives, an entry in doubt is all that prevents a second write.
pub(crate) fn check_forgettable(first_sent: u64, is_done: bool, now: u64) -> Result<(), Cause> {
    if is_done || key_life_left(first_sent, now).is_ok_and(|left| left.is_zero()) {
        return Ok(());
    }
    Err(Cause::conflict(
        Conflict::InDoubt,
        "the entry is in doubt and its key has not expired, so forgetting it could write twice",
    ))
}

/// The time before which a finished entry may go.
pub(crate) fn prune_before(older_than: Duration, now: u64) -> Result<u64, Cause> {
    if older_than < DAY {
        return Err(Cause::invalid_request("the age to prune at must be 24 hours or more"));
    }
    Ok(now.saturating_sub(older_than.as_secs()))
}
