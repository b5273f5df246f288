//! Which order a call of `pay` uses, and under which key it places one.
//!
//! One counter makes a cart's order keys, whatever the input. So a journal that has lost commits asks
//! for the keys of the lost orders again, and meets each of those before it can pay for a new one.

use serde::{Deserialize, Serialize};
use shopeazy_core::__private::Cause;
use shopeazy_core::{Conflict, IdempotencyKey};

use super::{Cart, Input, PlacedOrder};
use crate::keys::{Purpose, RequestHash, Signer};
use crate::status::Reason;

/// The most orders that one cart can place. Each edit places one.
pub const MAX_ORDERS_PER_CART: usize = 20;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OrderKey {
    /// How many were used up before the present one.
    pub number: u64,
    /// Oldest first. At most one of those under one key was placed.
    pub unanswered: Vec<UnansweredOrder>,
}

/// An order that may have been placed. The same request under its key fetches it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct UnansweredOrder {
    pub key: IdempotencyKey,
    pub first_sent: u64,
    pub input_hash: RequestHash,
    /// `None` from an earlier release, which gave each input a key of its own.
    pub input: Option<Input>,
}

pub(crate) enum OrderChoice {
    Use(Box<PlacedOrder>),
    Place(OrderAttempt),
}

/// An order that has been recorded, and may be sent.
#[derive(Clone)]
pub(crate) struct OrderAttempt {
    pub key: IdempotencyKey,
    pub input: Input,
    pub first_sent: u64,
    /// As far as the journal knows, this input was not sent under this key before.
    pub is_new: bool,
}

impl UnansweredOrder {
    fn resend(&self, input: &Input) -> OrderAttempt {
        let (key, input) = (self.key.clone(), input.clone());
        OrderAttempt { key, input, first_sent: self.first_sent, is_new: false }
    }
}

impl Cart {
    /// `name` is the cart's own.
    pub(crate) fn choose_order(
        &mut self,
        input: &Input,
        name: &str,
        signer: &Signer,
        now: u64,
    ) -> Result<OrderChoice, Cause> {
        self.last_failure = None;
        if let Some(order) = self.orders.iter().rfind(|order| order.can_serve(input, now)) {
            return Ok(OrderChoice::Use(Box::new(order.clone())));
        }
        let input_hash = signer.hash(&input.digest);
        let unanswered = &mut self.order_key.unanswered;
        if let Some(order) = unanswered.iter().find(|order| order.input_hash == input_hash) {
            // Its lines may be in another order, and the server compares those.
            return Ok(OrderChoice::Place(order.resend(order.input.as_ref().unwrap_or(input))));
        }
        if self.orders.len().max(unanswered.len()) >= MAX_ORDERS_PER_CART {
            let why = format!(
                "the cart has reached its limit of {MAX_ORDERS_PER_CART} orders, so start a cart \
                 with a new name"
            );
            return Err(Cause::conflict(Conflict::TooManyOrders, why));
        }
        let key = signer.key(name, Purpose::Order { number: self.order_key.number });
        let order =
            UnansweredOrder { key, first_sent: now, input_hash, input: Some(input.clone()) };
        let attempt = OrderAttempt { is_new: true, ..order.resend(input) };
        unanswered.push(order);
        Ok(OrderChoice::Place(attempt))
    }

    /// `order` was placed under `key`, so the next one needs another key.
    pub(crate) fn order_placed(&mut self, key: &IdempotencyKey, order: &PlacedOrder) {
        self.use_up_order_key(key);
        self.keep_order(order);
    }

    /// The server replayed `order` to the first request under `key`, so the database has lost it, and
    /// perhaps a payment for it too.
    pub(crate) fn lost_order_found(&mut self, key: &IdempotencyKey, order: &PlacedOrder, now: u64) {
        let is_known = self.order(&order.id).is_some();
        self.order_placed(key, order);
        if let Some(lost) = self.order_mut(&order.id).filter(|_| !is_known) {
            lost.watch(now);
            lost.unheard_since = Some(now);
        }
    }

    /// Every request of this attempt was refused, or never left.
    pub(crate) fn order_not_placed(&mut self, attempt: &OrderAttempt) {
        // An earlier call's request for the same input may still be on its way.
        if attempt.is_new {
            self.order_key.unanswered.retain(|order| order.input.as_ref() != Some(&attempt.input));
        }
    }

    /// The requests that may hold `key`, oldest first.
    pub(crate) fn orders_sent_under(&self, key: &IdempotencyKey) -> Vec<OrderAttempt> {
        let sent = self.order_key.unanswered.iter().filter(|order| order.key == *key);
        sent.filter_map(|order| Some(order.resend(order.input.as_ref()?))).collect()
    }

    /// Something holds `key`, and it is none of `orders_sent_under` it.
    pub(crate) fn order_key_is_taken(&mut self, key: &IdempotencyKey, now: u64) {
        // A key of an earlier release is for one input, so it holds the same lines in another order.
        let is_explained = self.orders_sent_under(key).is_empty();
        self.use_up_order_key(key);
        if !is_explained {
            self.begin_review(Reason::Unexplained, now);
        }
    }

    pub(super) fn keep_order(&mut self, order: &PlacedOrder) {
        if self.order(&order.id).is_none() {
            self.orders.push(order.clone());
        }
    }

    /// For `erase`. One of them may hold the key, with nothing left to explain that.
    pub(super) fn drop_unanswered_orders(&mut self) {
        while let Some(order) = self.order_key.unanswered.pop() {
            self.use_up_order_key(&order.key);
        }
    }

    fn use_up_order_key(&mut self, key: &IdempotencyKey) {
        self.order_key.unanswered.retain(|order| order.key != *key);
        self.order_key.number = self.order_key.number.wrapping_add(1);
    }
}
