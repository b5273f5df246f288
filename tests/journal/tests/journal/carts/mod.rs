//! The checkout, on a clock that the journal shares with the fake. Each test ends with the money taken.

mod crowds;
mod damage;
mod doubt;
mod erasing;
mod lookups;
mod lost_commits;
mod orders;
mod pages;
mod paying;
mod people;
mod polls;
mod races;
mod recovery;
mod scaling;
mod slow_money;
mod store_keys;
mod truth;
mod webhooks;

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
pub use std::time::Duration;

pub use shopeazy_journal::{
    Checkout, Conflict, Event, Lookup, Outcome, Paid, Payments, Pending, Reason, Stage, Standing,
    Started,
};

use tokio::task::JoinHandle;

pub use crate::support::*;

pub const CART: &str = "cart-17";
pub const SECOND: Duration = Duration::from_secs(1);
pub const DAY: Duration = Duration::from_hours(24);
pub const MINUTE: Duration = Duration::from_mins(1);
/// Just over the quiet period.
pub const A_QUIET_WHILE: Duration = Duration::from_mins(16);
pub const NO_MONEY: [&str; 0] = [];

pub struct Till {
    rig: Rig,
    pub payments: Payments,
    are_lookups_down: Arc<AtomicBool>,
    /// Those of the calls of `pay`, so that a test can kill them.
    tasks: Arc<Mutex<Vec<JoinHandle<()>>>>,
}

impl Deref for Till {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}

impl Till {
    /// A card is charged at once.
    pub async fn at(rig: Rig) -> Self {
        let (rig, are_lookups_down) =
            (rig.on_the_fakes_clock().await, Arc::<AtomicBool>::default());
        let are_down = Arc::clone(&are_lookups_down);
        let tasks = Arc::<Mutex<Vec<_>>>::default();
        let started = Arc::clone(&tasks);
        let journal =
            rig.journal.__spawning_by(move |task| started.lock().unwrap().push(tokio::spawn(task)));
        let payments = journal.payments(move |lookup| {
            let is_down = are_down.load(SeqCst);
            async move {
                if is_down { Err("down".into()) } else { shopeazy_fake::look_up(lookup).await }
            }
        });
        Self { rig, payments, are_lookups_down, tasks }
    }

    /// A card is charged only on the provider's page.
    pub async fn with_pages(rig: Rig) -> Self {
        rig.fake.use_payment_pages(true);
        Self::at(rig).await
    }

    pub async fn restarted(self) -> Self {
        self.journal.close().await.unwrap();
        Self::at(self.rig).await
    }

    pub fn set_lookups_down(&self, are_down: bool) {
        self.are_lookups_down.store(are_down, SeqCst);
    }

    pub fn cart(&self) -> Checkout {
        self.named(CART)
    }

    pub fn named(&self, cart: &str) -> Checkout {
        self.payments.checkout(&self.shop, cart).retry(&quick())
    }

    pub async fn try_tap(&self, quantity: u8, card: &str) -> Result<Outcome, Error> {
        self.cart().pay(&basket(quantity), &with(card)).await
    }

    /// What the shopper is told.
    pub async fn tap(&self, quantity: u8, card: &str) -> String {
        shown(&self.try_tap(quantity, card).await.unwrap())
    }

    pub async fn start(&self, quantity: u8, card: &str) -> Started {
        match self.try_tap(quantity, card).await {
            Ok(Outcome::Started(started)) => started,
            other => panic!("{other:?}"),
        }
    }

    /// A second later, so that it need not wait for its round of lookups.
    pub async fn try_confirm(&self) -> Result<Outcome, Error> {
        self.fake.advance_clock(SECOND);
        self.cart().confirm().await
    }

    pub async fn confirm(&self) -> String {
        shown(&self.try_confirm().await.unwrap())
    }

    pub async fn webhook(&self, order_id: &str) -> String {
        self.fake.advance_clock(SECOND);
        let outcome = self.payments.confirm_order(&self.shop, order_id).await.unwrap();
        outcome.as_ref().map_or("no cart".into(), shown)
    }

    pub async fn abandon(&self, id: &str) -> String {
        shown(&self.cart().abandon(id).await.unwrap())
    }

    pub async fn kill_its_tasks(&self) {
        let tasks = std::mem::take(&mut *self.tasks.lock().unwrap());
        for task in tasks {
            task.abort();
            let _ = task.await;
        }
    }

