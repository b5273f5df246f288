//! A cart in its row: see `docs/internals/formats.md`.

use shopeazy_core::__private::Cause;

use super::{Cart, CartState, version_2};
use crate::format::{self, NEVER, Record, damaged};
use crate::name::check_name;
use crate::store::{Row, Table};

const HAS_EVENTS: &str = "+events";

/// A row's label, such as `started+events@1a2b3c4d`. It tells recovery what it needs for a list.
#[derive(PartialEq)]
pub(crate) struct Label<'a> {
    pub state: &'a str,
    pub has_events: bool,
    /// The fingerprint of the cart's store key. It is empty if that is not known.
    pub store: &'a str,
}

impl<'a> Label<'a> {
    pub(crate) fn read(text: &'a str) -> Self {
        let (rest, store) = text.split_once('@').unwrap_or((text, ""));
        let state = rest.trim_end_matches(HAS_EVENTS);
        Self { state, has_events: state != rest, store }
    }

    fn write(&self) -> String {
        let events = if self.has_events { HAS_EVENTS } else { "" };
        let at = if self.store.is_empty() { "" } else { "@" };
        format!("{}{events}{at}{}", self.state, self.store)
    }
}

impl Cart {
    /// A damaged cart may be paid. This puts its row before recovery, which reports it.
    pub(crate) fn due_for_review(row: Row) -> Row {
        Row { revision: row.revision.wrapping_add(1), time: 0, finished: None, ..row }
    }

    fn label(&self) -> Label<'_> {
        let state = match self.state() {
            CartState::Unpaid => "notPaid",
            CartState::InDoubt => "inDoubt",
            CartState::Started => "started",
            CartState::Processing => "processing",
            CartState::Paid => "paid",
            CartState::UnderReview(_) => "needsReview",
        };
        let store = self.owner.as_ref().and_then(|store| store.fingerprint.as_deref());
        Label { state, has_events: !self.events.is_empty(), store: store.unwrap_or_default() }
    }
}

impl Record for Cart {
    const TABLE: Table = Table::Carts;

    /// Damage could make a paid cart look like an unpaid one, so the record must agree with its label.
    fn from_row(row: &Row) -> Result<Self, Cause> {
        let label = Label::read(&row.label);
        let cart = match serde_json::from_str::<Self>(&row.details) {
            Ok(cart) => Some(cart).filter(|cart| cart.label() == label),
            Err(_) => version_2::read(&row.details, &label),
        };
        cart.ok_or_else(damaged)
    }

    fn to_row(&self) -> Result<Row, Cause> {
        let is_marker = self.is_paid() && self.orders.is_empty();
        let finished = self.is_finished().then_some(if is_marker { NEVER } else { self.changed });
        let row = format::row(&self.label().write(), self.due().unwrap_or(NEVER), finished, self)?;
        let order_ids = self.indexed_order_ids().into_iter().map(String::from).collect();
        Ok(Row { order_ids: Some(order_ids), ..row })
    }

    /// An id that could be no name is left out, since a database might refuse it as a key.
    fn indexed_order_ids(&self) -> Vec<&str> {
        let ids = self.orders.iter().map(|order| order.id.as_str());
        ids.filter(|id| check_name(id).is_ok()).collect()
    }

    fn refresh(&mut self, now: u64) {
        self.settle(now);
    }
}
