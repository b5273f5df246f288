//! What the shopper has typed.

use serde::Deserialize;
use storefront_client::models::{Customer, NewOrder, OrderLine};

/// All text, so that a mistake can be explained and shown again. The card is never part of it.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub quantity: String,
    pub name: String,
}

#[derive(Deserialize)]
pub struct PayForm {
    #[serde(flatten)]
    pub draft: Draft,
    #[serde(default)]
    pub card: String,
}

impl PayForm {
    /// Fails with words for the shopper.
    pub fn order(&self) -> Result<NewOrder, &'static str> {
        let Ok(quantity @ 1..=99) = self.draft.quantity.trim().parse() else {
            return Err("Please enter a whole number of boxes, from 1 to 99.");
        };
        match (self.draft.name.trim(), self.card.trim()) {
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