    /// How many lookups have reached the fake.
    pub fn lookups(&self) -> usize {
        self.fake.requests().iter().filter(|it| it.path.starts_with("/_fake/orders/")).count()
    }

    /// Kills a call once its payment has met this fault.
    pub async fn kill(&self, cart: &str, card: &str, fault: Fault) {
        self.fake.inject_at(route::PAY_ORDER, fault);
        let policy =
            RetryPolicy::default().initial_delay(HOUR).max_delay(HOUR).max_elapsed(Duration::MAX);
        let (input, card, sent) = (basket(1), with(card), self.sent().len());
        tokio::select! {
            outcome = self.named(cart).retry(&policy).pay(&input, &card) => panic!("it was to hang: {outcome:?}"),
            () = self.has_sent(sent + 1) => {}
        }
        self.kill_its_tasks().await;
        // This comes after the commit that the killed call has left behind.
        self.journal.cart_status(cart).await.unwrap();
        self.fake.advance_clock(Duration::from_secs(10));
    }

    pub async fn kill_after_the_work(&self, card: &str) {
        self.kill(CART, card, Fault::Slow(Duration::from_secs(10))).await;
    }

    pub async fn kill_before_it_arrives(&self, card: &str) {
        self.kill(CART, card, Fault::LoseRequest).await;
    }

    /// The card of each payment request so far.
    pub fn sent(&self) -> Vec<String> {
        let payments = self.fake.requests().into_iter().filter(|it| it.path.ends_with("/pay"));
        payments.map(|it| it.json()["card"].as_str().unwrap().to_owned()).collect()
    }

    pub async fn has_sent(&self, count: usize) {
        while self.sent().len() < count {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    /// What recovery gives once this time has passed.
    pub async fn events_after(&self, time: Duration) -> Vec<Event> {
        self.fake.advance_clock(time);
        self.payments.recovery(&self.shop).pass().await.unwrap()
    }

    /// The same in words, to an app that acknowledges each.
    pub async fn after(&self, time: Duration) -> Vec<String> {
        let events = self.events_after(time).await;
        futures_util::future::try_join_all(events.iter().map(Event::acknowledge)).await.unwrap();
        reported(&events)
    }

    pub async fn later(&self) -> Vec<String> {
        self.after(A_QUIET_WHILE).await
    }

    /// The order and the card of all the money taken.
    pub fn charges(&self) -> Vec<String> {
        let payments = self.fake.ledger().payments.into_iter();
        payments
            .map(|it| format!("{} {}", it.order_id, it.body["card"].as_str().unwrap_or("transfer")))
            .collect()
    }
}

pub fn basket(quantity: u8) -> NewOrder {
    test_data::order_for("Sipho Dlamini", quantity.into())
}

pub fn with(card: &str) -> PayOrder {
    test_data::card(card)
}

fn describe(order: &Order, input: &NewOrder) -> String {
    format!("{} x{}", order.id, input.lines[0].quantity)
}

pub fn shown(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Started(it) => format!("started {}", describe(it.order(), it.input())),
        Outcome::StartedEarlier(it) => {
            format!("started earlier {}", describe(it.order(), it.input()))
        }
        Outcome::Paid(it) => format!("paid {}", describe(it.order(), it.input())),
        Outcome::PaidEarlier(it) => format!("paid earlier {}", describe(it.order(), it.input())),
        Outcome::Declined(_) => "declined".into(),
        Outcome::Processing(it) => format!("processing {}", describe(it.order(), it.input())),
        Outcome::Unpaid(_) => "unpaid".into(),
        Outcome::Pending(_) => "pending".into(),
        Outcome::NeedsReview(review) => format!("review {:?}", review.reason()),
    }
}

pub fn reported(events: &[Event]) -> Vec<String> {
    let one = |event: &Event| match event {
        Event::Paid(paid) => format!("paid {}", describe(paid.order(), paid.input())),
        Event::NotPaid(_) => "not paid".into(),
        Event::NeedsReview(review) => format!("review {:?}", review.reason()),
    };
    events.iter().map(one).collect()
}

#[track_caller]
pub fn paid(outcome: Result<Outcome, Error>) -> Paid {
    match outcome {
        Ok(Outcome::Paid(paid)) => paid,
        other => panic!("{other:?}"),
    }
}

#[track_caller]
pub fn pending(outcome: Result<Outcome, Error>) -> Pending {
    match outcome {
        Ok(Outcome::Pending(pending)) => pending,
        other => panic!("{other:?}"),
    }
}
