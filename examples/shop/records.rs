//! The shop's own tables. Events repeat and can come late, so each write is safe to repeat.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, Params, Row};
use shopeazy_journal::{Paid, Review};

use crate::form::{Draft, quantity};
use crate::session::Purchase;

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS purchases (
        shopper TEXT, number INTEGER, quantity TEXT NOT NULL DEFAULT '1',
        name TEXT NOT NULL DEFAULT '', note TEXT, PRIMARY KEY (shopper, number)
    );
    CREATE TABLE IF NOT EXISTS reviews (cart TEXT, what TEXT, PRIMARY KEY (cart, what));
    CREATE TABLE IF NOT EXISTS sales (
        cart TEXT PRIMARY KEY, order_id TEXT NOT NULL, customer TEXT NOT NULL, quantity INTEGER NOT NULL
    );";

#[derive(Clone)]
pub struct Records(Arc<Mutex<Connection>>);

impl Records {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch(TABLES)?;
        Ok(Self(Arc::new(Mutex::new(connection))))
    }

    /// Stores what was paid for, which may not be what the shopper last asked for.
    pub async fn add_sale(&self, paid: &Paid) -> Result<()> {
        let (order, input) = (paid.order().id.clone(), paid.input());
        let sale = (paid.cart().to_owned(), order, input.customer.name.clone(), quantity(input));
        self.write("INSERT INTO sales VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING", sale).await
    }

    pub async fn has_sale(&self, cart: &str) -> Result<bool> {
        let sale = self.read("SELECT 1 FROM sales WHERE cart = ?1", [cart.to_owned()], |_| Ok(()));
        Ok(sale.await?.is_some())
    }

    /// For the staff. Once a second payment is acknowledged, only this says that it needs a refund.
    pub async fn add_review(&self, review: &Review) -> Result<()> {
        let what = format!("{}: {}", review.reason(), review.order_ids().join(", "));
        let sql = "INSERT INTO reviews VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        self.write(sql, [review.cart().to_owned(), what]).await
    }

    pub async fn latest_purchase(&self, shopper: &str) -> Result<u32> {
        let sql = "SELECT number FROM purchases WHERE shopper = ?1 ORDER BY number DESC LIMIT 1";
        Ok(self.read(sql, [shopper.to_owned()], |row| row.get(0)).await?.unwrap_or(1))
    }

    pub async fn begin_purchase_after(&self, purchase: &Purchase) -> Result<()> {
        let sql =
            "INSERT INTO purchases (shopper, number) VALUES (?1, ?2 + 1) ON CONFLICT DO NOTHING";
        self.write(sql, (purchase.shopper.clone(), purchase.number)).await
    }

    /// `note` says why it led to no payment.
    pub async fn save_draft(
        &self,
        purchase: &Purchase,
        draft: &Draft,
        note: Option<String>,
    ) -> Result<()> {
        let (Purchase { shopper, number }, Draft { quantity, name }) =
            (purchase.clone(), draft.clone());
        let sql = "REPLACE INTO purchases VALUES (?1, ?2, ?3, ?4, ?5)";
        self.write(sql, (shopper, number, quantity, name, note)).await
    }

    pub async fn draft(&self, purchase: &Purchase) -> Result<(Draft, Option<String>)> {
        let sql = "SELECT quantity, name, note FROM purchases WHERE shopper = ?1 AND number = ?2";
        let saved = self.read(sql, (purchase.shopper.clone(), purchase.number), |row| {
            Ok((Draft { quantity: row.get(0)?, name: row.get(1)? }, row.get(2)?))
        });
        Ok(saved.await?.unwrap_or((Draft { quantity: "1".into(), name: String::new() }, None)))
    }

    async fn write(&self, sql: &'static str, values: impl Params + Send + 'static) -> Result<()> {
        self.run(move |db| db.execute(sql, values).map(drop)).await
    }

    async fn read<T: Send + 'static>(
        &self,
        sql: &'static str,
        values: impl Params + Send + 'static,
        of_row: fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.run(move |db| db.query_row(sql, values, of_row).optional()).await
    }

    /// SQLite waits for the disk, which must not hold up other requests.
    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let db = Arc::clone(&self.0);
        let work = move || work(&db.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(tokio::task::spawn_blocking(work).await??)
    }
}
