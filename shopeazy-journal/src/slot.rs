//! One stored record, changed by pure functions.
//!
//! A commit replaces the record only if nobody else has meanwhile. If somebody has, the function is
//! applied again to what they left.

use std::sync::Arc;

use shopeazy_core::__private::Cause;

use crate::format::Record;
use crate::journal::Journal;
use crate::store::{Guess, Key, Row};

pub(crate) struct Slot<R> {
    pub journal: Journal,
    pub key: Key,
    /// The row that `seen` came from, if it may still be so.
    guess: Guess,
    seen: Arc<R>,
    /// The journal's time at that moment.
    pub seen_at: u64,
}

impl<R: Record> Slot<R> {
    pub(crate) fn new(journal: &Journal, name: &str) -> Self {
        let key = Key::new(R::TABLE, name);
        Self { journal: journal.clone(), key, guess: Guess::None, seen: Arc::default(), seen_at: 0 }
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
        let (result, after, row, now) = self.journal.edit(self.key.clone(), guess, edit).await??;
        (self.guess, self.seen, self.seen_at) =
            (row.map_or(Guess::Missing, Guess::Row), after, now);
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

impl<R> Clone for Slot<R> {
    fn clone(&self) -> Self {
        let Self { journal, key, guess, seen, seen_at } = self;
        let (journal, key, guess) = (journal.clone(), key.clone(), guess.clone());
        Self { journal, key, guess, seen: Arc::clone(seen), seen_at: *seen_at }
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
