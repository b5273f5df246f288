//! The task that takes every cart to its end.

use std::collections::{HashSet, VecDeque};
use std::fmt;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use shopeazy_core::__private::journal::{Failure, Owner};
use shopeazy_core::__private::{ApiClient, BoxFuture, Cause, sleep, timeout};
use shopeazy_core::Error;
use storefront_client::Client;
use tracing::Instrument;

use super::event::Event;
use super::examine::examine;
use super::question::TIME_TO_ASK;
use crate::journal::Journal;
use crate::slot::Clock;
use crate::store::{Query, Table};
use crate::trace;

const CARTS_AT_ONCE: usize = 32;
/// The limits of the time between two looks at the journal, which is half the quiet period.
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

type ClientFor<'a> = dyn Fn(String) -> BoxFuture<'a, Result<Client, String>> + Send + Sync + 'a;

/// Finds out how carts ended, and tells the app until it acknowledges. From [`Journal::recovery`].
///
/// **It never charges.** It asks whether a payment's key is held, with a payment for an order that
/// cannot exist. Those requests show in ShopEazy's logs.
#[must_use = "recovery does nothing until `next` is awaited"]
pub struct Recovery<'a> {
    journal: Journal,
    client_for: Arc<ClientFor<'a>>,
    quiet: Duration,
    /// All work is kept here, so that dropping a call of `next` loses none.
    looking: Option<BoxFuture<'a, Result<Vec<String>, Cause>>>,
    has_looked: bool,
    waiting: VecDeque<String>,
    running: FuturesUnordered<BoxFuture<'a, (String, Option<Event>)>>,
    /// The names in both.
    busy: HashSet<String>,
}

impl Journal {
    /// Recovery for the carts of this store. Run one in each replica, as a task of its own.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// use shopeazy_fake::{FakeShopEazy, Fault, route};
    /// use shopeazy_journal::{Event, Journal, Outcome, RetryPolicy};
    /// use storefront_client::Client;
    /// use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), shopeazy_journal::Error> {
    /// let fake = FakeShopEazy::start().await;
    /// let shop = Client::builder("sez_pub_test").base_url(fake.url()).build()?;
    /// let journal = Journal::builder("sqlite::memory:").clock(fake.clock()).open().await?;
    /// let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
    ///
    /// fake.inject_at(route::PAY_ORDER, Fault::LoseAnswer);
    /// let checkout = journal.checkout(&shop, "cart-17").retry(&RetryPolicy::default().max_attempts(1));
    /// assert!(matches!(checkout.pay(&input, &PayOrder::new()).await?, Outcome::Pending(_)));
    ///
    /// fake.advance_clock(Duration::from_mins(10));
    /// let event = journal.recovery(&shop).next().await;
    /// assert!(matches!(&event, Event::Paid(paid) if paid.input() == &input));
    /// event.acknowledge().await?;
    /// # Ok(()) }
    /// ```
    pub fn recovery(&self, shop: &Client) -> Recovery<'static> {
        let shop = shop.clone();
        self.recovery_by(move |_| std::future::ready(Ok::<_, String>(shop.clone())))
    }

    /// Recovery for many stores. `client_for` is given a cart's name, and gives its store's client.
    ///
    /// If it fails, or takes over a minute, that is logged and the cart is tried later. Once the
    /// cart's key has expired, it needs review.
    pub fn recovery_by<'a, Find, Failed>(
        &self,
        client_for: impl Fn(String) -> Find + Send + Sync + 'a,
    ) -> Recovery<'a>
    where
        Find: Future<Output = Result<Client, Failed>> + Send + 'a,
        Failed: fmt::Display,
    {
        let client_for = move |cart| {
            let find = client_for(cart);
            Box::pin(async { find.await.map_err(|error| error.to_string()) }) as BoxFuture<'a, _>
        };
        Recovery {
            journal: self.clone(),
            client_for: Arc::new(client_for),
            quiet: Duration::from_mins(5),
            looking: None,
            has_looked: false,
            waiting: VecDeque::new(),
            running: FuturesUnordered::new(),
            busy: HashSet::new(),
        }
    }
}

impl<'a> Recovery<'a> {
    /// How long a cart is left alone after its last attempt has ended or passed its deadline. An
    /// event that is not acknowledged comes again after the same time. The default is five minutes,
    /// and it is rounded up to whole seconds.
    ///
    /// **Assumed:** that no request arrives, or goes on running, for longer than this after we gave
    /// up on it. If one does, `NotPaid` can be wrong or recovery can charge, though the cart still
    /// pays at most once while its key lives. So shorten it only in tests.
    pub fn quiet(mut self, period: Duration) -> Self {
        self.quiet = period;
        self
    }

