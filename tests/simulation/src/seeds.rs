//! Running many seeded histories. `HISTORIES` sets how many. A failure names its seed, and
//! `FIRST_SEED` starts there.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, thread};

/// What a history did.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub attempts: usize,
    pub writes: usize,
}

/// One failure is enough.
struct StopsOthers<'a>(&'a AtomicBool);

impl Drop for StopsOthers<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(thread::panicking(), Relaxed);
    }
}

pub fn run(history: impl AsyncFn(u64) -> Tally + Sync) {
    run_one_in(1, history);
}

/// For histories that take so many times as long as the others.
pub fn run_one_in(cost: u64, history: impl AsyncFn(u64) -> Tally + Sync) {
    let setting =
        |name, default| env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let (first, count) = (setting("FIRST_SEED", 0), setting("HISTORIES", 1_000) / cost);
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let add = |sum: Tally, one: Tally| Tally {
        attempts: sum.attempts + one.attempts,
        writes: sum.writes + one.writes,
    };
    let run_one = |seed| {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_time().start_paused(true).build().unwrap().block_on(history(seed))
    };
    let has_failed = AtomicBool::new(false);
    let run_share = &|offset| {
        let _watch = StopsOthers(&has_failed);
        let seeds = (first..first + count).skip(offset).step_by(threads);
        let seeds = seeds.take_while(|_| !has_failed.load(Relaxed));
        seeds.map(run_one).fold(Tally::default(), add)
    };
    let Tally { attempts, writes } = thread::scope(|scope| {
        // Unoptimised, an opening's frame holds a copy of each of its calls' futures.
        let thread = || thread::Builder::new().stack_size(16 << 20);
        let spawn = |at| thread().spawn_scoped(scope, move || run_share(at)).unwrap();
        let shares: Vec<_> = (0..threads).map(spawn).collect();
        shares.into_iter().map(|share| share.join().unwrap()).fold(Tally::default(), add)
    });
    println!("{count} histories made {attempts} attempts and {writes} writes");
    // A client that never sent anything would break no other rule.
    assert!(count < 100 || writes as u64 > count / 2);
}
