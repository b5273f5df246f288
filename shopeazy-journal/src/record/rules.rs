//! What may be sent under a key, and what the end of an attempt proves.

use shopeazy_core::__private::journal::{Facts, Said};
use shopeazy_core::__private::{Cause, random_uuid};
use shopeazy_core::Conflict;

use super::doubt::{Attempt, InDoubt, Note, Request};
use super::likeness::Likeness;
use super::response::{Heard, StoredResponse};

/// Each holds a card, so there is a limit.
const MOST_REQUESTS: usize = 32;
const MOST_ATTEMPTS: usize = 256;
/// So many seconds after its deadline, no request is taken to be running at the server.
const LONG_GONE: u64 = 300;

/// Where an attempt stands among the others.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Turn {
    /// The caller asks for this request now, so it is the latest.
    Asked,
    /// The journal sends it again, and it is no later than it was.
    Resent,
}

/// What a running attempt knows of its own record.
#[derive(Clone)]
pub(crate) struct Ticket {
    id: String,
    pub request: Likeness,
    /// The step at which it began.
    began: u64,
    company: Company,
    /// It resends a request whose stop has been lifted.
    began_lifted: bool,
    is_in_crowd: bool,
}

/// The other attempts that were running when one began.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Company {
    /// If they are not long gone, the server may still be at work on one that we gave up on.
    Nobody {
        are_long_gone: bool,
    },
    /// Those of one request, which send no more. They may have been killed.
    OneStopped {
        now: u64,
    },
    Others,
}

/// How an attempt ended.
pub(crate) enum Ending {
    Succeeded(StoredResponse),
    Failed(Failed),
}

#[derive(Clone)]
pub(crate) struct Failed {
    pub facts: Facts,
    pub decline: Option<StoredResponse>,
    pub heard: Option<Heard>,
}

impl InDoubt {
    /// Records an attempt as unproven, before anything is sent. Times are in Unix seconds.
    pub(crate) fn begin(
        &mut self,
        (likeness, request): (&Likeness, &Request),
        turn: Turn,
        (now, deadline): (u64, u64),
    ) -> Result<Ticket, Cause> {
        self.age(now);
        self.check_comparable(likeness, request)?;
        let original = self.attempts.iter().rposition(|other| other.request == *likeness);
        let original = original.filter(|_| turn == Turn::Resent);
        self.notes.step = self.notes.step.saturating_add(1);
        let mut ticket = Ticket {
            id: random_uuid().simple().to_string(),
            request: likeness.clone(),
            began: self.notes.step,
            company: self.company(now),
            began_lifted: original.is_some_and(|at| self.attempts[at].is_lifted()),
            is_in_crowd: self.is_crowded_with(likeness),
        };
        if ticket.is_in_crowd
            && !ticket.began_lifted
            && let Some(id) = self.join_crowd(likeness, deadline)
        {
            ticket.id = id;
            return Ok(ticket);
        }
        if self.attempts.len() >= MOST_ATTEMPTS {
            let why = format!("{MOST_ATTEMPTS} attempts are running, which is the limit");
            return Err(Cause::conflict(Conflict::InDoubt, why));
        }
        let note = Note {
            began: ticket.began,
            deadline,
            crowd: ticket.is_in_crowd.then_some(1),
            lifted: ticket.began_lifted,
            ..Note::default()
        };
        let (id, request_sent, note) = (ticket.id.clone(), likeness.clone(), Some(note));
        let attempt = Attempt { id, request: request_sent, ended: false, stopped: false, note };
        self.insert(original.map_or(self.attempts.len(), |at| at + 1), attempt, request);
        Ok(ticket)
    }

