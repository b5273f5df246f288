//! A journal's store for one name, in memory. Its work takes time, can fail before or after it
//! takes effect, and can fail and yet land late.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use shopeazy_core::__private::{Cause, WallClock};
use shopeazy_core::ErrorKind;
use shopeazy_journal::__private::{Listed, Row, Store, Stored};
use tokio::time::{Instant, sleep};

use crate::world::{HOUR, Machine, SECOND};

/// Each way.
const LATENCY: Duration = Duration::from_millis(1);

/// One caller's connection.
#[derive(Clone)]
pub struct Database {
    table: Arc<Mutex<Table>>,
    /// As PostgreSQL has, and SQLite has not.
    clock: Option<Machine>,
    caller: usize,
    /// It calls `forget` or `prune`, whose deletions start a new epoch.
    is_housekeeper: bool,
}

pub struct Table {
    pub row: Option<Row>,
    /// The key of each entry that was ever made, with its epoch.
    pub keys: Vec<Key>,
    /// When each epoch but the first began: when the name was let run again.
    pub epochs: Vec<Duration>,
    /// Who changed the entry, and when.
    pub commits: Vec<(usize, Duration)>,
    /// Each caller that was told of a failure.
    pub failed: Vec<usize>,
    pub forgot_a_live_key: bool,
    /// `None` once the database has stopped failing.
    pub luck: Option<Rng>,
    late: Vec<Late>,
    /// Late changes land only when somebody looks, as if they had at this time.
    landing_at: Option<Instant>,
    started: Instant,
}

#[derive(Clone)]
pub struct Key {
    pub text: String,
    pub epoch: usize,
    pub made: Duration,
}

struct Late {
    at: Instant,
    /// It has locked the name, so no other change gets past it.
    is_ahead: bool,
    land: Box<dyn FnOnce(&mut Table) + Send>,
}

#[derive(Clone, Copy, PartialEq)]
enum Work {
    Read,
    Change,
    Create,
}

impl Database {
    pub fn new(luck: Rng, clock: Option<Machine>) -> Self {
        let table = Table {
            row: None,
            keys: Vec::new(),
            epochs: Vec::new(),
            commits: Vec::new(),
            failed: Vec::new(),
            forgot_a_live_key: false,
            luck: Some(luck),
            late: Vec::new(),
            landing_at: None,
            started: Instant::now(),
        };
        Self { table: Arc::new(Mutex::new(table)), clock, caller: 0, is_housekeeper: false }
    }

    pub fn for_caller(&self, caller: usize, is_housekeeper: bool) -> Self {
        Self { caller, is_housekeeper, ..self.clone() }
    }

    pub fn has_clock(&self) -> bool {
        self.clock.is_some()
    }

    /// The table, once the late changes that are due have landed.
    pub fn table(&self) -> MutexGuard<'_, Table> {
        let mut table = self.table.lock().unwrap_or_else(PoisonError::into_inner);
        table.land(|late| late.at <= Instant::now());
        table
    }

    fn run<T: Send + 'static>(
        &self,
        kind: Work,
        work: impl FnOnce(&mut Table) -> T + Send + 'static,
    ) -> Stored<'_, T> {
        Box::pin(async move {
            let draw =
                |luck: &mut Rng| (luck.u8(..40), luck.choice([5, 300, 2_000, 90_000]).unwrap());
            let (luck, delay) = self.table().luck.as_mut().map_or((u8::MAX, 0), draw);
            sleep(if luck == 3 { 3 * SECOND } else { LATENCY }).await;
            let result = {
                let mut table = self.table();
                table.land(|late| late.is_ahead && kind != Work::Read);
                match luck {
                    0 => None,
                    2 => {
                        let (at, is_ahead) =
                            (Instant::now() + Duration::from_millis(delay), kind == Work::Create);
                        table.late.push(Late {
                            at,
                            is_ahead,
                            land: Box::new(|table| drop(work(table))),
                        });
                        None
                    }
                    _ => Some(work(&mut table)).filter(|_| luck != 1),
                }
            };
            sleep(LATENCY).await;
            self.table().failed.extend(result.is_none().then_some(self.caller));
            result.ok_or(Cause::new(ErrorKind::Storage, "simulated"))
        })
    }

    fn replace(&self, kind: Work, revision: Option<i64>, row: Option<Row>) -> Stored<'_, bool> {
        let (caller, is_housekeeper) = (self.caller, self.is_housekeeper);
        self.run(kind, move |table| {
            if table.row.as_ref().map(|row| row.revision) != revision {
                return false;
            }
            if is_housekeeper {
                let in_doubt = table.row.as_ref().is_some_and(|row| row.finished.is_none());
                table.forgot_a_live_key |= in_doubt && table.key_surely_lives();
                table.lose_the_entry();
            }
            table.row = row;
            table.commits.push((caller, table.now()));
            if let Some(text) =
                table.key().filter(|key| table.keys.iter().all(|it| it.text != *key))
            {
                table.keys.push(Key { text, epoch: table.epochs.len(), made: table.now() });
            }
            true
        })
    }
}

