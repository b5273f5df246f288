//! Shoppers edit and pay while their replicas are killed, and then leave. The app's own table must
//! end equal to the server's ledger, with no charge by recovery.

pub mod shop;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs};

use anyhow::{Result, ensure};
use shopeazy_fake::{FakeShopEazy, Ledger, route};
use shopeazy_journal::Journal;

use crate::process::{LONGEST, Replica, run_midway};
use crate::replica::EMPTY;

const REPLICAS: usize = 3;

pub async fn soak(database: &str, carts: usize, mut midway: Option<String>) -> Result<()> {
    let (fake, by_recovery) = (FakeShopEazy::start().await, Arc::new(AtomicUsize::new(0)));
    fake.random_faults(1, 0.3);
    fake.decline_card(EMPTY);
    let charges = Arc::clone(&by_recovery);
    fake.respond(route::PAY_ORDER, move |request, usual| {
        let is_recoverys =
            request.header("user-agent").is_some_and(|it| it.starts_with(shop::RECOVERY));
        charges.fetch_add((is_recoverys && request.path.contains("/order_")).into(), Relaxed);
        usual
    });
    let (run, table) = (
        SystemTime::UNIX_EPOCH.elapsed()?.as_millis().to_string(),
        tempfile::NamedTempFile::new()?,
    );
    let reached = || {
        let orders = fake.ledger().orders;
        orders
            .iter()
            .filter_map(|it| it.body["customer"]["name"].as_str()?.parse().ok())
            .max()
            .map_or(0, |last: usize| last + 1)
    };
    let start = |number: usize| -> Result<Replica> {
        // Near the others, so that some carts get twins and some are left.
        let first = reached().saturating_sub(6).to_string();
        let mut command = Command::new(env::current_exe()?);
        command.args([database, "--carts", &carts.to_string(), "--shop", &fake.url(), &run]);
        Ok(Replica(command.args([number.to_string(), first]).arg(table.path()).spawn()?))
    };

    let (started, mut random, mut kills) = (Instant::now(), fastrand::Rng::with_seed(1), 0);
    let mut replicas = (0..REPLICAS).map(start).collect::<Result<Vec<_>>>()?;
    while reached() < carts {
        ensure!(started.elapsed() < LONGEST, "the shoppers did not finish");
        tokio::time::sleep(Duration::from_millis(random.u64(20..300))).await;
        let number = random.usize(..REPLICAS);
        ensure!(!replicas[number].has_finished()?, "a replica stopped");
        (replicas[number], kills) = (start(number)?, kills + 1);
        midway.take_if(|_| reached() >= carts / 2).as_deref().map(run_midway).transpose()?;
    }
    // Only recovery is left.
    drop(replicas);
    let mut command = Command::new(env::current_exe()?);
    command
        .args([database, "--carts", "0", "--shop", &fake.url(), &run, "0", "0"])
        .arg(table.path());
    let (_recovering, journal) = (Replica(command.spawn()?), Journal::open(database).await?);
    fake.random_faults(1, 0.0);
    while !journal.open_carts().await?.is_empty() {
        ensure!(started.elapsed() < LONGEST, "some carts never ended");
        tokio::time::sleep(Duration::from_millis(200)).await;
    }

    let (table, ledger) = (fs::read_to_string(table.path())?, fake.ledger());
    let count =
        |word| table.lines().filter(|line| line.starts_with(word)).collect::<HashSet<_>>().len();
    println!(
        "{carts} carts in {:.0?}: {kills} kills, {} requests",
        started.elapsed(),
        fake.requests().len()
    );
    println!(
        "{} payments; recovery reported {} of them, {} carts as not paid, and charged {by_recovery:?}",
        ledger.payments.len(),
        count("recovered "),
        count("unpaid "),
    );
    let shipped: BTreeSet<_> =
        table.lines().filter_map(|line| line.strip_prefix("paid ")).map(String::from).collect();
    let paid_carts: HashSet<_> = shipped.iter().map(|line| line.split(' ').next()).collect();
    ensure!(shipped == payments(&ledger), "the app's table is not the ledger");
    ensure!(paid_carts.len() == ledger.payments.len(), "a cart was paid twice");
    ensure!(by_recovery.load(Relaxed) == 0, "recovery charged");
    Ok(())
}

/// As the app's table has them: the cart, the order and its quantity.
fn payments(ledger: &Ledger) -> BTreeSet<String> {
    let orders: HashMap<_, _> =
        ledger.orders.iter().map(|order| (&order.id, &order.body)).collect();
    let line = |id: &String| {
        let (cart, quantity) =
            (&orders[id]["customer"]["name"], &orders[id]["lines"][0]["quantity"]);
        format!("{} {id} {quantity}", cart.as_str().unwrap_or_default())
    };
    ledger.payments.iter().map(|payment| line(&payment.order_id)).collect()
}
