//! Histories of a name of `latest`: the highest version that succeeded is the last to take effect.

use std::time::Duration;

use storefront_client::{Advice, Error};
use tokio::time::sleep;

use super::shop::{Card, HOUSEKEEPER, Shop};
use super::{ROUNDS, calls};
use crate::database::NAME;
use crate::life::{Life, MILLISECOND};
use crate::world::{Fate, HOUR, MINUTE, SECOND};

pub async fn live(shop: &Shop) {
    if shop.choose(0..20) == 0 {
        write(shop, Life::Whole, 2).await;
        sleep(25 * HOUR).await;
        drop(shop.housekeeper().prune(24 * HOUR).await);
    }
    for round in 0..ROUNDS as u32 {
        tokio::join!(process(shop, round), process(shop, round), process(shop, round));
        sleep(MINUTE * shop.choose([0, 0, 0, 0, 1, 10, 14, 16, 25 * 60])).await;
    }
    shop.world.state().fates = Box::new(std::iter::empty());
    shop.database.table().luck = None;
    // By then a cached store key has expired, so the owner changes no more.
    sleep(SECOND).await;
    check_nightly_job(shop).await;
    let mut last = write(shop, Life::Whole, 9).await.unwrap();
    if let Err(error) = &last {
        shop.ensure(
            error.advice() == Advice::Retry,
            &format!("a newer version was turned away: {error}"),
        );
        // An older write is resent for 15 minutes, and dropped 15 minutes after that.
        sleep(31 * MINUTE).await;
        last = write(shop, Life::Whole, 9).await.unwrap();
    }
    shop.ensure(last.is_ok_and(|is_written| is_written), "the newest version was never written");
    sleep(HOUR).await;

    let (state, table) = (shop.world.state(), shop.database.table());
    for pair in state.server.ledger.windows(2) {
        shop.ensure(pair[0].mark <= pair[1].mark, "an older version took effect after a newer one");
        let was_pruned =
            table.commits_by(HOUSEKEEPER).any(|it| (pair[0].at..pair[1].at).contains(&it.at));
        // A version is sent afresh once its key has expired, or a higher one has come to nothing.
        let first_try =
            shop.callers.borrow().iter().find_map(|caller| {
                (caller.card == Some(Card(pair[0].mark))).then_some(caller.began)
            });
        let has_expired = first_try.is_some_and(|at| pair[1].at >= at + 22 * HOUR);
        let was_overtaken = shop.callers.borrow().iter().any(|caller| {
            caller.card.is_some_and(|card| card.0 > pair[0].mark) && caller.began < pair[1].at
        });
        let may_repeat = was_pruned || has_expired || was_overtaken;
        shop.ensure(pair[0].mark < pair[1].mark || may_repeat, "a version was written twice");
    }
}

/// Now and then a job sends one version each night. Neither a lost request nor a refused version from
/// the future may keep it from being written.
async fn check_nightly_job(shop: &Shop) {
    if shop.choose(0..10) != 0 {
        return;
    }
    sleep(HOUR).await;
    let (version, fate) = match shop.choose([true, false]) {
        true => (8, Fate::Refused(502, "<html>")),
        false => (1_000, Fate::Refused(422, "{}")),
    };
    shop.world.state().fates = Box::new(std::iter::repeat(fate));
    drop(write(shop, Life::Whole, version).await);
    shop.world.state().fates = Box::new(std::iter::empty());
    shop.world.state().work = Duration::ZERO;
    sleep(24 * HOUR).await;
    let is_written = matches!(write(shop, Life::Whole, 8).await, Some(Ok(true)));
    shop.ensure(is_written, "the nightly job never wrote its version");
}

async fn process(shop: &Shop, round: u32) {
    sleep(MILLISECOND * shop.choose([0, 0, 1, 5, 200, 400, 5_000, 100_000])).await;
    match shop.choose(0..20) {
        0 | 1 => calls::finish_all(shop, shop.any_life()).await,
        2 => drop(shop.housekeeper().prune(24 * HOUR).await),
        3 => shop.use_store_key(shop.choose([0, 0, 1])),
        _ => drop(write(shop, shop.any_life(), shop.choose(0..round + 3)).await),
    }
}

/// Says whether the version is written, unless the call was cut short.
async fn write(shop: &Shop, life: Life, version: u32) -> Option<Result<bool, Error>> {
    let process = shop.process(Some(Card(version)));
    // Any typed write will do, and the storefront's owner can change.
    let call =
        process.client.orders().pay("order_1", &test_data::payment().with_extra("stock", version));
    let call = call.header("x-mark", version.to_string());
    let writing = process.journal.latest(NAME, version.into(), call.retry(&process.policy));
    let result = process.lives(life, writing).await?.map(|response| response.is_some());
    let is_right = match result {
        Ok(true) => shop.world.state().server.ledger.iter().any(|write| write.mark == version),
        Ok(false) => {
            shop.callers.borrow().iter().any(|it| it.card.is_some_and(|card| card.0 > version))
        }
        Err(_) => true,
    };
    shop.ensure(is_right, "a version was said to be written or superseded, and was not");
    Some(result)
}
