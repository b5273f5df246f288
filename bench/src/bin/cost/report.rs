//! The two tables, in Markdown.

use anyhow::{Result, ensure};

use crate::contenders::{Contender, Load};
use crate::measure::Bench;

const MOST_OF_PLAIN: f64 = 1.05;
const ROUNDS: usize = 7;
/// Each plain one comes before those that are compared with it.
const CONTENDERS: [(Contender, &str); 6] = [
    (Contender::Plain, "An order by plain reqwest"),
    (Contender::Middleware, "With reqwest-retry"),
    (Contender::Floor, "Prepared ahead, unchecked"),
    (Contender::Ours, "`orders().create(..).retry(..)`"),
    (Contender::PlainPay, "A payment by plain reqwest"),
    (Contender::OursPay, "`orders().pay(..).retry(..)`"),
];

fn small(contender: Contender, calls: usize, at_a_time: usize) -> Load {
    Load { contender, calls, at_a_time, megabytes: 0, failures: 0 }
}

pub fn report() -> Result<()> {
    let bench = Bench::start()?;
    let (alone, together) = (rates(&bench, 1)?, rates(&bench, 64)?);
    let (mut plain, mut ours) = (f64::NAN, 0.0_f64);
    println!(
        "| Client | Instructions | Against plain | Allocations | Calls/s, 1 at a time | Calls/s, 64 |"
    );
    println!("|---|--:|--:|--:|--:|--:|");
    for (at, (contender, name)) in CONTENDERS.into_iter().enumerate() {
        let load = small(contender, 2000, 1);
        let instructions = bench.instructions(load)?;
        if matches!(contender, Contender::Plain | Contender::PlainPay) {
            plain = instructions;
        }
        let (ratio, allocations) = (instructions / plain, bench.heap(load)?.allocations);
        println!(
            "| {name} | {instructions:.0} | {ratio:.3} | {allocations:.1} | {:.0} | {:.0} |",
            alone[at], together[at]
        );
        if matches!(contender, Contender::Ours | Contender::OursPay) {
            ours = ours.max(ratio);
        }
    }

    println!(
        "\n| Body, each way | Retries | Million instructions | Milliseconds | MB allocated | Peak MB |"
    );
    println!("|--:|--:|--:|--:|--:|--:|");
    for (megabytes, failures) in [(1, 0), (2, 0), (5, 0), (10, 0), (10, 5)] {
        let load = Load { megabytes, failures, ..small(Contender::Ours, 2, 1) };
        let (instructions, heap) = (bench.instructions(load)? / 1e6, bench.heap(load)?);
        let milliseconds = 1000.0 / bench.calls_per_second(Load { calls: 50, ..load })?;
        let (bytes, peak) = (heap.bytes / 1e6, heap.peak_bytes / 1e6);
        println!(
            "| {megabytes} MB | {failures} | {instructions:.1} | {milliseconds:.1} | {bytes:.1} | {peak:.1} |"
        );
    }
    ensure!(
        ours <= MOST_OF_PLAIN,
        "a call costs {ours:.3} times plain reqwest, over {MOST_OF_PLAIN}"
    );
    Ok(())
}

/// Each contender's median. They take turns, so that a busy moment does not favour one.
fn rates(bench: &Bench, at_a_time: usize) -> Result<[f64; CONTENDERS.len()]> {
    let mut rates = CONTENDERS.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        for (rates, (contender, _)) in rates.iter_mut().zip(CONTENDERS) {
            rates.push(bench.calls_per_second(small(contender, 19_200, at_a_time))?);
        }
    }
    Ok(rates.map(bench::median))
}
