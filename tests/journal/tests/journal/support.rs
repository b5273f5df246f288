//! A database, a journal in it, a fake and a client.

use std::path::PathBuf;
use std::time::Duration;

pub use serde_json::{Value, json};
pub use shopeazy_fake::{Endpoint, FakeShopEazy, Fault, Reply, StatusCode, route};
pub use shopeazy_journal::Journal;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};
pub use storefront_client::Advice::{CheckFirst, FixRequest, Retry};
pub use storefront_client::models::{NewOrder, Order, PayOrder, Payment};
pub use storefront_client::{
    Advice, Call, Client, Error, ErrorCode, ErrorKind, Response, RetryPolicy,
};
use tempfile::TempDir;
use tests::wire::{Mishap, Wire};

pub const ORDER: &str = "cart-17/order";
pub const PAY: &str = "cart-17/pay";
/// The card that the fake declines.
pub const EMPTY: &str = "empty";
/// The card that it declines only the first time.
pub const SOFT: &str = "soft";
pub const A_WHILE: Duration = Duration::from_millis(600);
pub const HOUR: Duration = Duration::from_secs(3600);

pub struct Database {
    /// The journal's, which may lead through a pooler.
    pub url: String,
    /// Straight to the server.
    pub admin_url: String,
    /// For SQLite.
    folder: Option<TempDir>,
}

impl Database {
    pub fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let url = format!("sqlite://{}/shop.db", folder.path().display());
        Self { admin_url: url.clone(), url, folder: Some(folder) }
    }

    pub async fn postgres() -> Self {
        let name = format!("journal_test_{}", fastrand::u64(..));
        let server = Self::server();
        server.run(format!("CREATE DATABASE {name}")).await;
        let named = |url: String| {
            format!("{url}{}dbname={name}", if url.contains('?') { '&' } else { '?' })
        };
        Self { url: named(server.url), admin_url: named(server.admin_url), folder: None }
    }

    fn server() -> Self {
        let admin_url =
            std::env::var("JOURNAL_TEST_POSTGRES").expect("JOURNAL_TEST_POSTGRES is set");
        let url = std::env::var("JOURNAL_TEST_POOLER").unwrap_or_else(|_| admin_url.clone());
        Self { url, admin_url, folder: None }
    }

    /// For the new sessions of a PostgreSQL database.
    pub async fn set_default(&self, setting: &str) {
        let (_, name) = self.url.rsplit_once('=').unwrap();
        Self::server().run(format!("ALTER DATABASE {name} SET {setting}")).await;
    }

    pub fn file(&self) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.path().join("shop.db"))
    }

    pub async fn connect(&self) -> AnyConnection {
        sqlx::any::install_default_drivers();
        let create = if self.folder.is_some() { "?mode=rwc" } else { "" };
        AnyConnection::connect(&format!("{}{create}", self.admin_url)).await.unwrap()
    }

    pub async fn run(&self, sql: impl Into<String>) {
        let mut connection = self.connect().await;
        connection.execute(AssertSqlSafe(sql.into())).await.unwrap();
        connection.close().await.unwrap();
    }

    pub async fn drop_tables(&self) {
        for table in ["schema", "v3_entries", "v3_carts", "v3_orders"] {
            self.run(format!("DROP TABLE shopeazy_journal_{table}")).await;
        }
    }

    /// Whether SQLite's file, its log or its index holds this text.
    pub fn files_hold(&self, text: &str) -> bool {
        let files = self.folder.iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
        files
            .map(|file| std::fs::read(file.unwrap().path()).unwrap())
            .any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }

    /// Everything in the entries' `details`.
    pub async fn details(&self) -> String {
        self.all_of("SELECT details FROM shopeazy_journal_v3_entries").await
    }

    /// The same of the carts.
    pub async fn carts(&self) -> String {
        self.all_of("SELECT details FROM shopeazy_journal_v3_carts").await
    }

    pub async fn all_of(&self, query: &'static str) -> String {
        let query = sqlx::query_scalar(query);
        let rows: Vec<String> = query.fetch_all(&mut self.connect().await).await.unwrap();
        rows.concat()
    }
}

pub struct Rig {
    pub database: Database,
    pub journal: Journal,
    pub fake: FakeShopEazy,
    pub shop: Client,
}

impl Rig {
    pub async fn on(database: Database) -> Self {
        let fake = FakeShopEazy::start().await;
        let mut is_soft = true;
        fake.respond(route::PAY_ORDER, move |request, usual| {
            let card = &request.json()["card"];
            match card == EMPTY || (card == SOFT && std::mem::take(&mut is_soft)) {
                true => Reply::error(StatusCode::PAYMENT_REQUIRED, "card_declined", "No funds"),
                false => usual,
            }
        });
        // Each connection takes two files here, and macOS allows all the tests 256.
        let shop = Client::builder("sez_pub_test").base_url(fake.url()).max_in_flight(8);
        let shop = shop.build().unwrap();
        Self { journal: Journal::open(&database.url).await.unwrap(), database, fake, shop }
    }

