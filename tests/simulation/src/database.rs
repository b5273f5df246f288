//! A journal's database for one name, in memory. Its work takes time, can fail before or after it
//! takes effect, and can fail and yet land late. It can also lose its last commits.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use shopeazy_core::__private::{Cause, WallClock};
use shopeazy_core::ErrorKind;
use shopeazy_journal::__private::{self as journal, Commit, DatabaseError, Listed, Query, Row};
use shopeazy_journal::Journal;
use tokio::time::{Instant, sleep};

use crate::world::{Machine, SECOND};

pub const NAME: &str = "cart-17";
/// Each way.
const LATENCY: Duration = Duration::from_millis(1);

/// One caller's connection.
#[derive(Clone)]
pub struct Database {
    table: Arc<Mutex<Table>>,
    /// As PostgreSQL has, and SQLite has not.
    clock: Option<Machine>,
    caller: usize,
}

pub struct Table {
    kind: journal::Table,
    pub row: Option<Row>,
    pub commits: Vec<Landed>,
    /// Who read the row, and when.
    pub reads: Vec<(usize, Duration)>,
    /// When it lost commits.
    pub losses: Vec<Duration>,
    /// Each caller that was told of a failure, or may have given up.
    pub failed: Vec<usize>,
    /// Those whose process is gone, so that nothing more of theirs arrives.
    pub killed: Vec<usize>,
    /// `None` once the database has stopped failing.
    pub luck: Option<Rng>,
    pub is_next_slow: bool,
    late: Vec<Late>,
    started: Instant,
}

pub struct Landed {
    pub by: usize,
    pub issued: Duration,
    pub at: Duration,
    pub before: Option<Row>,
    pub after: Option<Row>,
}

/// A commit on its way.
struct Late {
    by: usize,
    issued: Duration,
    at: Duration,
    from: Option<i64>,
    to: Option<Row>,
}

#[derive(Clone, Copy)]
enum Luck {
    Good,
    Slow(Duration),
    Fails,
    LandsAndFails,
    Late(Duration),
}

impl Database {
    pub fn new(kind: journal::Table, luck: Rng, clock: Option<Machine>) -> Self {
        let (commits, reads, losses, failed, killed, late) = Default::default();
        let (luck, started) = (Some(luck), Instant::now());
        let table = Table {
            kind,
            row: None,
            commits,
            reads,
            losses,
            failed,
            killed,
            luck,
            is_next_slow: false,
            late,
            started,
        };
        Self { table: Arc::new(Mutex::new(table)), clock, caller: 0 }
    }

    /// Its worker outlives a caller that is killed, as a commit on its way would.
    pub fn journal(&self, caller: usize, machine: Machine) -> Journal {
        let (journal, worker) = Journal::__open_in(Self { caller, ..self.clone() }, machine);
        tokio::spawn(worker);
        journal
    }

    pub fn has_clock(&self) -> bool {
        self.clock.is_some()
    }

    /// The table, once the late changes that are due have landed.
    pub fn table(&self) -> MutexGuard<'_, Table> {
        let mut table = self.table.lock().unwrap_or_else(PoisonError::into_inner);
        let now = table.now();
        let mut due = Vec::from_iter(table.late.extract_if(.., |late| late.at <= now));
        due.sort_by_key(|late| late.at);
        due.into_iter().for_each(|late| table.land(late));
        table
    }

    /// Waits for a request to arrive, and draws its luck.
    async fn arrive(&self) -> Luck {
        let draw = |luck: &mut Rng| match luck.u8(..60) {
            0 => Luck::Fails,
            1 => Luck::LandsAndFails,
            2 => Luck::Late(Duration::from_millis(luck.choice([5, 300, 2_000, 90_000]).unwrap())),
            3 => Luck::Slow(luck.choice([3 * SECOND, 7 * SECOND, 25 * SECOND]).unwrap()),
            _ => Luck::Good,
        };
        let luck = {
            let mut table = self.table();
            match std::mem::take(&mut table.is_next_slow) {
                _ if table.killed.contains(&self.caller) => Luck::Fails,
                true => Luck::Slow(3 * SECOND),
                false => table.luck.as_mut().map_or(Luck::Good, draw),
            }
        };
        if let Luck::Slow(time) = luck {
            self.table().failed.push(self.caller);
            sleep(time).await;
        }
        sleep(LATENCY).await;
        luck
    }

    async fn reply<T>(&self, luck: Luck, result: T) -> Result<T, DatabaseError> {
        sleep(LATENCY).await;
        if matches!(luck, Luck::Good | Luck::Slow(_)) {
            return Ok(result);
        }
        self.table().failed.push(self.caller);
        Err(DatabaseError::Unavailable(Cause::new(ErrorKind::Storage, "simulated")))
    }
}

