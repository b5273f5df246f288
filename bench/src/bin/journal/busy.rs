//! A busy shop: replicas of recovery, upkeep beside live checkouts, and webhooks among many carts.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail, ensure};
use bench::server::ORDER_ID;
use futures_util::future::{join_all, try_join_all};
use shopeazy_journal::{Journal, Payments, Standing};
use tokio::time::sleep;

use crate::Misses;
use crate::database::Database;
use crate::load::{Load, Shop, payments};

const ALONE: Load = Load { at_a_time: 1, each: 100 };
const POLLING_TABS: usize = 500;

pub async fn run(shop: &Shop, postgres: Option<&str>, misses: &mut Misses) -> Result<()> {
    println!("\n| A busy shop | Ratio | Target |\n|---|--:|--:|");
    let one = lookups_a_second(shop, postgres, 1).await?;
    let three = lookups_a_second(shop, postgres, 3).await?;
    println!(
        "| Lookups a second: 3 replicas, {three:.1}, to 1, {one:.1} | {:.2} | 2.7 |",
        three / one
    );
    misses.check(three / one >= 2.7, "three replicas against one".into());

    let mut report = |what: &str, ratio: f64, most: f64| {
        println!("| {what} | {ratio:.2} | {most} |");
        misses.check(ratio <= most, what.to_owned());
    };
    let (small_database, small) = with_paid_carts(shop, postgres, 10_000).await?;
    let (large_database, large) = with_paid_carts(shop, postgres, 1_000_000).await?;
    let webhook = async |journal: &Journal| {
        let payments = payments(journal, Standing::Paid);
        ensure!(payments.confirm_order(&shop.client, ORDER_ID).await?.is_some());
        Ok(())
    };
    let webhooks =
        shop.compare(ALONE, async |_| webhook(&small).await, async |_| webhook(&large).await);
    report("`confirm_order` among a million carts, to 10,000", webhooks.await?.ratio, 1.5);

    let live = payments(&large, Standing::Paid);
    let prune = async || bail!("pruned all {}", large.prune(Duration::from_hours(24)).await?);
    report("Checkouts beside `prune`, to alone", slowdown(shop, &live, prune).await?, 2.0);

    let polled = payments(&large, Standing::NotYet);
    let _started = shop.pay(&polled, "polled").await?;
    let tab = async || -> Result<()> {
        loop {
            let _outcome = polled.checkout(&shop.client, "polled").confirm().await?;
        }
    };
    let flood = async || try_join_all((0..POLLING_TABS).map(|_| tab())).await.map(drop);
    report("Checkouts beside a flood of polls, to alone", slowdown(shop, &live, flood).await?, 2.0);

    small_database.remove().await?;
    large_database.remove().await
}

/// With a backlog of 5,000 started carts, default settings, and the first burst over.
async fn lookups_a_second(shop: &Shop, postgres: Option<&str>, replicas: usize) -> Result<f64> {
    const COUNTED_FOR: Duration = Duration::from_secs(10);
    let database = Database::create(postgres).await?;
    let journal = Journal::open(&database.url).await?;
    let _started = shop.pay(&payments(&journal, Standing::NotYet), "first").await?;
    database.copy_cart(5_000).await?;

    let lookups = Arc::new(AtomicU32::new(0));
    let mut recoveries = Vec::new();
    for _ in 0..replicas {
        let lookups = Arc::clone(&lookups);
        let payments = open_later(&database, Duration::from_mins(1)).await?.payments(move |_| {
            lookups.fetch_add(1, Relaxed);
            async { anyhow::Ok(Standing::NotYet) }
        });
        recoveries.push(payments.recovery(&shop.client).run(async |_| anyhow::Ok(())));
    }
    let count = async {
        sleep(Duration::from_secs(3)).await;
        let before = lookups.load(Relaxed);
        sleep(COUNTED_FOR).await;
        lookups.load(Relaxed) - before
    };
    let counted = tokio::select! {
        counted = count => counted,
        _ = join_all(recoveries) => bail!("recovery ended"),
    };
    database.remove().await?;
    Ok(f64::from(counted) / COUNTED_FOR.as_secs_f64())
}

/// The carts are two days old by the journal's clock.
async fn with_paid_carts(
    shop: &Shop,
    postgres: Option<&str>,
    carts: i64,
) -> Result<(Database, Journal)> {
    let database = Database::create(postgres).await?;
    let journal = Journal::open(&database.url).await?;
    shop.check_out(&payments(&journal, Standing::Paid), "first").await?.acknowledge().await?;
    database.copy_cart(carts).await?;
    database.index_copies().await?;
    let later = open_later(&database, Duration::from_hours(48)).await?;
    Ok((database, later))
}

async fn open_later(database: &Database, by: Duration) -> Result<Journal> {
    Ok(Journal::builder(&database.url).clock(move || SystemTime::now() + by).open().await?)
}

/// How many times as long checkouts take beside `other_work`, which must not end.
async fn slowdown(
    shop: &Shop,
    live: &Payments,
    other_work: impl AsyncFn() -> Result<()>,
) -> Result<f64> {
    let checkouts = async |name: &str| -> Result<()> {
        for number in 0..300 {
            shop.check_out(live, &format!("{name}-{number}")).await?.acknowledge().await?;
        }
        Ok(())
    };
    let beside = async |name: &str| {
        tokio::select! {
            done = checkouts(name) => done,
            ended = other_work() => ended,
        }
    };
    Ok(shop.compare(Load { at_a_time: 1, each: 1 }, checkouts, beside).await?.ratio)
}
