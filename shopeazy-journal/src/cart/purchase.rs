//! From an order's stored JSON to the models that the app is given.

use std::fmt;

use shopeazy_core::__private::{Cause, Decode, Decoder, RawResponse};
use shopeazy_core::{HeaderMap, StatusCode};

use super::api::{NewOrder, Order, Payment};
use super::record::{Input, PlacedOrder};
use crate::format::{Digest, StoredResponse, damaged};

/// One order of a cart.
pub(super) struct Purchase {
    pub cart: String,
    pub order_id: String,
    pub input: NewOrder,
    pub order: Order,
    pub payment: Option<Payment>,
}

impl Purchase {
    /// Fails if the record is damaged, or lacks a field that its model has come to require.
    pub(super) fn of(cart: &str, placed: &PlacedOrder) -> Result<Self, Cause> {
        let payment = placed.accepted.as_ref().and_then(StoredResponse::body);
        Ok(Self {
            cart: cart.to_owned(),
            order_id: placed.id.clone(),
            input: read_input(&placed.input)?,
            order: decode(placed.json.as_bytes()).map_err(|_| damaged())?,
            payment: payment.and_then(|body| decode(&body).ok()),
        })
    }

    /// Leaves out the input, which is personal data, and the payment, which may lead to a page.
    pub(super) fn debug(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut debug = f.debug_struct(name);
        debug.field("cart", &self.cart).field("order", &self.order_id).finish_non_exhaustive()
    }
}

pub(super) fn read_input(input: &Input) -> Result<NewOrder, Cause> {
    // Damage can look like another quantity.
    if Digest::of_input(&input.json) != input.digest {
        return Err(damaged());
    }
    decode(input.json.as_bytes()).map_err(|_| damaged())
}

/// As a call reads a response.
pub(super) fn decode<T: Decode>(json: &[u8]) -> Result<T, Cause> {
    let (status, headers) = (StatusCode::OK, HeaderMap::new());
    Decoder::json().decode(&RawResponse { status, headers, body: json.to_vec().into() })
}
