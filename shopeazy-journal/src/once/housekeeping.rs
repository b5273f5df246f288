//! Listing entries, and deleting them.

use std::time::Duration;

use shopeazy_core::__private::journal::Failure;
use shopeazy_core::__private::{Cause, key_life_left};
use shopeazy_core::{Conflict, Error};

use crate::journal::{Journal, check_name};
use crate::store::{Listed, Row};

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
        let listed = self.books.store.unfinished().await.map_err(failed)?;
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
        let (name, store) = (name.as_ref(), &self.books.store);
        let failed = |cause| Failure::outside_action(OPERATION, cause);
        check_name(name).map_err(failed)?;
        // By the row alone, so that a damaged entry can be forgotten too.
        while let Some(row) = store.load(name).await.map_err(failed)? {
            check_forgettable(&row, self.books.now().await.map_err(failed)?)
                .map_err(|cause| Failure::new(OPERATION, cause).judge(true))?;
            if store.delete(name, row.revision).await.map_err(failed)? {
                return Ok(true);
            }
        }
        Ok(false)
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
        let mut pruned = 0;
        loop {
            match self.books.store.prune_some(before.cast_signed()).await.map_err(failed)? {
                0 => return Ok(pruned),
                some => pruned += some,
            }
        }
    }
}

/// While its key lives, an entry in doubt is all that prevents a second write.
fn check_forgettable(row: &Row, now: u64) -> Result<(), Cause> {
    let life_left = key_life_left(row.first_sent.try_into().unwrap_or_default(), now);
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
