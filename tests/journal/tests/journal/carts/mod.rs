//! The checkout, on a clock that the journal shares with the fake.

mod beside_once;
mod damage;
mod paying;
mod people;
mod recovery;
mod stored_format;

use std::ops::Deref;
use std::time::Duration;

use shopeazy_journal::{Checkout, Event, Outcome, Paid};

use crate::support::*;

pub const CART: &str = "cart-17";
/// Past any deadline of these tests, and the quiet period after it.
pub const A_QUIET_WHILE: Duration = Duration::from_mins(10);

pub struct Till(Rig);

impl Deref for Till {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.0
    }
}

impl Till {
    pub async fn at(rig: Rig) -> Self {
        let journal = Journal::builder(&rig.database.url).clock(rig.fake.clock()).open();
        Self(Rig { journal: journal.await.unwrap(), ..rig })
    }

    pub fn cart(&self) -> Checkout {
        self.journal.checkout(&self.shop, CART).retry(&quick())
    }

    /// It gives up on a slow request, which goes on running at the server.
    pub fn hasty(&self) -> Client {
        Client::builder("sez_pub_test").base_url(self.fake.url()).timeout(A_WHILE).build().unwrap()
    }

    /// As if the holder had failed just after that.
    pub fn say_reused(&self) {
        self.fake.refuse(route::PAY_ORDER, StatusCode::CONFLICT, "idempotency_key_reused", "");
    }

    pub async fn tap(&self, quantity: u8, card: &str) -> Outcome {
        self.cart().pay(&basket(quantity), &with(card)).await.unwrap()
    }

    /// Drops a call once its payment has met this fault.
    pub async fn kill(&self, card: &str, fault: Fault) {
        self.fake.inject_at(route::PAY_ORDER, fault);
        let minute = Duration::from_mins(1);
        let cart =
            self.cart().retry(&RetryPolicy::default().initial_delay(minute).max_delay(minute));
        let (input, card, sent) = (basket(1), with(card), self.sent().len());
        tokio::select! {
            outcome = cart.pay(&input, &card) => panic!("it was to hang: {outcome:?}"),
            () = self.has_sent(sent + 1) => {}
        }
        self.fake.advance_clock(Duration::from_secs(20));
    }

    pub async fn kill_after_the_money_is_taken(&self, card: &str) {
        self.kill(card, Fault::Slow(Duration::from_secs(20))).await;
    }

    pub async fn kill_before_it_arrives(&self, card: &str) {
        self.kill(card, Fault::LoseRequest).await;
    }

    /// The card of each payment request so far, and `?` for a question.
    pub fn sent(&self) -> Vec<String> {
        let payments = self.fake.requests().into_iter().filter(|it| it.path.ends_with("/pay"));
        payments.map(|it| it.json()["card"].as_str().unwrap_or("?").to_owned()).collect()
    }

    pub async fn has_sent(&self, count: usize) {
        while self.sent().len() < count {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    /// What recovery reports once the cart has been quiet.
    pub async fn later(&self) -> Vec<Event> {
        self.later_for(&self.shop).await
    }

    pub async fn later_for(&self, shop: &Client) -> Vec<Event> {
        self.fake.advance_clock(A_QUIET_WHILE);
        self.journal.recovery(shop).pass().await.unwrap()
    }

    /// The order and the card of each payment.
    pub fn charges(&self) -> Vec<String> {
        let payments = self.fake.ledger().payments;
        payments
            .iter()
            .map(|it| format!("{} {}", it.order_id, it.body["card"].as_str().unwrap()))
            .collect()
    }
}

pub fn basket(quantity: u8) -> NewOrder {
    NewOrder::new(vec![OrderLine::new("item_456", quantity.into())], Customer::new("Sipho Dlamini"))
}

pub fn with(card: &str) -> PayOrder {
    PayOrder::new().with_extra("card", card)
}

fn describe(paid: &Paid) -> String {
    format!("{} x{}", paid.order().id, paid.input().lines[0].quantity)
}

pub fn shown(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Paid(paid) => format!("paid {}", describe(paid)),
        Outcome::PaidEarlier(paid) => format!("paid earlier {}", describe(paid)),
        Outcome::Declined(_) => "declined".into(),
        Outcome::Pending(_) => "pending".into(),
    }
}

pub fn reported(events: &[Event]) -> Vec<String> {
    let one = |event: &Event| match event {
        Event::Paid(paid) => format!("paid {}", describe(paid)),
        Event::NotPaid(_) => "not paid".into(),
        Event::NeedsReview(review) => format!("review {:?}", review.reason()),
    };
    events.iter().map(one).collect()
}

#[track_caller]
pub fn paid(outcome: Outcome) -> Paid {
    match outcome {
        Outcome::Paid(paid) => paid,
        other => panic!("{other:?}"),
    }
}
