//! Writes a second, beside other ways of making them.

use anyhow::Result;
use shopeazy_journal::{Journal, Standing};

use crate::Misses;
use crate::database::Database;
use crate::load::{Comparison, Load, Shop, payments};

const ALONE: Load = Load { at_a_time: 1, each: 160 };
const CROWD: Load = Load { at_a_time: 64, each: 20 };

pub async fn beside_others(shop: &Shop, postgres: Option<&str>, misses: &mut Misses) -> Result<()> {
    let database = Database::create(postgres).await?;
    // Only the commits of `journal` are counted.
    let (journal, other) =
        (Journal::open(&database.url).await?, Journal::open(&database.url).await?);
    println!(
        "| What | At a time | A second | Theirs | Ratio | Target | p99, ms | Theirs | Commits |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    let mut commits = 0;
    let mut report = |what, Load { at_a_time, .. }, comparison, target: Option<f64>| {
        let Comparison { first: ours, second: theirs, ratio } = comparison;
        let made = journal.__commits() - std::mem::replace(&mut commits, journal.__commits());
        let shown = target.map(|target| target.to_string()).unwrap_or_default();
        println!(
            "| {what} | {at_a_time} | {:.0} | {:.0} | {ratio:.2} | {shown} | {:.1} | {:.1} | {:.2} |",
            ours.a_second,
            theirs.a_second,
            ours.p99_ms,
            theirs.p99_ms,
            made as f64 / ours.count as f64
        );
        misses.check(ratio >= target.unwrap_or(0.0), format!("{what}, {at_a_time} at a time"));
    };

    let once = async |name: &str| shop.once(&journal, name).await;
    let outbox = async |name: &str| database.through_outbox(name, shop.order()).await;
    let targets = match postgres {
        Some(_) => [(ALONE, 0.9), (CROWD, 3.0)],
        None => [(ALONE, 1.0), (CROWD, 4.0)],
    };
    for (load, target) in targets {
        report(
            "`once` against the outbox",
            load,
            shop.compare(load, once, outbox).await?,
            Some(target),
        );
    }

    let latest = async |name: &str| Ok(journal.latest(name, 1, shop.order()).await.map(drop)?);
    for load in [ALONE, CROWD] {
        let comparison = shop.compare(load, latest, async |name| shop.once(&other, name).await);
        report("`latest` against `once`", load, comparison.await?, Some(0.9));
    }

    let payments = payments(&journal, Standing::Paid);
    let checkout =
        async |cart: &str| Ok(shop.check_out(&payments, cart).await?.acknowledge().await?);
    let comparison =
        shop.compare(CROWD, checkout, async |cart| shop.twice_once(&other, cart).await);
    report("A checkout against two `once`", CROWD, comparison.await?, None);

    #[cfg(feature = "dbos")]
    if postgres.is_some() {
        let peer = crate::peer::Peer::start(&database.url, shop).await?;
        let workflow = async |name: &str| peer.order(name, &shop.input).await;
        for (load, target) in [(ALONE, 2.0), (CROWD, 8.0)] {
            report(
                "`once` against DBOS",
                load,
                shop.compare(load, once, workflow).await?,
                Some(target),
            );
        }
        peer.stop().await;
    }
    database.remove().await
}
