//! What a person does with entries.

use std::time::Duration;

use shopeazy_core::__private::journal::Failure;
use shopeazy_core::__private::{Cause, key_life_left};
use shopeazy_core::{Conflict, Error};

use super::entry::{Entry, Progress};
use crate::format::{Record, unsigned};
use crate::journal::Journal;
use crate::lease::Leased;
use crate::name::check_name;
use crate::slot::Slot;
use crate::status::{Stage, Status};
use crate::store::{Guess, Key, Listed, OpenRows, Row, Table};

/// An action in doubt, from [`Journal::unfinished`]. Another process may still be running it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unfinished {
    name: String,
    operation: String,
    age: Duration,
}

impl Journal {
    /// The actions in doubt, oldest first, of all tenants. Some may be running now.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage).
    pub async fn unfinished(&self) -> Result<Vec<Unfinished>, Error> {
        let failed = |cause| Failure::outside_action("listing the journal", cause);
        let open = OpenRows::new(&self.store, Table::Entries, i64::MAX);
        let listed = open.all().await.map_err(failed)?;
        let now = self.now().await.map_err(failed)?;
        let describe = |Listed { name, label: operation, time }| {
            let age = Duration::from_secs(now.saturating_sub(unsigned(time)));
            Unfinished { name, operation, age }
        };
        Ok(listed.into_iter().map(describe).collect())
    }

    /// Forgets an action, **so that its name can write again**, under a new key. Use it after a person
    /// has checked what happened. Returns whether there was an action.
    ///
    /// A name of [`latest`](Self::latest) loses its version, so that any version is sent.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for a bad name, or an action in doubt
    /// whose key has not expired or that was sent in the last 15 minutes, and [`Storage`](crate::ErrorKind::Storage).
    pub async fn forget(&self, name: impl AsRef<str>) -> Result<bool, Error> {
        const OPERATION: &str = "forgetting an action";
        let failed = |cause| Failure::outside_action(OPERATION, cause);
        check_name(name.as_ref()).map_err(failed)?;
        let key = Key::new(Table::Entries, name.as_ref());
        let forgotten = self.edit(key, Guess::None, forget).await.map_err(failed)?;
        forgotten.map_err(|cause| Failure::new(OPERATION, cause).judge(true))
    }

    /// What the journal knows of a name of [`once`](Self::once) or [`latest`](Self::latest). `None` if
    /// it has done nothing. A cart is not among these: `cart_status` tells of that.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for a bad name, and
    /// [`Storage`](crate::ErrorKind::Storage).
    pub async fn status(&self, name: impl AsRef<str>) -> Result<Option<Status>, Error> {
        let (name, failed) =
            (name.as_ref(), |cause| Failure::outside_action("reading a status", cause));
        check_name(name).map_err(failed)?;
        let mut slot = Slot::<Entry>::new(self, name);
        let (entry, now) = (slot.read().await.map_err(failed)?, slot.seen_at);
        Ok(entry.status(name, now))
    }

    /// Says that an action in doubt did happen, as a person has found. From then on `once` gives
    /// [`Changed`](crate::Conflict::Changed), and sends nothing. One that is done stays as it is.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for a bad or unknown name, or while a
    /// call is running, and [`Storage`](crate::ErrorKind::Storage).
    pub async fn mark_done(&self, name: impl AsRef<str>) -> Result<(), Error> {
        let (name, failed) =
            (name.as_ref(), |cause| Failure::outside_action("marking an action", cause));
        check_name(name).map_err(failed)?;
        let mark = |entry: &mut Entry, now| {
            if entry.live_action().is_none() {
                return Err(Cause::invalid_request("the journal has no action of this name"));
            }
            if let Some(action) = entry.action.as_mut().filter(|action| action.doubt().is_some()) {
                entry.senders.check_idle(now)?;
                action.progress = Progress::Done(None);
            }
            Ok(())
        };
        Slot::new(self, name).update(mark).await.map_err(failed)
    }
}

impl Entry {
    fn status(&self, name: &str, now: u64) -> Option<Status> {
        let age = |since| Duration::from_secs(now.saturating_sub(since));
        let version = self.highest_version();
        let Some(action) = self.live_action() else {
            // Only a version is left, and it still holds back lower ones.
            let age = age(self.finished.unwrap_or(now));
            return version
                .map(|_| Status { version, ..Status::new(name, Stage::VersionOnly, age) });
        };
        let (stage, last_response) = match &action.progress {
            Progress::Done(success) => {
                (Stage::Done, success.as_ref().map(|it| it.response.summary()))
            }
            Progress::NotDone(doubt) if self.senders.is_busy(now) => {
                (Stage::Running, doubt.last_response.clone())
            }
            Progress::NotDone(doubt) => (Stage::InDoubt, doubt.last_response.clone()),
        };
        Some(Status {
            version,
            last_response,
            time_in_state: age(self.finished.unwrap_or(action.first_sent)),
            ..Status::new(name, stage, age(action.first_sent))
        })
    }

    /// A request that lands after its name is forgotten would write beside the next one.
    fn check_quiet(mut self, now: u64) -> Result<(), Cause> {
        self.senders.check_idle(now)?;
        self.end_lapsed_turn(now);
        if self.doubt_mut().is_some_and(|doubt| doubt.may_still_land(now)) {
            let why = "a request left in the last 15 minutes, and may still land";
            return Err(Cause::conflict(Conflict::InDoubt, why));
        }
        Ok(())
    }
}

/// This works on the bare row, so that a damaged entry can be forgotten too. A name with no row gets a new
/// key as well, since the journal may have lost the row.
fn forget(row: &mut Option<Row>, now: u64) -> Result<bool, Cause> {
    row.iter().try_for_each(|row| check_forgettable(row, now))?;
    let (senders, forgotten, had_action) = match row.as_ref().map(Entry::from_row).transpose() {
        Ok(entry) => {
            let entry = entry.unwrap_or_default();
            entry.clone().check_quiet(now)?;
            (entry.senders.clone(), entry.forgotten, entry.live_action().is_some())
        }
        // Its count is lost, and the time is higher than any count.
        Err(_) => (Default::default(), now, true),
    };
    let forgotten = forgotten.wrapping_add(1);
    *row = Some(Entry { forgotten, senders, finished: Some(now), ..Entry::default() }.to_row()?);
    Ok(had_action)
}

/// While its key lives, an entry in doubt is all that prevents a second write.
fn check_forgettable(row: &Row, now: u64) -> Result<(), Cause> {
    let life_left = key_life_left(unsigned(row.time), now);
    if row.finished.is_some() || life_left.is_ok_and(|left| left.is_zero()) {
        return Ok(());
    }
    let why =
        "the entry is in doubt and its key has not expired, so forgetting it could write twice";
    Err(Cause::conflict(Conflict::InDoubt, why))
}

impl Unfinished {
    /// The name that it was given in [`Journal::once`] or [`Journal::latest`].
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The action's operation, such as `orders.pay`.
    pub fn operation(&self) -> &str {
        &self.operation
    }

    /// The time since its key was first sent. After 23 hours it can no longer be finished.
    pub fn age(&self) -> Duration {
        self.age
    }
}
