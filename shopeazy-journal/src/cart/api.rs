//! All that the journal asks of the generated client. When the spec changes, the compiler points here.

use shopeazy_core::Call;
use storefront_client::Client;
pub(crate) use storefront_client::models::{NewOrder, Order, PayOrder, Payment};

/// The name of the operation that pays, for errors.
pub(super) const PAYING: &str = "orders.pay";

pub(super) fn create_order(shop: &Client, input: &NewOrder) -> Call<Order> {
    shop.orders().create(input)
}

pub(super) fn pay_order(shop: &Client, order: &Order, card: &PayOrder) -> Call<Payment> {
    shop.orders().pay(&order.id, card)
}

pub(super) fn order_id(order: &Order) -> String {
    order.id.clone()
}
