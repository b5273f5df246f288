//! The handle that an app holds. Its methods are with the parts that they belong to.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use shopeazy_core::__private::journal::Failure;
use shopeazy_core::__private::{BoxFuture, Cause, WallClock};
use shopeazy_core::Error;

#[cfg(feature = "checkout")]
use crate::cart::rounds::Rounds;
use crate::clock::Clock;
use crate::keys::Signer;
use crate::store::{Database, Guess, Key, Row, Store};
use crate::tasks::Tasks;
use crate::waiting::Queues;

/// A record of named actions in your database, by which each happens once. Open one and clone it:
/// clones share its thread, its connections and its commits.
///
/// A name is any text of 1 to [`MAX_NAME_BYTES`](crate::MAX_NAME_BYTES) bytes without a NUL.
///
/// ```
/// use shopeazy_fake::FakeShopEazy;
/// use shopeazy_journal::Journal;
/// use storefront_client::Client;
/// use storefront_client::models::{Customer, NewOrder, OrderLine};
///
/// # #[tokio::main] async fn main() -> Result<(), shopeazy_journal::Error> {
/// let fake = FakeShopEazy::start().await;
/// let shop = Client::builder("sez_pub_test").base_url(fake.url()).build()?;
/// let journal = Journal::open("sqlite::memory:").await?;
/// let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
///
/// let first = journal.once("import-4/order-17", shop.orders().create(&input)).await?;
/// let again = journal.once("import-4/order-17", shop.orders().create(&input)).await?;
/// assert_eq!((&first.id, again.replayed()), (&again.id, true));
/// assert_eq!(fake.requests().len(), 1);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Journal {
    pub(crate) store: Arc<Store>,
    pub(crate) clock: Clock,
    pub(crate) signer: Signer,
    pub(crate) queues: Arc<Queues>,
    pub(crate) tasks: Tasks,
    #[cfg(feature = "checkout")]
    pub(crate) rounds: Arc<Rounds>,
}

impl Journal {
    pub(crate) fn new(store: Store, clock: Clock) -> Self {
        let signer = Signer::new(Arc::clone(&store.secret));
        Self {
            store: Arc::new(store),
            clock,
            signer,
            queues: Arc::default(),
            tasks: Tasks::default(),
            #[cfg(feature = "checkout")]
            rounds: Arc::default(),
        }
    }

    /// In Unix seconds.
    pub(crate) async fn now(&self) -> Result<u64, Cause> {
        Ok(self.clock.now(self.store.now().await?))
    }

    /// Gives `function` a row and the time, and commits what it leaves.
    pub(crate) async fn edit<T: Send + Sync + 'static>(
        &self,
        key: Key,
        guess: Guess,
        function: impl Fn(&mut Option<Row>, u64) -> T + Send + Sync + 'static,
    ) -> Result<T, Cause> {
        let clock = self.clock.clone();
        self.store.edit(key, guess, move |row, time| function(row, clock.now(time))).await
    }

    /// Waits for each call of `pay` that has begun to send, finishes what is queued, and closes the
    /// database, for every clone. After that their methods give [`Storage`](crate::ErrorKind::Storage),
    /// so let other calls end first. The last process to close a SQLite journal leaves it as one file.
    ///
    /// Dropping the last clone loses nothing either, but does not wait.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage) if the database fails or takes too long.
    pub async fn close(&self) -> Result<(), Error> {
        self.tasks.all_have_ended().await;
        let closed = self.store.close().await;
        closed.map_err(|cause| Failure::outside_action("closing the journal", cause))
    }

    /// A journal of a simulated world, with its worker.
    #[doc(hidden)]
    pub fn __open_in(
        database: impl Database,
        clock: impl WallClock + 'static,
    ) -> (Self, impl Future<Output = ()> + Send + 'static) {
        let (store, worker) = Store::new(database, 2, Duration::from_secs(20));
        (Self::new(store, Clock::Machine(Arc::new(clock))), worker)
    }

    /// The same journal, on a machine whose clock is this one.
    #[doc(hidden)]
    pub fn __on_machine(&self, clock: impl WallClock + 'static) -> Self {
        Self { clock: Clock::Machine(Arc::new(clock)), ..self.clone() }
    }

    /// The same journal, whose calls of `pay` go on in whatever `spawn` makes of them.
    #[doc(hidden)]
    pub fn __spawning_by(
        &self,
        spawn: impl Fn(BoxFuture<'static, ()>) + Send + Sync + 'static,
    ) -> Self {
        let mut journal = self.clone();
        journal.tasks.spawner = Arc::new(spawn);
        journal
    }

    /// How many commits it has made.
    #[doc(hidden)]
    pub fn __commits(&self) -> u64 {
        self.store.commits()
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Journal").finish_non_exhaustive()
    }
}
