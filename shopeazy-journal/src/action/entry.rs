//! What the journal knows of one name of `once` or `latest`, as it is stored.

use serde::{Deserialize, Serialize};
use shopeazy_core::__private::journal::Owner;
use shopeazy_core::__private::{Cause, KeyScope, key_expired, key_life_left};
use shopeazy_core::{Conflict, IdempotencyKey};

use super::doubt::Doubt;
use super::versions::Previous;
use crate::format::{self, NEVER, Record, StoredResponse, damaged, unsigned};
use crate::keys::RequestHash;
use crate::lease::{Leased, Senders};
use crate::store::{Row, Table};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Entry {
    /// How often the name was forgotten. Each time gives it new keys.
    pub forgotten: u64,
    /// The version that `latest` was last given to send.
    pub version: Option<u64>,
    #[serde(default, skip_serializing_if = "Previous::is_unknown")]
    pub previous: Previous,
    pub senders: Senders,
    pub action: Option<Action>,
    /// Since when nothing has been in doubt. It is stored in a column.
    #[serde(skip)]
    pub finished: Option<u64>,
}

/// One write, under one key.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Action {
    /// This and the next are stored in columns.
    #[serde(skip)]
    pub operation: String,
    /// When the key's first request in doubt was sent, from which its life is counted.
    #[serde(skip)]
    pub first_sent: u64,
    pub key: IdempotencyKey,
    pub scope: KeyScope,
    pub progress: Progress,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Progress {
    NotDone(Doubt),
    /// `None` if the request is not known, as when a person has marked it.
    Done(Option<Success>),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Success {
    pub request: RequestHash,
    pub response: StoredResponse,
}

impl Entry {
    /// Its action, unless that is proven to have done nothing.
    pub(crate) fn live_action(&self) -> Option<&Action> {
        self.action.as_ref().filter(|action| action.doubt().is_none_or(Doubt::is_open))
    }

    pub(crate) fn is_done(&self) -> bool {
        self.action.as_ref().is_some_and(|action| action.doubt().is_none())
    }

    pub(crate) fn is_in_doubt(&self) -> bool {
        self.live_action().is_some() && !self.is_done()
    }

    pub(super) fn doubt_mut(&mut self) -> Option<&mut Doubt> {
        match &mut self.action.as_mut()?.progress {
            Progress::NotDone(doubt) => Some(doubt),
            Progress::Done(_) => None,
        }
    }

    /// What `prune` leaves: the version, so that an old update can still not overwrite a newer one.
    pub(crate) fn pruned(&self) -> Option<Self> {
        let version = self.highest_version()?;
        Some(Self { version: Some(version), finished: Some(NEVER), ..Self::default() })
    }

    /// Lets `new` have the response, if `old` may. Says whether it did.
    pub(crate) fn pass_on(&mut self, new: &Owner, old: &Owner) -> bool {
        let is_due = |it: &&mut Action| {
            it.doubt().is_none() && it.check_owner(old).is_ok() && it.check_owner(new).is_err()
        };
        self.action.as_mut().filter(is_due).map(|it| it.scope = new.scope(&it.key)).is_some()
    }
}

impl Action {
    /// `None` once it is done.
    pub(super) fn doubt(&self) -> Option<&Doubt> {
        match &self.progress {
            Progress::NotDone(doubt) => Some(doubt),
            Progress::Done(_) => None,
        }
    }

    pub(super) fn success(&self) -> Option<&Success> {
        match &self.progress {
            Progress::NotDone(_) => None,
            Progress::Done(success) => success.as_ref(),
        }
    }

    /// The stored response of an action that is done, unless it is that of another request.
    pub(super) fn response_to(&self, request: &RequestHash) -> Result<&StoredResponse, Cause> {
        let why = match self.success() {
            Some(success) if success.request == *request => return Ok(&success.response),
            Some(_) => "the action has already been done, with another request",
            None => "the action has been marked as done, and its request is not known",
        };
        Err(Cause::conflict(Conflict::Changed, why))
    }

    /// Elsewhere the key would not prevent a second write, and the response is someone else's.
    pub(super) fn check_owner(&self, owner: &Owner) -> Result<(), Cause> {
        let difference = owner.scope(&self.key).difference(&self.scope);
        difference.map_or(Ok(()), |part| Err(taken_by(Conflict::OtherOwner, part)))
    }

    pub(super) fn check_operation(&self, operation: &str) -> Result<(), Cause> {
        match self.operation == operation {
            true => Ok(()),
            false => Err(taken_by(Conflict::OtherOperation, "operation")),
        }
    }
}

/// Fails once the server may have forgotten a key that was first sent then.
pub(super) fn check_key_lives(first_sent: u64, now: u64) -> Result<(), Cause> {
    if key_life_left(first_sent, now)?.is_zero() { Err(key_expired()) } else { Ok(()) }
}

pub(super) fn taken_by(conflict: Conflict, part: &str) -> Cause {
    Cause::conflict(conflict, format!("the name is in use under another {part}"))
}

impl Record for Entry {
    const TABLE: Table = Table::Entries;

    fn from_row(row: &Row) -> Result<Self, Cause> {
        let mut entry: Self = serde_json::from_str(&row.details).map_err(|_| damaged())?;
        entry.finished = row.finished.map(unsigned);
        if let Some(action) = &mut entry.action {
            (action.operation, action.first_sent) = (row.label.clone(), unsigned(row.time));
        }
        Ok(entry)
    }

    fn to_row(&self) -> Result<Row, Cause> {
        let action = self.action.as_ref();
        let operation = action.map_or("", |action| &action.operation);
        format::row(operation, action.map_or(0, |action| action.first_sent), self.finished, self)
    }

    fn refresh(&mut self, now: u64) {
        self.finished = (!self.is_in_doubt()).then(|| self.finished.unwrap_or(now));
    }
}

impl Leased for Entry {
    fn senders(&self) -> &Senders {
        &self.senders
    }

    fn senders_mut(&mut self) -> &mut Senders {
        &mut self.senders
    }

    fn needs_sending(&self) -> bool {
        self.is_in_doubt()
    }

    fn sender_vanished(&mut self, last_sent: u64) {
        if let Some(doubt) = self.doubt_mut() {
            doubt.leave_in_doubt(last_sent);
        }
    }
}
