//! `cargo journal-bench [POSTGRES_URL]`: the journal beside a hand-written outbox, and as it grows.
//! `cargo journal-bench-dbos POSTGRES_URL` adds DBOS.

mod database;
mod load;
#[cfg(feature = "dbos")]
mod peer;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use bench::server::{self, Server};
use database::Database;
use load::{Shop, Speed};
use shopeazy_journal::Journal;

const MOST_GROWTH: f64 = 1.2;

/// The targets that were missed.
#[derive(Default)]
struct Misses(Vec<String>);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let postgres = std::env::args().nth(1);
    if postgres.as_deref() == Some("server") {
        return server::serve().await;
    }
    let server = Server::start()?;
    let (shop, mut misses) = (Shop::new(&server.url)?, Misses::default());
    beside_others(&shop, postgres.as_deref(), &mut misses).await?;
    as_it_grows(&shop, postgres.as_deref(), &mut misses).await?;
    ensure!(misses.0.is_empty(), "missed: {}", misses.0.join("; "));
    Ok(())
}

async fn beside_others(shop: &Shop, postgres: Option<&str>, misses: &mut Misses) -> Result<()> {
    let database = Database::create(postgres).await?;
    let (journal, other) =
        (Journal::open(&database.url).await?, Journal::open(&database.url).await?);
    let once = async |name: &str| shop.once(&journal, name).await;
    println!(
        "| Against | At a time | A second | Theirs | Ratio | p99, ms | Theirs | Commits each |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    let mut commits = 0;
    let mut report = |against,
                      at_a_time,
                      (ours, theirs, ratio): (Speed, Speed, f64),
                      (least, most_commits): (f64, f64)| {
        let made = journal.__commits() - std::mem::replace(&mut commits, journal.__commits());
        let each = made as f64 / ours.count as f64;
        println!(
            "| {against} | {at_a_time} | {:.0} | {:.0} | {ratio:.2} | {:.1} | {:.1} | {each:.2} |",
            ours.a_second, theirs.a_second, ours.p99_ms, theirs.p99_ms
        );
        misses.check(ratio >= least, format!("{least} times {against}, {at_a_time} at a time"));
        misses.check(each <= most_commits, format!("commits beside {against}"));
    };

    for (at_a_time, least) in
        [(1, (0.95, 2.0)), (64, (if postgres.is_some() { 2.0 } else { 4.0 }, 0.2))]
    {
        let outbox = async |name: &str| database.through_outbox(name, shop.order()).await;
        report(
            "the outbox",
            at_a_time,
            shop.compare(rounds_of(at_a_time), once, outbox).await?,
            least,
        );
    }
    let checkout =
        async |cart: &str| Ok(shop.check_out(&journal, cart).await?.acknowledge().await?);
    let (ours, theirs, ratio) =
        shop.compare((64, 20), checkout, async |cart| shop.twice_once(&other, cart).await).await?;
    report("two `once`, a checkout", 64, (ours, theirs, ratio), (0.7, 1.0));
    #[cfg(feature = "dbos")]
    if postgres.is_some() {
        let peer = peer::Peer::start(&database.url, shop).await?;
        for (at_a_time, least) in [(1, (1.0, 2.0)), (64, (3.0, 0.2))] {
            let workflow = async |name: &str| peer.order(name, &shop.input).await;
            report(
                "DBOS",
                at_a_time,
                shop.compare(rounds_of(at_a_time), once, workflow).await?,
                least,
            );
        }
        peer.stop().await;
    }
    database.remove().await
}

async fn as_it_grows(shop: &Shop, postgres: Option<&str>, misses: &mut Misses) -> Result<()> {
    // The clock moves on with each pass of recovery, so that the same events are due again.
    let passes = Arc::new(AtomicU64::new(0));
    let filled = async |finished| -> Result<_> {
        let database = Database::create(postgres).await?;
        let passes = Arc::clone(&passes);
        let clock = move || SystemTime::now() + Duration::from_secs(2 * passes.load(Relaxed));
        let journal = Journal::builder(&database.url).clock(clock).open().await?;
        shop.once(&journal, "first").await?;
        let _unacknowledged = shop.check_out(&journal, "first").await?;
        database.fill(finished).await.map(|()| (database, journal))
    };
    let ((small_database, small), (large_database, large)) =
        (filled(100_000).await?, filled(1_000_000).await?);
    let list = async |journal: &Journal| {
        ensure!(journal.unfinished().await?.len() == 100);
        Ok(())
    };

    println!("\n| Microseconds | Among 100,000 | 1,000,000 | Growth |\n|---|--:|--:|--:|");
    let mut report = |name, (small, large, growth): (Speed, Speed, f64)| {
        println!(
            "| {name} | {:.0} | {:.0} | {growth:.2} |",
            1e6 / small.a_second,
            1e6 / large.a_second
        );
        misses.check(growth <= MOST_GROWTH, format!("{name} stays flat"));
    };
    let once = shop.compare(
        (1, 160),
        async |name| shop.once(&small, name).await,
        async |name| shop.once(&large, name).await,
    );
    report("`once`", once.await?);
    report(
        "`unfinished`",
        shop.compare((1, 160), async |_| list(&small).await, async |_| list(&large).await).await?,
    );
    let pass = async |journal: &Journal| {
        passes.fetch_add(1, Relaxed);
        ensure!(journal.recovery(&shop.client).quiet(Duration::ZERO).pass().await?.len() == 100);
        Ok(())
    };
    report(
        "A pass of recovery",
        shop.compare((1, 20), async |_| pass(&small).await, async |_| pass(&large).await).await?,
    );
    small_database.remove().await?;
    large_database.remove().await
}

/// With how many writes each makes in a round.
fn rounds_of(at_a_time: usize) -> (usize, usize) {
    (at_a_time, 20.max(160 / at_a_time))
}

impl Misses {
    fn check(&mut self, holds: bool, target: String) {
        self.0.extend((!holds).then_some(target));
    }
}
