//! Many writes through a hostile network, judged by the fake's ledger.
//!
//! The client is a process of its own, because the fake keeps every request in memory.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures_util::{StreamExt, stream};
use merchant_client::models::ProductUpdate;
use serde_json::Value;
use shopeazy_fake::FakeShopEazy;
use storefront_client::{Error, RetryPolicy, new_idempotency_key};

use crate::wire::{Mishap, Wire, answer};

/// A leak of 24 bytes a write would exceed this over the last 90,000.
const MOST_GROWTH_KIB: usize = 2048;

/// A short soak takes fewer, so that it fits in the 256 open files that macOS allows.
fn at_a_time(writes: usize) -> usize {
    (writes / 50).clamp(1, 64)
}

/// Runs the fake and the faults here, and the client as `program paced URL WRITES`, or `unpaced`.
/// Gives the time that it took.
pub async fn run(program: &Path, writes: usize, is_paced: bool) -> Result<Duration> {
    let fake = FakeShopEazy::start().await;
    let wire = Wire::start(&fake.url(), mishap).await?;
    let mut client = Command::new(program);
    client.args([if is_paced { "paced" } else { "unpaced" }, &wire.url, &writes.to_string()]);
    let started = Instant::now();
    let output = tokio::task::spawn_blocking(move || client.output()).await??;
    let took = started.elapsed();
    ensure!(
        output.status.success(),
        "the client failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let report = String::from_utf8(output.stdout)?;
    let reported =
        |word| report.lines().filter_map(move |line| line.strip_prefix(word)).collect::<Vec<_>>();
    let (done, untouched, unsure) =
        (reported("done "), reported("untouched "), reported("unsure "));

    // By what was written and not by key, so that a write under two keys counts as a duplicate.
    let ledger = fake.ledger();
    let orders = ledger.orders.iter().map(|order| &order.body["customer"]["name"]);
    let payments = ledger.payments.iter().map(|payment| &payment.body["reference"]);
    let updates = ledger.product_updates.iter().map(|update| &update.body["title"]);
    let mut times: HashMap<&str, usize> = HashMap::new();
    for mark in orders.chain(payments).chain(updates) {
        *times.entry(mark.as_str().context("a write has no mark")?).or_default() += 1;
    }
    let duplicates = times.values().filter(|times| **times > 1).count();
    let missing = done.iter().filter(|mark| !times.contains_key(*mark)).count();
    let denied = untouched.iter().filter(|mark| times.contains_key(*mark)).count();
    let hit =
        (0..wire.requests()).filter(|number| !matches!(mishap(*number), Mishap::None)).count();
    let memory: Vec<usize> =
        reported("memory ").iter().map(|kib| kib.parse()).collect::<Result<_, _>>()?;
    let [early, late] = memory[..] else { anyhow::bail!("the client did not report its memory") };

    println!("{writes} writes, {} at a time, in {took:.1?}", at_a_time(writes));
    println!("{} attempts, of which {hit} met a fault", wire.requests());
    println!("{} succeeded and {} gave up", done.len(), untouched.len() + unsure.len());
    println!(
        "{duplicates} duplicates, {missing} successes missing, {denied} wrongly reported as not applied"
    );
    println!("client memory: {early} KiB after {} writes, {late} KiB after {writes}", writes / 10);
    ensure!(duplicates + missing + denied == 0, "the ledger disagrees with the client");
    ensure!(done.len() * 100 >= writes * 99, "too many writes gave up");
    // A short run is still warming up at its first mark.
    ensure!(writes < 100_000 || late <= early + MOST_GROWTH_KIB, "the client's memory grew");
    Ok(took)
}

/// Three attempts in ten meet one of six faults.
fn mishap(number: usize) -> Mishap {
    let mut random = fastrand::Rng::with_seed(number as u64);
    match random.u8(..20) {
        0 => Mishap::Reset,
        1 => Mishap::LoseAnswer,
        2 => Mishap::CutBody,
        3 => Mishap::Stall,
        4 => Mishap::Answer(answer(429, &[], "")),
        5 if random.bool() => Mishap::Answer(answer(503, &[], "")),
        5 => Mishap::AnswerAfterWork(answer(504, &[], "<html>")),
        _ => Mishap::None,
    }
}

/// Places orders, pays and updates products in turn. It prints each outcome, and keeps none.
pub async fn client(url: &str, writes: usize, is_paced: bool) -> Result<()> {
    let timeout = Duration::from_millis(250);
    let shop = &storefront_client::Client::builder("sez_pub_soak")
        .base_url(url)
        .timeout(timeout)
        .build()?;
    let api = &merchant_client::Client::builder("soak").base_url(url).timeout(timeout).build()?;
    let policy = &RetryPolicy::default()
        .max_attempts(20)
        .initial_delay(Duration::from_millis(2))
        .pacing(is_paced);
    let order = |name: &str| test_data::order_for(name, 1);
    let order_id = &shop.orders().create(&order("to be paid")).retry(policy).await?.into_inner().id;

    let write = async |number: usize| -> (usize, Result<(), Error>) {
        let mark = number.to_string();
        let call = match number % 3 {
            0 => shop.orders().create(&order(&mark)).decode_as::<Value>(),
            1 => shop
                .orders()
                .pay(order_id, &test_data::payment().with_extra("reference", mark))
                .decode_as::<Value>(),
            _ => api
                .update_product(
                    "store",
                    "product",
                    &ProductUpdate::new().title(mark),
                    new_idempotency_key(),
                )
                .decode_as::<Value>(),
        };
        (number, call.retry(policy).await.map(drop))
    };
    let mut outcomes =
        stream::iter(0..writes).map(write).buffer_unordered(at_a_time(writes)).enumerate();
    while let Some((finished, (number, outcome))) = outcomes.next().await {
        match outcome {
            Ok(()) => println!("done {number}"),
            Err(error) if error.may_have_applied() => println!("unsure {number}"),
            Err(_) => println!("untouched {number}"),
        }
        if [writes / 10, writes].contains(&(finished + 1)) {
            println!(
                "memory {}",
                memory_stats::memory_stats().context("no memory figures")?.physical_mem / 1024
            );
        }
    }
    Ok(())
}