    /// The same, with a journal that soon gives up on its database.
    pub async fn impatient(self) -> Self {
        let builder = Journal::builder(&self.database.url).timeout(Duration::from_secs(4));
        Self { journal: builder.open().await.unwrap(), ..self }
    }

    /// The same, with a journal that goes by the fake's clock.
    pub async fn on_the_fakes_clock(self) -> Self {
        let builder = Journal::builder(&self.database.url).clock(self.fake.clock());
        Self { journal: builder.open().await.unwrap(), ..self }
    }

    /// The same, through a wire on which the first requests meet these mishaps.
    pub async fn through(self, mishaps: impl IntoIterator<Item = Mishap>) -> (Self, Wire) {
        let mishaps = Vec::from_iter(mishaps);
        let script = move |number: usize| mishaps.get(number).cloned().unwrap_or(Mishap::None);
        let wire = Wire::start(&self.fake.url(), script).await.unwrap();
        let shop = Client::builder("sez_pub_test").base_url(&wire.url).build().unwrap();
        (Self { shop, ..self }, wire)
    }

    pub async fn order(&self) -> Result<Response<Order>, Error> {
        self.journal.once(ORDER, self.shop.orders().create(&input())).await
    }

    pub async fn order_as(&self, name: impl ToString) -> Result<Response<Order>, Error> {
        self.journal.once(name.to_string(), self.shop.orders().create(&input())).await
    }

    pub fn payment(&self, card: &str) -> Call<Payment> {
        self.shop.orders().pay("order_1", &test_data::card(card))
    }

    /// The whole checkout.
    pub async fn pay(&self, card: &str) -> Result<Response<Payment>, Error> {
        self.order().await?;
        self.journal.once(PAY, self.payment(card)).await
    }

    /// Drops a payment that has reached the server, and opens the journal anew.
    pub async fn killed(mut self, card: &str, fault: Fault) -> Self {
        self.order().await.unwrap();
        let requests = self.fake.requests().len();
        self.fake.inject(fault);
        let forever =
            RetryPolicy::default().initial_delay(HOUR).max_delay(HOUR).max_elapsed(HOUR * 2);
        tokio::select! {
            _ = self.journal.once(PAY, self.payment(card).retry(&forever)) => panic!("it was to hang"),
            () = self.has_had_requests(requests + 1) => {}
        }
        self.fake.advance_clock(HOUR);
        self.journal = Journal::open(&self.database.url).await.unwrap();
        self
    }

    pub async fn killed_after_the_work(self, card: &str) -> Self {
        self.killed(card, Fault::Slow(HOUR)).await
    }

    pub async fn killed_before_it_arrived(self, card: &str) -> Self {
        self.killed(card, Fault::LoseRequest).await
    }

    pub async fn has_had_requests(&self, count: usize) {
        while self.fake.requests().len() < count {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    pub async fn finish(&self) -> Result<Response<Value>, Error> {
        self.journal.finish(&self.shop, PAY, &quick()).await
    }

    pub async fn unfinished(&self) -> Vec<String> {
        self.journal.unfinished().await.unwrap().iter().map(|entry| entry.name().into()).collect()
    }

    pub async fn pass(&self, time: Duration) {
        let seconds = time.as_secs();
        self.fake.advance_clock(time);
        let change =
            format!("first_sent = first_sent - {seconds}, finished = finished - {seconds}");
        self.database.run(format!("UPDATE shopeazy_journal_v3_entries SET {change}")).await;
    }

    /// The cards that were charged.
    pub fn cards(&self) -> Vec<Value> {
        self.fake.ledger().payments.iter().map(|payment| payment.body["card"].clone()).collect()
    }

    /// Checks that `work` fails with `cause` in its message, and sends nothing.
    pub async fn not_sent<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
        cause: &str,
    ) -> Error {
        let requests = self.fake.requests().len();
        let error = work.await.err().expect("it fails");
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!((self.fake.requests().len(), error.refused()), (requests, false), "{error}");
        error
    }
}

pub fn input() -> NewOrder {
    test_data::order()
}

pub fn quick() -> RetryPolicy {
    RetryPolicy::default().initial_delay(Duration::from_millis(1))
}

/// Its one retry comes well after a twin has begun to wait.
pub fn patient() -> RetryPolicy {
    RetryPolicy::default().initial_delay(A_WHILE * 2).max_delay(A_WHILE * 2)
}

pub fn told<T>(result: &Result<T, Error>) -> String {
    result.as_ref().map_or_else(|error| format!("{error:?}"), |_| "Ok".into())
}

/// Whether it was refused, whether it is in doubt, and the advice.
pub fn verdict(error: &Error) -> (bool, bool, Advice) {
    (error.refused(), error.may_have_applied(), error.advice())
}
