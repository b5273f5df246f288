//! A journal's database for one name and one cart, in memory. Its work takes time, can fail before or after it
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

pub const CART: &str = "cart-17";
pub const ENTRY: &str = "cart-17/pay";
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
    cart: Option<Row>,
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
    pub is_next_slow: bool,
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
            cart: None,
            keys: Vec::new(),
            epochs: Vec::new(),
            commits: Vec::new(),
            failed: Vec::new(),
            forgot_a_live_key: false,
            luck: Some(luck),
            is_next_slow: false,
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
        let luck = if std::mem::take(&mut self.table().is_next_slow) {
            Luck::Slow(3 * SECOND)
        } else {
            luck
        };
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

    /// Behind the journal's back.
    pub fn rewrite_the_cart(&mut self, old: &str, new: &str) {
        self.cart.iter_mut().for_each(|row| row.details = row.details.replace(old, new).into());
    }

    pub fn lose_the_entry(&mut self) {
        self.row = None;
        self.epochs.push(self.now());
    }

    /// Prints these lines and its own, in the order of their times.
    pub fn print(&self, mut lines: Vec<(Duration, String)>) {
        lines.extend(self.commits.iter().map(|(by, at)| (*at, format!("caller {by} commits"))));
        lines.extend(self.epochs.iter().map(|at| (*at, "the entry is lost".into())));
        lines.sort_by_key(|(at, _)| *at);
        lines.iter().for_each(|(at, line)| println!("{at:>12.3?} {line}"));
    }

    fn of(&self, table: journal::Table) -> &Option<Row> {
        match table {
            journal::Table::Entries => &self.row,
            journal::Table::Carts => &self.cart,
        }
    }

    fn is_at(&self, table: journal::Table, revision: Option<i64>) -> bool {
        self.of(table).as_ref().map(|row| row.revision) == revision
    }

    fn replace(
        &mut self,
        table: journal::Table,
        (from, to): (Option<i64>, Option<Row>),
        (caller, is_housekeeper): (usize, bool),
    ) {
        if !self.is_at(table, from) {
            return;
        }
        if table == journal::Table::Carts {
            self.cart = to;
            return self.commits.push((caller, self.now()));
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
        let rows = keys.iter().map(|key| self.table().of(key.table).clone()).collect();
        self.reply(luck, rows).await
    }

    async fn commit(
        &self,
        Commit { changes, check, .. }: Commit<'_>,
    ) -> Result<Vec<bool>, Trouble> {
        let luck = self.arrive().await;
        let owned =
            Vec::from_iter(changes.iter().map(|it| (it.key.table, it.from, it.to.cloned())));
        let by = (self.caller, self.is_housekeeper);
        let applies = {
            let mut table = self.table();
            table.land(|late| late.is_ahead);
            let applies = Vec::from_iter(owned.iter().map(|(of, from, _)| table.is_at(*of, *from)));
            if check.is_some_and(|check| !check(&applies)) {
                return Err(Trouble::Checked);
            }
            let land: Box<dyn FnOnce(&mut Table) + Send> = Box::new(move |table| {
                owned.into_iter().for_each(|(of, from, to)| table.replace(of, (from, to), by));
            });
            match luck {
                Luck::Fails => {}
                // What was checked has been applied or not by now, and only its `COMMIT` is late.
                Luck::Late(_) if check.is_some() && !applies[0] => {}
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
        self.reply(luck, applies).await
    }

    async fn list(&self, table: journal::Table, query: Query) -> Result<Vec<Listed>, Trouble> {
        let luck = self.arrive().await;
        let row = self.table().of(table).clone().filter(|row| is_listed(row, &query));
        let name = if table == journal::Table::Carts { CART } else { ENTRY };
        let listed = row.map(|row| (name.into(), row.label, row.time));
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