impl Table {
    /// As a failover to a replica that was so many commits behind does.
    pub fn lose_commits(&mut self, count: usize) {
        if let Some(first) = self.commits.get(self.commits.len().saturating_sub(count)) {
            self.row = first.before.clone();
            self.late.clear();
            self.losses.push(self.now());
        }
    }

    pub fn has_lost_since(&self, time: Duration) -> bool {
        self.losses.last().is_some_and(|at| *at >= time)
    }

    /// Behind the journal's back.
    pub fn rewrite(&mut self, old: &str, new: &str) {
        self.row.iter_mut().for_each(|row| row.details = row.details.replace(old, new).into());
    }

    pub fn commits_by(&self, caller: usize) -> impl DoubleEndedIterator<Item = &Landed> {
        self.commits.iter().filter(move |commit| commit.by == caller)
    }

    /// Prints these lines and its own, in the order of their times.
    pub fn print(&self, mut lines: Vec<(Duration, String)>) {
        let label =
            |it: &Landed| it.after.as_ref().map_or("nothing".into(), |row| row.label.clone());
        let changes = self.commits.iter().filter(|it| it.before.is_none() || !is_renewal(it));
        lines.extend(changes.map(|it| (it.at, format!("caller {} commits {}", it.by, label(it)))));
        lines.extend(self.losses.iter().map(|at| (*at, "COMMITS ARE LOST".into())));
        lines.sort_by_key(|(at, _)| *at);
        lines.iter().for_each(|(at, line)| println!("{at:>12.3?} {line}"));
        self.row.iter().for_each(|row| println!("the row holds {}", row.details));
    }

    pub fn now(&self) -> Duration {
        self.started.elapsed()
    }

    fn is_at(&self, revision: Option<i64>) -> bool {
        self.row.as_ref().map(|row| row.revision) == revision
    }

    fn land(&mut self, Late { by, issued, at, from, to }: Late) {
        if self.is_at(from) {
            let before = std::mem::replace(&mut self.row, to.clone());
            self.commits.push(Landed { by, issued, at, before, after: to });
        }
    }
}

impl Landed {
    pub fn leaves_a_lease(&self) -> bool {
        self.after.as_ref().is_some_and(|row| !row.details.contains(r#""lease":null"#))
    }
}

/// Only numbers have changed, which a timeline can do without.
fn is_renewal(commit: &Landed) -> bool {
    let words =
        |row: &Option<Row>| row.as_ref().map(|row| row.details.replace(char::is_numeric, ""));
    commit.leaves_a_lease() && words(&commit.before) == words(&commit.after)
}

impl journal::Database for Database {
    async fn now(&self) -> Result<Option<SystemTime>, DatabaseError> {
        Ok(self.clock.as_ref().map(Machine::now))
    }

    async fn load(&self, keys: &[&journal::Key]) -> Result<Vec<Option<Row>>, DatabaseError> {
        let luck = self.arrive().await;
        let rows = {
            let mut table = self.table();
            let read = (self.caller, table.now());
            table.reads.extend(matches!(luck, Luck::Good | Luck::Slow(_)).then_some(read));
            let is_ours = |key: &journal::Key| key.table == table.kind && &*key.name == NAME;
            keys.iter().map(|key| table.row.clone().filter(|_| is_ours(key))).collect()
        };
        self.reply(luck, rows).await
    }

    async fn commit(&self, Commit { changes, .. }: Commit<'_>) -> Result<Vec<bool>, DatabaseError> {
        let issued = self.table().now();
        let (luck, change) = (self.arrive().await, &changes[0]);
        let applies = {
            let mut table = self.table();
            let (applies, at) = (table.is_at(change.from), table.now());
            let late =
                Late { by: self.caller, issued, at, from: change.from, to: change.to.cloned() };
            match luck {
                Luck::Fails => {}
                Luck::Late(delay) => table.late.push(Late { at: at + delay, ..late }),
                _ => table.land(late),
            }
            applies
        };
        self.reply(luck, vec![applies]).await
    }

    async fn list(&self, of: journal::Table, query: Query) -> Result<Vec<Listed>, DatabaseError> {
        let luck = self.arrive().await;
        let row = {
            let table = self.table();
            table.row.clone().filter(|row| of == table.kind && is_listed(row, &query))
        };
        let listed = row.map(|row| Listed { name: NAME.into(), label: row.label, time: row.time });
        self.reply(luck, Vec::from_iter(listed)).await
    }

    fn secret(&self) -> &str {
        "the simulation's secret"
    }
}

fn is_listed(row: &Row, query: &Query) -> bool {
    match *query {
        Query::Open { until, .. } => row.finished.is_none() && row.time <= until,
        Query::WithOrder { .. } => true,
        Query::Finished { before, .. } => row.finished.is_some_and(|at| at < before),
        Query::After { ref name, .. } => name.is_empty(),
    }
}
