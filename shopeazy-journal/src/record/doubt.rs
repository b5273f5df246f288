//! The attempts under one key that are not proven to have done nothing.
//!
//! Release 0.1.1 shares these records, and drops the fields that it does not know when it rewrites
//! one. So whatever is newer stands under `v2`, and its absence means the careful thing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shopeazy_core::__private::journal::Expected;
use shopeazy_core::SavedCall;

use super::likeness::Likeness;
use super::response::StoredResponse;

/// Further attempts of one request are folded into its first, so that a record stays small.
const MOST_ATTEMPTS: usize = 64;
/// Of one request, with other headers than its first.
const MOST_VARIANTS: usize = 3;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct InDoubt {
    /// In the order in which they were asked for. A resend stands beside its original.
    pub(super) attempts: Vec<Attempt>,
    /// What those attempts sent.
    pub(super) requests: BTreeMap<Likeness, Request>,
    /// The server has said that some other request holds the key.
    pub key_reused: bool,
    #[serde(default, rename = "v2")]
    pub(super) notes: Notes,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Notes {
    /// Goes up as each attempt begins or ends, and so orders them with no clock.
    pub step: u64,
    /// The step of the latest decline.
    pub declined_at: u64,
    /// Those that a running twin has yet to be given.
    pub declines: BTreeMap<Likeness, StoredResponse>,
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
    /// The step at which it began.
    pub began: u64,
    /// The Unix second by which it will have ended, or else was killed.
    pub deadline: u64,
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
        (self.ended, self.stopped) = (true, self.stopped && other.stopped);
        if let Some(note) = &mut self.note {
            note.in_flight_until = in_flight_until.map(|(ours, theirs)| ours.min(theirs));
            note.lifted |= other.note.as_ref().is_some_and(|note| note.lifted);
        }
    }
}

impl InDoubt {
    /// Every attempt is proven to have done nothing, and nothing else was seen to hold the key.
    pub(crate) fn is_clean(&self) -> bool {
        self.attempts.is_empty() && !self.key_reused
    }

    pub(super) fn request_of<'a>(&'a self, attempt: &'a Attempt) -> Option<&'a Request> {
        attempt.variant().or_else(|| self.requests.get(&attempt.request))
    }

    /// Adds an attempt at `index`, with the request that it sends.
    pub(super) fn insert(&mut self, index: usize, mut attempt: Attempt, request: &Request) {
        let stored =
            self.requests.entry(attempt.request.clone()).or_insert_with(|| request.clone());
        if let Some(note) = attempt.note.as_mut().filter(|_| !stored.has_headers_of(request)) {
            note.variant = Some(request.clone());
        }
        let likeness = attempt.request.clone();
        self.attempts.insert(index, attempt);

        let twins = self.attempts.iter_mut().filter(|attempt| attempt.request == likeness);
        let notes = twins.rev().filter_map(|attempt| attempt.note.as_mut());
        let variants = notes.filter(|note| note.variant.is_some());
        variants.skip(MOST_VARIANTS).for_each(|note| note.variant = None);
        self.fold_oldest_twins(&likeness);
    }

    fn fold_oldest_twins(&mut self, likeness: &Likeness) {
        let twins = (0..self.attempts.len()).filter(|at| self.attempts[*at].request == *likeness);
        if let twins @ [first, second, ..] = &Vec::from_iter(twins)[..]
            && twins.len() > MOST_ATTEMPTS
        {
            let folded = self.attempts.remove(*second);
            self.attempts[*first].absorb(&folded);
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
