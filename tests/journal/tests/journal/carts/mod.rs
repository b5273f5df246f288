//! The checkout, on a clock that the journal shares with the fake. Each test ends with the money taken.

mod crowds;
mod damage;
mod doubt;
mod erasing;
mod lookups;
mod orders;
mod pages;
mod paying;
mod people;
mod recovery;
mod store_keys;

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
pub use std::time::Duration;

pub use shopeazy_journal::{
    Checkout, Conflict, Event, Lookup, Outcome, Paid, Payments, Reason, Stage, Standing, Started,
};

pub use crate::support::*;

pub const CART: &str = "cart-17";
pub const MINUTE: Duration = Duration::from_mins(1);
/// Just over the quiet period.
pub const A_QUIET_WHILE: Duration = Duration::from_mins(16);
pub const NO_MONEY: [&str; 0] = [];

pub struct Till {
    rig: Rig,
    pub payments: Payments,
    are_lookups_down: Arc<AtomicBool>,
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
        let payments = rig.journal.payments(move |lookup| {
            let is_down = are_down.load(SeqCst);
            async move {
                if is_down { Err("down".into()) } else { shopeazy_fake::look_up(lookup).await }
            }
        });
        Self { rig, payments, are_lookups_down }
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

    pub async fn confirm(&self) -> String {
        shown_if_any(self.cart().confirm().await)
    }

    pub async fn outcome(&self) -> String {
        shown_if_any(self.cart().outcome().await)
    }

    pub async fn abandon(&self, id: &str) -> String {
        shown_if_any(self.cart().abandon(id).await)
    }

    /// Drops a call once its payment has met this fault.
    pub async fn kill(&self, cart: &str, card: &str, fault: Fault) {
        self.fake.inject_at(route::PAY_ORDER, fault);
        let policy =
            RetryPolicy::default().initial_delay(HOUR).max_delay(HOUR).max_elapsed(Duration::MAX);
        let (input, card, sent) = (basket(1), with(card), self.sent().len());
        tokio::select! {
            outcome = self.named(cart).retry(&policy).pay(&input, &card) => panic!("it was to hang: {outcome:?}"),
            () = self.has_sent(sent + 1) => {}
        }
        // This comes after the commit that the dropped call has left behind.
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
    NewOrder::new(vec![OrderLine::new("item_456", quantity.into())], Customer::new("Sipho Dlamini"))
}

pub fn with(card: &str) -> PayOrder {
    PayOrder::new().with_extra("card", card)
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
        Outcome::Pending(error) if error.may_have_applied() => "pending".into(),
        Outcome::Pending(_) => "pending, not charged".into(),
    }
}

pub fn shown_if_any(outcome: Result<Option<Outcome>, Error>) -> String {
    outcome.unwrap().as_ref().map_or("nothing".into(), shown)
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
