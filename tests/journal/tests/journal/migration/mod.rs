//! Journals that earlier releases wrote. Never edit or regenerate a fixture: every release must open each.

mod carts;
mod entries;
mod failures;
mod version_2;

use std::time::SystemTime;

use crate::carts::*;

/// When the clock of the fixtures of 0.1.2 ended.
const THEN: Duration = Duration::from_secs(1_798_856_400);

impl Rig {
    /// It has a cart and an entry in every state. Its header says what money was taken for each.
    fn fixture(&self) -> &'static str {
        match self.database.file() {
            Some(_) => include_str!("../data/journal-0.1.2.sqlite.sql"),
            None => include_str!("../data/journal-0.1.2.postgres.sql"),
        }
    }

    /// Leaves the journal closed, and the database as the old release did. Only the port differs.
    async fn restore(&self, dump: &str) {
        self.journal.close().await.unwrap();
        self.database.drop_tables().await;
        self.database.run(dump.replace("https://api.shopeazy.co", &self.fake.url())).await;
    }

    /// Its lookup tells what the old fake's ledger held.
    fn old_ledger(&self, fixture: &'static str) -> Payments {
        self.journal.payments(move |lookup: Lookup| async move {
            let is_paid = was_charged(fixture, &lookup.order().id);
            Ok::<_, String>(if is_paid { Standing::Paid } else { Standing::NotYet })
        })
    }

    fn store_of(&self, cart: &str) -> Client {
        let store_key = if cart == "review-other-store" { "sez_pub_other" } else { "sez_pub_test" };
        self.shop.with_credentials(store_key).unwrap()
    }

    /// Migrates it, with a clock that stands still.
    async fn open_at(self, time: SystemTime) -> Self {
        let builder = Journal::builder(&self.database.url).clock(move || time);
        Self { journal: builder.open().await.unwrap(), ..self }
    }
}

/// The migration goes by the real clock, which may be on either side of the fixtures'.
fn after_the_migration() -> SystemTime {
    SystemTime::now().max(SystemTime::UNIX_EPOCH + THEN) + A_QUIET_WHILE
}

/// What the fixture's header says of this name.
fn notes(fixture: &'static str, name: &str) -> String {
    let rest = fixture.split_once(&format!("--   {name}:")).map_or("", |(_, rest)| rest);
    rest.lines().skip(1).take_while(|line| line.starts_with("--     ")).collect()
}

fn was_charged(fixture: &str, order: &str) -> bool {
    fixture
        .lines()
        .any(|line| line.starts_with(&format!("--     {order} (")) && line.contains("MONEY TAKEN"))
}

fn old_input(cart: &str) -> NewOrder {
    test_data::order_for(format!("Shopper of {cart}"), 1)
}