    /// Waits for the next event. It logs and outlives any failure, and one slow cart holds up no
    /// other.
    ///
    /// It is cancel-safe: work under way goes on with the next call.
    pub async fn next(&mut self) -> Event {
        poll_fn(|context| {
            while let Poll::Ready(due) = self.look(context) {
                match due {
                    Ok(names) => self.enqueue(names),
                    Err(cause) => {
                        tracing::warn!(target: "shopeazy", "recovery will try again: {cause}")
                    }
                }
            }
            std::task::ready!(self.work(context)).map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// Looks once, and gives the events that are due now. For a test, or a job that runs on a
    /// schedule. If it is dropped, the events that it had come again after the quiet period.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage) if the carts cannot be listed.
    pub async fn pass(&mut self) -> Result<Vec<Event>, Error> {
        let due = due(self.journal.clone(), self.quiet_seconds()).await;
        self.enqueue(due.map_err(|cause| Failure::outside_action("listing the carts", cause))?);
        let mut events = Vec::new();
        while let Some(event) = poll_fn(|context| self.work(context)).await {
            events.push(event);
        }
        Ok(events)
    }

    /// Gives the carts that are due, time after time.
    fn look(&mut self, context: &mut Context<'_>) -> Poll<Result<Vec<String>, Cause>> {
        let pause = match self.journal.books.clock {
            Clock::Machine(_) => (self.quiet / 2).clamp(SHORTEST_PAUSE, LONGEST_PAUSE),
            Clock::Given(_) => SHORTEST_PAUSE,
        };
        let (journal, quiet, has_looked) = (&self.journal, self.quiet_seconds(), self.has_looked);
        let looking = self.looking.get_or_insert_with(|| {
            let due = due(journal.clone(), quiet);
            Box::pin(async move {
                sleep(if has_looked { pause } else { Duration::ZERO }).await;
                due.await
            })
        });
        let due = std::task::ready!(looking.as_mut().poll(context));
        (self.looking, self.has_looked) = (None, true);
        Poll::Ready(due)
    }

    fn enqueue(&mut self, names: Vec<String>) {
        self.waiting.extend(names.into_iter().filter(|name| self.busy.insert(name.clone())));
    }

    /// Gives the next event of the carts in hand, or `None` once there are none.
    fn work(&mut self, context: &mut Context<'_>) -> Poll<Option<Event>> {
        loop {
            while self.running.len() < CARTS_AT_ONCE
                && let Some(name) = self.waiting.pop_front()
            {
                self.running.push(self.examine(name));
            }
            let Some((name, event)) = std::task::ready!(self.running.poll_next_unpin(context))
            else {
                return Poll::Ready(None);
            };
            self.busy.remove(&name);
            if event.is_some() {
                return Poll::Ready(event);
            }
        }
    }

    fn examine(&self, name: String) -> BoxFuture<'a, (String, Option<Event>)> {
        let (journal, quiet) = (self.journal.clone(), self.quiet_seconds());
        let (find, span) = ((self.client_for)(name.clone()), trace::span("recovery", &name));
        let examining = async move {
            let store = timeout(TIME_TO_ASK, store_of(find))
                .await
                .unwrap_or_else(|_| Err("it took too long".into()));
            let store = store.inspect_err(|why| tracing::warn!(target: "shopeazy", "recovery has no client for a cart: {why}"));
            let event = examine(&journal, &name, store.ok(), quiet).await.unwrap_or_else(|cause| {
                tracing::warn!(target: "shopeazy", "recovery will try a cart again: {cause}");
                None
            });
            tracing::Span::current().record(
                trace::OUTCOME,
                event.as_ref().map(|event| match event {
                    Event::Paid(_) => "paid",
                    Event::NotPaid(_) => "not_paid",
                    Event::NeedsReview(_) => "needs_review",
                }),
            );
            (name, event)
        };
        Box::pin(examining.instrument(span))
    }

    fn quiet_seconds(&self) -> u64 {
        self.quiet.as_secs().saturating_add((self.quiet.subsec_nanos() > 0).into())
    }
}

async fn store_of(find: BoxFuture<'_, Result<Client, String>>) -> Result<(Client, Owner), String> {
    let shop = find.await?;
    let owner = Owner::of(shop.core(), None).await.map_err(|cause| cause.to_string())?;
    Ok((shop, owner))
}

/// By their rows alone, so that the cost follows the open carts.
async fn due(journal: Journal, quiet: u64) -> Result<Vec<String>, Cause> {
    let open = journal.books.store.list(Table::Carts, Query::Open).await?;
    let now = journal.books.now().await?;
    let is_due = |time: i64| time.cast_unsigned().saturating_add(quiet) < now;
    Ok(open.into_iter().filter(|(.., time)| is_due(*time)).map(|(name, ..)| name).collect())
}

impl fmt::Debug for Recovery<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recovery").field("quiet", &self.quiet).finish_non_exhaustive()
    }
}
