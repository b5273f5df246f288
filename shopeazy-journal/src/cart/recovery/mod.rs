//! The task that takes every cart to its end.

mod due_cart;
mod handlers;
mod lanes;
mod pace;
mod scanner;
mod task;

use std::fmt;
use std::future::{pending, ready};
use std::sync::Arc;

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};
use shopeazy_core::__private::journal::Failure;
use shopeazy_core::Error;
use storefront_client::Client;
use tokio::sync::mpsc;

use self::due_cart::DueCart;
use self::lanes::{CARTS_AT_ONCE, Lane, Lanes, Worked};
use self::scanner::Scanner;
use self::task::in_task;
use super::app_function::AppFunction;
use super::event::Event;
use super::payments::Payments;

/// At once. Each is a task, which takes far more memory than its row.
const JOBS_IN_A_PASS: usize = 1024;

/// Finds out how carts ended, and tells the app until it acknowledges. From [`Payments::recovery`].
///
/// **It only reads.** It looks a watched order up within 30 seconds, and then after pauses as long as
/// the payment's age. It always looks when [`quiet`](Payments::quiet) or
/// [`open_for`](Payments::open_for) has run out. An event that is not acknowledged comes again after
/// five minutes, or after `quiet` if that is less.
///
/// Replicas share the work, and each keeps to [`lookups_per_second`](Payments::lookups_per_second).
#[must_use = "recovery does nothing until it is run"]
pub struct Recovery {
    lanes: Arc<Lanes>,
    /// From the first call of `next`. It holds all work under way, so dropping such a call loses none.
    events: Option<BoxStream<'static, Event>>,
}

impl Payments {
    /// Recovery for the carts of this store. [`run`](Recovery::run) one in each replica.
    pub fn recovery(&self, shop: &Client) -> Recovery {
        let shop = shop.clone();
        self.recovery_by(move |_| ready(Ok::<_, String>(shop.clone())))
    }

    /// Recovery for many stores. `client_for` is given a cart's name, and gives its store's client.
    ///
    /// If it fails, panics or takes over ten seconds, that is logged, and the cart is tried again ever
    /// less often. After a day of that, the cart needs review. No store holds up another.
    pub fn recovery_by<Found, Failed>(
        &self,
        client_for: impl Fn(String) -> Found + Send + Sync + 'static,
    ) -> Recovery
    where
        Found: Future<Output = Result<Client, Failed>> + Send + 'static,
        Failed: fmt::Display,
    {
        Recovery { lanes: Arc::new(Lanes::new(self, AppFunction::new(client_for))), events: None }
    }
}

impl Recovery {
    /// Gives each event to `handler`, for ever. This is the one place in which an app records a sale.
    ///
    /// `Ok` acknowledges the event. An error, a panic or five minutes without a result is logged, and
    /// the event comes again. Each cart's events are handled in a task of their own, so none holds up
    /// another cart.
    ///
    /// Dropping the future stops recovery, and loses nothing. So a job that runs on a schedule can put
    /// a timeout around it.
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
    /// // A channel stands in for the app's table of sales.
    /// let (table, mut sales) = tokio::sync::mpsc::unbounded_channel();
    /// tokio::spawn(payments.recovery(&shop).run(move |event: Event| std::future::ready(table.send(event))));
    ///
    /// // The shopper pays on the provider's page, and never comes back.
    /// let outcome = payments.checkout(&shop, "cart-17").pay(&input, &PayOrder::new()).await?;
    /// assert!(matches!(outcome, Outcome::Started(_)));
    /// fake.complete_page("order_1");
    /// fake.advance_clock(Duration::from_mins(1));
    /// assert!(matches!(sales.recv().await, Some(Event::Paid(paid)) if paid.input() == &input));
    /// # Ok(()) }
    /// ```
    pub fn run<Handler, Handled, Failed>(
        self,
        handler: Handler,
    ) -> impl Future<Output = ()> + Send + use<Handler, Handled, Failed>
    where
        Handler: Fn(Event) -> Handled + Send + Sync + 'static,
        Handled: Future<Output = Result<(), Failed>> + Send + 'static,
        Failed: fmt::Display,
    {
        let (lanes, handler) = (self.lanes, AppFunction::new(handler));
        async move { handlers::handle_all(carts_with_events(lanes), handler).await }
    }

    /// Waits for the next event, for an app that acknowledges each by itself. It logs and outlives any
    /// failure, and is cancel-safe.
    ///
    /// The first call starts the lookups. They run in tasks of their own until this is dropped, so a
    /// slow handler holds up none.
    pub async fn next(&mut self) -> Event {
        // One cart at a time, and only when the app asks, so that an event is fresh when it is given.
        let events = self.events.get_or_insert_with(|| {
            let carts = carts_with_events(Arc::clone(&self.lanes));
            carts.then(|cart| cart.take_events()).flat_map(stream::iter).boxed()
        });
        match events.next().await {
            Some(event) => event,
            None => pending().await,
        }
    }

    /// Makes all the lookups that are due now, and only then gives the events. It is for a test: a job
    /// with a time limit should use [`run`](Self::run). If it is dropped, its events come again later.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage) if the carts cannot be listed.
    pub async fn pass(&mut self) -> Result<Vec<Event>, Error> {
        let failed = |cause| Failure::outside_action("listing the carts", cause);
        let (due, _) = self.lanes.due().await.map_err(failed)?;
        let rows = due.all().await.map_err(failed)?;
        let lanes = Arc::clone(&self.lanes);
        let jobs = stream::iter(rows).map(move |row| lanes.start(&row, Lane::Lookups));
        let mut jobs = jobs.buffer_unordered(JOBS_IN_A_PASS);
        let mut carts = Vec::new();
        while let Some(worked) = jobs.next().await {
            if let Worked::HasEvents(cart) = worked {
                carts.push(cart);
            }
        }
        carts.sort_by(|one, other| one.name().cmp(other.name()));
        let events = Vec::from_iter(carts.into_iter().map(|cart| cart.take_events()));
        Ok(stream::iter(events).buffered(CARTS_AT_ONCE).concat().await)
    }
}

/// Starts the scanner, which runs until this stream is dropped.
fn carts_with_events(lanes: Arc<Lanes>) -> impl Stream<Item = Box<DueCart>> + Send {
    let (with_events, mut carts) = mpsc::channel(CARTS_AT_ONCE);
    let scanner = in_task(Scanner::new(lanes, with_events).run());
    stream::poll_fn(move |context| {
        let _keeps_running = &scanner;
        carts.poll_recv(context)
    })
}

impl fmt::Debug for Recovery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recovery").field("payments", &self.lanes.payments).finish_non_exhaustive()
    }
}
