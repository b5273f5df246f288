//! The shop's own tables. Events repeat and can come late, so each write is safe to repeat.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, Params, Row};
use shopeazy_journal::{Paid, Review};
use uuid::Uuid;

use crate::common::form::{PayForm, quantity};
use crate::common::view::Note;
use crate::purchase::Purchase;

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS purchases (
        token TEXT PRIMARY KEY, cart TEXT NOT NULL UNIQUE, shopper TEXT NOT NULL, number INTEGER NOT NULL,
        is_new INTEGER NOT NULL DEFAULT TRUE, quantity TEXT NOT NULL DEFAULT '1',
        name TEXT NOT NULL DEFAULT '', note TEXT, UNIQUE (shopper, number)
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

    pub async fn purchase(&self, token: &str) -> Result<Option<Purchase>> {
        self.read("SELECT * FROM purchases WHERE token = ?1", [token.to_owned()], purchase).await
    }

    /// The last that was begun by the shopper who has this one.
    pub async fn latest_purchase(&self, token: &str) -> Result<Option<Purchase>> {
        let sql = "SELECT * FROM purchases
            WHERE shopper = (SELECT shopper FROM purchases WHERE token = ?1) ORDER BY number DESC LIMIT 1";
        self.read(sql, [token.to_owned()], purchase).await
    }

    pub async fn begin_first_purchase(&self) -> Result<Purchase> {
        let sql = "INSERT INTO purchases (token, cart, shopper, number) VALUES (?1, ?2, ?3, 1)";
        let token = random_id();
        self.write(sql, [token.clone(), random_id(), random_id()]).await?;
        self.purchase(&token).await?.context("the new purchase was not stored")
    }

    /// Two tabs that both ask for it get the same one.
    pub async fn begin_purchase_after(&self, purchase: &Purchase) -> Result<()> {
        let sql = "INSERT INTO purchases (token, cart, shopper, number)
            SELECT ?1, ?2, shopper, number + 1 FROM purchases WHERE token = ?3 ON CONFLICT DO NOTHING";
        self.write(sql, [random_id(), random_id(), purchase.token.clone()]).await
    }

    /// All but the card. The note on the form before it goes.
    pub async fn save_form(&self, purchase: &Purchase, form: &PayForm) -> Result<()> {
        let sql = "UPDATE purchases SET is_new = FALSE, quantity = ?2, name = ?3, note = NULL
            WHERE token = ?1";
        self.write(sql, [purchase.token.clone(), form.quantity.clone(), form.name.clone()]).await
    }

    pub async fn save_note(&self, purchase: &Purchase, note: Option<Note>) -> Result<()> {
        let note = note.as_ref().map(serde_json::to_string).transpose()?;
        let sql = "UPDATE purchases SET note = ?2 WHERE token = ?1";
        self.write(sql, (purchase.token.clone(), note)).await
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

fn purchase(row: &Row<'_>) -> rusqlite::Result<Purchase> {
    let note: Option<String> = row.get("note")?;
    Ok(Purchase {
        token: row.get("token")?,
        cart: row.get("cart")?,
        is_new: row.get("is_new")?,
        quantity: row.get("quantity")?,
        name: row.get("name")?,
        note: note.and_then(|json| serde_json::from_str(&json).ok()),
    })
}

fn random_id() -> String {
    Uuid::new_v4().to_string()
}
