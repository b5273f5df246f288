//! Random histories of one cart, with edits, twins, polls, webhooks, kills, pauses, late pages, slow
//! money, lookups that fail or lag, lost commits and several recovering replicas.

mod app;
mod lookup;
mod openings;
mod people;
mod process;
mod progress;
mod promises;
mod store;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use store::{Store, Weather};
use tokio::time::sleep;

use crate::life::{Life, MILLISECOND};
use crate::seeds::{self, Tally};
use crate::world::MINUTE;

const ROUNDS: usize = 4;

/// What lost commits have cost: the histories that had any, those of them that took a second payment
/// which only the loss excuses, and those in which money was then taken twice and the app not told.
static LOSSES: [AtomicUsize; 3] = [const { AtomicUsize::new(0) }; 3];

#[test]
fn histories_of_a_cart_keep_the_six_promises() {
    seeds::run(async |seed| live(&Store::new(seed)).await);
    let [lost, excused, silent] = LOSSES.each_ref().map(|count| count.load(Relaxed));
    println!(
        "{lost} lost commits, {excused} of those took a second payment, and {silent} paid twice in silence"
    );
}

async fn live(store: &Store) -> Tally {
    openings::play(store).await;
    for _ in 0..ROUNDS {
        store.lookups.lock().unwrap().are_down =
            store.weather != Weather::Calm && store.choose(0..6) == 0;
        tokio::join!(process(store), process(store), process(store));
        let minutes = store.choose([0, 0, 0, 2, 10, 16, 16, 60, 23 * 60 + 50, 25 * 60]);
        sleep(
            MINUTE * if store.weather == Weather::LostCommits { minutes.min(60) } else { minutes },
        )
        .await;
    }
    // By then every late request and commit has arrived.
    sleep(10 * MINUTE).await;
    progress::settle(store).await;
    let cost = promises::check(store);
    for (count, applies) in
        LOSSES.iter().zip([store.has_lost_commits(), cost.is_excused, cost.is_silent])
    {
        count.fetch_add(applies.into(), Relaxed);
    }
    let state = store.world.state();
    Tally { attempts: state.sent.len(), writes: state.server.ledger.len() }
}

/// Starts at a random moment, does one thing, and may be killed or paused at any millisecond of it.
async fn process(store: &Store) {
    sleep(MILLISECOND * store.choose([0, 0, 1, 5, 15, 30, 400, 8_000, 40_000, 1_000_000])).await;
    if store.weather == Weather::Calm {
        app::pay(store, Life::Whole, 1, 0).await;
        return app::recover(store, Life::Whole).await;
    }
    let (life, can_lose) = (store.any_life(), store.weather == Weather::LostCommits);
    match store.choose(0..68) {
        0..=10 => app::recover(store, life).await,
        11..=13 => _ = app::confirm(store, life).await,
        14..=18 => app::abandon(store, life).await,
        19..=24 => people::use_a_page(store),
        25..=27 => {
            if let Some(order) = people::end_a_declined_order(store)
                && store.choose([true, false])
            {
                app::webhook(store, life, order).await;
            }
        }
        28 => people::review(store).await,
        29 => people::erase_or_prune(store).await,
        30..=32 => people::end_holds(store, store.choose([true, false])),
        33 | 34 => app::poll(store).await,
        35 => app::webhook(store, life, store.choose(0..4)).await,
        36..=42 if can_lose => store.database.table().lose_commits(store.choose([1, 2, 3, 5, 100])),
        36 | 37 => people::rotate_store_key(store, store.choose([true, true, false])).await,
        _ => _ = app::pay(store, life, store.choose([1, 1, 2]), store.any_card()).await,
    }
}
