//! A call and all that correct it, which are one action and so may write once between them.
//!
//! A lineage keeps no doubt of its own. It links the histories of the action's keys.

use std::sync::{Arc, Mutex};

use http::HeaderValue;

use crate::cause::Cause;
use crate::conflict::Conflict;
use crate::history::History;
use crate::lock::lock;
use crate::owner::{Api, KeyScope};
use crate::stage::{SharedStage, Stage};

pub(crate) struct Lineage(Mutex<LineageState>);

struct LineageState {
    /// The text and the history of the corrections' key. The key itself points to this lineage, so
    /// holding it here would make a cycle that is never freed.
    key: Option<(HeaderValue, Arc<History>)>,
    /// For each key, the request that was last sent or saved under it.
    sent: Vec<Member>,
    /// Every correction. One that is only waiting for its turn may yet write.
    corrections: Vec<Member>,
}

/// One request of a lineage, with its clones.
#[derive(Clone, Default)]
pub(crate) struct Member {
    pub stage: SharedStage,
    pub history: Arc<History>,
    /// Where its key is sent. `None` unless the server can tell it from another request there.
    pub scope: Option<KeyScope>,
}

impl Lineage {
    /// Starts with the first call to be corrected.
    pub(crate) fn new(failed: Member) -> Self {
        Self(Mutex::new(LineageState { key: None, sent: vec![failed], corrections: Vec::new() }))
    }

    /// The key of the corrections so far.
    pub(crate) fn key(&self) -> Option<(HeaderValue, Arc<History>)> {
        lock(&self.0).key.clone()
    }

    /// Whether a correction other than `this` one may have been sent under that key, or may yet be.
    pub(crate) fn is_key_in_use(&self, this: &SharedStage) -> bool {
        let state = lock(&self.0);
        let mut others = state.corrections.iter().filter(|other| !other.stage.is(this));
        others.any(|other| other.history.has_seen_doubt() || other.stage.get() == Stage::Building)
    }

    /// Notes a correction, or a change of its key. Later corrections may take that key.
    pub(crate) fn add_correction(&self, correction: Member, key: Option<HeaderValue>) {
        let mut state = lock(&self.0);
        state.key = key.map(|key| (key, Arc::clone(&correction.history)));
        state.corrections.retain(|other| !other.stage.is(&correction.stage));
        state.corrections.push(correction);
    }

    /// Lets a request be sent or saved, by an await that is under way, unless another may have
    /// written and its key would not stop this one.
    pub(crate) fn admit(&self, member: Member) -> Result<(), Cause> {
        let sent = &mut lock(&self.0).sent;
        if sent.iter().any(|other| member.could_repeat(other)) {
            let why = "another request of the same action may have gone through, \
                       and its key would not stop this one";
            return Err(Cause::conflict(Conflict::InDoubt, why));
        }
        sent.retain(|other| !Arc::ptr_eq(&other.history, &member.history));
        sent.push(member);
        Ok(())
    }

    /// Whether a request under another key than that of `history` may have written.
    pub(crate) fn casts_doubt_on(&self, history: &Arc<History>) -> bool {
        let LineageState { sent, corrections, .. } = &*lock(&self.0);
        sent.iter().chain(corrections).any(|other| casts_doubt(&other.history, history))
    }
}

/// An app that gives each try a text key of its own keeps track of those keys itself. So one text
/// key casts no doubt on another, until a request under it is seen to be in doubt.
fn casts_doubt(other: &Arc<History>, on: &Arc<History>) -> bool {
    !Arc::ptr_eq(other, on) && (other.has_seen_doubt() || (other.came_as_text && !on.came_as_text))
}

impl Member {
    /// Whether `other` may have written, and the server would then run this request as well.
    fn could_repeat(&self, other: &Self) -> bool {
        if !Arc::ptr_eq(&self.history, &other.history) {
            return casts_doubt(&other.history, &self.history);
        }
        let is_compared = match (&self.scope, &other.scope) {
            (Some(ours), Some(theirs)) => scope_difference(&self.history, ours, theirs).is_none(),
            _ => false,
        };
        !self.stage.is(&other.stage) && !is_compared && self.history.has_seen_other_doubt()
    }
}

/// The part in which two scopes of one key differ, in words. A store key that the key's `history`
/// knows is left out, since it is checked against the real one before each request.
pub(crate) fn scope_difference(
    history: &History,
    one: &KeyScope,
    other: &KeyScope,
) -> Option<&'static str> {
    if one.api == Api::Storefront && history.knows_store_key() {
        return KeyScope { owner: other.owner.clone(), ..one.clone() }.difference(other);
    }
    one.difference(other)
}
