//! Listing entries, and deleting them.

use std::time::Duration;

use futures_util::future::try_join_all;
use shopeazy_core::__private::journal::Failure;
use shopeazy_core::__private::{Cause, key_life_left};
use shopeazy_core::{Conflict, Error};

use crate::journal::{Journal, check_name};
use crate::store::{Key, Listed, Query, Row, Table};

/// Few enough not to hold up a write.
const PRUNED_AT_ONCE: u16 = 256;

/// An action in doubt, from [`Journal::unfinished`]. Another process may still be running it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unfinished {
    name: String,
    operation: String,
    age: Duration,
}

impl Journal {
    /// The actions in doubt, oldest first, of all tenants. Some may be running now.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage).
    pub async fn unfinished(&self) -> Result<Vec<Unfinished>, Error> {
        let failed = |cause| Failure::outside_action("listing the journal", cause);
        let listed = self.books.store.list(Table::Entries, Query::Open).await.map_err(failed)?;
        let now = self.books.now().await.map_err(failed)?;
        let describe = |(name, operation, first_sent): Listed| {
            let age = now.saturating_sub(first_sent.try_into().unwrap_or_default());
            Unfinished { name, operation, age: Duration::from_secs(age) }
        };
        Ok(listed.into_iter().map(describe).collect())
    }

    /// Deletes an action's entry, **so that its name can write again**. Use it after a person has
    /// checked what happened. Returns whether there was an entry.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for a bad name, or an action in doubt
    /// whose key has not expired, and [`Storage`](crate::ErrorKind::Storage).
    pub async fn forget(&self, name: impl AsRef<str>) -> Result<bool, Error> {
        const OPERATION: &str = "forgetting an action";
        let failed = |cause| Failure::outside_action(OPERATION, cause);
        check_name(name.as_ref()).map_err(failed)?;
        // By the row alone, so that a damaged entry can be forgotten too.
        let forget = |rows: &mut [Option<Row>], now| {
            rows[0].iter().try_for_each(|row| check_forgettable(row, now))?;
            Ok(rows[0].take().is_some())
        };
        let key = Key::new(Table::Entries, name.as_ref());
        let (forgotten, _) = self.books.edit(vec![key], None, forget).await.map_err(failed)?;
        forgotten.map_err(|cause| Failure::new(OPERATION, cause).judge(true))
    }

    /// Deletes the actions that were done more than `older_than` ago, and returns how many. An
    /// action in doubt is never deleted.
    ///
    /// **A pruned name can write again**, so the age must exceed the time in which your app can
    /// repeat a name.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for an age under 24 hours, and
    /// [`Storage`](crate::ErrorKind::Storage), by when some may have been deleted.
    pub async fn prune(&self, older_than: Duration) -> Result<u64, Error> {
        let failed = |cause| Failure::outside_action("pruning the journal", cause);
        if older_than < Duration::from_hours(24) {
            return Err(failed(Cause::invalid_request(
                "the age to prune at must be 24 hours or more",
            )));
        }
        let before = self.books.now().await.map_err(failed)?.saturating_sub(older_than.as_secs());
        self.prune_entries(before.cast_signed()).await.map_err(failed)
    }

    async fn prune_entries(&self, before: i64) -> Result<u64, Cause> {
        // It is checked again, since the name may have run again after it was listed.
        let prune = move |rows: &mut [Option<Row>], _| {
            rows[0].take_if(|row| row.finished.is_some_and(|at| at < before)).is_some()
        };
        let mut pruned = 0;
        loop {
            let query = Query::Finished { before, limit: PRUNED_AT_ONCE };
            let old = self.books.store.list(Table::Entries, query).await?;
            if old.is_empty() {
                return Ok(pruned);
            }
            let keys = old.iter().map(|(name, ..)| vec![Key::new(Table::Entries, name)]);
            let results = try_join_all(keys.map(|keys| self.books.edit(keys, None, prune))).await?;
            pruned += results.iter().map(|(is_gone, _)| u64::from(*is_gone)).sum::<u64>();
        }
    }
}

/// While its key lives, an entry in doubt is all that prevents a second write.
fn check_forgettable(row: &Row, now: u64) -> Result<(), Cause> {
    let life_left = key_life_left(row.time.try_into().unwrap_or_default(), now);
    if row.finished.is_some() || life_left.is_ok_and(|left| left.is_zero()) {
        return Ok(());
    }
    let why =
        "the entry is in doubt and its key has not expired, so forgetting it could write twice";
    Err(Cause::conflict(Conflict::InDoubt, why))
}

impl Unfinished {
    /// The name that it was given in [`Journal::once`].
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its operation, such as `orders.pay`.
    pub fn operation(&self) -> &str {
        &self.operation
    }

    /// The time since its key was first sent. After 23 hours it can no longer be finished.
    pub fn age(&self) -> Duration {
        self.age
    }
}
