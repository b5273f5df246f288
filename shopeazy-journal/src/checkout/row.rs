//! A cart as its table holds it.

use shopeazy_core::__private::Cause;
use shopeazy_core::ErrorKind;

use crate::record::cart::{Cart, VERSION, Verdict};
use crate::record::damaged;
use crate::slot::{Record, row};
use crate::store::{Row, Table};
use crate::stored;

impl Record for Cart {
    const TABLE: Table = Table::Carts;

    fn from_row(row: &Row) -> Result<Self, Cause> {
        let cart = stored::read::<Self>(&row.details);
        cart.filter(|cart| cart.version() == VERSION).ok_or_else(|| match is_newer(row) {
            true => {
                Cause::new(ErrorKind::Storage, "the cart is of a newer release, so upgrade the SDK")
            }
            false => damaged(),
        })
    }

    fn to_row(&self) -> Result<Row, Cause> {
        let state = match self.verdict() {
            Some(Verdict::Paid { .. }) => "paid",
            Some(Verdict::NeedsReview(_)) => "needsReview",
            None if self.is_unsettled() => "inDoubt",
            Some(Verdict::NotPaid) | None => "notPaid",
        };
        row(state, (self.quiet_from(), self.finished()), self)
    }
}

pub(super) fn is_newer(row: &Row) -> bool {
    #[derive(serde::Deserialize)]
    struct AnyCart {
        version: u64,
    }
    stored::read(&row.details).is_some_and(|cart: AnyCart| cart.version > VERSION)
}
