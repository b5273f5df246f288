//! A journal's store for one name, in memory. Its work takes time, and can fail before or after it
//! takes effect.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use fastrand::Rng;
use shopeazy_core::__private::Cause;
use shopeazy_core::ErrorKind;
use shopeazy_journal::__private::{Listed, Row, Store, Stored};
use tokio::time::{Instant, sleep};

use crate::world::HOUR;

/// Each way.
const LATENCY: Duration = Duration::from_millis(1);

#[derive(Clone)]
pub struct Database(Arc<Mutex<Table>>);

pub struct Table {
    pub row: Option<Row>,
    /// The key of each entry that was ever made, with its epoch.
    pub keys: Vec<(String, u32)>,
    /// Goes up when `forget` or `prune` lets the name run again.
    pub epoch: u32,
    pub forgot_a_live_key: bool,
    last_made: Instant,
    /// `None` once the database has stopped failing.
    pub luck: Option<Rng>,
}

/// The view of `forget` and `prune`, whose deletions start a new epoch.
pub struct Housekeeper(pub Database);

impl Database {
    pub fn new(luck: Rng) -> Self {
        let (keys, last_made, luck) = (Vec::new(), Instant::now(), Some(luck));
        let table = Table { row: None, keys, epoch: 0, forgot_a_live_key: false, last_made, luck };
        Self(Arc::new(Mutex::new(table)))
    }

    pub fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap()
    }

    fn run<'a, T: Send>(&'a self, work: impl FnOnce(&mut Table) -> T + Send + 'a) -> Stored<'a, T> {
        Box::pin(async move {
            let luck = self.table().luck.as_mut().map(|luck| luck.u8(..24));
            sleep(LATENCY).await;
            let result = (luck != Some(0)).then(|| work(&mut self.table()));
            sleep(LATENCY).await;
            result.filter(|_| luck != Some(1)).ok_or(Cause::new(ErrorKind::Storage, "simulated"))
        })
    }
}

impl Table {
    /// The latest entry's, by the true time and with room for wrong clocks.
    pub fn key_surely_lives(&self) -> bool {
        self.last_made.elapsed() < 22 * HOUR
    }

    fn delete_if(&mut self, test: impl FnOnce(&mut Row) -> bool) -> bool {
        self.row.take_if(test).is_some()
    }
}

impl Store for Database {
    fn load<'a>(&'a self, _: &'a str) -> Stored<'a, Option<Row>> {
        self.run(|table| table.row.clone())
    }

    fn put<'a>(&'a self, _: &'a str, revision: Option<i64>, row: &'a Row) -> Stored<'a, bool> {
        self.run(move |table| {
            let is_current = table.row.as_ref().map(|row| row.revision) == revision;
            if is_current {
                if revision.is_none() {
                    let key = row.details.split('"').nth(3).unwrap();
                    table.keys.push((key.to_owned(), table.epoch));
                    table.last_made = Instant::now();
                }
                table.row = Some(row.clone());
            }
            is_current
        })
    }

    fn delete<'a>(&'a self, _: &'a str, revision: i64) -> Stored<'a, bool> {
        self.run(move |table| table.delete_if(|row| row.revision == revision))
    }

    fn unfinished(&self) -> Stored<'_, Vec<Listed>> {
        self.run(|table| {
            let rows = table.row.iter().filter(|row| row.finished.is_none());
            rows.map(|row| (crate::journal::NAME.into(), row.operation.clone(), row.first_sent))
                .collect()
        })
    }

    fn prune_some(&self, before: i64) -> Stored<'_, u64> {
        self.run(move |table| {
            let pruned = table.delete_if(|row| row.finished.is_some_and(|at| at < before));
            table.epoch += u32::from(pruned);
            pruned.into()
        })
    }
}

impl Store for Housekeeper {
    fn load<'a>(&'a self, name: &'a str) -> Stored<'a, Option<Row>> {
        self.0.load(name)
    }

    fn put<'a>(&'a self, name: &'a str, revision: Option<i64>, row: &'a Row) -> Stored<'a, bool> {
        self.0.put(name, revision, row)
    }

    fn delete<'a>(&'a self, _: &'a str, revision: i64) -> Stored<'a, bool> {
        self.0.run(move |table| {
            let in_doubt = table.row.as_ref().is_some_and(|row| row.finished.is_none());
            let forgotten = table.delete_if(|row| row.revision == revision);
            table.forgot_a_live_key |= forgotten && in_doubt && table.key_surely_lives();
            table.epoch += u32::from(forgotten);
            forgotten
        })
    }

    fn unfinished(&self) -> Stored<'_, Vec<Listed>> {
        self.0.unfinished()
    }

    fn prune_some(&self, before: i64) -> Stored<'_, u64> {
        self.0.prune_some(before)
    }
}
