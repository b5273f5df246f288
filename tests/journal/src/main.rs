//! `cargo journal-soak DATABASE_URL`: replicas that are killed at random finish the same checkouts,
//! through the fake's random faults. The ledger must hold one order and one payment for each.

mod carts;
mod process;
mod replica;

use std::collections::HashSet;
use std::env;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use clap::Parser;
use process::{LONGEST, Replica, run_midway};
use shopeazy_fake::{FakeShopEazy, Reply, StatusCode, route};

const REPLICAS: usize = 3;

#[derive(Parser)]
#[command(
    bin_name = "cargo journal-soak",
    about = "Finish checkouts while their processes are killed"
)]
struct Arguments {
    /// A database for this test alone
    database: String,
    #[arg(long, default_value_t = 1000)]
    checkouts: usize,
    /// Use the checkout in the place of `once`, for this many carts whose shoppers may leave
    #[arg(long, conflicts_with = "checkouts")]
    carts: Option<usize>,
    /// Be one replica of those
    #[arg(long, hide = true, num_args = 5)]
    shop: Vec<String>,
    /// A shell command to run once half are paid, such as one that restarts the database
    #[arg(long, value_name = "COMMAND")]
    midway: Option<String>,
    /// Be one replica: the fake's URL, the prefix of names, its card, and its first cart
    #[arg(long, hide = true, num_args = 4)]
    replica: Vec<String>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Arguments { database, checkouts, carts, shop, mut midway, replica } = Arguments::parse();
    match carts {
        Some(carts) if shop.is_empty() => return carts::soak(&database, carts, midway).await,
        Some(carts) => return carts::shop::run(&database, carts, &shop).await,
        None => {}
    }
    if let [url, run, card, first] = &replica[..] {
        let carts = (0..checkouts).cycle().skip(first.parse()?).take(checkouts);
        return replica::run(&database, url, run, card, carts).await;
    }
    let fake = FakeShopEazy::start().await;
    fake.random_faults(1, 0.3);
    fake.respond(route::PAY_ORDER, |request, usual| {
        match request.json()["card"] == replica::EMPTY {
            true => Reply::error(StatusCode::PAYMENT_REQUIRED, "card_declined", "No funds"),
            false => usual,
        }
    });
    let run = format!("run-{}", SystemTime::UNIX_EPOCH.elapsed()?.as_millis());
    let start = |number: usize| -> Result<Replica> {
        // Near the others, so that they race for the same carts, each with a card of its own.
        let first = fake.ledger().payments.len().saturating_sub(16).to_string();
        let mut command = Command::new(env::current_exe()?);
        command.args([&database, "--checkouts", &checkouts.to_string(), "--replica", &fake.url()]);
        Ok(Replica(command.args([&run, &format!("card-{number}"), &first]).spawn()?))
    };

    let (started, mut random, mut kills) = (Instant::now(), fastrand::Rng::with_seed(1), 0);
    let mut replicas = (0..REPLICAS).map(start).collect::<Result<Vec<_>>>()?;
    while fake.ledger().payments.len() < checkouts {
        ensure!(started.elapsed() < LONGEST, "the checkouts did not finish");
        tokio::time::sleep(Duration::from_millis(random.u64(20..500))).await;
        let number = random.usize(..REPLICAS);
        kills += usize::from(!replicas[number].has_finished()?);
        replicas[number] = start(number)?;
        if let Some(command) = midway.take_if(|_| fake.ledger().payments.len() >= checkouts / 2) {
            run_midway(&command)?;
        }
    }
    // Each now passes over every cart, which must change nothing.
    for replica in &mut replicas {
        while !replica.has_finished()? {
            ensure!(started.elapsed() < LONGEST, "a replica did not finish");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    let ledger = fake.ledger();
    let carts: HashSet<_> =
        ledger.orders.iter().map(|order| &order.body["customer"]["name"]).collect();
    let paid: HashSet<_> = ledger.payments.iter().map(|payment| &payment.order_id).collect();
    let (orders, payments, requests) =
        (ledger.orders.len(), ledger.payments.len(), fake.requests().len());
    println!(
        "{checkouts} checkouts in {:.0?}: {kills} kills, {requests} requests",
        started.elapsed()
    );
    println!(
        "{orders} orders for {} carts, {payments} payments for {} orders",
        carts.len(),
        paid.len()
    );
    ensure!([orders, carts.len(), payments, paid.len()] == [checkouts; 4], "the ledger is wrong");
    Ok(())
}
