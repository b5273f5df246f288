//! Each store has lanes of its own, so that a slow one holds up no other. Events have a lane beside
//! the lookups, so that they do not wait for the pace.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::FutureExt;
use futures_util::future::RemoteHandle;
use shopeazy_core::__private::Cause;
use storefront_client::Client;
use tokio::sync::Semaphore;
use tracing::Instrument;

use super::due_cart::DueCart;
use super::pace::LookupPace;
use super::task::{in_task, will_try_again};
use crate::cart::app_function::AppFunction;
use crate::cart::payments::Payments;
use crate::cart::record::Label;
use crate::format::signed;
use crate::store::{Listed, OpenRows, Table};
use crate::trace;

/// In each lane.
pub(super) const CARTS_AT_ONCE: usize = 64;

pub(super) struct Lanes {
    pub payments: Payments,
    client_for: AppFunction<String, Client>,
    /// By the fingerprint of the store key.
    stores: Mutex<HashMap<String, Arc<StoreLanes>>>,
}

struct StoreLanes {
    lookups: Semaphore,
    events: Semaphore,
    pace: LookupPace,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Lane {
    Lookups,
    Events,
}

/// How the work on one cart ended.
pub(super) enum Worked {
    /// It has events that are due.
    HasEvents(Box<DueCart>),
    LookedUp,
    /// Nothing could be done, as when it is another store's, or its client cannot be had.
    Stuck,
}

impl Lane {
    /// The lanes in which a listed cart may have work.
    pub(super) fn all_for(row: &Listed) -> &'static [Self] {
        match Label::read(&row.label).has_events {
            true => &[Self::Events, Self::Lookups],
            false => &[Self::Lookups],
        }
    }
}

impl Lanes {
    pub(super) fn new(payments: &Payments, client_for: AppFunction<String, Client>) -> Self {
        Self { payments: payments.clone(), client_for, stores: Mutex::default() }
    }

    /// The carts that are due at the time which it gives too. An index finds them, so the cost follows
    /// their number.
    pub(super) async fn due(&self) -> Result<(OpenRows<'_>, u64), Cause> {
        let journal = &self.payments.journal;
        let now = journal.now().await?;
        Ok((OpenRows::new(&journal.store, Table::Carts, signed(now)), now))
    }

    /// Does a cart's work in a task of its own, once its lane has room.
    pub(super) fn start(&self, row: &Listed, lane: Lane) -> RemoteHandle<Worked> {
        let store = self.of_store(Label::read(&row.label).store);
        let cart = DueCart::new(&self.payments, &self.client_for, &row.name);
        let work = async move {
            // A panic must not reach the task that awaits this one, and end all of recovery.
            match AssertUnwindSafe(store.work(cart, lane)).catch_unwind().await {
                Ok(worked) => worked.inspect_err(will_try_again).unwrap_or(Worked::Stuck),
                Err(_) => Worked::Stuck,
            }
        };
        in_task(work.instrument(trace::span("recovery", &row.name)))
    }

    fn of_store(&self, fingerprint: &str) -> Arc<StoreLanes> {
        let new = || StoreLanes {
            lookups: Semaphore::new(CARTS_AT_ONCE),
            events: Semaphore::new(CARTS_AT_ONCE),
            pace: LookupPace::new(self.payments.lookups_per_second),
        };
        let mut stores = self.stores.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(stores.entry(fingerprint.to_owned()).or_insert_with(|| Arc::new(new())))
    }
}

impl StoreLanes {
    async fn work(&self, mut cart: DueCart, lane: Lane) -> Result<Worked, Cause> {
        let _place = match lane {
            Lane::Lookups => self.lookups.acquire().await,
            Lane::Events => self.events.acquire().await,
        };
        cart.read().await?;
        let has_looked_up = lane == Lane::Lookups && cart.make_due_lookups(&self.pace).await?;
        Ok(match (cart.has_due_events().await, has_looked_up) {
            (true, _) => Worked::HasEvents(Box::new(cart)),
            (false, true) => Worked::LookedUp,
            (false, false) => Worked::Stuck,
        })
    }
}
