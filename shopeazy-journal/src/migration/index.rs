//! Filling the index by order id, after the tables of version 2 were renamed.
//!
//! Each cart is written anew, which indexes its orders. That goes in small steps beside the shop's own
//! work. A row records how far it has got, so any replica can go on from there.

use std::time::Duration;

use futures_util::future::try_join_all;
use shopeazy_core::__private::{Cause, Instant};

use crate::cart::record::Cart;
use crate::format::{Record, random_id};
use crate::journal::Journal;
use crate::store::{Guess, INDEX_PROGRESS, Key, Query, Row, Table};

const CARTS_PER_STEP: u16 = 128;
const PAUSE_AFTER_A_FAILURE: Duration = Duration::from_secs(10);

impl Journal {
    /// Takes one step, which is all that a small journal needs, and leaves the rest to a task.
    pub(crate) async fn begin_to_fill_index(&self) {
        if let Ok(true) = self.index_next_carts().await {
            return;
        }
        let journal = self.clone();
        self.store.spawn(async move {
            while let Err(cause) = journal.fill_index().await
                && !journal.store.is_closed()
            {
                tracing::warn!(target: "shopeazy", "the index of orders is not full yet: {cause}");
                journal.store.pause(PAUSE_AFTER_A_FAILURE).await;
            }
        });
    }

    /// Ends once the index is full.
    pub(crate) async fn fill_index(&self) -> Result<(), Cause> {
        loop {
            let began = Instant::now();
            if self.index_next_carts().await? {
                return Ok(());
            }
            // That leaves the database to the shop for half of the time.
            self.store.pause(began.elapsed()).await;
        }
    }

    /// The name of the last cart that was indexed, or `None` if the index is full.
    pub(crate) async fn index_progress(&self) -> Result<Option<String>, Cause> {
        let read = |row: &mut Option<Row>, _| row.as_ref().map(|row| row.details.to_string());
        self.edit(progress_key(), Guess::None, read).await
    }

    /// Says whether the index is then full.
    async fn index_next_carts(&self) -> Result<bool, Cause> {
        let Some(after) = self.index_progress().await? else { return Ok(true) };
        let query = Query::After { name: after.clone(), limit: CARTS_PER_STEP };
        let carts = self.store.list(Table::Carts, query).await?;
        let keys = carts.iter().map(|cart| Key::new(Table::Carts, &cart.name));
        try_join_all(keys.map(|key| self.edit(key, Guess::None, write_anew))).await?;

        let last = carts.get(usize::from(CARTS_PER_STEP) - 1).map(|cart| cart.name.clone());
        let note_progress = move |progress: &mut Option<Row>, _| {
            match (progress.as_mut(), &last) {
                (_, None) => *progress = None,
                // Another replica may have got further meanwhile.
                (Some(row), Some(last)) if *row.details == after => {
                    row.revision = random_id().cast_signed();
                    row.details = last.as_str().into();
                }
                _ => {}
            }
            progress.is_none()
        };
        self.edit(progress_key(), Guess::None, note_progress).await
    }
}

/// A damaged cart stays as it is.
fn write_anew(row: &mut Option<Row>, _now: u64) {
    if let Some(old) = row
        && let Ok(new) = Cart::from_row(old).and_then(|cart| cart.to_row())
    {
        *old = new;
    }
}

fn progress_key() -> Key {
    Key::new(Table::Carts, INDEX_PROGRESS)
}
