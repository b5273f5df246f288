//! Sending a changed request after an error.
//!
//! The server forgets failures. So under the same key it runs the changed request if the earlier
//! one did nothing, and answers `409 idempotency_key_reused` if another request holds the key.
//! Either way there is at most one write.

use std::sync::Arc;

use super::{Call, Plan};
use crate::cause::Cause;
use crate::conflict::Conflict;
use crate::error::{Error, ErrorInner, Origin};
use crate::key::IdempotencyKey;
use crate::lineage::{Lineage, scope_difference};
use crate::safety::Safety;
use crate::stage::{SharedStage, Stage};

/// Where the key of a call that corrects another comes from.
#[derive(Clone)]
pub(super) enum Correction {
    /// No other correction is using a key, so the caller may still choose it.
    Free(Arc<Lineage>),
    /// The key is that of an earlier correction, which may write under it.
    Later,
    /// The key is that of the corrected request, which is in doubt.
    InDoubt,
    /// The key is an earlier request's, and its only doubt is that it came as text. The caller may
    /// still choose a text key, and the call then corrects this error afresh.
    OfTextKey(Box<ErrorInner>),
}

impl<T, Kind> Call<T, Kind> {
    /// Makes this call the correction of one that failed, such as a second card after a declined
    /// one. It is right after any error of the same operation.
    ///
    /// If the failed call is in doubt, this one takes over its key, its owner, the time of its
    /// first send and its doubt. It then either does the write, or gets
    /// `409 idempotency_key_reused` because an earlier request has.
    ///
    /// Otherwise the first correction keeps its own new key. Every other correction of the same
    /// call, or of one of its corrections, takes that key and shares their doubt. So they write
    /// once between them, even if an old error is used again or they are sent together. Only a
    /// key that you chose is kept, and only if every earlier correction is proven to have done
    /// nothing. If you store keys, read [`key`](Self::key) after this.
    ///
    /// A call under a [key that came as text](IdempotencyKey#what-a-key-remembers) is always in
    /// doubt, so its correction takes over that key. But if that is its only doubt, a correction
    /// that has a text key of its own keeps it.
    ///
    /// Taking over a key protects only a keyed write that is not an upload, under the same owner, while the key
    /// lives. In any other case of doubt, the call sends nothing and advises
    /// [`CheckFirst`](crate::Advice::CheckFirst).
    ///
    #[doc = example!()]
    /// let order = shop.orders().create(&input).await?;
    /// let pay = |card| shop.orders().pay(&order.id, &PayOrder::new().with_extra("card", card));
    ///
    /// fake.inject(Fault::Reject(StatusCode::PAYMENT_REQUIRED));
    /// let error = pay("first").await.unwrap_err();
    /// assert!(error.declined());
    ///
    /// pay("second").correcting(&error).await?;
    /// assert_eq!(fake.ledger().payments.len(), 1);
    /// # Ok(()) }
    /// ```
    pub fn correcting(mut self, error: &Error) -> Self {
        let callers_key = self.plan.has_callers_key.then(|| self.plan.memory.clone());
        self.plan.correct(&error.0);
        // The call may now have another key. The app still holds its own, and may send that again.
        if let Some(callers_key) = callers_key {
            callers_key.join_actions_of(&self.plan.memory);
        }
        self
    }
}

impl Plan {
    /// Takes the app's key, unless the call is a correction that must keep the one it has.
    pub(super) fn choose_key(&mut self, key: Result<IdempotencyKey, Cause>) {
        self.has_callers_key = true;
        let is_text = key.as_ref().is_ok_and(|key| key.memory().history().came_as_text);
        match self.correction.clone() {
            None => self.set_key(key),
            Some(Correction::Free(lineage)) => {
                self.set_key(key);
                self.enter(&lineage);
            }
            Some(Correction::OfTextKey(failed)) if is_text => {
                self.correction = None;
                self.stopped = None;
                self.set_key(key);
                self.correct(&failed);
            }
            Some(Correction::Later | Correction::InDoubt | Correction::OfTextKey(_)) => {
                if let Ok(set_aside) = key {
                    set_aside.memory().join_actions_of(&self.memory);
                }
            }
        }
    }

    /// Checked only before sending, since a body can be set after `correcting`.
    pub(super) fn check_correction(&self) -> Result<(), Cause> {
        if self.has_key_in_doubt_from_another() && self.request.is_upload() {
            let why =
                "an upload cannot correct a call in doubt, as the server does not compare files";
            return Err(Cause::conflict(Conflict::Changed, why));
        }
        Ok(())
    }

