//! From an earlier version of the stored form to today's.
//!
//! A store gives this module each row of version 1, in one transaction. A record that it cannot read
//! stays as it is, and is then reported as unreadable. The rows of version 2 are read as they are, so
//! all that they need is `index.rs`.

mod carts;
mod entries;
mod index;
mod v1;

use std::collections::BTreeMap;

use self::carts::PaidThroughOnce;
use crate::cart::record::Cart;
use crate::format::Record;
use crate::keys::Signer;
use crate::store::{Key, Row, Table, Upgrade};

struct Migration {
    signer: Signer,
    now: u64,
    /// By cart: what its entry `{cart}/pay` says, as the manual of 0.1.1 taught it.
    paid_through_once: BTreeMap<String, PaidThroughOnce>,
}

pub(crate) fn from_version_1(secret: &str, now: u64) -> Box<dyn Upgrade> {
    Box::new(Migration {
        signer: Signer::new(secret.into()),
        now,
        paid_through_once: BTreeMap::new(),
    })
}

impl Upgrade for Migration {
    fn row(&mut self, key: &Key, old: Row) -> Option<Row> {
        let new = match key.table {
            Table::Entries if old.label == v1::CLAIM => return None,
            Table::Entries => self.entry(&key.name, &old).and_then(|entry| entry.to_row().ok()),
            Table::Carts => {
                let through_once = self.paid_through_once.remove(&*key.name);
                self.cart(&old, through_once).and_then(|cart| cart.to_row().ok())
            }
        };
        Some(new.unwrap_or(old))
    }

    fn new_carts(&mut self) -> Vec<(Key, Row)> {
        let new_cart = |(name, through_once): (String, PaidThroughOnce)| {
            let mut cart = Cart::default();
            through_once.close(&mut cart, self.now);
            cart.refresh(self.now);
            Some((Key::new(Table::Carts, &name), cart.to_row().ok()?))
        };
        std::mem::take(&mut self.paid_through_once).into_iter().filter_map(new_cart).collect()
    }
}
