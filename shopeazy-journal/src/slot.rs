//! One stored record, changed by pure functions.
//!
//! A commit replaces the record only if nobody else has meanwhile. If somebody has, the function is
//! applied again to what they left.

use std::any::Any;
use std::sync::Arc;
use std::time::SystemTime;

use futures_util::TryFutureExt;
use shopeazy_core::__private::{BoxFuture, Cause, WallClock, random_uuid, unix_seconds};

use crate::record::{CLAIM, Entry, State, damaged};
use crate::store::{Key, Row, Rows, Store, Table};
use crate::stored;

/// Room for a cart with one order, in bytes.
const USUAL_ROW: usize = 2560;

/// A store, and the time as all who share it see it.
#[derive(Clone)]
pub(crate) struct Books {
    pub store: Arc<Store>,
    pub clock: Clock,
}

#[derive(Clone)]
pub(crate) enum Clock {
    /// The machines' own clocks may differ, so a database's comes first.
    Machine(Arc<dyn WallClock>),
    /// A test's, which comes before any other and may jump.
    Given(Arc<dyn Fn() -> SystemTime + Send + Sync>),
}

/// What a function did to a record, with its result.
pub(crate) enum Step<T> {
    Unchanged(T),
    Changed(T),
}

/// What a table's rows hold.
pub(crate) trait Record: Clone + Send + Sync + 'static {
    const TABLE: Table;

    fn from_row(row: &Row) -> Result<Self, Cause>;

    fn to_row(&self) -> Result<Row, Cause>;
}

pub(crate) struct Slot<'a, R> {
    pub books: &'a Books,
    key: Key,
    /// As it was last seen. Most names are new, so at first it is taken to be missing.
    seen: Option<Rows>,
    /// What that row holds. It is parsed only if somebody else has written it.
    record: Result<Option<Parsed<R>>, Cause>,
}

/// What a slot last saw.
#[cfg(feature = "checkout")]
#[derive(Clone)]
pub(crate) struct Memory<R>(Option<Rows>, Option<Parsed<R>>);

/// A record, with the revision of its row.
type Parsed<R> = (i64, Arc<R>);

/// A function's result. Its type is hidden so that the way to the store is compiled only once.
type Hidden = Box<dyn Any + Send + Sync>;
type RowsFunction = dyn FnMut(&mut [Option<Row>], u64) -> Hidden + Send + Sync;
type Rule<R> =
    dyn FnMut(&mut Option<R>, &mut Option<Row>, u64) -> Result<Step<Hidden>, Cause> + Send + Sync;

fn reveal<T: 'static>(result: Hidden) -> T {
    *result.downcast().unwrap_or_else(|_| unreachable!("a caller gets its own function's result"))
}

impl<T: Send + Sync + 'static> Step<T> {
    fn hide(self) -> Step<Hidden> {
        match self {
            Self::Unchanged(result) => Step::Unchanged(Box::new(result)),
            Self::Changed(result) => Step::Changed(Box::new(result)),
        }
    }
}

impl Books {
    /// Gives `function` these rows and the time, in Unix seconds, and commits what it leaves.
    pub(crate) fn edit<T: Send + Sync + 'static>(
        &self,
        keys: Vec<Key>,
        guess: Option<Rows>,
        mut function: impl FnMut(&mut [Option<Row>], u64) -> T + Send + Sync + 'static,
    ) -> impl Future<Output = Result<(T, Rows), Cause>> {
        self.edit_hidden(keys, guess, Box::new(move |rows, now| Box::new(function(rows, now))))
            .map_ok(|(result, rows)| (reveal(result), rows))
    }

    fn edit_hidden(
        &self,
        keys: Vec<Key>,
        guess: Option<Rows>,
        mut function: Box<RowsFunction>,
    ) -> BoxFuture<'_, Result<(Hidden, Rows), Cause>> {
        let clock = self.clock.clone();
        Box::pin(self.store.edit(keys, guess, move |rows, time| function(rows, clock.now(time))))
    }

    pub(crate) async fn now(&self) -> Result<u64, Cause> {
        Ok(self.edit(Vec::new(), None, |_, now| now).await?.0)
    }
}

impl Clock {
    fn now(&self, databases: Option<SystemTime>) -> u64 {
        unix_seconds(match self {
            Self::Machine(clock) => databases.unwrap_or_else(|| clock.now()),
            Self::Given(clock) => clock(),
        })
    }
}

impl<'a, R: Record> Slot<'a, R> {
    pub(crate) fn new(books: &'a Books, name: &str) -> Self {
        Self { books, key: Key::new(R::TABLE, name), seen: Some(vec![None]), record: Ok(None) }
    }

    #[cfg(feature = "checkout")]
    pub(crate) fn memory(&self) -> Memory<R> {
        Memory(self.seen.clone(), self.known())
    }

    /// Starts from what another slot last saw, which saves a read if the record is still so.
    #[cfg(feature = "checkout")]
    pub(crate) fn recall(&mut self, Memory(seen, known): Memory<R>) {
        (self.seen, self.record) = (seen, Ok(known));
    }

    /// Reads it anew.
    pub(crate) async fn load(&mut self) -> Result<Option<&R>, Cause> {
        let (_, rows) = self.books.edit(vec![self.key.clone()], None, |_, _| ()).await?;
        self.note(rows, self.known());
        self.last_seen()
    }

