//! What goes through all entries and carts: `prune` and `inherit`.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use shopeazy_core::__private::journal::{Failure, Owner};
use shopeazy_core::__private::{Cause, Instant};
use shopeazy_core::{ApiClient, Error};

use crate::action::entry::Entry;
use crate::cart::record::Cart;
use crate::format::{Record, signed};
use crate::journal::Journal;
use crate::store::{Guess, Key, Query, Row, Table};

/// Few enough not to hold up a write.
const AT_ONCE: u16 = 64;
/// After each step, `prune` rests for so many times as long as the step took.
const REST_PER_STEP: u32 = 3;

impl Journal {
    /// Drops the actions and carts that ended more than `older_than` ago, and returns how many. One
    /// that is in doubt, watched, under review or unacknowledged is never dropped.
    ///
    /// A paid cart leaves a small marker, so that its name never pays again, and a name of
    /// [`latest`](Self::latest) leaves its version. **A name of [`once`](Self::once) can write again**, so
    /// the age must exceed the time in which your app can repeat one.
    ///
    /// It works in small steps, and leaves the database to your shop for most of the time. So a large
    /// journal takes minutes: run it beside the shop, and not before.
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
            let before = signed(self.now().await?.saturating_sub(older_than.as_secs()));
            let entries = self.prune_table(Table::Entries, before, prune_entry).await?;
            let carts = self.prune_table(Table::Carts, before, prune_cart).await?;
            self.store.drop_deleted_data().await?;
            Ok(entries + carts)
        };
        pruning.await.map_err(|cause| Failure::outside_action("pruning the journal", cause))
    }

    /// `leave` must give no row that is finished by then.
    async fn prune_table(
        &self,
        table: Table,
        before: i64,
        leave: fn(Row) -> Option<Row>,
    ) -> Result<u64, Cause> {
        // It is checked again, since the name may have run again after it was listed.
        let prune = move |row: &mut Option<Row>, _| {
            let old = row.take_if(|row| row.finished.is_some_and(|at| at < before));
            old.map(|old| {
                *row = leave(old);
                u64::from(row.as_ref().is_none_or(|row| row.finished.is_some()))
            })
        };
        let mut pruned = 0;
        loop {
            let began = Instant::now();
            let old = self.store.list(table, Query::Finished { before, limit: AT_ONCE }).await?;
            let pruning =
                old.iter().map(|row| self.edit(Key::new(table, &row.name), Guess::None, prune));
            let changed = Vec::from_iter(try_join_all(pruning).await?.into_iter().flatten());
            if changed.is_empty() {
                return Ok(pruned);
            }
            pruned += changed.iter().sum::<u64>();
            if old.len() == usize::from(AT_ONCE) {
                self.store.pause(began.elapsed() * REST_PER_STEP).await;
            }
        }
    }

    /// After a store key or a token is rotated: `old`'s carts, and the actions that it has finished,
    /// become `new`'s. Returns how many that were. Nothing is sent, so the old one need not be valid any
    /// more. It reads the whole journal.
    ///
    /// A key means nothing under another owner. So `new` sends no payment for a cart while one under
    /// `old` is in doubt, which its lookups settle. An action in doubt still needs the old client, or a
    /// person: run this again once it is settled.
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
            let entries = self.pass_on_all(&owners, Entry::pass_on).await?;
            Ok(entries + self.pass_on_all(&owners, Cart::pass_on).await?)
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
            let function = move |row: &mut Option<Row>, _| {
                let mut record = R::from_row(row.as_ref()?).ok()?;
                let (new, old) = &*owners;
                if !pass_on(&mut record, new, old) {
                    return None;
                }
                *row = Some(record.to_row().ok()?);
                Some(1)
            };
            self.edit(Key::new(R::TABLE, name), Guess::None, function)
        };
        let (mut name, mut passed) = (String::new(), 0);
        loop {
            let mut some = self.store.list(R::TABLE, Query::After { name, limit: AT_ONCE }).await?;
            let results = try_join_all(some.iter().map(|row| one(&row.name))).await?;
            passed += results.iter().flatten().sum::<u64>();
            match some.pop() {
                Some(last) => name = last.name,
                None => return Ok(passed),
            }
        }
    }
}

fn prune_entry(row: Row) -> Option<Row> {
    Entry::from_row(&row).ok()?.pruned()?.to_row().ok()
}

fn prune_cart(row: Row) -> Option<Row> {
    match Cart::from_row(&row) {
        Ok(cart) => cart.pruned()?.to_row().ok(),
        Err(_) => Some(Cart::due_for_review(row)),
    }
}
