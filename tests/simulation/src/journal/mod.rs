//! Random histories of one name in a journal, which several processes share and die in.

mod calls;
mod openings;
mod progress;
mod safety;
mod shop;

use std::time::Duration;

use futures_util::future::join_all;
use shop::{Card, Shop, Weather};
use tokio::time::{sleep, timeout};

use crate::database::ENTRY as NAME;
use crate::seeds::{self, Tally};
use crate::world::{HOUR, MINUTE, SECOND};

const ROUNDS: usize = 4;
const MILLISECOND: Duration = Duration::from_millis(1);

#[test]
fn histories_of_processes_that_share_a_journal_write_a_name_once() {
    seeds::run(async |seed| live(&Shop::new(seed)).await);
}

async fn live(shop: &Shop) -> Tally {
    openings::play(shop).await;
    for _ in 0..ROUNDS {
        tokio::join!(process(shop), process(shop), process(shop));
        sleep(MINUTE * shop.choose([0, 0, 0, 0, 0, 0, 10, 12 * 60, 23 * 60 - 1, 25 * 60])).await;
        shop.world.state().skew = shop.choose([0, 0, -25 * 60, 25 * 60]);
    }
    // By then every deadline has passed, even by a clock that was set back.
    sleep(HOUR).await;
    progress::check(shop).await;
    safety::check(shop);
    let state = shop.world.state();
    Tally { attempts: state.sent.len(), writes: state.server.ledger.len() }
}

/// Starts at a random moment, does one thing, and may be killed at any millisecond of it.
async fn process(shop: &Shop) {
    sleep(MILLISECOND * shop.choose([0, 0, 1, 5, 200, 400, 5_000, 100_000])).await;
    if shop.weather == Weather::Calm {
        return crowd(shop, shop.choose([Card::BAD, Card::BAD, Card::OTHER_BAD])).await;
    }
    let life = match shop.choose([true, false, false, false]) {
        true => MILLISECOND * shop.choose(0..30),
        false => shop.choose([SECOND, HOUR, HOUR]),
    };
    let work = async {
        match shop.choose(0..40) {
            0..=8 => calls::finish_all(shop).await,
            9 => drop(shop.housekeeper().forget(NAME).await),
            10 => drop(shop.housekeeper().prune(24 * HOUR).await),
            11 | 12 => shop.use_store_key(shop.choose([0, 0, 1])),
            13 => shop.world.state().skew = shop.choose([-25 * 60, 25 * 60]),
            14 => calls::pry(shop).await,
            15 if shop.choose([true, false]) => shop.database.table().lose_the_entry(),
            16 => crowd(shop, shop.any_card()).await,
            _ => drop(calls::once(shop, shop.any_card(), shop.choose(0..12) == 0).await),
        }
    };
    let ended = timeout(life, work).await;
    shop.ensure(ended.is_ok() || life < HOUR, "a call did not end");
}

/// Now and then, more taps at once than have records of their own.
async fn crowd(shop: &Shop, card: Card) {
    let taps = if shop.choose(0..8) == 0 { 12 } else { 1 };
    join_all((0..taps).map(|_| calls::once(shop, card, false))).await;
}
