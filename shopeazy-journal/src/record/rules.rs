//! What may be sent under a key, and what the end of an attempt proves.

use shopeazy_core::__private::journal::{Facts, Said};
use shopeazy_core::__private::{Cause, random_uuid};
use shopeazy_core::Conflict;

use super::doubt::{Attempt, InDoubt, Note, Request};
use super::likeness::Likeness;
use super::response::StoredResponse;

/// Each holds a card, so there is a limit.
const MOST_REQUESTS: usize = 32;

/// Where an attempt stands among the others.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Turn {
    /// The caller asks for this request now, so it is the latest.
    Asked,
    /// The journal sends it again, and it is no later than it was.
    Resent,
}

/// What a running attempt knows of its own record.
pub(crate) struct Ticket {
    id: String,
    pub request: Likeness,
    /// No other attempt could still send when it began.
    began_alone: bool,
}

/// How an attempt ended.
pub(crate) enum Ending {
    Succeeded(StoredResponse),
    Declined(Facts, StoredResponse),
    Failed(Facts),
}

impl InDoubt {
    /// Records an attempt as unproven, before anything is sent. Times are in Unix seconds.
    pub(crate) fn begin(
        &mut self,
        (likeness, request): (&Likeness, &Request),
        turn: Turn,
        (now, deadline): (u64, u64),
    ) -> Result<Ticket, Cause> {
        self.check_comparable(likeness, request)?;
        let may_send = |other: &Attempt| {
            let is_in_time = other.note.as_ref().is_none_or(|note| now <= note.deadline);
            !other.ended && !other.stopped && is_in_time
        };
        let began_alone = !self.attempts.iter().any(may_send);
        let original = self.attempts.iter().rposition(|other| other.request == *likeness);
        let original = original.filter(|_| turn == Turn::Resent);
        let lifted =
            original.and_then(|at| self.attempts[at].note.as_ref()).is_some_and(|it| it.lifted);

        self.notes.step += 1;
        let id = random_uuid().simple().to_string();
        let note = Some(Note { began: self.notes.step, deadline, lifted, ..Note::default() });
        let attempt = Attempt {
            id: id.clone(),
            request: likeness.clone(),
            ended: false,
            stopped: false,
            note,
        };
        self.insert(original.map_or(self.attempts.len(), |at| at + 1), attempt, request);
        Ok(Ticket { id, request: likeness.clone(), began_alone })
    }

    fn check_comparable(&self, likeness: &Likeness, request: &Request) -> Result<(), Cause> {
        let clashes = |(other, held): (&Likeness, &Request)| {
            other != likeness && (request.is_upload || held.is_upload)
        };
        if self.requests.iter().any(clashes) || (request.is_upload && self.key_reused) {
            let why = "the request has changed while an upload is in doubt, \
                       and the server cannot compare those";
            return Err(Cause::conflict(Conflict::Changed, why));
        }
        if self.requests.len() >= MOST_REQUESTS && !self.requests.contains_key(likeness) {
            let why =
                format!("{MOST_REQUESTS} different requests are in doubt, which is the limit");
            return Err(Cause::conflict(Conflict::InDoubt, why));
        }
        Ok(())
    }

    /// The requests that no decline has stopped, latest first. One may come more than once.
    pub(crate) fn resendable(&self) -> impl Iterator<Item = (&Likeness, &Request)> {
        let due = self.attempts.iter().rev().filter(|attempt| !attempt.stopped);
        due.filter_map(|attempt| Some((&attempt.request, self.request_of(attempt)?)))
    }

    /// Whether an attempt may still send. A decline can be recorded while it waits.
    pub(crate) fn may_send(&self, ticket: &Ticket) -> bool {
        match self.position(ticket) {
            Some(at) => !self.attempts[at].stopped && !self.attempts[at].shares_decline(),
            // It has been folded into a twin.
            None => {
                self.attempts.iter().any(|twin| twin.request == ticket.request && !twin.stopped)
            }
        }
    }

