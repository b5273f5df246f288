//! What a store asks of a migration, whose rules it does not know.

use super::database::{Change, Key, Row};

/// Takes the journal's new secret, and the time in Unix seconds.
pub(crate) type BeginUpgrade = fn(&str, u64) -> Box<dyn Upgrade>;

/// Rewrites the rows of version 1. It is given every entry, and then every cart.
pub(crate) trait Upgrade: Send {
    /// `None` deletes it.
    fn row(&mut self, key: &Key, old: Row) -> Option<Row>;

    /// The carts that had no row before.
    fn new_carts(&mut self) -> Vec<(Key, Row)>;
}

/// Rows to store, each with the revision that it replaces.
pub(super) struct Rewritten(Vec<(Key, Option<i64>, Option<Row>)>);

impl Rewritten {
    /// Leaves out a row that stays as it is.
    #[cfg(not(target_arch = "wasm32"))]
    pub(super) fn by(upgrade: &mut dyn Upgrade, keys: Vec<Key>, old: Vec<Option<Row>>) -> Self {
        let rewrite = |(key, old): (Key, Option<Row>)| {
            let from = old.as_ref()?.revision;
            let new = upgrade.row(&key, old?);
            new.as_ref().is_none_or(|new| new.revision != from).then_some((key, Some(from), new))
        };
        Self(keys.into_iter().zip(old).filter_map(rewrite).collect())
    }

    pub(super) fn new_carts(upgrade: &mut dyn Upgrade) -> Self {
        Self(upgrade.new_carts().into_iter().map(|(key, row)| (key, None, Some(row))).collect())
    }

    pub(super) fn changes(&self) -> Vec<Change<'_>> {
        self.0.iter().map(|(key, from, to)| Change { key, from: *from, to: to.as_ref() }).collect()
    }
}