    pub(crate) fn last_seen(&self) -> Result<Option<&R>, Cause> {
        Ok(self.record.as_ref().map_err(Cause::clone)?.as_ref().map(|(_, record)| &**record))
    }

    /// Gives `change` the record and the time, and stores what it leaves: `None` deletes it.
    pub(crate) fn update<T: Send + Sync + 'static>(
        &mut self,
        mut change: impl FnMut(&mut Option<R>, u64) -> Result<Step<T>, Cause> + Send + Sync + 'static,
    ) -> impl Future<Output = Result<T, Cause>> {
        self.update_with(None, move |record, _, now| change(record, now))
    }

    /// The same, together with one other row, which is taken to be missing too.
    pub(crate) fn update_with<T: Send + Sync + 'static>(
        &mut self,
        other: Option<Key>,
        mut change: impl FnMut(&mut Option<R>, &mut Option<Row>, u64) -> Result<Step<T>, Cause>
        + Send
        + Sync
        + 'static,
    ) -> impl Future<Output = Result<T, Cause>> {
        let rule: Box<Rule<R>> =
            Box::new(move |record, other, now| change(record, other, now).map(Step::hide));
        let updating: BoxFuture<'_, _> = Box::pin(self.apply(other, rule));
        updating.map_ok(reveal)
    }

    async fn apply(
        &mut self,
        other: Option<Key>,
        mut change: Box<Rule<R>>,
    ) -> Result<Hidden, Cause> {
        let (keys, known) =
            (Vec::from_iter([self.key.clone()].into_iter().chain(other)), self.known());
        let guess = self.seen.take().filter(|seen| keys.len() == 1 || seen[0].is_none());
        let guess = guess.map(|seen| if keys.len() == 1 { seen } else { vec![None, None] });
        let function = move |rows: &mut [Option<Row>], now| {
            let mut other = rows.get(1).cloned().flatten();
            let parsed = rows[0].as_ref().map(|row| parse(row, known.clone())).transpose()?;
            let mut record = parsed.as_ref().map(|(_, record)| R::clone(record));
            match change(&mut record, &mut other, now)? {
                Step::Unchanged(result) => Ok((result, parsed)),
                Step::Changed(result) => {
                    rows[0] = record.as_ref().map(R::to_row).transpose()?;
                    rows.get_mut(1).into_iter().for_each(|row| *row = other.take());
                    Ok((result, rows[0].as_ref().map(|row| row.revision).zip(record.map(Arc::new))))
                }
            }
        };
        let edited = self.books.edit(keys, guess, function).await;
        let (result, rows): (Result<_, Cause>, _) =
            edited.inspect_err(|_| self.record = Ok(None))?;
        self.note(rows, result.as_ref().ok().and_then(|(_, parsed)| parsed.clone()));
        result.map(|(result, _)| result)
    }

    fn known(&self) -> Option<Parsed<R>> {
        self.record.clone().ok().flatten()
    }

    fn note(&mut self, mut rows: Rows, known: Option<Parsed<R>>) {
        rows.truncate(1);
        self.record = rows[0].as_ref().map(|row| parse(row, known)).transpose();
        self.seen = Some(rows);
    }

    /// The database failed the last time that it was asked.
    #[cfg(feature = "checkout")]
    pub(crate) fn is_out_of_touch(&self) -> bool {
        self.seen.is_none()
    }
}

fn parse<R: Record>(row: &Row, known: Option<Parsed<R>>) -> Result<Parsed<R>, Cause> {
    match known.filter(|(revision, _)| *revision == row.revision) {
        Some(known) => Ok(known),
        None => Ok((row.revision, Arc::new(R::from_row(row)?))),
    }
}

/// A new revision of a row.
pub(crate) fn row(
    label: &str,
    (time, finished): (u64, Option<u64>),
    details: &impl serde::Serialize,
) -> Result<Row, Cause> {
    let mut text = Vec::with_capacity(USUAL_ROW);
    serde_json::to_writer(&mut text, details).map_err(|_| damaged())?;
    let seconds = |time: u64| i64::try_from(time).unwrap_or(i64::MAX);
    Ok(Row {
        revision: random_uuid().as_u64_pair().1.cast_signed(),
        label: label.to_owned(),
        time: seconds(time),
        finished: finished.map(seconds),
        details: String::from_utf8(text).map_err(|_| damaged())?.into(),
    })
}

impl Record for Entry {
    const TABLE: Table = Table::Entries;

    fn from_row(row: &Row) -> Result<Self, Cause> {
        let mut entry: Self = stored::read(&row.details).ok_or_else(damaged)?;
        entry.operation.clone_from(&row.label);
        entry.first_sent = row.time.try_into().map_err(|_| damaged())?;
        if let State::Done(done) = &mut entry.state {
            done.finished = row.finished.unwrap_or(row.time).try_into().map_err(|_| damaged())?;
        }
        Ok(entry)
    }

    fn to_row(&self) -> Result<Row, Cause> {
        let finished = match &self.state {
            // So that no release lists or prunes it.
            State::InDoubt(_) if self.operation == CLAIM => Some(u64::MAX),
            State::InDoubt(_) => self.is_resting().then_some(self.first_sent),
            State::Done(done) => Some(done.finished),
        };
        row(&self.operation, (self.first_sent, finished), self)
    }
}
