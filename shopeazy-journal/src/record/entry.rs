//! One action: its key, where that key means something, and how far it has got.

use serde::{Deserialize, Serialize};
use shopeazy_core::__private::journal::Owner;
use shopeazy_core::__private::{Cause, KeyScope, key_expired, key_life_left};
use shopeazy_core::{Conflict, IdempotencyKey};

use super::doubt::InDoubt;
use super::likeness::Likeness;
use super::response::StoredResponse;

/// The operation of an entry that only keeps `once` from taking a cart's name.
pub(crate) const CLAIM: &str = "checkout";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    #[serde(skip)]
    pub operation: String,
    /// When the key was first sent, in Unix seconds. It is never renewed.
    #[serde(skip)]
    pub first_sent: u64,
    pub key: IdempotencyKey,
    pub scope: KeyScope,
    pub state: State,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum State {
    InDoubt(InDoubt),
    Done(Done),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Done {
    /// In Unix seconds.
    #[serde(skip)]
    pub finished: u64,
    pub request: Likeness,
    pub response: StoredResponse,
}

impl Entry {
    /// With no attempt yet.
    pub(crate) fn new(operation: &str, key: &IdempotencyKey, owner: &Owner, now: u64) -> Self {
        let (scope, state) = (owner.scope(key), State::InDoubt(InDoubt::default()));
        Self { operation: operation.to_owned(), first_sent: now, key: key.clone(), scope, state }
    }

    /// It has done nothing, and is stored only so that the next attempt takes its key.
    pub(crate) fn is_resting(&self) -> bool {
        matches!(&self.state, State::InDoubt(doubt) if doubt.is_clean())
    }

    /// Nothing was ever sent under it.
    pub(crate) fn is_blank(&self) -> bool {
        self.is_resting() || self.operation == CLAIM
    }

    /// Elsewhere the key would not prevent a second write, and the response is someone else's.
    pub(crate) fn check_owner(&self, owner: &Owner) -> Result<(), Cause> {
        let difference = owner.scope(&self.key).difference(&self.scope);
        difference.map_or(Ok(()), |part| Err(taken_by(Conflict::OtherOwner, part)))
    }

    pub(crate) fn check_operation(&self, operation: &str) -> Result<(), Cause> {
        match self.operation == operation {
            true => Ok(()),
            false => Err(taken_by(Conflict::OtherOperation, "operation")),
        }
    }

    pub(crate) fn check_key_lives(&self, now: u64) -> Result<(), Cause> {
        if key_life_left(self.first_sent, now)?.is_zero() { Err(key_expired()) } else { Ok(()) }
    }

    pub(crate) fn succeed(&mut self, request: &Likeness, response: &StoredResponse, now: u64) {
        let (request, response) = (request.clone(), response.clone());
        self.state = State::Done(Done { finished: now, request, response });
    }
}

impl Done {
    /// A person has said so, and there is no response.
    pub(crate) fn is_marked(&self) -> bool {
        self.request == Likeness::none()
    }

    /// The stored response, unless it is that of another request.
    pub(crate) fn response_to(&self, request: &Likeness) -> Result<&StoredResponse, Cause> {
        let why = match self.is_marked() {
            true => "the action has been marked as done",
            false => "the action has already been done, with another request",
        };
        match self.request == *request && !self.is_marked() {
            true => Ok(&self.response),
            false => Err(Cause::conflict(Conflict::Changed, why)),
        }
    }
}

fn taken_by(conflict: Conflict, part: &str) -> Cause {
    Cause::conflict(conflict, format!("the name is in use under another {part}"))
}
