//! An order and a payment as they are read. serde's `flatten` would do, with much more code.

use std::sync::Arc;

use serde::Deserialize;
use shopeazy_core::__private::KeyScope;
use shopeazy_core::IdempotencyKey;

use super::{ByRequest, InDoubt, Keyed, Likeness, OrderState};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Order {
    key: IdempotencyKey,
    scope: KeyScope,
    first_sent: u64,
    request: Likeness,
    input: Arc<str>,
    state: OrderState,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Payment {
    key: IdempotencyKey,
    scope: KeyScope,
    first_sent: u64,
    doubt: InDoubt,
    orders: ByRequest<IdempotencyKey>,
}

impl From<Order> for super::Order {
    fn from(Order { key, scope, first_sent, request, input, state }: Order) -> Self {
        Self { keyed: Keyed { key, scope, first_sent }, request, input, state }
    }
}

impl From<Payment> for super::Payment {
    fn from(Payment { key, scope, first_sent, doubt, orders }: Payment) -> Self {
        Self { keyed: Keyed { key, scope, first_sent }, doubt, orders }
    }
}
