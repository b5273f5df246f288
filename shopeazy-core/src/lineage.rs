//! A call and all that correct it, which are one action and so may write once between them.

use std::sync::{Arc, Mutex};

use crate::cause::Cause;
use crate::conflict::Conflict;
use crate::history::History;
use crate::key::IdempotencyKey;
use crate::lock::lock;
use crate::owner::KeyScope;

#[derive(Default)]
pub(crate) struct Lineage(Mutex<LineageState>);

#[derive(Default)]
struct LineageState {
    /// The key of the corrections.
    key: Option<IdempotencyKey>,
    /// The call that was corrected, and each correction that has been sent or saved. Empty until
    /// there is a correction.
    members: Vec<Member>,
    /// Every correction. One that is only waiting for its turn may yet write.
    corrections: Vec<Arc<History>>,
}

/// One request of a lineage, with its clones.
#[derive(Clone, Default)]
pub(crate) struct Member {
    /// Live, since a clone of the call may add doubt at any time.
    pub history: Arc<History>,
    /// `None` unless the server can tell this request from another under its key.
    pub claim: Option<(IdempotencyKey, KeyScope)>,
}

impl Lineage {
    /// Notes a correction of `failed`. Gives the key of the corrections before it, and whether one
    /// of those may have been sent under that key or may yet be.
    pub(crate) fn join(
        &self,
        failed: &Member,
        correction: &Arc<History>,
    ) -> (Option<IdempotencyKey>, bool) {
        let mut state = lock(&self.0);
        if state.members.is_empty() {
            state.members.push(failed.clone());
        }
        let is_open = |other: &Arc<History>| other.in_doubt() || !other.is_frozen();
        let is_key_in_use = state.corrections.iter().any(is_open);
        state.corrections.push(Arc::clone(correction));
        (state.key.clone(), is_key_in_use)
    }

    pub(crate) fn fix_key(&self, key: Option<IdempotencyKey>) {
        lock(&self.0).key = key;
    }

    /// Lets a request be sent, unless another may have written and their key would not stop this
    /// one. Most calls correct nothing, and never make their `Member`.
    pub(crate) fn admit(&self, member: impl FnOnce() -> Member) -> Result<(), Cause> {
        let members = &mut lock(&self.0).members;
        if members.is_empty() {
            return Ok(());
        }
        let member = member();
        for other in members.iter().filter(|other| casts_doubt(&other.history, &member.history)) {
            if !member.shares_key_with(other) {
                let why = "another request of the same action may have gone through, \
                           and its key would not stop this one";
                return Err(Cause::conflict(Conflict::InDoubt, why));
            }
            member.history.inherit_age(&other.history);
        }
        members.retain(|other| !Arc::ptr_eq(&other.history, &member.history));
        members.push(member);
        Ok(())
    }

    /// Whether a member other than this one may have written.
    pub(crate) fn casts_doubt_on(&self, history: &Arc<History>) -> bool {
        let LineageState { members, corrections, .. } = &*lock(&self.0);
        let mut all = members.iter().map(|member| &member.history).chain(corrections);
        all.any(|other| casts_doubt(other, history))
    }
}

fn casts_doubt(other: &Arc<History>, on: &Arc<History>) -> bool {
    !Arc::ptr_eq(other, on) && other.in_doubt()
}

impl Member {
    /// Where its key was sent: under the store key that was fetched, if one was.
    pub(crate) fn true_scope(&self) -> Option<KeyScope> {
        let (_, scope) = self.claim.as_ref()?;
        let owner = self.history.store_key().unwrap_or_else(|| scope.owner.clone());
        Some(KeyScope { owner, ..scope.clone() })
    }

    fn shares_key_with(&self, other: &Self) -> bool {
        let (Some(ours), Some(theirs)) = (&self.claim, &other.claim) else { return false };
        // One that has yet to fetch its store key is checked when it has.
        let is_unfetched = self.history.store_key().and(other.history.store_key()).is_none();
        (is_unfetched && ours == theirs)
            || (ours.0 == theirs.0 && self.true_scope() == other.true_scope())
    }
}