impl Table {
    /// That of the entry.
    pub fn key(&self) -> Option<String> {
        Some(self.row.as_ref()?.details.split('"').nth(3).unwrap().to_owned())
    }

    /// By the true time, and with room for wrong clocks.
    pub fn key_surely_lives(&self) -> bool {
        let key = self.keys.iter().find(|key| Some(&key.text) == self.key().as_ref());
        key.is_some_and(|key| self.now() - key.made < 22 * HOUR)
    }

    pub fn lose_the_entry(&mut self) {
        self.row = None;
        self.epochs.push(self.now());
    }

    fn now(&self) -> Duration {
        self.landing_at.unwrap_or_else(Instant::now) - self.started
    }

    fn land(&mut self, is_due: impl Fn(&Late) -> bool) {
        if self.late.iter().any(&is_due) {
            let mut due =
                Vec::from_iter(self.late.extract_if(.., |late| late.is_ahead || is_due(late)));
            due.sort_by_key(|late| (!late.is_ahead, late.at));
            for late in due {
                self.landing_at = Some(late.at.min(Instant::now()));
                (late.land)(self);
            }
            self.landing_at = None;
        }
    }
}

impl Store for Database {
    fn load<'a>(&'a self, _: &'a str) -> Stored<'a, Option<Row>> {
        self.run(Work::Read, |table| table.row.clone())
    }

    fn now(&self) -> Stored<'_, Option<SystemTime>> {
        Box::pin(async { Ok(self.clock.as_ref().map(Machine::now)) })
    }

    fn create<'a>(&'a self, _: &'a str, row: &'a Row) -> Stored<'a, bool> {
        self.replace(Work::Create, None, Some(row.clone()))
    }

    fn put<'a>(&'a self, _: &'a str, revision: Option<i64>, row: &'a Row) -> Stored<'a, bool> {
        self.replace(Work::Change, revision, Some(row.clone()))
    }

    fn delete<'a>(&'a self, _: &'a str, revision: i64) -> Stored<'a, bool> {
        self.replace(Work::Change, Some(revision), None)
    }

    fn unfinished(&self) -> Stored<'_, Vec<Listed>> {
        self.run(Work::Read, |table| {
            let rows = table.row.iter().filter(|row| row.finished.is_none());
            rows.map(|row| (crate::journal::NAME.into(), row.operation.clone(), row.first_sent))
                .collect()
        })
    }

    fn prune_some(&self, before: i64) -> Stored<'_, u64> {
        self.run(Work::Change, move |table| {
            let is_old =
                table.row.as_ref().and_then(|row| row.finished).is_some_and(|at| at < before);
            if is_old {
                table.lose_the_entry();
            }
            is_old.into()
        })
    }
}
