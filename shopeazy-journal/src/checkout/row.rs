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
        // Damage to a record could make a paid cart look like an unpaid one.
        let is_whole = |cart: &Self| cart.version() == VERSION && state(cart) == row.label;
        cart.filter(is_whole).ok_or_else(|| match is_newer(row) {
            true => {
                Cause::new(ErrorKind::Storage, "the cart is of a newer release, so upgrade the SDK")
            }
            false => damaged(),
        })
    }

    fn to_row(&self) -> Result<Row, Cause> {
        row(state(self), (self.quiet_from(), self.finished()), self)
    }
}

fn state(cart: &Cart) -> &'static str {
    match cart.verdict() {
        Some(Verdict::Paid { .. }) => "paid",
        Some(Verdict::NeedsReview(_)) => "needsReview",
        None if cart.is_unsettled() => "inDoubt",
        Some(Verdict::NotPaid) | None => "notPaid",
    }
}

pub(super) fn is_newer(row: &Row) -> bool {
    #[derive(serde::Deserialize)]
    struct AnyCart {
        version: u64,
    }
    stored::read(&row.details).is_some_and(|cart: AnyCart| cart.version > VERSION)
}
