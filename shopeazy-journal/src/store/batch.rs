//! Many callers' functions, in one commit.
//!
//! Those for the same row are applied one after another, and stored once. So a crowd of calls on one
//! name does not race with itself.

use std::collections::HashMap;
use std::mem::{replace, take};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use shopeazy_core::__private::Cause;

use super::database::{Change, Commit, Database, DatabaseError, Key, Row};
use super::job::{Edit, Guess, Job};

/// The functions for one row.
pub(super) struct Group {
    key: Key,
    edits: Vec<Box<dyn Edit>>,
    guess: Guess,
    /// The revision that they were applied to.
    before: Option<i64>,
    after: Option<Row>,
    /// Its change has landed, or it made none to a row that was really read.
    is_settled: bool,
}

#[derive(Default)]
pub(super) struct Batch {
    groups: Vec<Group>,
    index: HashMap<Key, usize>,
    /// It is one group's own, and nobody waits behind it.
    is_apart: bool,
}

/// The groups that go on alone. Calls on a row that someone has locked wait here together, and so
/// hold up neither the shared commits nor every connection.
#[derive(Default)]
pub(super) struct Apart(Mutex<HashMap<Key, Vec<Group>>>);

impl From<Job> for Group {
    fn from(Job { key, guess, edit }: Job) -> Self {
        Self { key, edits: vec![edit], guess, before: None, after: None, is_settled: false }
    }
}

impl Group {
    fn change(&self) -> Option<Change<'_>> {
        let has_changed = self.before != self.after.as_ref().map(|row| row.revision);
        has_changed.then_some(Change { key: &self.key, from: self.before, to: self.after.as_ref() })
    }

    fn answer(self, result: Result<(), &Cause>) {
        for edit in self.edits {
            edit.answer(result.map_err(Clone::clone));
        }
    }
}

impl Apart {
    /// Gives the group back, unless it has joined the one that is apart for its row.
    pub(super) fn join(&self, group: Group) -> Option<Group> {
        match self.waiting().get_mut(&group.key) {
            Some(waiting) => waiting.push(group),
            None => return Some(group),
        }
        None
    }

    /// Gives the key for which `run` must now be called, if any.
    pub(super) fn add(&self, group: Group) -> Option<Key> {
        let group = self.join(group)?;
        let key = group.key.clone();
        self.waiting().insert(key.clone(), vec![group]);
        Some(key)
    }

    /// Commits the work for this row by itself, until none is left.
    pub(super) async fn run(&self, key: &Key, database: &impl Database, commits: &AtomicU64) {
        let mut batch = Batch { is_apart: true, ..Batch::default() };
        loop {
            let arrived = self.waiting().get_mut(key).map(take);
            arrived.into_iter().flatten().for_each(|group| batch.add(group));
            if batch.is_empty() {
                return drop(self.waiting().remove(key));
            }
            batch.run(database, commits).await;
        }
    }

    fn waiting(&self) -> MutexGuard<'_, HashMap<Key, Vec<Group>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Batch {
    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    pub(super) fn add(&mut self, mut new: Group) {
        if let Some(group) = self.index.get(&new.key).map(|at| &mut self.groups[*at]) {
            group.edits.append(&mut new.edits);
            group.guess = Guess::None;
        } else {
            self.index.insert(new.key.clone(), self.groups.len());
            self.groups.push(new);
        }
    }

    /// Makes at most one commit, and leaves the groups that lost a race for the next. Returns those
    /// that must go on alone, so that the one which is to blame cannot fail the others.
    pub(super) async fn run(
        &mut self,
        database: &impl Database,
        commits: &AtomicU64,
    ) -> Vec<Group> {
        let mut groups = take(&mut self.groups);
        self.index.clear();
        groups.retain(|group| group.edits.iter().any(|edit| edit.is_wanted()));
        let committed = async {
            apply(&mut groups, database).await?;
            commit(&mut groups, !self.is_apart, database, commits).await
        };
        match committed.await {
            Ok(()) => {
                for group in groups {
                    if group.is_settled { group.answer(Ok(())) } else { self.add(group) }
                }
            }
            Err(DatabaseError::Statement(_)) if !self.is_apart => return groups,
            Err(error) => {
                let cause = error.into();
                groups.into_iter().for_each(|group| group.answer(Err(&cause)));
            }
        }
        Vec::new()
    }
}

/// Applies each group's functions to its row, which is read unless it was guessed.
async fn apply(groups: &mut [Group], database: &impl Database) -> Result<(), DatabaseError> {
    if groups.is_empty() {
        return Ok(());
    }
    let unknown = groups.iter().filter(|group| matches!(group.guess, Guess::None));
    let unknown = Vec::from_iter(unknown.map(|group| &group.key));
    let loaded = if unknown.is_empty() { Vec::new() } else { database.load(&unknown).await? };
    let (mut loaded, now) = (loaded.into_iter(), database.now().await?);
    for group in groups {
        group.is_settled = matches!(group.guess, Guess::None);
        group.after = match replace(&mut group.guess, Guess::None) {
            Guess::None => loaded.next().flatten(),
            Guess::Missing => None,
            Guess::Row(row) => Some(Row { order_ids: None, ..row }),
        };
        group.before = group.after.as_ref().map(|row| row.revision);
        // Only now, since a caller that left before the row was read must not act on it.
        group.edits.retain(|edit| edit.is_wanted());
        group.edits.iter_mut().for_each(|edit| edit.apply(&mut group.after, now));
    }
    Ok(())
}

async fn commit(
    groups: &mut [Group],
    is_shared: bool,
    database: &impl Database,
    commits: &AtomicU64,
) -> Result<(), DatabaseError> {
    let changes = Vec::from_iter(groups.iter().filter_map(Group::change));
    if changes.is_empty() {
        return Ok(());
    }
    let applied = database.commit(Commit { changes: &changes, is_shared }).await?;
    commits.fetch_add(applied.contains(&true).into(), Relaxed);
    let changed = groups.iter_mut().filter(|group| group.change().is_some());
    changed.zip(applied).for_each(|(group, applied)| group.is_settled = applied);
    Ok(())
}
