//! Time and memory as a journal fills.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use shopeazy_journal::{Journal, Standing};

use crate::Misses;
use crate::database::Database;
use crate::load::{Comparison, Load, Shop, payments};

const MOST_GROWTH: f64 = 1.2;
const MOST_GROWTH_OF_TEN_TIMES_THE_WORK: f64 = 10.0 * MOST_GROWTH;

/// What one pass of recovery took.
#[derive(Deserialize, Serialize)]
struct Pass {
    lookups: usize,
    seconds: f64,
    megabytes: f64,
}

/// Recovery looks up every one of many started carts.
pub async fn of_watched_carts(
    shop: &Shop,
    server: &str,
    postgres: Option<&str>,
    misses: &mut Misses,
) -> Result<()> {
    let pass_over = async |carts: u16| -> Result<Pass> {
        let database = Database::create(postgres).await?;
        let journal = Journal::open(&database.url).await?;
        let _started = shop.pay(&payments(&journal, Standing::NotYet), "first").await?;
        database.copy_cart(carts.into()).await?;
        // In a process of its own, whose peak of memory is that of this pass.
        let output =
            Command::new(env::current_exe()?).args(["watch", &database.url, server]).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let pass: Pass = serde_json::from_slice(&output.stdout)?;
        ensure!(pass.lookups == usize::from(carts), "{} lookups for {carts} carts", pass.lookups);
        database.remove().await.map(|()| pass)
    };
    let (few, many) = (pass_over(5_000).await?, pass_over(50_000).await?);
    println!("\n| A pass of recovery | 5,000 watched carts | 50,000 | Growth |\n|---|--:|--:|--:|");
    for (what, few, many) in
        [("Seconds", few.seconds, many.seconds), ("MB", few.megabytes, many.megabytes)]
    {
        println!("| {what} | {few:.2} | {many:.2} | {:.1} |", many / few);
        misses
            .check(many / few <= MOST_GROWTH_OF_TEN_TIMES_THE_WORK, format!("{what} of recovery"));
    }
    Ok(())
}

/// Makes one pass a minute from now, when every cart is due, and prints what it took.
pub async fn watch(database: &str, shop: &Shop) -> Result<()> {
    let later = || SystemTime::now() + Duration::from_mins(1);
    let journal = Journal::builder(database).clock(later).open().await?;
    let lookups = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&lookups);
    let payments = journal.payments(move |_| {
        counted.fetch_add(1, Relaxed);
        async { anyhow::Ok(Standing::NotYet) }
    });
    let (started, megabytes) = (Instant::now(), peak_megabytes()?);
    payments.lookups_per_second(u32::MAX).recovery(&shop.client).pass().await?;
    let pass = Pass {
        lookups: lookups.load(Relaxed),
        seconds: started.elapsed().as_secs_f64(),
        megabytes: peak_megabytes()? - megabytes,
    };
    Ok(serde_json::to_writer(std::io::stdout(), &pass)?)
}

fn peak_megabytes() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status").context("this needs Linux")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.context("no peak of memory")?.trim().parse::<f64>()? / 1e3)
}

/// Finished records should cost nothing.
pub async fn of_finished_records(
    shop: &Shop,
    postgres: Option<&str>,
    misses: &mut Misses,
) -> Result<()> {
    // The clock moves on with each pass of recovery, so that the same events are due again.
    let passes = Arc::new(AtomicU64::new(0));
    let filled = async |finished| -> Result<_> {
        let database = Database::create(postgres).await?;
        let passes = Arc::clone(&passes);
        let clock = move || SystemTime::now() + Duration::from_mins(6 * passes.load(Relaxed));
        let journal = Journal::builder(&database.url).clock(clock).open().await?;
        shop.once(&journal, "first").await?;
        let _unacknowledged = shop.check_out(&payments(&journal, Standing::Paid), "first").await?;
        database.fill(finished).await.map(|()| (database, journal))
    };
    let (small_database, small) = filled(100_000).await?;
    let (large_database, large) = filled(1_000_000).await?;

    println!("\n| Microseconds | Among 100,000 | 1,000,000 | Growth |\n|---|--:|--:|--:|");
    let mut report = |name, Comparison { first, second, ratio }| {
        println!(
            "| {name} | {:.0} | {:.0} | {ratio:.2} |",
            1e6 / first.a_second,
            1e6 / second.a_second
        );
        misses.check(ratio <= MOST_GROWTH, format!("{name} stays flat"));
    };
    let (often, seldom) = (Load { at_a_time: 1, each: 160 }, Load { at_a_time: 1, each: 5 });
    let once = shop.compare(
        often,
        async |name| shop.once(&small, name).await,
        async |name| shop.once(&large, name).await,
    );
    report("`once`", once.await?);

    let list = async |journal: &Journal| {
        ensure!(journal.unfinished().await?.len() == 100);
        Ok(())
    };
    let lists = shop.compare(often, async |_| list(&small).await, async |_| list(&large).await);
    report("`unfinished`", lists.await?);

    let pass = async |journal: &Journal| {
        passes.fetch_add(1, Relaxed);
        let events = payments(journal, Standing::Paid).recovery(&shop.client).pass().await?;
        ensure!(events.len() == 100);
        Ok(())
    };
    let passes = shop.compare(seldom, async |_| pass(&small).await, async |_| pass(&large).await);
    report("A pass of recovery", passes.await?);
    small_database.remove().await?;
    large_database.remove().await
}
