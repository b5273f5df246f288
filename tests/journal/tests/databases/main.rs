//! How the journal reaches its database. The PostgreSQL tests are ignored unless asked for: each starts
//! servers of its own with `.ci/postgres`, and needs psql, OpenSSL and PgBouncer.
#![cfg(unix)]

mod server;
mod sqlite;
mod standbys;
mod tls;
mod urls;

use shopeazy_fake::FakeShopEazy;
use shopeazy_journal::{Error, Journal};
use storefront_client::Client;
use storefront_client::models::{Customer, NewOrder, OrderLine};

const PROBE: &str = env!("CARGO_BIN_EXE_journal-probe");

struct Shop {
    fake: FakeShopEazy,
    client: Client,
}

impl Shop {
    async fn open() -> Self {
        let fake = FakeShopEazy::start().await;
        let client = Client::builder("sez_pub_test").base_url(fake.url()).build().unwrap();
        Self { fake, client }
    }

    async fn order(&self, journal: &Journal, name: &str) -> Result<(), Error> {
        let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho"));
        journal.once(name, self.client.orders().create(&input)).await.map(drop)
    }

    fn orders(&self) -> usize {
        self.fake.ledger().orders.len()
    }
}
