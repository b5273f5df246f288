//! A journal's store for one name, in memory. Its work takes time, can fail before or after it
//! takes effect, and can fail and yet land late.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use shopeazy_core::__private::{Cause, WallClock};
use shopeazy_core::ErrorKind;
use shopeazy_journal::__private::{self as journal, Commit, Listed, Query, Row, Trouble};
use shopeazy_journal::Journal;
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

    /// Its worker outlives a caller that is killed, as a commit on its way would.
    pub fn journal(&self, caller: usize, is_housekeeper: bool, machine: Machine) -> Journal {
        let (journal, worker) =
            Journal::__open_in(Self { caller, is_housekeeper, ..self.clone() }, machine);
        tokio::spawn(worker);
        journal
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

    /// Waits for a request to arrive, and draws its luck.
    async fn arrive(&self) -> Luck {
        let draw = |luck: &mut Rng| match luck.u8(..40) {
            0 => Luck::Fails,
            1 => Luck::LandsAndFails,
            2 => Luck::Late(Duration::from_millis(luck.choice([5, 300, 2_000, 90_000]).unwrap())),
            3 => Luck::Slow(luck.choice([3 * SECOND, 3 * SECOND, 25 * SECOND]).unwrap()),
            _ => Luck::Good,
        };
        let luck = self.table().luck.as_mut().map_or(Luck::Good, draw);
        if let Luck::Slow(time) = luck {
            // Its caller may give up.
            self.table().failed.push(self.caller);
            sleep(time).await;
        }
        sleep(LATENCY).await;
        luck
    }

    async fn reply<T>(&self, luck: Luck, result: T) -> Result<T, Trouble> {
        sleep(LATENCY).await;
        if matches!(luck, Luck::Good | Luck::Slow(_)) {
            return Ok(result);
        }
        self.table().failed.push(self.caller);
        Err(Trouble::Database(Cause::new(ErrorKind::Storage, "simulated")))
    }
}

#[derive(Clone, Copy)]
enum Luck {
    Good,
    Slow(Duration),
    Fails,
    LandsAndFails,
    Late(Duration),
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

    fn is_at(&self, revision: Option<i64>) -> bool {
        self.row.as_ref().map(|row| row.revision) == revision
    }

    fn replace(
        &mut self,
        from: Option<i64>,
        to: Option<Row>,
        (caller, is_housekeeper): (usize, bool),
    ) {
        if !self.is_at(from) {
            return;
        }
        if is_housekeeper {
            let in_doubt = self.row.as_ref().is_some_and(|row| row.finished.is_none());
            self.forgot_a_live_key |= in_doubt && self.key_surely_lives();
            self.lose_the_entry();
        }
        self.row = to;
        self.commits.push((caller, self.now()));
        if let Some(text) = self.key().filter(|key| self.keys.iter().all(|it| it.text != *key)) {
            self.keys.push(Key { text, epoch: self.epochs.len(), made: self.now() });
        }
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

impl journal::Database for Database {
    async fn now(&self) -> Result<Option<SystemTime>, Trouble> {
        Ok(self.clock.as_ref().map(Machine::now))
    }

    async fn load(&self, keys: &[&journal::Key]) -> Result<Vec<Option<Row>>, Trouble> {
        let luck = self.arrive().await;
        let rows = vec![self.table().row.clone(); keys.len()];
        self.reply(luck, rows).await
    }

    async fn commit(
        &self,
        Commit { changes, check, .. }: Commit<'_>,
    ) -> Result<Vec<bool>, Trouble> {
        let luck = self.arrive().await;
        let (from, to, by) =
            (changes[0].from, changes[0].to.cloned(), (self.caller, self.is_housekeeper));
        let applies = {
            let mut table = self.table();
            table.land(|late| late.is_ahead);
            let applies = table.is_at(from);
            if check.is_some_and(|check| !check(&[applies])) {
                return Err(Trouble::Checked);
            }
            let land: Box<dyn FnOnce(&mut Table) + Send> =
                Box::new(move |table| table.replace(from, to, by));
            match luck {
                Luck::Fails => {}
                // What was checked has been applied or not by now, and only its `COMMIT` is late.
                Luck::Late(_) if check.is_some() && !applies => {}
                Luck::Late(delay) => {
                    table.late.push(Late {
                        at: Instant::now() + delay,
                        is_ahead: check.is_some(),
                        land,
                    });
                }
                _ => land(&mut table),
            }
            applies
        };
        self.reply(luck, vec![applies]).await
    }

    fn has_carts(&self) -> bool {
        false
    }

    async fn list(&self, _: journal::Table, query: Query) -> Result<Vec<Listed>, Trouble> {
        let luck = self.arrive().await;
        let row = self.table().row.clone().filter(|row| is_listed(row, &query));
        let listed = row.map(|row| (crate::journal::NAME.into(), row.label, row.time));
        self.reply(luck, Vec::from_iter(listed)).await
    }
}

fn is_listed(row: &Row, query: &Query) -> bool {
    match *query {
        Query::Open => row.finished.is_none(),
        Query::Finished { before, .. } => row.finished.is_some_and(|at| at < before),
        Query::After { ref name, .. } => name.is_empty(),
    }
}
