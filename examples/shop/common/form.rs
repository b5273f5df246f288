//! What the shopper has typed, and what it costs.

use storefront_client::models::{Customer, NewOrder, OrderLine};

/// Of one box, in rand. The fake has no prices, and no field of an order is known to hold its total.
/// Once you know of one, compare it with the total that you showed, in `Checkout::approve`.
pub const PRICE: i64 = 45;

/// All text, so that a mistake can be explained and shown again.
#[derive(Clone, Default, serde::Deserialize)]
#[serde(default)]
pub struct PayForm {
    pub quantity: String,
    pub name: String,
    /// It is never stored.
    pub card: String,
}

impl PayForm {
    /// Fails with words for the shopper.
    pub fn order(&self) -> Result<NewOrder, &'static str> {
        let Ok(quantity @ 1..=99) = self.quantity.trim().parse() else {
            return Err("Please enter a whole number of boxes, from 1 to 99.");
        };
        match (self.name.trim(), self.card.trim()) {
            ("", _) => Err("Please enter your name."),
            (_, "") => Err("Please enter a card."),
            (name, _) => {
                Ok(NewOrder::new(vec![OrderLine::new("item_456", quantity)], Customer::new(name)))
            }
        }
    }
}

pub fn quantity(input: &NewOrder) -> i64 {
    input.lines.iter().map(|line| line.quantity).sum()
}

pub fn goods(input: &NewOrder) -> String {
    let quantity = quantity(input);
    format!("{quantity} × rooibos tea (R{})", quantity * PRICE)
}
