//! Recovery's work on the journal: the lookups that are due, and the events.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::RemoteHandle;
use futures_util::{FutureExt, Stream, StreamExt};
use shopeazy_core::__private::{Cause, spawn};
use storefront_client::Client;
use tracing::Instrument;
use tracing::instrument::WithSubscriber;

use super::pace::LookupPace;
use crate::cart::event::Event;
use crate::cart::lookup::AppFunction;
use crate::cart::payments::Payments;
use crate::cart::record::{App, Cart, HAS_EVENTS};
use crate::format::{Record, signed};
use crate::lease::Leased;
use crate::slot::Slot;
use crate::store::{Guess, Listed, OpenRows, Row, Table};
use crate::trace;

pub(super) const CARTS_AT_ONCE: usize = 64;

pub(super) struct Watcher {
    pub payments: Payments,
    client_for: AppFunction<String, Client>,
    pace: LookupPace,
    /// The carts whose lookups are under way or in line.
    in_hand: Mutex<HashSet<String>>,
}

/// A cart's name, with its store's app unless the client could not be had.
pub(super) struct FoundCart {
    name: String,
    store: Option<(Client, App)>,
}

struct InHand(Arc<Watcher>, String);

/// Runs `work` in a task of its own, until it ends or the handle is dropped.
pub(super) fn in_task<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> RemoteHandle<T> {
    let (task, handle) = work.with_current_subscriber().remote_handle();
    spawn(task);
    handle
}

impl Watcher {
    pub(super) fn new(payments: &Payments, client_for: AppFunction<String, Client>) -> Self {
        let pace = LookupPace::new(payments.lookups_per_second);
        Self { payments: payments.clone(), client_for, pace, in_hand: Mutex::default() }
    }

    /// By an index, so that the cost follows the carts that are due.
    pub(super) async fn due(&self) -> Result<Vec<Listed>, Cause> {
        let journal = &self.payments.journal;
        let mut open = OpenRows::new(&journal.store, Table::Carts, signed(journal.now().await?));
        let mut due = Vec::new();
        while let Some(page) = open.next_page().await? {
            due.extend(page);
        }
        Ok(due)
    }

    pub(super) fn has_events(row: &Listed) -> bool {
        row.label.ends_with(HAS_EVENTS)
    }

    /// Makes these carts' lookups, each in a task of its own. Gives those that may then have an event.
    pub(super) fn watch(
        self: Arc<Self>,
        carts: impl Stream<Item = Listed> + Send,
    ) -> impl Stream<Item = String> + Send {
        let watch_one = move |Listed { name, .. }| {
            let is_new = self.in_hand().insert(name.clone());
            let in_hand = is_new.then(|| InHand(Arc::clone(&self), name));
            async move {
                let cart = in_hand?;
                let span = trace::span("recovery", &cart.1);
                let look_up = async move {
                    let looked_up = cart.0.look_up(&cart.1).await;
                    looked_up.inspect_err(will_try_again).unwrap_or(false).then(|| cart.1.clone())
                };
                in_task(look_up.instrument(span)).await
            }
        };
        carts.map(watch_one).buffer_unordered(CARTS_AT_ONCE).filter_map(std::future::ready)
    }

    pub(super) async fn find(&self, name: String) -> FoundCart {
        let store = async {
            let shop = self.client_for.call(name.clone()).await?;
            let app = self.payments.app(&shop, None).await.map_err(|cause| cause.to_string())?;
            Ok::<_, String>((shop, app))
        };
        let warn = |why: &String| tracing::warn!(target: "shopeazy", "recovery has no client for a cart: {why}");
        let store = store.await.inspect_err(warn).ok();
        FoundCart { name, store }
    }

    /// The cart's events that are due. They then come again only after a while.
    pub(super) async fn take_events(&self, FoundCart { name, store }: FoundCart) -> Vec<Event> {
        let (mut slot, span) =
            (Slot::<Cart>::new(&self.payments.journal, &name), trace::span("recovery", &name));
        let app = store.map(|(_, app)| app);
        let take = move |cart: &mut Cart, now| Ok(cart.take_due_notices(app.as_ref(), now));
        let events = match slot.update(take).await {
            Ok(notices) => Ok(notices.iter().map(|notice| Event::of(&slot, notice)).collect()),
            Err(_) => self.take_unreadable(&slot).await,
        };
        let events: Vec<_> =
            span.in_scope(|| events.inspect_err(will_try_again).unwrap_or_default());
        span.record(trace::OUTCOME, events.first().map(Event::label));
        events
    }

    /// Says whether the cart may now have an event that a list of the due ones did not show.
    async fn look_up(&self, name: &str) -> Result<bool, Cause> {
        let mut slot = Slot::<Cart>::new(&self.payments.journal, name);
        // If it is only unreadable, that is an event.
        let Ok(before) = slot.read().await else { return Ok(true) };
        let (due, has_lapsed) =
            (before.due_questions(slot.seen_at).len(), before.has_lapsed_turn(slot.seen_at));
        let is_left_lying = before.is_left_lying(slot.seen_at);
        if due == 0 && !has_lapsed {
            return Ok(is_left_lying);
        }
        let store = self.find(name.to_owned()).await.store;
        let Some((shop, app)) = store.filter(|(_, app)| before.is_of(&app.owner)) else {
            return Ok(is_left_lying);
        };
        self.pace.wait_for(due.max(1)).await;
        let take = move |cart: &mut Cart, now| {
            let is_ours = cart.exists() && cart.open_for(&app, now);
            Ok(if is_ours { cart.take_due_questions(now) } else { Vec::new() })
        };
        let questions = slot.update(take).await?;
        if !questions.is_empty() {
            let answers = self.payments.lookup.ask(&shop, name, questions).await;
            answers.iter().for_each(|answer| self.pace.note(answer.standing.is_some()));
            let note = move |cart: &mut Cart, now| {
                cart.note_answers(&answers, now, now);
                Ok(())
            };
            slot.update(note).await?;
        }
        Ok(slot.seen().notices.iter().any(|notice| notice.due <= slot.seen_at))
    }

    /// By its row alone, which keeps all but its time.
    async fn take_unreadable(&self, slot: &Slot<Cart>) -> Result<Vec<Event>, Cause> {
        let timing = self.payments.timing;
        let take = move |row: &mut Option<Row>, now| {
            let due =
                row.as_mut().filter(|row| row.time <= signed(now) && Cart::from_row(row).is_err());
            due.map(|row| {
                (row.revision, row.time) =
                    (row.revision.wrapping_add(1), signed(timing.redelivery(now)))
            })
        };
        let taken = self.payments.journal.edit(slot.key.clone(), Guess::None, take).await?;
        Ok(Vec::from_iter(taken.map(|()| Event::unreadable(slot))))
    }

    fn in_hand(&self) -> MutexGuard<'_, HashSet<String>> {
        self.in_hand.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for InHand {
    fn drop(&mut self) {
        self.0.in_hand().remove(&self.1);
    }
}

pub(super) fn will_try_again(cause: &Cause) {
    tracing::warn!(target: "shopeazy", "recovery will try again: {cause}");
}
