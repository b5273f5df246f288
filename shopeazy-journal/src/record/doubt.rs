//! The attempts under one key that are not proven to have done nothing.
//!
//! Release 0.1.1 shares these records, and drops the fields that it does not know when it rewrites
//! one. So whatever is newer stands under `v2`, and its absence means the careful thing.

use serde::{Deserialize, Serialize};
use shopeazy_core::__private::journal::Expected;
use shopeazy_core::__private::random_uuid;
use shopeazy_core::SavedCall;

use super::by_request::ByRequest;
use super::likeness::Likeness;
use super::response::{Heard, StoredResponse};

/// Further attempts of one request share a record, so that an entry stays small.
const MOST_TWINS: usize = 8;
/// With so many records, those of attempts that were killed are merged.
const MANY_ATTEMPTS: usize = 64;
/// How long an attempt of 0.1.1, which records no deadline, is taken to run. In seconds.
const UNKNOWN_DEADLINE: u64 = 3600;
/// Of one request, with other headers than its first.
const MOST_VARIANTS: usize = 3;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct InDoubt {
    /// In the order in which they were asked for. A resend stands beside its original.
    pub(super) attempts: Vec<Attempt>,
    /// What those attempts sent.
    pub(super) requests: ByRequest<Request>,
    /// The server has said that some other request holds the key.
    pub key_reused: bool,
    #[serde(default, rename = "v2")]
    pub(super) notes: Notes,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Notes {
    /// Goes up as each attempt begins or ends, and so orders them with no clock.
    pub step: u64,
    /// The step of the latest decline.
    pub declined_at: u64,
    /// Those that a running twin has yet to be given.
    pub declines: ByRequest<StoredResponse>,
    /// The step at which `key_reused` was set, if a running attempt may have been the holder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reused_at: Option<u64>,
    /// The key was seen to be held long after our last attempt could have been running.
    #[serde(skip_serializing_if = "is_false")]
    pub is_held_for_good: bool,
    /// The key's holder was taken for an attempt that was declined. If it was a proxy's copy
    /// instead, only this key stops a second write.
    #[serde(skip_serializing_if = "is_false")]
    pub keeps_key: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heard: Option<Heard>,
}

/// One call, or one resend, with all of its retries.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Attempt {
    pub id: String,
    pub request: Likeness,
    /// It has ended with no proof either way. Otherwise it is running, or was killed.
    pub ended: bool,
    /// A decline forbids sending it again.
    pub stopped: bool,
    #[serde(default, rename = "v2", skip_serializing_if = "Option::is_none")]
    pub note: Option<Note>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Note {
    /// The step at which it began, or 0 if that is not known.
    pub began: u64,
    /// The Unix second by which it will have ended, or else was killed.
    pub deadline: u64,
    /// How many running attempts share this record, if it is one that they may share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crowd: Option<u32>,
    /// The step at which it ended, if `in_flight` is all that leaves it unproven.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_flight_until: Option<u64>,
    /// The same request was declined while it ran.
    #[serde(skip_serializing_if = "is_false")]
    pub shares_decline: bool,
    /// It was stopped, until something was seen to hold the key.
    #[serde(skip_serializing_if = "is_false")]
    pub lifted: bool,
    /// What it sent, if its headers are not those of the stored request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<Request>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    #[serde(deserialize_with = "SavedCall::__read_tersely")]
    pub call: SavedCall,
    pub expects: Expected,
    pub is_upload: bool,
    /// An empty body is a whole response, since no model is expected.
    #[serde(default, rename = "v2MayBeEmpty", skip_serializing_if = "is_false")]
    pub may_be_empty: bool,
}

fn is_false(flag: &bool) -> bool {
    !flag
}

impl Request {
    /// For two with one likeness, which leaves the headers out.
    pub(crate) fn has_headers_of(&self, other: &Self) -> bool {
        self.call.__headers() == other.call.__headers()
    }
}

impl Attempt {
    pub(super) fn shares_decline(&self) -> bool {
        self.note.as_ref().is_some_and(|note| note.shares_decline)
    }

    pub(super) fn is_lifted(&self) -> bool {
        self.note.as_ref().is_some_and(|note| note.lifted)
    }

    /// It has not ended, and is not known to have been killed.
    pub(super) fn may_be_running(&self, now: u64) -> bool {
        !self.ended && self.note.as_ref().is_none_or(|note| now <= note.deadline)
    }

    pub(super) fn in_flight_until(&self) -> Option<u64> {
        self.note.as_ref()?.in_flight_until
    }

    fn variant(&self) -> Option<&Request> {
        self.note.as_ref()?.variant.as_ref()
    }

    fn sends_the_same_as(&self, other: &Self) -> bool {
        self.request == other.request
            && match (self.variant(), other.variant()) {
                (Some(ours), Some(theirs)) => ours.has_headers_of(theirs),
                (ours, theirs) => ours.is_none() && theirs.is_none(),
            }
    }

    /// Makes this attempt stand for `other` too, which is of the same request.
    fn absorb(&mut self, other: &Self) {
        let in_flight_until = self.in_flight_until().zip(other.in_flight_until());
        // One that no decline had stopped is a wish of its own, and needs no lift.
        let was_stopped = |it: &Self| it.stopped || it.is_lifted();
        let lifted =
            was_stopped(self) && was_stopped(other) && (self.is_lifted() || other.is_lifted());
        self.stopped &= other.stopped;
        if let Some(note) = &mut self.note {
            note.in_flight_until = in_flight_until.map(|(ours, theirs)| ours.min(theirs));
            note.lifted = lifted;
        }
    }
}

impl InDoubt {
    /// Every attempt is proven to have done nothing, and nothing else was seen to hold the key.
    pub(crate) fn is_clean(&self) -> bool {
        self.attempts.is_empty() && !self.key_reused
    }

    /// Whether an attempt may yet send, or hear its response.
    pub(crate) fn is_running(&self, now: u64) -> bool {
        self.attempts.iter().any(|attempt| attempt.may_be_running(now))
    }

    pub(crate) fn heard(&self) -> Option<&Heard> {
        self.notes.heard.as_ref()
    }

    /// Whether a clean record must still be stored, for the sake of its key.
    pub(crate) fn keeps_key(&self) -> bool {
        self.notes.keeps_key
    }

    pub(super) fn request_of<'a>(&'a self, attempt: &'a Attempt) -> Option<&'a Request> {
        attempt.variant().or_else(|| self.requests.get(&attempt.request))
    }

    /// Adds an attempt at `index`, with the request that it sends.
    pub(super) fn insert(&mut self, index: usize, mut attempt: Attempt, request: &Request) {
        match (self.requests.get(&attempt.request), &mut attempt.note) {
            (None, _) => self.requests.insert(attempt.request.clone(), request.clone()),
            (Some(stored), Some(note)) if !stored.has_headers_of(request) => {
                note.variant = Some(request.clone());
            }
            _ => {}
        }
        let likeness = attempt.request.clone();
        self.attempts.insert(index, attempt);

        let twins = self.attempts.iter_mut().filter(|attempt| attempt.request == likeness);
        let notes = twins.rev().filter_map(|attempt| attempt.note.as_mut());
        // Twins with the same headers count once, or one that did nothing could oust the writer's.
        let mut kept: Vec<&Request> = Vec::new();
        for variant in notes.map(|note| &mut note.variant) {
            let is_new = |it: &Request| !kept.iter().any(|kept| kept.has_headers_of(it));
            variant.take_if(|it| is_new(it) && kept.len() >= MOST_VARIANTS);
            kept.extend(variant.as_ref().filter(|it| is_new(it)));
        }
    }

    pub(super) fn is_crowded_with(&self, likeness: &Likeness) -> bool {
        self.attempts.iter().filter(|twin| twin.request == *likeness).count() >= MOST_TWINS
    }

    /// Counts one more attempt in the latest record, if that is a crowd of its twins which may
    /// still send. Gives the record's id.
    pub(super) fn join_crowd(&mut self, likeness: &Likeness, deadline: u64) -> Option<String> {
        let is_open = |last: &&mut Attempt| {
            let is_stopped = last.stopped || last.shares_decline() || last.is_lifted();
            last.request == *likeness && !last.ended && !is_stopped
        };
        let crowd = self.attempts.last_mut().filter(is_open)?;
        let note = crowd.note.as_mut()?;
        note.crowd = Some(note.crowd?.saturating_add(1));
        note.deadline = note.deadline.max(deadline);
        Some(crowd.id.clone())
    }

    /// Gives one of the crowd at this index a record of its own, and that record's index. A crowd
    /// whose count 0.1.1 has dropped stays unproven.
    pub(super) fn leave_crowd(&mut self, at: usize) -> usize {
        let mut own = self.attempts[at].clone();
        own.id = random_uuid().simple().to_string();
        match self.attempts[at].note.as_mut().and_then(|note| note.crowd.as_mut()) {
            Some(1) => return at,
            Some(count) => *count = count.saturating_sub(1),
            None => {}
        }
        self.attempts.insert(at + 1, own);
        at + 1
    }

    /// Keeps attempts that were killed from piling up, and from counting as running for ever.
    pub(super) fn age(&mut self, now: u64) {
        let are_many = self.attempts.len() >= MANY_ATTEMPTS;
        for attempt in self.attempts.iter_mut().filter(|attempt| !attempt.ended) {
            let deadline = now.saturating_add(UNKNOWN_DEADLINE);
            attempt.note.get_or_insert(Note { deadline, ..Note::default() });
            attempt.ended = are_many && !attempt.may_be_running(now);
        }
        if are_many {
            self.tidy();
        }
    }

    /// Keeps one record for the ended attempts that sent the same, and drops what none of the
    /// attempts needs any more.
    pub(super) fn tidy(&mut self) {
        let mut kept: Vec<Attempt> = Vec::with_capacity(self.attempts.len());
        for attempt in self.attempts.drain(..).rev() {
            let stands_for_it =
                |later: &&mut Attempt| later.ended && later.sends_the_same_as(&attempt);
            match kept.iter_mut().filter(|_| attempt.ended).find(stands_for_it) {
                Some(later) => later.absorb(&attempt),
                None => kept.push(attempt),
            }
        }
        self.attempts.extend(kept.into_iter().rev());

        let attempts = &mut self.attempts;
        self.notes.declines.retain(|likeness, _| {
            attempts.iter().any(|it| it.request == *likeness && !it.ended && it.shares_decline())
        });
        self.requests.retain(|likeness, stored| {
            let mut twins =
                Vec::from_iter(attempts.iter_mut().filter(|it| it.request == *likeness));
            // 0.1.1 knows no variant, and must find a request that is in doubt.
            if twins.iter().all(|twin| twin.variant().is_some()) {
                let Some(variant) =
                    twins.first_mut().and_then(|it| it.note.as_mut()?.variant.take())
                else {
                    return false;
                };
                *stored = variant;
            }
            true
        });
    }
}
