//! Random histories of one cart, with edits, twins, kills, pauses, late pages, lookups that fail, lost
//! commits and several recovering replicas.

mod app;
mod openings;
mod progress;
mod promises;
mod store;

use store::{Store, Weather};
use tokio::time::sleep;

use crate::life::{Life, MILLISECOND};
use crate::seeds::{self, Tally};
use crate::world::MINUTE;

const ROUNDS: usize = 4;

#[test]
fn histories_of_a_cart_keep_the_five_promises() {
    seeds::run(async |seed| live(&Store::new(seed)).await);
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
    promises::check(store);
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
    match store.choose(0..60) {
        0..=10 => app::recover(store, life).await,
        11..=13 => app::confirm(store, life).await,
        14..=18 => app::abandon(store, life).await,
        19..=24 => app::use_a_page(store),
        25 | 26 => app::end_a_declined_order(store),
        27 => app::review(store).await,
        28 => app::erase_or_prune(store).await,
        29..=34 if can_lose => store.database.table().lose_commits(store.choose([1, 2, 3, 5, 100])),
        29 | 30 => app::rotate_store_key(store, store.choose([true, true, false])).await,
        _ => _ = app::pay(store, life, store.choose([1, 1, 2]), store.any_card()).await,
    }
}
