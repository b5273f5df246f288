//! Beginnings that chance alone would hardly ever bring about. The rest of each history is random.

use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use super::shop::{Card, MENTION, Shop, Weather};
use super::{MILLISECOND, calls};
use crate::world::{Fate, SECOND};

pub async fn play(shop: &Shop) {
    if shop.weather == Weather::StrayDeclines && shop.choose(0..20) == 0 {
        taps_beside_a_slow_one(shop).await;
    }
    match (shop.weather, shop.seed % 100) {
        (Weather::Copies, 90..) if !shop.uploads => a_copy_that_pays_beside_a_decline(shop).await,
        (Weather::StrayDeclines, 90 | 91) => a_resend_beside_a_slow_decline(shop).await,
        (Weather::StrayDeclines, 92 | 93) => a_first_commit_that_is_overtaken(shop).await,
        (Weather::StrayDeclines, 94..=97) => a_new_store_key_for_a_stopped_call(shop).await,
        (Weather::StrayDeclines, 98) => a_crowd_of_which_one_pays(shop).await,
        _ => {}
    }
}

fn after(seconds: u32, fate: Fate) -> Fate {
    Fate::Delayed(SECOND * seconds, Box::new(fate))
}

async fn taps_beside_a_slow_one(shop: &Shop) {
    let fates =
        [Fate::Slow(20 * SECOND), Fate::ResetBeforeWork, Fate::Refused(422, "{}"), Fate::Delivered];
    shop.world.state().fates_first(fates);
    let taps = async {
        sleep(SECOND).await;
        for _ in 0..3 {
            let _ = calls::once(shop, shop.any_card(), false).await;
        }
        calls::finish_all(shop).await;
    };
    let _ = tokio::join!(calls::once(shop, shop.any_card(), false), taps);
}

async fn a_resend_beside_a_slow_decline(shop: &Shop) {
    let slow = after(1, Fate::Delivered);
    let fates = [Fate::ResetBeforeWork, slow, Fate::Refused(409, MENTION), Fate::ResetBeforeWork];
    shop.world.state().fates_first(fates);
    let moment = 100 * MILLISECOND;
    let _ = timeout(moment, calls::once(shop, Card::GOOD, false)).await;
    let resend = async {
        sleep(moment).await;
        timeout(moment, calls::finish_all(shop)).await
    };
    let _ = tokio::join!(calls::once(shop, Card::BAD, false), resend);
    sleep(SECOND).await;
    calls::finish_all(shop).await;
}

async fn a_first_commit_that_is_overtaken(shop: &Shop) {
    shop.world.state().fates_first([Fate::Delivered]);
    shop.database.table().is_next_slow = true;
    let _ = timeout(100 * MILLISECOND, calls::once(shop, Card::GOOD, false)).await;
    let _ = calls::once(shop, Card::BAD, false).await;
    sleep(5 * SECOND).await;
    calls::finish_all(shop).await;
}

async fn a_new_store_key_for_a_stopped_call(shop: &Shop) {
    shop.world.state().fates_first([Fate::RateLimited { retry_after: "5" }, Fate::Delivered]);
    let later = async {
        sleep(100 * MILLISECOND).await;
        let _ = calls::once(shop, Card::BAD, false).await;
        shop.use_store_key(1);
    };
    let _ = tokio::join!(calls::once(shop, Card::GOOD, false), later);
}

async fn a_copy_that_pays_beside_a_decline(shop: &Shop) {
    shop.world.state().fates_first([
        Fate::Delivered,
        after(1, Fate::Refused(422, "{}")),
        Fate::Copied,
    ]);
    let _ = calls::once(shop, Card::SOFT, false).await;
    join_all([(); 2].map(|()| calls::once(shop, Card::SOFT, false))).await;
}

async fn a_crowd_of_which_one_pays(shop: &Shop) {
    let mut fates = vec![after(1, Fate::Refused(403, "{}")); 11];
    fates[9] = after(2, Fate::ResponseLost);
    shop.world.state().fates_first(fates);
    let luck = shop.database.table().luck.take();
    let tap = async |number| {
        sleep(10 * MILLISECOND * number).await;
        calls::once(shop, Card::GOOD, false).await
    };
    join_all((0..11).map(tap)).await;
    shop.database.table().luck = luck;
}
