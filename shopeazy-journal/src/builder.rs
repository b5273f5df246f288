//! Opening a journal with other settings than the defaults.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use shopeazy_core::__private::journal::Failure;
use shopeazy_core::__private::{Cause, SystemClock};
use shopeazy_core::Error;

use crate::clock::Clock;
use crate::journal::Journal;
use crate::migration;
use crate::store::{self, Settings};

const MOST_CONNECTIONS: usize = 100;
const TIMEOUTS: std::ops::RangeInclusive<Duration> =
    Duration::from_millis(10)..=Duration::from_hours(1);

/// The settings of a journal, from [`Journal::builder`].
///
/// ```
/// use std::time::Duration;
///
/// use shopeazy_journal::Journal;
///
/// # #[tokio::main] async fn main() -> Result<(), shopeazy_journal::Error> {
/// let journal = Journal::builder("sqlite::memory:").timeout(Duration::from_secs(5)).open().await?;
/// assert!(journal.unfinished().await?.is_empty());
/// journal.close().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use = "a builder does nothing until it is opened"]
pub struct JournalBuilder {
    url: String,
    settings: Settings,
    clock: Clock,
}

impl Journal {
    /// Opens `sqlite://shop.db` or `postgres://user:password@host/database`, and creates the file
    /// and the tables if they are missing. It [migrates](Self::migrate) those of an earlier release. Any number of
    /// processes may do so at once.
    ///
    /// With `sqlite://shop.db?mode=rw` the file must exist, so a volume that is not mounted is noticed.
    ///
    /// `sqlite::memory:` is for tests: it ends with the process. In a browser the URL is
    /// `indexeddb://shop`, and the tabs of one site share that journal.
    ///
    /// # Errors
    ///
    /// [`InvalidConfig`](crate::ErrorKind::InvalidConfig) for a bad URL, or one whose feature is
    /// off. [`Storage`](crate::ErrorKind::Storage) if the database cannot be used or has a newer
    /// schema. It is then left as it was. No error shows a password or a parameter's value.
    pub async fn open(url: impl AsRef<str>) -> Result<Self, Error> {
        Self::builder(url).open().await
    }

    /// Begins to [open](Self::open) a journal with other settings than the defaults.
    pub fn builder(url: impl AsRef<str>) -> JournalBuilder {
        let settings = Settings {
            connections: 4,
            timeout: Duration::from_secs(20),
            may_create: true,
            upgrade: Some(migration::from_version_1),
        };
        JournalBuilder {
            url: url.as_ref().to_owned(),
            settings,
            clock: Clock::Machine(Arc::new(SystemClock)),
        }
    }

    /// Brings a journal of 0.1 or 0.2 to this release's format. It creates none, and leaves one that
    /// is up to date as it is. [`open`](Self::open) does this too, if its role owns the tables.
    ///
    /// The tables change in one transaction, which is brief for 0.2. The carts are then indexed by
    /// their orders, in small steps. This method waits for those, and `open` leaves them to a task.
    ///
    /// Afterwards an older replica fails and sends nothing. **There is no way back but a backup.**
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub async fn migrate(url: impl AsRef<str>) -> Result<(), Error> {
        let mut builder = Self::builder(url);
        builder.settings.may_create = false;
        let journal = builder.open().await?;
        let filled = journal.fill_index().await;
        filled.map_err(|cause| Failure::outside_action("indexing the orders", cause))?;
        journal.close().await
    }

    /// The SQL that creates a new journal in this kind of database, for a team that runs its own
    /// migrations. It is safe to run again. It does not upgrade the tables of an earlier release: use
    /// [`migrate`](Self::migrate) for those. Nothing is opened.
    ///
    /// # Errors
    ///
    /// [`InvalidConfig`](crate::ErrorKind::InvalidConfig) for a URL of another kind.
    pub fn schema_sql(url: impl AsRef<str>) -> Result<String, Error> {
        store::schema_sql(url.as_ref())
            .map_err(|cause| Failure::outside_action("writing the journal's schema", cause))
    }
}

impl JournalBuilder {
    /// The most connections to PostgreSQL, from 1 to 100. The default is 4. One makes the shared
    /// commits, and the others are opened when a list or a locked row needs them. SQLite has one.
    pub fn connections(mut self, most: usize) -> Self {
        self.settings.connections = most;
        self
    }

    /// How long any one operation waits for the database, from 10 ms to an hour. The default is 20
    /// seconds. A connection that is silent for so long is replaced.
    pub fn timeout(mut self, per_operation: Duration) -> Self {
        self.settings.timeout = per_operation;
        self
    }

    /// With `false`, no file or table is created or migrated, and opening fails if one has to be.
    /// See [`Journal::schema_sql`] and [`Journal::migrate`].
    pub fn create_tables(mut self, create: bool) -> Self {
        self.settings.may_create = create;
        self.settings.upgrade = create.then_some(migration::from_version_1);
        self
    }

    /// For tests: the journal tells all ages by this clock, and not by the database's or the
    /// machine's. With the fake's, a test passes a quiet period or a day without waiting.
    pub fn clock(mut self, now: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        self.clock = Clock::Given(Arc::new(now));
        self
    }

    /// Opens the journal.
    ///
    /// # Errors
    ///
    /// As for [`Journal::open`], and [`InvalidConfig`](crate::ErrorKind::InvalidConfig) for a
    /// setting that is out of range.
    pub async fn open(self) -> Result<Journal, Error> {
        let failed = |cause| Failure::outside_action("opening the journal", cause);
        self.check().map_err(|why| failed(Cause::invalid_config(why)))?;
        let store = store::open(&self.url, self.settings).await.map_err(failed)?;
        let journal = Journal::new(store, self.clock);
        journal.begin_to_fill_index().await;
        Ok(journal)
    }

    fn check(&self) -> Result<(), String> {
        if !(1..=MOST_CONNECTIONS).contains(&self.settings.connections) {
            return Err(format!("`connections` must be from 1 to {MOST_CONNECTIONS}"));
        }
        if !TIMEOUTS.contains(&self.settings.timeout) {
            return Err("`timeout` must be from 10 ms to an hour".into());
        }
        Ok(())
    }
}

/// The URL may hold a password.
impl fmt::Debug for JournalBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JournalBuilder").field("settings", &self.settings).finish_non_exhaustive()
    }
}
