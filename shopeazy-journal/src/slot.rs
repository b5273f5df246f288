//! One stored record, changed by pure functions.
//!
//! A commit replaces the record only if nobody else has meanwhile. If somebody has, the function is
//! applied again to what they left.

use std::sync::Arc;

use shopeazy_core::__private::Cause;

use crate::format::Record;
use crate::journal::Journal;
use crate::store::{Guess, Key, Row};

#[derive(Clone)]
pub(crate) struct Slot<R> {
    pub journal: Journal,
    pub key: Key,
    /// The row that `seen` came from, if it may still be so.
    guess: Guess,
    seen: Arc<R>,
    /// The journal's time at that moment.
    pub seen_at: u64,
    /// The last read or change found a record that cannot be read.
    is_damaged: bool,
}

impl<R: Record> Slot<R> {
    pub(crate) fn new(journal: &Journal, name: &str) -> Self {
        let key = Key::new(R::TABLE, name);
        Self {
            journal: journal.clone(),
            key,
            guess: Guess::None,
            seen: Arc::default(),
            seen_at: 0,
            is_damaged: false,
        }
    }

    /// Saves a read if the name has no row yet, as is usual for a call that will make one.
    pub(crate) fn expect_new(&mut self) {
        self.guess = Guess::Missing;
    }

    /// The record as it was last read or written, or the default before that.
    pub(crate) fn seen(&self) -> &Arc<R> {
        &self.seen
    }

    /// Whether the last read or change got through.
    pub(crate) fn is_in_touch(&self) -> bool {
        !matches!(self.guess, Guess::None)
    }

    #[cfg(feature = "checkout")]
    pub(crate) fn has_been_seen(&self) -> bool {
        self.seen_at != 0
    }

    #[cfg(feature = "checkout")]
    pub(crate) fn is_damaged(&self) -> bool {
        self.is_damaged
    }

    pub(crate) async fn read(&mut self) -> Result<Arc<R>, Cause> {
        self.guess = Guess::None;
        self.update(|_, _| Ok(())).await?;
        Ok(Arc::clone(&self.seen))
    }

    /// Gives `rule` the record and the time, and commits its changes unless it fails.
    pub(crate) async fn update<T: Send + Sync + 'static>(
        &mut self,
        rule: impl Fn(&mut R, u64) -> Result<T, Cause> + Send + Sync + 'static,
    ) -> Result<T, Cause> {
        let guess = std::mem::replace(&mut self.guess, Guess::None);
        let known = match &guess {
            Guess::Row(row) => Some((row.revision, Arc::clone(&self.seen))),
            Guess::None | Guess::Missing => None,
        };
        let edit = move |row: &mut Option<Row>, now| {
            let before = match (&*row, &known) {
                (Some(row), Some((revision, known))) if row.revision == *revision => known.clone(),
                _ => Arc::new(parse(row)?),
            };
            let (result, after) = apply(row, before, &rule, now)?;
            Ok::<_, Cause>((result, after, row.clone(), now))
        };
        self.is_damaged = false;
        let edited = self.journal.edit(self.key.clone(), guess, edit).await?;
        self.is_damaged = edited.is_err();
        let (result, after, row, now) = edited?;
        self.guess = row.map_or(Guess::Missing, Guess::Row);
        self.seen = after;
        self.seen_at = now;
        result
    }

    /// As `update`, for a caller that cannot wait.
    pub(crate) fn update_later(&self, rule: impl Fn(&mut R, u64) + Send + Sync + 'static) {
        let clock = self.journal.clock.clone();
        self.journal.store.edit_later(self.key.clone(), move |row, time| {
            let rule = |record: &mut R, now| {
                rule(record, now);
                Ok(())
            };
            let _ = parse(row).and_then(|it| apply(row, Arc::new(it), rule, clock.now(time)));
        });
    }
}

fn parse<R: Record>(row: &Option<Row>) -> Result<R, Cause> {
    row.as_ref().map_or_else(|| Ok(R::default()), R::from_row)
}

/// Gives the rule's result, and the record that the row then holds.
fn apply<R: Record, T>(
    row: &mut Option<Row>,
    before: Arc<R>,
    rule: impl Fn(&mut R, u64) -> Result<T, Cause>,
    now: u64,
) -> Result<(Result<T, Cause>, Arc<R>), Cause> {
    let mut record = R::clone(&before);
    let result = rule(&mut record, now);
    if result.is_err() || record == *before {
        return Ok((result, before));
    }
    record.refresh(now);
    let mut new_row = record.to_row()?;
    // An earlier function of the same commit may have changed the orders.
    let is_index_due = row.as_ref().is_some_and(|row| row.order_ids.is_some());
    if !is_index_due && record.indexed_order_ids() == before.indexed_order_ids() {
        new_row.order_ids = None;
    }
    *row = Some(new_row);
    Ok((result, Arc::new(record)))
}
