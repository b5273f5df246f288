//! The shop's own table of orders. Events repeat and can come late, so each write is safe to repeat,
//! and none changes a row that is paid.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use rusqlite::{Connection, params};
use shopeazy_journal::Paid;

#[derive(Clone)]
pub struct Orders(Arc<Mutex<Connection>>);

#[derive(Debug, PartialEq)]
pub struct PaidOrder {
    pub cart: String,
    pub order_id: String,
    pub quantity: i64,
}

impl Orders {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch(
            "CREATE TABLE IF NOT EXISTS orders (
                 cart TEXT PRIMARY KEY, is_paid INTEGER NOT NULL,
                 order_id TEXT, customer TEXT, quantity INTEGER
             )",
        )?;
        Ok(Self(Arc::new(Mutex::new(connection))))
    }

    /// Stores what was paid for, which may not be what the shopper last asked for.
    pub async fn set_paid(&self, paid: &Paid) -> Result<()> {
        let paid = paid.clone();
        self.run(move |db| {
            db.execute(
                "INSERT INTO orders VALUES (?1, TRUE, ?2, ?3, ?4) ON CONFLICT (cart) DO UPDATE
                 SET is_paid = TRUE, order_id = ?2, customer = ?3, quantity = ?4 WHERE NOT is_paid",
                params![paid.cart(), paid.order().id, paid.input().customer.name, quantity(&paid)],
            )
            .map(drop)
        })
        .await
    }

    pub async fn set_not_paid(&self, cart: &str) -> Result<()> {
        let sql = "INSERT INTO orders (cart, is_paid) VALUES (?1, FALSE) ON CONFLICT DO NOTHING";
        let cart = cart.to_owned();
        self.run(move |db| db.execute(sql, [cart]).map(drop)).await
    }

    /// Those whose cart's name starts so, oldest first.
    pub async fn paid(&self, prefix: &str) -> Result<Vec<PaidOrder>> {
        let sql = "SELECT cart, order_id, quantity FROM orders
                   WHERE is_paid AND cart GLOB ?1 ORDER BY rowid";
        let pattern = format!("{prefix}*");
        self.run(move |db| {
            let mut statement = db.prepare(sql)?;
            let rows = statement.query_map([pattern], |row| {
                Ok(PaidOrder { cart: row.get(0)?, order_id: row.get(1)?, quantity: row.get(2)? })
            });
            rows?.collect()
        })
        .await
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

pub fn quantity(paid: &Paid) -> i64 {
    paid.input().lines.iter().map(|line| line.quantity).sum()
}
