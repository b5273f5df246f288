//! The task that takes every cart to its end.

mod pace;
mod watcher;

use std::fmt;
use std::future::{pending, ready};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::RemoteHandle;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};
use shopeazy_core::__private::journal::Failure;
use shopeazy_core::__private::sleep;
use shopeazy_core::Error;
use storefront_client::Client;
use tokio::sync::mpsc::unbounded_channel;

use self::watcher::{CARTS_AT_ONCE, Watcher, in_task, will_try_again};
use super::event::Event;
use super::lookup::AppFunction;
use super::payments::Payments;
use crate::clock::Clock;
use crate::store::Listed;

/// The limits of the time between two lists of what is due, which is a quarter of the quiet period.
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Finds out how carts ended, and tells the app until it acknowledges. From [`Payments::recovery`].
///
/// **It only reads.** It looks a watched order up within 30 seconds, then ever less often, and always
/// when [`quiet`](Payments::quiet) or [`open_for`](Payments::open_for) has run out. An event that is not
/// acknowledged comes again after five minutes, or `quiet` if that is less.
#[must_use = "recovery does nothing until `next` is awaited"]
pub struct Recovery {
    watcher: Arc<Watcher>,
    /// From the first call of `next`.
    running: Option<Running>,
}

struct Running {
    /// All work under way is kept here, so that dropping a call of `next` loses none.
    events: BoxStream<'static, Event>,
    _lookups: RemoteHandle<()>,
}

impl Payments {
    /// Recovery for the carts of this store. Run one in each replica, as a task of its own.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// use shopeazy_fake::{FakeShopEazy, look_up};
    /// use shopeazy_journal::{Event, Journal, Outcome};
    /// use storefront_client::Client;
    /// use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), shopeazy_journal::Error> {
    /// let fake = FakeShopEazy::start().await;
    /// fake.use_payment_pages(true);
    /// let shop = Client::builder("sez_pub_test").base_url(fake.url()).build()?;
    /// let payments = Journal::builder("sqlite::memory:").clock(fake.clock()).open().await?.payments(look_up);
    /// let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
    ///
    /// // The shopper pays on the provider's page, and never comes back.
    /// let outcome = payments.checkout(&shop, "cart-17").pay(&input, &PayOrder::new()).await?;
    /// assert!(matches!(outcome, Outcome::Started(_)));
    /// fake.complete_page("order_1");
    ///
    /// fake.advance_clock(Duration::from_mins(1));
    /// let event = payments.recovery(&shop).next().await;
    /// assert!(matches!(&event, Event::Paid(paid) if paid.input() == &input));
    /// event.acknowledge().await?;
    /// # Ok(()) }
    /// ```
    pub fn recovery(&self, shop: &Client) -> Recovery {
        let shop = shop.clone();
        self.recovery_by(move |_| ready(Ok::<_, String>(shop.clone())))
    }

    /// Recovery for many stores. `client_for` is given a cart's name, and gives its store's client.
    ///
    /// If it fails, or takes over ten seconds, that is logged and the cart is tried later. After a day
    /// of that, the cart needs review.
    pub fn recovery_by<Found, Failed>(
        &self,
        client_for: impl Fn(String) -> Found + Send + Sync + 'static,
    ) -> Recovery
    where
        Found: Future<Output = Result<Client, Failed>> + Send + 'static,
        Failed: fmt::Display,
    {
        Recovery {
            watcher: Arc::new(Watcher::new(self, AppFunction::new(client_for))),
            running: None,
        }
    }
}

impl Recovery {
    /// Waits for the next event. It logs and outlives any failure, and is cancel-safe.
    ///
    /// The first call starts the lookups. They run in tasks of their own until this is dropped, so a
    /// slow handler holds up none.
    pub async fn next(&mut self) -> Event {
        let running = self.running.get_or_insert_with(|| Running::start(&self.watcher));
        match running.events.next().await {
            Some(event) => event,
            None => pending().await,
        }
    }

    /// Makes the lookups that are due now, and gives the events. For a test, or a job that runs on a
    /// schedule. If it is dropped, the events that it had come again later.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage) if the carts cannot be listed.
    pub async fn pass(&mut self) -> Result<Vec<Event>, Error> {
        let watcher = &self.watcher;
        let due = watcher
            .due()
            .await
            .map_err(|cause| Failure::outside_action("listing the carts", cause))?;
        let with_events = due.iter().filter(|row| Watcher::has_events(row));
        let mut names = Vec::from_iter(with_events.map(|row| row.name.clone()));
        names.extend(Arc::clone(watcher).watch(stream::iter(due)).collect::<Vec<_>>().await);
        names.sort();
        names.dedup();
        let take = |name| async move { watcher.take_events(watcher.find(name).await).await };
        Ok(stream::iter(names).map(take).buffered(CARTS_AT_ONCE).concat().await)
    }
}

impl Running {
    fn start(watcher: &Arc<Watcher>) -> Self {
        let (looked_up, mut newly_due) = unbounded_channel();
        let lookups = Arc::clone(watcher).watch(due_for_ever(watcher)).for_each(move |name| {
            let _ = looked_up.send(name);
            ready(())
        });
        // Events have a list of their own, so that they do not wait behind the lookups.
        let listed =
            due_for_ever(watcher).filter(|row| ready(Watcher::has_events(row))).map(|row| row.name);
        let names =
            stream::select(listed, stream::poll_fn(move |context| newly_due.poll_recv(context)));
        let (finder, taker) = (Arc::clone(watcher), Arc::clone(watcher));
        let found = names.map(move |name| {
            let watcher = Arc::clone(&finder);
            in_task(async move { watcher.find(name).await })
        });
        // One cart at a time, and only when the app asks, so that an event is fresh when it is given.
        let events = found.buffer_unordered(CARTS_AT_ONCE).then(move |found| {
            let watcher = Arc::clone(&taker);
            async move { watcher.take_events(found).await }
        });
        Self { events: events.flat_map(stream::iter).boxed(), _lookups: in_task(lookups) }
    }
}

/// The carts that are due, and after a pause those that are due then.
fn due_for_ever(watcher: &Arc<Watcher>) -> impl Stream<Item = Listed> + Send + use<> {
    let pause = match watcher.payments.journal.clock {
        Clock::Machine(_) => Duration::from_secs(watcher.payments.timing.quiet) / 4,
        Clock::Given(_) => SHORTEST_PAUSE,
    };
    let pauses = stream::iter([Duration::ZERO])
        .chain(stream::repeat(pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE)));
    let watcher = Arc::clone(watcher);
    let lists = pauses.then(move |pause| {
        let watcher = Arc::clone(&watcher);
        async move {
            sleep(pause).await;
            watcher.due().await.inspect_err(will_try_again).unwrap_or_default()
        }
    });
    lists.flat_map(stream::iter)
}

impl fmt::Debug for Recovery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recovery").field("payments", &self.watcher.payments).finish_non_exhaustive()
    }
}
