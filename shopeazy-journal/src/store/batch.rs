//! Many callers' functions, in one commit.
//!
//! Those for the same rows are applied one after another, and stored once. So a crowd of taps on one
//! name does not race with itself.

use std::collections::HashMap;
use std::mem::take;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use shopeazy_core::__private::Cause;

use super::database::{Change, Commit, Database, Key, Row, Trouble};
use super::job::{Edit, Job, Rows};

/// The functions for one set of rows, which land together or not at all.
pub(super) struct Group {
    keys: Vec<Key>,
    edits: Vec<Box<dyn Edit>>,
    guess: Option<Rows>,
    before: Rows,
    after: Rows,
}

#[derive(Default)]
pub(super) struct Batch {
    groups: Vec<Group>,
    /// The group of each key.
    places: HashMap<Key, usize>,
    /// Those that share some rows with a group but not all, and so wait for the next batch.
    waiting: Vec<Group>,
    /// It is one group's own, and nobody waits behind it.
    is_apart: bool,
}

/// The groups that go on alone. Taps on a row that someone has locked wait here together, and so
/// hold up neither the shared commits nor every connection.
#[derive(Default)]
pub(super) struct Apart(Mutex<HashMap<Vec<Key>, Vec<Group>>>);

impl From<Job> for Group {
    fn from(Job { keys, guess, edit }: Job) -> Self {
        Self { keys, edits: vec![edit], guess, before: Vec::new(), after: Vec::new() }
    }
}

impl Group {
    fn changes(&self) -> impl Iterator<Item = Change<'_>> {
        let revision = |row: &Option<Row>| row.as_ref().map(|row| row.revision);
        let rows = self.keys.iter().zip(self.before.iter().zip(&self.after));
        rows.filter(move |(_, (before, after))| revision(before) != revision(after)).map(
            move |(key, (before, after))| Change {
                key,
                from: revision(before),
                to: after.as_ref(),
            },
        )
    }

    fn creates_a_row(&self) -> bool {
        self.changes().any(|change| change.from.is_none())
    }

    /// A late replacement meets another revision, but nothing stops a late creation. It could bring
    /// back a request that was declined meanwhile, whose entry is gone again. So it lands only if
    /// its callers are still there once the name is locked.
    fn may_land(&self, applied: &[bool]) -> bool {
        let is_abandoned = self.creates_a_row() && self.edits.iter().any(|edit| !edit.is_awaited());
        applied.iter().all(|it| !it) || (applied.iter().all(|it| *it) && !is_abandoned)
    }

    fn answer(self, result: Result<(), &Cause>) {
        let Self { mut edits, after, .. } = self;
        let (last, rows) = (edits.pop(), result.map(|()| after).map_err(Clone::clone));
        edits.into_iter().for_each(|edit| edit.answer(rows.clone()));
        if let Some(last) = last {
            last.answer(rows);
        }
    }
}

impl Apart {
    /// Gives the group back, unless it has joined the one that is apart for its rows.
    pub(super) fn join(&self, group: Group) -> Option<Group> {
        match self.waiting().get_mut(&group.keys) {
            Some(waiting) => waiting.push(group),
            None => return Some(group),
        }
        None
    }

    /// Gives the keys for which `run` must now be called, if any.
    pub(super) fn add(&self, group: Group) -> Option<Vec<Key>> {
        let group = self.join(group)?;
        let keys = group.keys.clone();
        self.waiting().insert(keys.clone(), vec![group]);
        Some(keys)
    }

    /// Commits the work for these rows by itself, until none is left.
    pub(super) async fn run(&self, keys: &[Key], database: &impl Database, commits: &AtomicU64) {
        let mut batch = Batch { is_apart: true, ..Batch::default() };
        loop {
            let arrived = self.waiting().get_mut(keys).map(take);
            arrived.into_iter().flatten().for_each(|group| batch.add(group));
            if batch.is_empty() {
                return drop(self.waiting().remove(keys));
            }
            batch.run(database, commits).await.into_iter().for_each(|again| batch.add(again));
        }
    }

