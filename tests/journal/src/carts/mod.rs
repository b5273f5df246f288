//! Shoppers edit and pay while their replicas are killed, and then leave. Some payments are made on a
//! provider's page. The app's own table must end equal to the money taken, and recovery only reads.

pub mod shop;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs};

use anyhow::{Result, ensure};
use fastrand::Rng;
use shopeazy_fake::{FakeShopEazy, Ledger, Page, ReceivedRequest};
use shopeazy_journal::{Journal, Stage, Status};

use crate::process::{LONGEST, Replica, run_midway};
use crate::replica::EMPTY;

const REPLICAS: usize = 3;

pub async fn soak(database: &str, carts: usize, mut midway: Option<String>) -> Result<()> {
    let fake = FakeShopEazy::start().await;
    fake.random_faults(1, 0.3);
    fake.decline_card(EMPTY);
    let run = SystemTime::UNIX_EPOCH.elapsed()?.as_millis().to_string();
    let table = tempfile::NamedTempFile::new()?;
    let start = |number: usize, first_cart: usize| -> Result<Replica> {
        let mut command = Command::new(env::current_exe()?);
        command.args([database, "--carts", &carts.to_string(), "--shop", &fake.url(), &run]);
        command.args([number.to_string(), first_cart.to_string()]).arg(table.path());
        Ok(Replica(command.spawn()?))
    };

    let (started, mut random) = (Instant::now(), Rng::with_seed(1));
    let (mut kills, mut reached, mut pages_seen) = (0, 0, 0);
    let mut debits = Vec::new();
    let mut replicas = (0..REPLICAS).map(|number| start(number, 0)).collect::<Result<Vec<_>>>()?;
    while reached < carts {
        ensure!(started.elapsed() < LONGEST, "the shoppers did not finish");
        fake.use_payment_pages(random.bool());
        tokio::time::sleep(Duration::from_millis(random.u64(20..300))).await;
        let pages = fake.pages();
        for page in &pages[pages_seen..] {
            visit(&fake, page, &mut random, &mut debits);
        }
        (pages_seen, reached) = (pages.len(), carts_reached(&fake.ledger()));

        let number = random.usize(..REPLICAS);
        ensure!(!replicas[number].has_finished()?, "a replica stopped");
        // Near the others, so that some carts get twins and some are left.
        replicas[number] = start(number, reached.saturating_sub(6))?;
        kills += 1;
        if let Some(command) = midway.take_if(|_| reached >= carts / 2) {
            run_midway(&command)?;
            // The pages that were opened meanwhile have expired.
            pages_seen = fake.pages().len();
        }
    }
    // Only recovery is left.
    drop(replicas);
    let (mut recovering, journal) = (start(0, carts)?, Journal::open(database).await?);
    fake.random_faults(1, 0.0);
    for order_id in debits {
        if random.bool() { fake.complete_page(order_id) } else { fake.fail_page(order_id) }
    }
    while !journal.open_carts().await?.iter().all(has_ended) {
        ensure!(started.elapsed() < LONGEST, "some carts never ended");
        ensure!(!recovering.has_finished()?, "recovery stopped");
        tokio::time::sleep(Duration::from_millis(200)).await;
    }

    let requests = fake.requests().len();
    println!("{carts} carts in {:.0?}: {kills} kills, {requests} requests", started.elapsed());
    judge(&fake, &fs::read_to_string(table.path())?)
}

/// The shopper pays there, begins a debit, fails or leaves, and never comes back to the shop.
fn visit(fake: &FakeShopEazy, page: &Page, random: &mut Rng, debits: &mut Vec<String>) {
    match random.u8(..7) {
        0 => {}
        1 => fake.fail_page(&page.order_id),
        2 => {
            fake.leave_processing(&page.order_id);
            debits.push(page.order_id.clone());
        }
        _ => fake.complete_page(&page.order_id),
    }
}

/// A payment that was given up is watched for 14 days, but none here takes money once it has closed.
fn has_ended(cart: &Status) -> bool {
    let is_over = |(_, state)| matches!(state, "unpaid" | "closed" | "over" | "paid");
    matches!(cart.state(), Stage::Paid | Stage::NotPaid)
        && !cart.is_unacknowledged()
        && cart.orders().all(is_over)
}

fn carts_reached(ledger: &Ledger) -> usize {
    let carts = ledger.orders.iter().map(|order| &order.body["customer"]["name"]);
    carts.filter_map(|cart| cart.as_str()?.parse::<usize>().ok()).max().map_or(0, |last| last + 1)
}

fn judge(fake: &FakeShopEazy, table: &str) -> Result<()> {
    let ledger = fake.ledger();
    let rows = |kind| -> BTreeSet<_> {
        table.lines().filter_map(|line| line.strip_prefix(kind)).map(String::from).collect()
    };
    println!(
        "{} pages and {} payments; recovery reported {} of those, and {} carts as not paid",
        fake.pages().len(),
        ledger.payments.len(),
        rows("paid ").len(),
        rows("unpaid ").len(),
    );
    ensure!(rows("review ").is_empty(), "some carts need review: {:?}", rows("review "));
    let shipped = rows("paid ");
    let paid_carts: HashSet<_> = shipped.iter().map(|row| row.split(' ').next()).collect();
    ensure!(shipped == payments(&ledger), "the app's table is not the money taken");
    ensure!(paid_carts.len() == ledger.payments.len(), "a cart was paid twice");

    let is_recoverys = |request: &&ReceivedRequest| {
        request.header("user-agent").is_some_and(|agent| agent.starts_with(shop::RECOVERY))
    };
    let requests = fake.requests();
    let methods: HashSet<_> =
        requests.iter().filter(is_recoverys).map(|request| request.method.as_str()).collect();
    ensure!(methods == HashSet::from(["GET"]), "recovery sent {methods:?}");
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
