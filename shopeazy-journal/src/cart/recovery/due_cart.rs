//! Recovery's work on one cart: the lookups that are due, and the events.

use shopeazy_core::__private::Cause;
use storefront_client::Client;

use super::pace::LookupPace;
use super::task::will_try_again;
use crate::cart::app_function::{AppFunction, TIME_TO_ANSWER, guarded};
use crate::cart::event::Event;
use crate::cart::payments::Payments;
use crate::cart::record::{App, Cart};
use crate::cart::review::Review;
use crate::format::{Record, signed};
use crate::lease::Leased;
use crate::slot::Slot;
use crate::store::{Guess, Row};
use crate::trace;

pub(super) struct DueCart {
    payments: Payments,
    client_for: AppFunction<String, Client>,
    slot: Slot<Cart>,
    store: Store,
}

enum Store {
    NotAsked,
    Found(Client, Box<App>),
    /// The app's function failed, or the store key's.
    NotFound,
}

impl DueCart {
    pub(super) fn new(
        payments: &Payments,
        client_for: &AppFunction<String, Client>,
        name: &str,
    ) -> Self {
        Self {
            payments: payments.clone(),
            client_for: client_for.clone(),
            slot: Slot::new(&payments.journal, name),
            store: Store::NotAsked,
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.slot.key.name
    }

    /// A record that is damaged is no failure, since that is an event.
    pub(super) async fn read(&mut self) -> Result<(), Cause> {
        match self.slot.read().await {
            Err(cause) if !self.slot.is_damaged() => Err(cause),
            _ => Ok(()),
        }
    }

    /// Says whether there was anything that this recovery could do.
    pub(super) async fn make_due_lookups(&mut self, pace: &LookupPace) -> Result<bool, Cause> {
        let (cart, now) = (self.slot.seen().clone(), self.slot.seen_at);
        let due = cart.due_lookups(now).len();
        if due == 0 && !cart.has_lapsed_turn(now) {
            return Ok(false);
        }
        let Some((shop, app)) = self.find_store().await.filter(|(_, app)| cart.is_of(&app.owner))
        else {
            return Ok(false);
        };
        pace.wait_for(due).await;
        let claim = move |cart: &mut Cart, now| {
            let is_ours = cart.exists() && cart.open_for(&app, now);
            Ok(if is_ours { cart.claim_due_lookups(now) } else { Vec::new() })
        };
        let requests = self.slot.update(claim).await?;
        pace.give_back(due.saturating_sub(requests.len()));
        if requests.is_empty() {
            return Ok(true);
        }

        let answers = self.payments.lookup.ask(&shop, self.name(), requests).await;
        for answer in &answers {
            pace.note(answer.standing.is_ok());
        }
        self.slot.update(move |cart, now| Ok(cart.record_answers(&answers, now))).await?;
        Ok(true)
    }

    pub(super) async fn has_due_events(&mut self) -> bool {
        let (cart, now) = (self.slot.seen().clone(), self.slot.seen_at);
        if self.slot.is_damaged() {
            return true;
        }
        if !(cart.events.iter().any(|event| event.due <= now) || cart.is_left_lying(now)) {
            return false;
        }
        let store = self.find_store().await;
        cart.has_due_events(store.as_ref().map(|(_, app)| app), now)
    }

    /// The events that are due. They then come again only after a while.
    pub(super) async fn take_events(mut self) -> Vec<Event> {
        let span = trace::span("recovery", self.name());
        let app = match &self.store {
            Store::Found(_, app) => Some(App::clone(app)),
            Store::NotAsked | Store::NotFound => None,
        };
        let claim = move |cart: &mut Cart, now| Ok(cart.claim_due_events(app.as_ref(), now));
        let events = match self.slot.update(claim).await {
            Ok(due) => Ok(due.iter().map(|event| Event::of(&self.slot, &event.subject)).collect()),
            Err(_) if self.slot.is_damaged() => self.take_unreadable().await,
            Err(cause) => Err(cause),
        };
        let events = span.in_scope(|| events.inspect_err(will_try_again).unwrap_or_default());
        span.record(trace::OUTCOME, events.first().map(Event::label));
        events
    }

    /// It goes by the row alone, and changes nothing there but the time.
    async fn take_unreadable(&self) -> Result<Vec<Event>, Cause> {
        let timing = self.payments.timing;
        let put_off = move |row: &mut Option<Row>, now| match row {
            Some(row) if row.time <= signed(now) && Cart::from_row(row).is_err() => {
                row.revision = row.revision.wrapping_add(1);
                row.time = signed(timing.redelivery(now));
                true
            }
            _ => false,
        };
        let is_due =
            self.payments.journal.edit(self.slot.key.clone(), Guess::None, put_off).await?;
        Ok(Vec::from_iter(is_due.then(|| Event::NeedsReview(Review::unreadable(&self.slot)))))
    }

    /// Asks the app only once. A failure is logged.
    async fn find_store(&mut self) -> Option<(Client, App)> {
        if let Store::NotAsked = self.store {
            self.store = self.ask_for_store().await.unwrap_or_else(|why| {
                let why = why.escape_debug();
                tracing::warn!(target: "shopeazy", "recovery has no client for a cart: {why}");
                Store::NotFound
            });
        }
        match &self.store {
            Store::Found(shop, app) => Some((shop.clone(), App::clone(app))),
            Store::NotAsked | Store::NotFound => None,
        }
    }

    async fn ask_for_store(&self) -> Result<Store, String> {
        let shop = self.client_for.call(self.name().to_owned(), TIME_TO_ANSWER).await?;
        // A function of the app's may give the store key, too.
        let app = async { self.payments.app(&shop, None).await.map_err(|cause| cause.to_string()) };
        let app = guarded(app, TIME_TO_ANSWER).await?;
        Ok(Store::Found(shop, Box::new(app)))
    }
}
