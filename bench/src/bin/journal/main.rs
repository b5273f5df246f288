//! `cargo journal-bench [POSTGRES_URL]`: the journal beside a hand-written outbox, and as it grows.

mod database;

use std::cell::Cell;
use std::time::Instant;

use anyhow::{Result, ensure};
use bench::median;
use bench::server::{self, Server};
use database::Database;
use futures_util::future::try_join_all;
use shopeazy_journal::Journal;
use storefront_client::models::{Customer, NewOrder, Order, OrderLine};
use storefront_client::{Call, Client, RetryPolicy};

const ROUNDS: usize = 31;
const WRITES: usize = 320;
const LEAST_OF_OUTBOX: f64 = 0.9;
const MOST_GROWTH: f64 = 1.2;

struct Shop {
    client: Client,
    input: NewOrder,
    /// Carts are numbered, and these come after those that fill a journal.
    next_cart: Cell<u64>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let postgres = std::env::args().nth(1);
    if postgres.as_deref() == Some("server") {
        return server::serve().await;
    }
    let server = Server::start()?;
    let shop = Shop {
        client: Client::builder("sez_pub_bench").base_url(&server.url).build()?,
        input: NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini")),
        next_cart: Cell::new(2_000_000),
    };
    let keeps_up = beside_an_outbox(&shop, postgres.as_deref()).await?;
    let scales = as_it_grows(&shop, postgres.as_deref()).await?;
    ensure!(keeps_up, "the journal is under {LEAST_OF_OUTBOX} times the outbox");
    ensure!(scales, "ten times the entries take over {MOST_GROWTH} times as long");
    Ok(())
}

async fn beside_an_outbox(shop: &Shop, postgres: Option<&str>) -> Result<bool> {
    let database = Database::create(postgres).await?;
    let journal = Journal::open(&database.url).await?;
    println!(
        "| At a time | Outbox, writes/s | Journal, writes/s | Against the outbox |\n|--:|--:|--:|--:|"
    );
    let mut keeps_up = true;
    for at_a_time in [1, 64] {
        let by_outbox = async || {
            shop.write(at_a_time, async |n, call| database.through_outbox(n, call).await).await
        };
        let (outbox, ours, ratio) =
            in_turns(by_outbox, async || shop.once(at_a_time, &journal).await).await?;
        let rate = |seconds| WRITES as f64 / seconds;
        println!("| {at_a_time} | {:.0} | {:.0} | {:.2} |", rate(outbox), rate(ours), 1.0 / ratio);
        keeps_up &= 1.0 / ratio >= LEAST_OF_OUTBOX;
    }
    database.remove().await.map(|()| keeps_up)
}

async fn as_it_grows(shop: &Shop, postgres: Option<&str>) -> Result<bool> {
    let filled = async |finished| -> Result<_> {
        let database = Database::create(postgres).await?;
        let journal = Journal::open(&database.url).await?;
        journal.once("first", shop.client.orders().create(&shop.input)).await?;
        database.fill(finished).await.map(|()| (database, journal))
    };
    let ((small_database, small), (large_database, large)) =
        (filled(100_000).await?, filled(1_000_000).await?);
    let list = async |journal: &Journal| {
        for _ in 0..WRITES {
            ensure!(journal.unfinished().await?.len() == 100);
        }
        Ok(())
    };
    let once =
        in_turns(async || shop.once(1, &small).await, async || shop.once(1, &large).await).await?;
    let unfinished = in_turns(async || list(&small).await, async || list(&large).await).await?;

    println!("\n| Microseconds | 100,000 entries | 1,000,000 | Growth |\n|---|--:|--:|--:|");
    for (name, (small, large, ratio)) in [("once", once), ("unfinished", unfinished)] {
        let each = |seconds| seconds * 1e6 / WRITES as f64;
        println!("| `{name}` | {:.0} | {:.0} | {ratio:.2} |", each(small), each(large));
    }
    small_database.remove().await?;
    large_database.remove().await?;
    Ok(once.2.max(unfinished.2) <= MOST_GROWTH)
}

/// The median seconds of each, and the median of the second's over the first's. They take turns, so
/// that a busy moment does not favour one.
async fn in_turns(
    first: impl AsyncFn() -> Result<()>,
    second: impl AsyncFn() -> Result<()>,
) -> Result<(f64, f64, f64)> {
    let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let started = Instant::now();
        first().await?;
        let between = Instant::now();
        second().await?;
        seconds.push(between.elapsed().as_secs_f64());
        firsts.push((between - started).as_secs_f64());
    }
    let ratios = seconds.iter().zip(&firsts).map(|(second, first)| second / first).collect();
    Ok((median(firsts), median(seconds), median(ratios)))
}

impl Shop {
    async fn once(&self, at_a_time: usize, journal: &Journal) -> Result<()> {
        self.write(at_a_time, async |name, call| Ok(journal.once(name, call).await.map(drop)?))
            .await
    }

    async fn write(
        &self,
        at_a_time: usize,
        send: impl AsyncFn(&str, Call<Order>) -> Result<()>,
    ) -> Result<()> {
        let worker = async || -> Result<()> {
            for _ in 0..WRITES / at_a_time {
                let name =
                    format!("cart-{}/order", self.next_cart.replace(self.next_cart.get() + 1));
                send(
                    &name,
                    self.client.orders().create(&self.input).retry(&RetryPolicy::default()),
                )
                .await?;
            }
            Ok(())
        };
        try_join_all((0..at_a_time).map(|_| worker())).await.map(drop)
    }
}
