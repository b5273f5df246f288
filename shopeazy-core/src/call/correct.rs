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
use crate::owner::KeyScope;
use crate::safety::Safety;

impl<T, Kind> Call<T, Kind> {
    /// Makes this call the correction of one that failed, such as a second card after a declined
    /// one. It is right after any error of the same operation.
    ///
    /// If the failed call is not in doubt, this one keeps its own new key. If it is, this one takes
    /// over its key, its owner, the time of its first send and its doubt. It then either does the
    /// write, or gets `409 idempotency_key_reused` because an earlier request has.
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
        let history = error.0.origin.as_ref().map(|origin| &origin.history);
        if (error.may_have_applied() || history.is_some_and(|history| history.in_doubt()))
            && let Err(why) = self.plan.take_over(&error.0)
        {
            self.plan.strand(why);
        }
        self
    }
}

impl Plan {
    fn take_over(&mut self, failed: &ErrorInner) -> Result<(), Cause> {
        let has_own_past =
            self.history.is_frozen() || (self.history.in_doubt() && self.request.key != failed.key);
        let origin = failed.origin.as_ref();
        // Its own, so that clones which do not correct anything are left as they were.
        self.history = Arc::new(origin.map(|o| o.history.for_correction()).unwrap_or_default());
        if self.request.safety == Safety::KeyedWrite && failed.key.is_some() {
            self.request.key.clone_from(&failed.key);
            self.is_correction = true;
        }

        if has_own_past {
            let why = "a call that may itself have been sent cannot correct another";
            return Err(Cause::conflict(Conflict::InDoubt, why));
        }
        if self.request.operation != failed.operation {
            let why = format!("it cannot correct {}, which is in doubt", failed.operation);
            return Err(Cause::conflict(Conflict::OtherOperation, why));
        }
        let (Some(key), true, Some(Origin { history, scope: Some(scope) })) =
            (&failed.key, self.is_correction, origin)
        else {
            let why = "the call in doubt cannot be corrected: \
                       it has no key, is an upload, or belongs to a journal";
            return Err(Cause::conflict(Conflict::InDoubt, why));
        };
        let owner = history.store_key().unwrap_or_else(|| scope.owner.clone());
        let adopted = match history.key_is_foreign() {
            true => Err("client"),
            false => self.adopt(key, KeyScope { owner, ..scope.clone() }),
        };
        adopted.map_err(|part| {
            let why = format!("the call in doubt was made under another {part}");
            Cause::conflict(Conflict::OtherOwner, why)
        })
    }
}
