//! Random histories of one name in a journal, which several processes share, pause and die in.

mod calls;
mod latest;
mod openings;
mod progress;
mod safety;
mod shop;

use futures_util::future::join_all;
use shop::{Card, Shop, Weather};
use tokio::time::sleep;

use crate::database::NAME;
use crate::life::{Life, MILLISECOND};
use crate::seeds::{self, Tally};
use crate::world::{HOUR, MINUTE};

const ROUNDS: usize = 4;

#[test]
fn histories_of_processes_that_share_a_journal_write_a_name_once() {
    seeds::run(async |seed| {
        let shop = Shop::new(seed);
        if shop::is_of_latest(seed) {
            latest::live(&shop).await
        } else {
            live(&shop).await
        }
        let state = shop.world.state();
        Tally { attempts: state.sent.len(), writes: state.server.ledger.len() }
    });
}

async fn live(shop: &Shop) {
    openings::play(shop).await;
    for _ in 0..ROUNDS {
        tokio::join!(process(shop), process(shop), process(shop));
        sleep(MINUTE * shop.choose([0, 0, 0, 0, 0, 0, 20, 12 * 60, 23 * 60 - 1, 25 * 60])).await;
        shop.world.state().skew = shop.choose([0, 0, -4 * 60, 4 * 60]);
    }
    sleep(HOUR).await;
    progress::check(shop).await;
    safety::check(shop);
}

/// Starts at a random moment, does one thing, and may be killed or paused at any millisecond of it.
async fn process(shop: &Shop) {
    sleep(MILLISECOND * shop.choose([0, 0, 1, 5, 200, 400, 5_000, 100_000])).await;
    if shop.weather == Weather::Calm {
        return crowd(shop, shop.choose([Card::BAD, Card::BAD, Card::OTHER_BAD])).await;
    }
    let life = shop.any_life();
    match shop.choose(0..40) {
        0..=8 => calls::finish_all(shop, life).await,
        9 => drop(shop.housekeeper().forget(NAME).await),
        10 => drop(shop.housekeeper().prune(24 * HOUR).await),
        11 | 12 => shop.use_store_key(shop.choose([0, 0, 1])),
        13 => shop.world.state().skew = shop.choose([-4 * 60, 4 * 60]),
        14 => calls::pry(shop).await,
        15 => shop.database.table().lose_commits(shop.choose([1, 2, 100])),
        16 => crowd(shop, shop.any_card()).await,
        _ => drop(calls::once(shop, life, shop.any_card(), shop.choose(0..12) == 0).await),
    }
}

async fn crowd(shop: &Shop, card: Card) {
    let taps = if shop.choose(0..8) == 0 { 6 } else { 1 };
    join_all((0..taps).map(|_| calls::once(shop, Life::Whole, card, false))).await;
}