    fn company(&self, now: u64) -> Company {
        let running = || self.attempts.iter().filter(|other| other.may_be_running(now));
        match running().next() {
            None => {
                let deadlines =
                    self.attempts.iter().filter_map(|it| Some(it.note.as_ref()?.deadline));
                Company::Nobody {
                    are_long_gone: deadlines.max().unwrap_or(0).saturating_add(LONG_GONE) < now,
                }
            }
            Some(first) if running().all(|it| it.stopped && it.request == first.request) => {
                Company::OneStopped { now }
            }
            Some(_) => Company::Others,
        }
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

    /// The requests that no decline has stopped, latest first, and then those whose stop was lifted:
    /// one that timed out may have been the holder. A request may come more than once.
    pub(crate) fn resendable(&self) -> impl Iterator<Item = (&Likeness, &Request)> {
        let latest = |lifted| {
            self.attempts.iter().rev().filter(move |it| !it.stopped && it.is_lifted() == lifted)
        };
        let due = latest(false).chain(latest(true));
        due.filter_map(|attempt| Some((&attempt.request, self.request_of(attempt)?)))
    }

    /// Whether a resend may follow one that was merely refused. A lift can rest on a holder that has
    /// since been declined unseen, and then the request that it lifted would be charged.
    pub(crate) fn can_pass_a_refusal(&self) -> bool {
        self.key_reused
            && (self.notes.is_held_for_good || !self.attempts.iter().any(Attempt::is_lifted))
    }

    /// Whether an attempt may still send. A decline can be recorded while it waits.
    pub(crate) fn may_send(&self, ticket: &Ticket) -> bool {
        match self.position(ticket) {
            Some(at) => !self.is_stopped(at, ticket) && !self.attempts[at].shares_decline(),
            // It has been merged into a twin.
            None => {
                self.attempts.iter().any(|twin| twin.request == ticket.request && !twin.stopped)
            }
        }
    }

    /// A lift is for resends, and not for the call that was stopped.
    fn is_stopped(&self, at: usize, ticket: &Ticket) -> bool {
        self.attempts[at].stopped || (self.attempts[at].is_lifted() && !ticket.began_lifted)
    }

    /// The decline that the same request got while this attempt ran.
    pub(crate) fn shared_decline(&self, ticket: &Ticket) -> Option<&StoredResponse> {
        let shares = self.position(ticket).is_none_or(|at| self.attempts[at].shares_decline());
        self.notes.declines.get(&ticket.request).filter(|_| shares)
    }

    /// Records the end of an attempt that did not succeed.
    pub(crate) fn fail(&mut self, ticket: &Ticket, failed: &Failed) {
        let (facts, decline) = (failed.facts, failed.decline.as_ref());
        self.notes.heard = failed.heard.clone().or(self.notes.heard.take());
        let position = self.position(ticket);
        let position =
            position.map(|at| if ticket.is_in_crowd { self.leave_crowd(at) } else { at });
        let own_id = position.map(|at| self.attempts[at].id.clone());
        // The steps start again when 0.1.1 rewrites a record.
        let has_its_step =
            |at: &usize| self.attempts[*at].note.as_ref().is_some_and(|it| it.began > 0);
        let began = position.filter(has_its_step).map(|_| ticket.began);
        let company = if began == Some(self.notes.step) { ticket.company } else { Company::Others };
        let outlived_a_decline = began.is_some_and(|began| began < self.notes.declined_at);
        self.notes.step = self.notes.step.saturating_add(1);

        if let Some(at) = position {
            // `in_flight` is the holder's doubt. It is gone once the holder is known to have been
            // declined. With no such proof, the holder may be a proxy's copy of this very request.
            let holder_was_declined =
                self.attempts[at].shares_decline() || (decline.is_some() && outlived_a_decline);
            self.notes.keeps_key |= facts.in_flight > 0;
            self.end(at, facts, facts.in_flight > 0 && !holder_was_declined);
            if self.is_stopped(at, ticket) {
                // If it was lifted as the holder, it has now failed to be one.
                self.attempts[at].stopped = true;
            }
        }
        if let Some(decline) = decline {
            self.stop_for(decline, &ticket.request, position, began);
        }
        match facts.said {
            Said::KeyReused if outlived_a_decline => self.notes.keeps_key = true,
            Said::KeyReused => self.note_holder(company),
            Said::MentionsKeyReused => (self.key_reused, self.notes.reused_at) = (true, None),
            _ => {}
        }
        self.attempts.retain(|attempt| Some(&attempt.id) != own_id.as_ref() || attempt.ended);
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
            let was_lifted = other.is_lifted();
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
        if began.zip(self.notes.reused_at).is_some_and(|(began, reused)| began < reused) {
            (self.key_reused, self.notes.reused_at, self.notes.keeps_key) = (false, None, true);
        }
        (self.notes.declined_at, self.notes.is_held_for_good) = (self.notes.step, false);
        self.notes.declines.insert(request.clone(), decline.clone());
    }

    /// Something holds the key. If none of ours is running, a resend can only be replayed, so the
    /// stops are lifted. If one request is, that may be the holder, and only its stop is.
    pub(super) fn note_holder(&mut self, company: Company) {
        let first_seen = if self.key_reused { self.notes.reused_at } else { Some(self.notes.step) };
        self.notes.reused_at =
            first_seen.filter(|_| matches!(company, Company::OneStopped { .. } | Company::Others));
        self.notes.is_held_for_good |= company == Company::Nobody { are_long_gone: true };
        self.key_reused = true;
        let is_lifted = |attempt: &&mut Attempt| match company {
            Company::Nobody { .. } => attempt.stopped,
            Company::OneStopped { now } => attempt.stopped && attempt.may_be_running(now),
            Company::Others => false,
        };
        for attempt in self.attempts.iter_mut().filter(is_lifted) {
            attempt.stopped = false;
            attempt.note.get_or_insert_default().lifted = true;
        }
    }

    fn position(&self, ticket: &Ticket) -> Option<usize> {
        self.attempts.iter().position(|attempt| attempt.id == ticket.id && !attempt.ended)
    }
}