    /// The decline that the same request got while this attempt ran.
    pub(crate) fn shared_decline(&self, ticket: &Ticket) -> Option<&StoredResponse> {
        let shares = self.position(ticket).is_none_or(|at| self.attempts[at].shares_decline());
        self.notes.declines.get(&ticket.request).filter(|_| shares)
    }

    /// Records the end of an attempt that did not succeed.
    pub(crate) fn fail(&mut self, ticket: &Ticket, facts: Facts, decline: Option<&StoredResponse>) {
        let position = self.position(ticket);
        let began = position.and_then(|at| Some(self.attempts[at].note.as_ref()?.began));
        let was_alone = ticket.began_alone && began == Some(self.notes.step);
        let outlived_a_decline = began.is_some_and(|began| began < self.notes.declined_at);
        self.notes.step += 1;

        if let Some(at) = position {
            // `in_flight` is the holder's doubt. It is gone once the holder is known to have been
            // declined. With no such proof, the holder may be a proxy's copy of this very request.
            let holder_was_declined =
                self.attempts[at].shares_decline() || (decline.is_some() && outlived_a_decline);
            self.end(at, facts, facts.in_flight > 0 && !holder_was_declined);
        }
        if let Some(decline) = decline {
            self.stop_for(decline, &ticket.request, position, began);
        }
        if facts.said == Said::KeyReused && was_alone {
            self.lift();
        }
        self.key_reused |= matches!(facts.said, Said::KeyReused | Said::MentionsKeyReused);
        self.attempts.retain(|attempt| attempt.id != ticket.id || attempt.ended);
        self.tidy();
    }

    /// Marks an attempt as ended, unless it is proven to have done nothing.
    fn end(&mut self, at: usize, facts: Facts, met_in_flight: bool) {
        let (attempt, step) = (&mut self.attempts[at], self.notes.step);
        if facts.is_unproven || met_in_flight {
            attempt.ended = true;
        } else if facts.said == Said::MentionsKeyReused {
            // That proves nothing, and yet the request was most likely never run. So it is kept,
            // to be resent only once something is seen to hold the key.
            (attempt.ended, attempt.stopped) = (true, true);
        }
        if let Some(note) = attempt.note.as_mut().filter(|_| met_in_flight && !facts.is_unproven) {
            note.in_flight_until = Some(step);
        }
    }

    /// A decline stops its twins and the requests before it, and no later one. It also shows that
    /// the key was free, so an earlier lift no longer holds.
    fn stop_for(
        &mut self,
        decline: &StoredResponse,
        request: &Likeness,
        at: Option<usize>,
        began: Option<u64>,
    ) {
        for (index, other) in self.attempts.iter_mut().enumerate() {
            let is_twin = other.request == *request;
            let was_lifted = other.note.as_ref().is_some_and(|note| note.lifted);
            other.stopped |= is_twin || was_lifted || at.is_none_or(|at| index < at);
            if let Some(note) = other.note.as_mut().filter(|_| is_twin) {
                note.shares_decline = true;
            }
        }
        let met_it_in_flight = |index, other: &Attempt| {
            let overlapped =
                began.zip(other.in_flight_until()).is_some_and(|(began, ended)| began < ended);
            other.request == *request && overlapped && Some(index) != at
        };
        let kept =
            self.attempts.drain(..).enumerate().filter(|(index, it)| !met_it_in_flight(*index, it));
        self.attempts = kept.map(|(_, attempt)| attempt).collect();
        self.notes.declined_at = self.notes.step;
        self.notes.declines.insert(request.clone(), decline.clone());
    }

    /// Something holds the key and none of ours is running, so a resend can only be replayed.
    fn lift(&mut self) {
        for attempt in self.attempts.iter_mut().filter(|attempt| attempt.stopped) {
            attempt.stopped = false;
            attempt.note.get_or_insert_default().lifted = true;
        }
    }

    fn position(&self, ticket: &Ticket) -> Option<usize> {
        self.attempts.iter().position(|attempt| attempt.id == ticket.id && !attempt.ended)
    }
}
