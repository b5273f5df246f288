//! The cards that are declined.

use std::collections::HashSet;

use serde_json::Value;

#[derive(Debug, Default)]
pub(crate) struct Cards {
    declined: HashSet<String>,
    soft: HashSet<String>,
    /// The soft cards that have had their one decline.
    tried: HashSet<String>,
}

impl Cards {
    pub(crate) fn decline(&mut self, text: String) {
        self.declined.insert(text);
    }

    pub(crate) fn decline_once(&mut self, text: String) {
        self.tried.remove(&text);
        self.soft.insert(text);
    }

    pub(crate) fn reset(&mut self) {
        self.tried.clear();
    }

    /// Whether this payment is declined. It uses up each soft card in it.
    pub(crate) fn declines(&mut self, payment: &Value) -> bool {
        let mut is_declined = false;
        // No field of a payment is documented, so the card may be in any.
        let mut values = vec![payment];
        while let Some(value) = values.pop() {
            match value {
                Value::String(text) => {
                    let is_first_try = self.soft.contains(text) && self.tried.insert(text.clone());
                    is_declined |= is_first_try || self.declined.contains(text);
                }
                Value::Array(items) => values.extend(items),
                Value::Object(fields) => values.extend(fields.values()),
                _ => {}
            }
        }
        is_declined
    }
}
