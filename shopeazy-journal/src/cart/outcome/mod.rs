//! What a shopper is told. `table.rs` decides it, and this file puts it in the app's types.

mod pending;
mod table;
mod under_way;

use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::Failure;
use shopeazy_core::{Advice, Conflict, Error};

pub use self::pending::Pending;
pub(super) use self::table::{Paying, Situation, ThisCall};
pub use self::under_way::{Processing, Started};
use super::api::PAYING;
use super::paid::Paid;
use super::record::{Cart, LastFailure, PlacedOrder, of_another_store};
use super::review::Review;
use crate::format::{Record, damaged};
use crate::slot::Slot;
use crate::store::Row;

/// How a cart stands, from [`Checkout`](crate::Checkout). It is exhaustive on purpose: a shop must
/// handle each.
///
/// Only `Declined` and `Unpaid` let you tell a shopper that nothing was charged. Neither is ever
/// given for money that was in when the call began, unless your database has lost commits.
#[derive(Debug)]
#[must_use = "a shopper must be told how the cart stands"]
pub enum Outcome {
    /// ShopEazy has accepted the payment, and **no money has been seen**. Send the shopper to the
    /// provider's page, if there is one.
    Started(Started),
    /// A payment for another input than the one given to `pay` is open, which is [`Started::input`].
    /// The shopper can finish it, or you can [`abandon`](crate::Checkout::abandon) it.
    StartedEarlier(Started),
    /// The money is on its way, which can take days. The cart takes no other payment meanwhile.
    Processing(Processing),
    /// The money is in.
    Paid(Paid),
    /// The cart was paid with another input than the one given to `pay`, which is [`Paid::input`].
    /// Nothing more was charged.
    PaidEarlier(Paid),
    /// The payment was declined, or has failed. Another card, or an edit, may follow.
    Declined(Error),
    /// The cart has paid nothing, and nothing is under way. The error says why this call charged
    /// nothing, if it tried to. Show the form.
    Unpaid(Option<Error>),
    /// It is not known yet. Poll [`confirm`](crate::Checkout::confirm). It is also safe to call `pay`
    /// again.
    Pending(Pending),
    /// A person must look at the cart, and it takes no payment until then.
    NeedsReview(Review),
}

impl Outcome {
    /// The outcome of the cart as `slot` last saw it. `failure` is why the call went no further, if it failed.
    pub(super) fn of(
        slot: &Slot<Cart>,
        call: &ThisCall,
        failure: Option<Failure>,
    ) -> Result<Self, Error> {
        let cart = slot.seen();
        let outcome = match Situation::of(cart, call) {
            Situation::OtherStore => Ok(Self::other_store(call, failure)),
            Situation::Paid => match cart.paid_by.as_deref().and_then(|id| cart.order(id)) {
                Some(order) => Self::paid(slot, order, call),
                None => return Err(erased()),
            },
            Situation::UnderReview(reason) => Ok(Self::NeedsReview(Review::of(slot, reason))),
            Situation::Processing => Processing::of(slot).map(Self::Processing),
            Situation::Started => Self::started(slot, call),
            Situation::Pending => Ok(Self::Pending(Pending::of(slot, call, failure))),
            Situation::Declined => Self::declined(cart, call, failure),
            Situation::Unpaid => return Self::unpaid(failure),
        };
        Ok(outcome.unwrap_or_else(|_| Self::NeedsReview(Review::unreadable(slot))))
    }

    /// For a call that could not read or write its cart.
    pub(super) fn out_of_touch(slot: &Slot<Cart>, failure: Failure) -> Self {
        if slot.is_damaged() {
            report_damage(slot);
            Self::NeedsReview(Review::unreadable(slot))
        } else {
            Self::Pending(Pending::because(failure))
        }
    }

    /// For a trace.
    pub(super) fn label(&self) -> &'static str {
        match self {
            Self::Started(_) => "started",
            Self::StartedEarlier(_) => "started_earlier",
            Self::Processing(_) => "processing",
            Self::Paid(_) => "paid",
            Self::PaidEarlier(_) => "paid_earlier",
            Self::Declined(_) => "declined",
            Self::Unpaid(_) => "unpaid",
            Self::Pending(_) => "pending",
            Self::NeedsReview(_) => "needs_review",
        }
    }

    fn other_store(call: &ThisCall, failure: Option<Failure>) -> Self {
        let no_store_key = failure.filter(|_| call.owner.is_none());
        let failure = no_store_key.unwrap_or_else(|| Failure::new(PAYING, of_another_store()));
        Self::Pending(Pending::because(failure))
    }

    fn paid(slot: &Slot<Cart>, order: &PlacedOrder, call: &ThisCall) -> Result<Self, Cause> {
        let paid = Paid::of(slot, order)?;
        Ok(if is_earlier(order, call) { Self::PaidEarlier(paid) } else { Self::Paid(paid) })
    }

    fn started(slot: &Slot<Cart>, call: &ThisCall) -> Result<Self, Cause> {
        let order = slot.seen().started_order().ok_or_else(damaged)?;
        let started = Started::of(&slot.key.name, order)?;
        Ok(if is_earlier(order, call) {
            Self::StartedEarlier(started)
        } else {
            Self::Started(started)
        })
    }

    fn declined(cart: &Cart, call: &ThisCall, failure: Option<Failure>) -> Result<Self, Cause> {
        let own = failure.filter(|_| call.paying.is_some());
        let failure = match (own, &cart.last_failure) {
            (Some(own), _) => own,
            (None, Some(LastFailure::Declined(response))) => {
                Failure::declined(PAYING, Some(response.replay()?))
            }
            (None, _) => Failure::declined(PAYING, None),
        };
        Ok(Self::Declined(failure.judge(cart.may_be_paid())))
    }

    fn unpaid(failure: Option<Failure>) -> Result<Self, Error> {
        match failure {
            None => Ok(Self::Unpaid(None)),
            Some(failure) if may_pass(&failure) => Ok(Self::Unpaid(Some(failure.judge(false)))),
            Some(failure) => Err(failure.judge(false)),
        }
    }
}

/// Recovery reads no cart that is finished, and this one's shopper is left waiting.
fn report_damage(slot: &Slot<Cart>) {
    slot.journal.store.edit_later(slot.key.clone(), |row, _| {
        let is_unseen = |row: &mut Row| row.finished.is_some() && Cart::from_row(row).is_err();
        if let Some(damaged) = row.take_if(is_unseen) {
            *row = Some(Cart::due_for_review(damaged));
        }
    });
}

/// Whether `order` is for another input than the one that `pay` was given.
fn is_earlier(order: &PlacedOrder, call: &ThisCall) -> bool {
    call.paying.as_ref().is_some_and(|paying| paying.input.digest != order.input.digest)
}

/// Whether the same call may do better later.
fn may_pass(failure: &Failure) -> bool {
    use Conflict::{InDoubt, OtherOwner, Stopped};
    failure.advice() == Advice::Retry
        || matches!(failure.conflict(), Some(Stopped | OtherOwner | InDoubt))
}

fn erased() -> Error {
    let why = "the cart was paid, and the journal no longer has its order, so start a new cart";
    Failure::new(PAYING, Cause::conflict(Conflict::AlreadyPaid, why)).judge(true)
}
