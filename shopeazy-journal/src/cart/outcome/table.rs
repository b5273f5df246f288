//! The one decision of what a shopper is told, from the cart and what this call has learned.

use std::collections::BTreeMap;

use shopeazy_core::__private::journal::Owner;

use crate::cart::record::{Cart, CartState, Heard, Input, PlacedOrder};
use crate::lease::SenderId;
use crate::status::Reason;

/// What a call of `pay`, `confirm` or `abandon` has learned.
#[derive(Clone, Default)]
pub(crate) struct ThisCall {
    /// `None` if the store key could not be had.
    pub owner: Option<Owner>,
    /// Each order that it placed or recorded an answer for, with the order's count of sends then.
    answered: BTreeMap<String, u64>,
    /// `None` unless it is a call of `pay`.
    pub paying: Option<Paying>,
}

#[derive(Clone)]
pub(crate) struct Paying {
    pub input: Input,
    pub sender: SenderId,
    /// The first turn that it waited for or took, once it has seen the cart.
    pub first_turn: Option<u64>,
    /// Its own payment or its twin's was declined or has failed, and that is stored.
    pub is_declined: bool,
}

/// The rows of the table, without the app's models.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Situation {
    OtherStore,
    Paid,
    UnderReview(Reason),
    Processing,
    Started,
    Pending,
    Declined,
    Unpaid,
}

impl Situation {
    /// The first row that fits.
    pub(crate) fn of(cart: &Cart, call: &ThisCall) -> Self {
        if !call.owns(cart) && cart.is_bound_to_owner() {
            return Self::OtherStore;
        }
        let is_started = match cart.state() {
            CartState::Paid => return Self::Paid,
            CartState::UnderReview(reason) => return Self::UnderReview(reason),
            CartState::Processing => return Self::Processing,
            CartState::Started => true,
            CartState::InDoubt | CartState::Unpaid => false,
        };
        if call.saw_the_start(cart) {
            return Self::Started;
        }
        // "Not charged" needs the word of every order, since even a declined one can get a transfer.
        let must_answer = |order: &&PlacedOrder| order.is_watched() || !is_started;
        let is_unknown = cart.orders.iter().filter(must_answer).any(|order| !call.knows(order));
        if call.sees_another_running(cart) || is_unknown {
            Self::Pending
        } else if is_started {
            Self::Started
        } else if call.is_declined(cart) {
            Self::Declined
        } else if cart.may_be_paid() {
            Self::Pending
        } else {
            Self::Unpaid
        }
    }

    /// Whether the shopper is told that this call has charged nothing, and so waits for nothing.
    pub(crate) fn is_settled(self) -> bool {
        matches!(self, Self::Declined | Self::Unpaid)
    }
}

impl ThisCall {
    pub(crate) fn of_pay(paying: Paying) -> Self {
        Self { paying: Some(paying), ..Self::default() }
    }

    pub(crate) fn note_declined(&mut self) {
        if let Some(paying) = &mut self.paying {
            paying.is_declined = true;
        }
    }

    pub(crate) fn note_placed(&mut self, order: &PlacedOrder) {
        self.answered.insert(order.id.clone(), order.sends);
    }

    pub(crate) fn note_heard(&mut self, heard: &[(String, Heard)]) {
        for (order_id, heard) in heard {
            if let Heard::Answer { sends } = heard {
                self.answered.insert(order_id.clone(), *sends);
            }
        }
    }

    /// Whether the order has answered, with nothing that may have been done sent for it since.
    pub(crate) fn has_answer(&self, order: &PlacedOrder) -> bool {
        self.answered.get(&order.id) == Some(&order.sends)
    }

    pub(crate) fn owns(&self, cart: &Cart) -> bool {
        self.owner.as_ref().is_some_and(|owner| cart.is_of(owner))
    }

    /// An order that a person has marked need not answer.
    pub(crate) fn knows(&self, order: &PlacedOrder) -> bool {
        order.is_marked || self.has_answer(order)
    }

    /// Whether the started payment's 2xx came to this call, or to one that it waited for.
    fn saw_the_start(&self, cart: &Cart) -> bool {
        let first_turn = self.paying.as_ref().and_then(|paying| paying.first_turn);
        first_turn.is_some_and(|turn| cart.was_started_since(turn))
    }

    fn sees_another_running(&self, cart: &Cart) -> bool {
        let is_own = self.paying.as_ref().is_some_and(|it| cart.senders.is_held_by(it.sender));
        cart.senders.lapses_at().is_some() && !is_own
    }

    /// `pay` tells only of its own card. Any other call tells of the cart's latest.
    fn is_declined(&self, cart: &Cart) -> bool {
        match &self.paying {
            Some(paying) => paying.is_declined,
            None => self.owns(cart) && cart.last_failure.is_some(),
        }
    }
}
