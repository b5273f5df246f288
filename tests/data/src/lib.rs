//! The orders and payments that tests and benchmarks send.
//!
//! Build them only here. When the spec gives an order or a payment another required field, this is
//! then the one file of the tests to change.

use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};

/// The order in ShopEazy's documentation: one of `item_456`, for Sipho Dlamini.
pub fn order() -> NewOrder {
    order_for("Sipho Dlamini", 1)
}

/// An order of this many of `item_456`.
pub fn order_for(customer: impl Into<String>, quantity: i64) -> NewOrder {
    order_of(customer, [("item_456", quantity)])
}

/// An order with a line for each item id and quantity.
pub fn order_of(
    customer: impl Into<String>,
    lines: impl IntoIterator<Item = (impl Into<String>, i64)>,
) -> NewOrder {
    let lines = lines.into_iter().map(|(item, quantity)| OrderLine::new(item, quantity));
    NewOrder::new(lines.collect(), Customer::new(customer))
}

/// A payment with only its required fields.
pub fn payment() -> PayOrder {
    PayOrder::new()
}

/// A payment whose field `card` holds this text. The field is the tests' own, and not ShopEazy's.
pub fn card(card: &str) -> PayOrder {
    payment().with_extra("card", card)
}
