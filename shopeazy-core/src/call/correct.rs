//! Sending a changed request after an error.
//!
//! The server forgets failures. So under the same key it runs the changed request if the earlier
//! one did nothing, and answers `409 idempotency_key_reused` if another request holds the key.
//! Either way there is at most one write.

use std::sync::Arc;

use super::{Call, Correction, Plan};
use crate::cause::Cause;
use crate::conflict::Conflict;
use crate::error::{Error, ErrorInner, Origin};
use crate::lineage::Member;
use crate::safety::Safety;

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
    /// That protects only a keyed write that is not an upload, under the same owner, while the key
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
        let failed = &*error.0;
        let origin = failed.origin.as_ref();
        if (error.may_have_applied() || origin.is_some_and(|it| it.member.history.in_doubt()))
            && let Err(why) = self.plan.take_over(failed)
        {
            self.plan.stop_in_doubt(why);
        } else if let Some(origin) =
            origin.filter(|_| self.plan.request.operation == failed.operation)
        {
            self.plan.join(origin);
        }
        self
    }
}

impl Plan {
    /// Becomes one action with the other corrections.
    fn join(&mut self, failed: &Origin) {
        self.lineage = Arc::clone(&failed.lineage);
        let (fixed, is_in_use) = self.lineage.join(&failed.member, &self.history);
        // A key that may have been sent stays. The lineage then decides if it can be again.
        if self.has_past() {
            self.lineage.fix_key(self.request.key.clone());
            return;
        }
        // The app may have stored a key that it chose, to send again after a crash.
        if self.request.key.is_some() && (is_in_use || !self.has_callers_key) {
            self.request.key = fixed.or(self.request.key.take());
        }
        self.correction = Some(if is_in_use { Correction::Later } else { Correction::Free });
        self.lineage.fix_key(self.request.key.clone());
    }

    fn has_past(&self) -> bool {
        self.history.is_frozen() || self.history.in_doubt()
    }

    fn take_over(&mut self, failed: &ErrorInner) -> Result<(), Cause> {
        let has_own_past =
            self.history.is_frozen() || (self.history.in_doubt() && self.request.key != failed.key);
        let member = failed.origin.as_ref().map(|origin| &origin.member);
        // A new history, since clones of this call share the old one and correct nothing.
        self.history = Arc::new(member.map(|it| it.history.for_correction()).unwrap_or_default());
        let takes_key = self.request.safety == Safety::KeyedWrite && failed.key.is_some();
        if takes_key {
            self.request.key.clone_from(&failed.key);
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
        let (Some(key), Some(member), Some(scope)) = (
            failed.key.as_ref().filter(|_| takes_key),
            member,
            member.and_then(Member::true_scope),
        ) else {
            let why = "the call in doubt cannot be corrected: \
                       it has no key, is an upload, or belongs to a journal";
            return Err(Cause::conflict(Conflict::InDoubt, why));
        };
        let adopted = match member.history.key_is_foreign() {
            true => Err("client"),
            false => self.adopt(key, scope),
        };
        adopted.map_err(|part| {
            let why = format!("the call in doubt was made under another {part}");
            Cause::conflict(Conflict::OtherOwner, why)
        })
    }
}
