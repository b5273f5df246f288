//! Giving each event to the app's handler, and acknowledging it.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::{FutureExt, Stream, StreamExt};
use shopeazy_core::__private::timeout;
use tokio::sync::Semaphore;
use tracing::Instrument;

use super::due_cart::DueCart;
use super::lanes::CARTS_AT_ONCE;
use super::task::in_task;
use crate::cart::app_function::AppFunction;
use crate::cart::event::Event;
use crate::trace;

const TIME_TO_HANDLE: Duration = Duration::from_mins(5);
/// A handler that takes longer no longer counts among those that run at once. So a backlog does not
/// flood the app, and handlers that hang hold up no others.
const HOLDS_ITS_PLACE_FOR: Duration = Duration::from_millis(500);

struct Handlers {
    handler: AppFunction<Event, ()>,
    /// The carts whose events are being handled.
    busy: Mutex<HashSet<String>>,
}

/// Ends only if `carts` does.
pub(super) async fn handle_all(
    carts: impl Stream<Item = Box<DueCart>>,
    handler: AppFunction<Event, ()>,
) {
    let handlers = Arc::new(Handlers { handler, busy: Mutex::default() });
    let places = Arc::new(Semaphore::new(CARTS_AT_ONCE));
    let admitted =
        carts.then(|cart| Arc::clone(&places).acquire_owned().map(|place| (cart, place)));
    let handled = admitted.for_each_concurrent(None, |(cart, place)| {
        let span = trace::span("recovery", cart.name());
        let mut handling = in_task(Arc::clone(&handlers).handle(cart).instrument(span));
        async move {
            if timeout(HOLDS_ITS_PLACE_FOR, &mut handling).await.is_err() {
                drop(place);
                handling.await;
            }
        }
    });
    handled.await;
}

impl Handlers {
    /// One cart's events go one after another.
    async fn handle(self: Arc<Self>, cart: Box<DueCart>) {
        let name = cart.name().to_owned();
        if !self.busy().insert(name.clone()) {
            return;
        }
        for event in cart.take_events().await {
            let handled = match self.handler.call(event.clone(), TIME_TO_HANDLE).await {
                Ok(()) => event.acknowledge().await.map_err(|_| "the database failed".to_owned()),
                Err(why) => Err(format!("its handler failed: {}", why.escape_debug())),
            };
            if let Err(why) = handled {
                tracing::warn!(target: "shopeazy", "an event will come again, as {why}");
            }
        }
        self.busy().remove(&name);
    }

    fn busy(&self) -> MutexGuard<'_, HashSet<String>> {
        self.busy.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
