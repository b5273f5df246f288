//! How the journal reaches its database. The PostgreSQL tests are ignored unless asked for: each starts
//! servers of its own with `.ci/postgres`, and needs psql, OpenSSL and PgBouncer.
#![cfg(unix)]

mod roles;
mod server;
mod sqlite;
mod standbys;
mod tls;
mod urls;

use shopeazy_fake::FakeShopEazy;
use shopeazy_journal::{Error, Journal};
use storefront_client::Client;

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
        let input = test_data::order_for("Sipho", 1);
        journal.once(name, self.client.orders().create(&input)).await.map(drop)
    }

    fn orders(&self) -> usize {
        self.fake.ledger().orders.len()
    }
}
