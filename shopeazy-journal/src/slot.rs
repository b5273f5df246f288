//! One stored record, changed by pure functions.
//!
//! A commit replaces the record only if nobody else has meanwhile. If somebody has, the function is
//! applied again to what they left.

use std::sync::Arc;

use shopeazy_core::__private::{Cause, WallClock, random_uuid, unix_seconds};

use crate::record::{Entry, State, damaged};
use crate::store::{Row, Store, in_time};

/// A store, and the time as all who share it see it.
#[derive(Clone)]
pub(crate) struct Books {
    pub store: Arc<dyn Store>,
    pub clock: Arc<dyn WallClock>,
}

/// What a function did to a record, with its result.
pub(crate) enum Step<T> {
    Unchanged(T),
    Changed(T),
}

pub(crate) struct Slot<'a> {
    pub books: &'a Books,
    name: &'a str,
    /// As it was last seen. Most names are new, so at first it is taken to be missing.
    pub entry: Option<Entry>,
    revision: Option<i64>,
}

impl Books {
    /// In Unix seconds. The machines' own clocks may differ, so a database's comes first.
    pub(crate) async fn now(&self) -> Result<u64, Cause> {
        Ok(unix_seconds(self.store.now().await?.unwrap_or_else(|| self.clock.now())))
    }
}

impl<'a> Slot<'a> {
    pub(crate) fn new(books: &'a Books, name: &'a str) -> Self {
        Self { books, name, entry: None, revision: None }
    }

    pub(crate) async fn load(&mut self) -> Result<Option<&Entry>, Cause> {
        let row = self.books.store.load(self.name).await?;
        self.entry = row.as_ref().map(from_row).transpose()?;
        self.revision = row.map(|row| row.revision);
        Ok(self.entry.as_ref())
    }

    /// Gives `change` the entry and the time, and stores what it leaves: `None` deletes the entry.
    pub(crate) async fn update<T>(
        &mut self,
        mut change: impl FnMut(&mut Option<Entry>, u64) -> Result<Step<T>, Cause>,
    ) -> Result<T, Cause> {
        in_time(async {
            loop {
                match change(&mut self.entry, self.books.now().await?)? {
                    Step::Unchanged(result) => return Ok(result),
                    Step::Changed(result) if self.commit().await? => return Ok(result),
                    Step::Changed(_) => _ = self.load().await?,
                }
            }
        })
        .await
    }

    /// `false` if somebody else has changed the entry.
    async fn commit(&mut self) -> Result<bool, Cause> {
        let (store, row) = (&self.books.store, self.entry.as_ref().map(to_row).transpose()?);
        let is_stored = match (self.revision, &row) {
            (None, None) => true,
            (None, Some(row)) => store.create(self.name, row).await?,
            (Some(_), Some(row)) => store.put(self.name, self.revision, row).await?,
            (Some(revision), None) => store.delete(self.name, revision).await?,
        };
        self.revision = row.map(|row| row.revision);
        Ok(is_stored)
    }
}

fn from_row(row: &Row) -> Result<Entry, Cause> {
    let mut entry: Entry = serde_json::from_str(&row.details).map_err(|_| damaged())?;
    entry.operation.clone_from(&row.operation);
    entry.first_sent = row.first_sent.try_into().map_err(|_| damaged())?;
    Ok(entry)
}

fn to_row(entry: &Entry) -> Result<Row, Cause> {
    let seconds = |time: u64| i64::try_from(time).unwrap_or(i64::MAX);
    Ok(Row {
        revision: random_uuid().as_u64_pair().1.cast_signed(),
        operation: entry.operation.clone(),
        first_sent: seconds(entry.first_sent),
        finished: match &entry.state {
            State::InDoubt(_) => entry.is_resting().then(|| seconds(entry.first_sent)),
            State::Done(done) => Some(seconds(done.finished)),
        },
        details: serde_json::to_string(entry).map_err(|_| damaged())?,
    })
}
