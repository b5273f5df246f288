//! Which store key a cart belongs to. A key means nothing under another owner, and a cart's results
//! hold its orders' access tokens.

use serde::{Deserialize, Serialize};
use shopeazy_core::__private::journal::Owner;
use shopeazy_core::__private::{Cause, KeyScope};
use shopeazy_core::{Conflict, IdempotencyKey, new_idempotency_key};

use super::{Cart, PlacedOrder, Timing};
use crate::lease::Leased;
use crate::status::Reason;

/// Tells a store key from others, and does not hold the key itself.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StoreIdentity {
    /// It is never sent, and only salts the fingerprint in `scope`.
    pub salt: IdempotencyKey,
    pub scope: KeyScope,
    /// For a person to read, and for recovery to tell the stores apart in a list.
    pub fingerprint: Option<String>,
}

/// An app that works on carts, under one store key.
#[derive(Clone)]
pub(crate) struct App {
    pub owner: Owner,
    pub timing: Timing,
}

impl StoreIdentity {
    fn of(owner: &Owner) -> Self {
        let salt = new_idempotency_key();
        Self { scope: owner.scope(&salt), salt, fingerprint: Some(owner.short_fingerprint()) }
    }
}

impl Cart {
    /// Whether this owner may work on it, and have its results.
    pub(crate) fn is_of(&self, owner: &Owner) -> bool {
        self.owner.as_ref().is_none_or(|store| owner.scope(&store.salt) == store.scope)
    }

    /// A cart that is paid, or may yet be, belongs to its store key. Any other goes to whoever asks.
    ///
    /// Lookups that fail do not bind it, since they may fail because its store key was revoked.
    pub(crate) fn is_bound_to_owner(&self) -> bool {
        self.may_be_paid() || self.orders.iter().any(PlacedOrder::may_take_money)
    }

    /// Comes before any other work of an app. `false`, with nothing changed, if it is another store's.
    pub(crate) fn open_for(&mut self, app: &App, now: u64) -> bool {
        if !self.is_of(&app.owner) {
            return false;
        }
        self.end_lapsed_turn(now);
        self.timing = app.timing;
        let store = self.owner.get_or_insert_with(|| StoreIdentity::of(&app.owner));
        store.fingerprint.get_or_insert_with(|| app.owner.short_fingerprint());
        self.is_stray = false;
        self.end_review(Reason::OtherStore);
        true
    }

    /// The same for a shopper, who takes the cart to this store key unless it is bound to another.
    pub(crate) fn open_for_shopper(&mut self, app: &App, now: u64) -> Result<(), Cause> {
        if !self.is_of(&app.owner) {
            if self.is_bound_to_owner() {
                return Err(of_another_store());
            }
            self.change_owner(&app.owner);
            self.last_failure = None;
        }
        self.open_for(app, now);
        Ok(())
    }

    /// Makes it `new`'s, if it is `old`'s. Says whether it did.
    pub(crate) fn pass_on(&mut self, new: &Owner, old: &Owner) -> bool {
        let is_due = self.is_of(old) && !self.is_of(new);
        if is_due {
            self.change_owner(new);
        }
        is_due
    }

    fn change_owner(&mut self, new: &Owner) {
        self.owner = Some(StoreIdentity::of(new));
        self.payment_key.is_inherited = true;
        for order in &mut self.orders {
            order.is_spent = true;
        }
    }
}

pub(crate) fn of_another_store() -> Cause {
    let why = "the cart is paid or watched under another store key or base URL";
    Cause::conflict(Conflict::OtherOwner, why)
}
