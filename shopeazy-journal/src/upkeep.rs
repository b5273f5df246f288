//! What goes through all entries and carts: `prune` and `inherit`.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::{Failure, Owner};
use shopeazy_core::{ApiClient, Error};

use crate::journal::{Journal, claim_of};
use crate::record::{CLAIM, Entry, State};
use crate::slot::Record;
use crate::store::{Key, Query, Row, Table};

/// Few enough not to hold up a write.
const AT_ONCE: u16 = 256;

impl Journal {
    /// Deletes the actions and carts that ended more than `older_than` ago, and returns how many.
    /// One that is in doubt, under review or unacknowledged is never deleted.
    ///
    /// **A pruned name can write again**, so the age must exceed the time in which your app can
    /// repeat a name.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for an age under 24 hours, and
    /// [`Storage`](crate::ErrorKind::Storage), by when some may have been deleted.
    pub async fn prune(&self, older_than: Duration) -> Result<u64, Error> {
        let pruning = async {
            if older_than < Duration::from_hours(24) {
                return Err(Cause::invalid_request("the age to prune at must be 24 hours or more"));
            }
            let before = self.books.now().await?.saturating_sub(older_than.as_secs()).cast_signed();
            let entries = self.prune_table(Table::Entries, before).await?;
            match self.books.store.has_carts {
                true => Ok(entries + self.prune_table(Table::Carts, before).await?),
                false => Ok(entries),
            }
        };
        pruning.await.map_err(|cause| Failure::outside_action("pruning the journal", cause))
    }

    async fn prune_table(&self, table: Table, before: i64) -> Result<u64, Cause> {
        // It is checked again, since the name may have run again after it was listed.
        let prune = move |rows: &mut [Option<Row>], _| {
            let is_gone =
                rows[0].take_if(|row| row.finished.is_some_and(|at| at < before)).is_some();
            if let [_, claim] = rows {
                claim.take_if(|claim| is_gone && claim.label == CLAIM);
            }
            is_gone
        };
        let keys = |name: &str| match table {
            Table::Entries => vec![Key::new(table, name)],
            Table::Carts => vec![Key::new(table, name), claim_of(name)],
        };
        let mut pruned = 0;
        loop {
            let old =
                self.books.store.list(table, Query::Finished { before, limit: AT_ONCE }).await?;
            if old.is_empty() {
                return Ok(pruned);
            }
            let pruning = old.iter().map(|(name, ..)| self.books.edit(keys(name), None, prune));
            pruned +=
                try_join_all(pruning).await?.iter().map(|(it, _)| u64::from(*it)).sum::<u64>();
        }
    }

    /// After a store key or a token is rotated: what `old` has finished becomes `new`'s. Returns how
    /// many actions and carts that were. Nothing is sent, so the old one need not be valid any more.
    ///
    /// A key means nothing under another owner. So what is in doubt still needs the old client, or
    /// a person. A cart passes to `new` as soon as either has settled it. For an action, run this
    /// again then. It reads the whole journal.
    ///
    /// # Errors
    ///
    /// [`Credentials`](crate::ErrorKind::Credentials) if a token function fails, and
    /// [`Storage`](crate::ErrorKind::Storage). It is safe to run again.
    pub async fn inherit<Client: ApiClient>(
        &self,
        new: &Client,
        old: &Client,
    ) -> Result<u64, Error> {
        let inheriting = async {
            let owners =
                Arc::new((Owner::of(new.core(), None).await?, Owner::of(old.core(), None).await?));
            let pass_on = |entry: &mut Entry, new: &Owner, old: &Owner| {
                let is_due =
                    matches!(entry.state, State::Done(_)) && entry.check_owner(old).is_ok();
                is_due.then(|| entry.scope = new.scope(&entry.key)).is_some()
            };
            let entries = self.pass_on_all(&owners, pass_on).await?;
            #[cfg(feature = "checkout")]
            if self.books.store.has_carts {
                return Ok(
                    entries + self.pass_on_all(&owners, crate::record::cart::Cart::pass_on).await?
                );
            }
            Ok(entries)
        };
        inheriting.await.map_err(|cause| Failure::outside_action("passing on the journal", cause))
    }

    async fn pass_on_all<R: Record>(
        &self,
        owners: &Arc<(Owner, Owner)>,
        pass_on: fn(&mut R, &Owner, &Owner) -> bool,
    ) -> Result<u64, Cause> {
        let one = |name: &str| {
            let owners = Arc::clone(owners);
            // A damaged record must not hold up the rest.
            let function = move |rows: &mut [Option<Row>], _| {
                let mut record = R::from_row(rows[0].as_ref()?).ok()?;
                rows[0] = Some(
                    pass_on(&mut record, &owners.0, &owners.1).then(|| record.to_row().ok())??,
                );
                Some(1)
            };
            self.books.edit(vec![Key::new(R::TABLE, name)], None, function)
        };
        let (mut name, mut passed) = (String::new(), 0);
        loop {
            let mut some =
                self.books.store.list(R::TABLE, Query::After { name, limit: AT_ONCE }).await?;
            passed += try_join_all(some.iter().map(|it| one(&it.0)))
                .await?
                .iter()
                .filter_map(|it| it.0)
                .sum::<u64>();
            match some.pop() {
                Some((last, ..)) => name = last,
                None => return Ok(passed),
            }
        }
    }
}