    fn waiting(&self) -> MutexGuard<'_, HashMap<Vec<Key>, Vec<Group>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Batch {
    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    pub(super) fn add(&mut self, mut new: Group) {
        match new.keys.iter().find_map(|key| self.places.get(key)).map(|at| &mut self.groups[*at]) {
            Some(group) if group.keys == new.keys => {
                group.edits.append(&mut new.edits);
                group.guess = None;
            }
            Some(_) => self.waiting.push(new),
            None => {
                self.places.extend(new.keys.iter().map(|key| (key.clone(), self.groups.len())));
                self.groups.push(new);
            }
        }
    }

    /// Makes at most one commit, and leaves the groups that lost a race for the next. Returns those
    /// that must go on alone, so that the one which is to blame cannot fail the others.
    pub(super) async fn run(
        &mut self,
        database: &impl Database,
        commits: &AtomicU64,
    ) -> Vec<Group> {
        let (mut groups, waiting) = (take(&mut self.groups), take(&mut self.waiting));
        self.places.clear();
        groups.retain(|group| group.edits.iter().any(|edit| edit.is_awaited()));
        let mut apart = Vec::new();
        match apply_and_commit(&mut groups, !self.is_apart, database, commits).await {
            Ok(settled) => {
                for (group, is_settled) in groups.into_iter().zip(settled) {
                    match is_settled {
                        true => group.answer(Ok(())),
                        false => self.add(group),
                    }
                }
            }
            Err(Trouble::Statement(_)) if !self.is_apart => apart = groups,
            Err(Trouble::Checked) => apart = groups,
            Err(trouble) => {
                let cause = trouble.into();
                groups.into_iter().for_each(|group| group.answer(Err(&cause)));
            }
        }
        waiting.into_iter().for_each(|group| self.add(group));
        apart
    }
}

/// Says which groups are settled: their changes have landed, or they made none to rows that were
/// really read.
async fn apply_and_commit(
    groups: &mut [Group],
    is_shared: bool,
    database: &impl Database,
    commits: &AtomicU64,
) -> Result<Vec<bool>, Trouble> {
    if groups.is_empty() {
        return Ok(Vec::new());
    }
    let unknown = groups.iter().filter(|group| group.guess.is_none());
    let unknown = Vec::from_iter(unknown.flat_map(|group| &group.keys));
    let loaded = if unknown.is_empty() { Vec::new() } else { database.load(&unknown).await? };
    let (mut loaded, now) = (loaded.into_iter(), database.now().await?);

    let mut settled = Vec::with_capacity(groups.len());
    for group in groups.iter_mut() {
        settled.push(group.guess.is_none());
        let read = || loaded.by_ref().take(group.keys.len()).collect();
        group.before = group.guess.take().unwrap_or_else(read);
        group.after = group.before.clone();
        // Only now, since a caller that left before these rows were read must not act on them.
        group.edits.retain(|edit| edit.is_awaited());
        group.edits.iter_mut().for_each(|edit| edit.apply(&mut group.after, now));
    }

    let (mut changes, mut parts) = (Vec::new(), Vec::new());
    for group in groups.iter() {
        let start = changes.len();
        changes.extend(group.changes());
        parts.push(start..changes.len());
    }
    if changes.is_empty() {
        return Ok(settled);
    }
    let check = |applied: &[bool]| {
        groups.iter().zip(&parts).all(|(group, part)| group.may_land(&applied[part.clone()]))
    };
    let needs_check =
        parts.iter().any(|part| part.len() > 1) || groups.iter().any(Group::creates_a_row);
    let check = needs_check.then_some(&check as &(dyn Fn(&[bool]) -> bool + Sync));
    let applied = database.commit(Commit { changes: &changes, is_shared, check }).await?;
    commits.fetch_add(1, Relaxed);
    for (is_settled, part) in settled.iter_mut().zip(parts).filter(|(_, part)| !part.is_empty()) {
        *is_settled = applied[part.start];
    }
    Ok(settled)
}
