//! Beginnings that chance alone would hardly ever bring about. The rest of each history is random.

use tokio::time::sleep;

use super::calls::{finish_all, once};
use super::shop::{Card, MENTION, Shop, Weather};
use crate::life::Life::{Dropped, Killed, Paused, Whole};
use crate::life::MILLISECOND;
use crate::world::{Fate, MINUTE, SECOND};

const MOMENT: std::time::Duration = std::time::Duration::from_millis(100);

pub async fn play(shop: &Shop) {
    if shop.weather != Weather::StrayDeclines || shop.seed % 100 < 84 {
        return;
    }
    let luck = shop.database.table().luck.take();
    match shop.choose(0..5) {
        0 => taps_beside_a_slow_one(shop).await,
        1 => a_mention_after_a_decline(shop).await,
        2 => a_first_commit_that_is_overtaken(shop).await,
        3 => a_late_request_that_holds_the_key(shop).await,
        _ => a_decline_that_comes_after_the_lease(shop).await,
    }
    shop.database.table().luck = luck;
}

async fn taps_beside_a_slow_one(shop: &Shop) {
    let fates =
        [Fate::Slow(20 * SECOND), Fate::ResetBeforeWork, Fate::Refused(422, "{}"), Fate::Delivered];
    shop.world.state().fates_first(fates);
    once(shop, Dropped(MOMENT), shop.any_card(), false).await;
    for _ in 0..3 {
        once(shop, Whole, shop.any_card(), false).await;
    }
    finish_all(shop, Whole).await;
}

async fn a_mention_after_a_decline(shop: &Shop) {
    let fates =
        [Fate::ResetBeforeWork, Fate::Delivered, Fate::Refused(409, MENTION), Fate::Delivered];
    shop.world.state().fates_first(fates);
    once(shop, Dropped(MOMENT), Card::GOOD, false).await;
    once(shop, Whole, Card::BAD, false).await;
    once(shop, Whole, Card::GOOD, false).await;
    finish_all(shop, Whole).await;
}

async fn a_first_commit_that_is_overtaken(shop: &Shop) {
    shop.world.state().fates_first([Fate::Delivered, Fate::Delivered]);
    shop.database.table().is_next_slow = true;
    once(shop, Killed(MOMENT), Card::GOOD, false).await;
    once(shop, Whole, Card::BAD, false).await;
    sleep(10 * SECOND).await;
    finish_all(shop, Whole).await;
}

/// Two requests are stopped. One of them is seen to hold the key, and is then declined unseen.
async fn a_late_request_that_holds_the_key(shop: &Shop) {
    let fates = [
        Fate::Slow(MINUTE),
        Fate::ResetBeforeWork,
        Fate::Refused(422, "{}"),
        Fate::Delivered,
        Fate::Delivered,
    ];
    shop.world.state().fates_first(fates);
    once(shop, Dropped(MOMENT), Card::BAD, false).await;
    once(shop, Dropped(MOMENT), Card::GOOD, false).await;
    once(shop, Whole, Card::OTHER_BAD, false).await;
    once(shop, Whole, Card::SPARE, false).await;
    sleep(MINUTE).await;
    finish_all(shop, Whole).await;
}

async fn a_decline_that_comes_after_the_lease(shop: &Shop) {
    shop.world.state().fates_first([Fate::Slow(SECOND), Fate::ResponseLost]);
    let later = async {
        sleep(8 * SECOND).await;
        once(shop, Dropped(MOMENT), Card::GOOD, false).await
    };
    tokio::join!(
        once(shop, Paused { after: 50 * MILLISECOND, time: 20 * SECOND }, Card::BAD, false),
        later
    );
}