    pub(super) fn has_key_in_doubt_from_another(&self) -> bool {
        matches!(self.correction, Some(Correction::InDoubt | Correction::OfTextKey(_)))
    }

    fn correct(&mut self, failed: &ErrorInner) {
        let Some(origin) = &failed.origin else { return };
        // The history is live, so it has any doubt that came after the error.
        let history = origin.memory.history();
        let in_doubt = failed.verdict.may_have_applied || history.has_seen_doubt();
        let is_only_text = history.came_as_text && !history.has_seen_doubt() && !origin.is_stopped;
        let has_own_text_key = self.history().came_as_text && !self.has_key_in_doubt_from_another();

        if in_doubt && !(is_only_text && has_own_text_key) {
            let may_choose_text = is_only_text && !self.has_past() && self.stopped.is_none();
            let taken = self.take_over(failed, origin);
            if may_choose_text {
                self.correction = Some(Correction::OfTextKey(Box::new(failed.clone())));
            }
            if let Err(why) = taken {
                self.stopped = Some(Box::new(why));
                return;
            }
        }
        if self.request.operation == failed.operation {
            self.join(failed, origin);
        }
    }

    /// Takes the key of a call in doubt, and so all that the key remembers.
    fn take_over(&mut self, failed: &ErrorInner, origin: &Origin) -> Result<(), Cause> {
        let has_own_past = self.stage.get() != Stage::Building
            || (self.has_past() && self.request.key != failed.key);
        let key = failed.key.as_ref().filter(|_| self.request.safety == Safety::KeyedWrite);
        if let Some(key) = key {
            // Clones of this call correct nothing, so it parts from them.
            self.stage = SharedStage::default();
            self.set_key(Ok(key.clone()));
            self.correction = Some(Correction::InDoubt);
        }

        if has_own_past {
            let why = "a call that may itself have been sent cannot correct another";
            return Err(Cause::conflict(Conflict::InDoubt, why));
        }
        if self.request.operation != failed.operation {
            let why = format!("it cannot correct {}, which is in doubt", failed.operation);
            return Err(Cause::conflict(Conflict::OtherOperation, why));
        }
        let (Some(key), Some(scope)) = (key, &origin.member.scope) else {
            let why = "the call in doubt cannot be corrected: \
                       it has no key, is an upload, or belongs to a journal";
            return Err(Cause::conflict(Conflict::InDoubt, why));
        };
        let difference = if origin.is_stopped {
            Some("client")
        } else {
            scope_difference(self.history(), &self.client.scope(key), scope)
        };
        if let Some(part) = difference {
            let why = format!("the call in doubt was made under another {part}");
            return Err(Cause::conflict(Conflict::OtherOwner, why));
        }
        Ok(())
    }

    /// Becomes one action with the failed call and its other corrections.
    fn join(&mut self, failed: &ErrorInner, origin: &Origin) {
        let lineage = origin.memory.lineage_of(&origin.member);
        // A key that may have been sent stays. The lineage then decides if it can be sent again.
        if !self.has_past() {
            self.take_key_of_corrections(&lineage, failed);
        }
        self.enter(&lineage);
    }

    fn take_key_of_corrections(&mut self, lineage: &Arc<Lineage>, failed: &ErrorInner) {
        let earlier_key = lineage.key().filter(|_| self.request.key.is_some());
        let earlier_is_text = earlier_key.as_ref().is_some_and(|(_, history)| history.came_as_text);
        let correction = if lineage.is_key_in_use(&self.stage) {
            Correction::Later
        } else if earlier_is_text && !self.history().came_as_text {
            Correction::OfTextKey(Box::new(failed.clone()))
        } else {
            Correction::Free(Arc::clone(lineage))
        };
        // The app may have stored a key that it chose, to send again after a crash.
        let keeps_own_key = matches!(correction, Correction::Free(_)) && self.has_callers_key;
        if let Some((text, history)) = earlier_key
            && !keeps_own_key
        {
            self.set_key(Ok(IdempotencyKey::with_history(text, history)));
        }
        self.correction = Some(correction);
    }

    fn enter(&self, lineage: &Arc<Lineage>) {
        self.memory.join(lineage);
        let key = self.request.key.as_ref().map(|key| key.header().clone());
        lineage.add_correction(self.member(), key);
    }

    fn has_past(&self) -> bool {
        self.stage.get() != Stage::Building
            || self.history().has_seen_doubt()
            || self.has_key_in_doubt_from_another()
    }
}
