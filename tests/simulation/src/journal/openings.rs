//! Beginnings that chance alone would hardly ever bring about. The rest of each history is random.

use tokio::time::sleep;

use super::calls::{finish, finish_all, once};
use super::shop::{Card, MENTION, Shop, Weather};
use crate::database::NAME;
use crate::life::Life::{Dropped, Killed, Paused, Whole};
use crate::life::MILLISECOND;
use crate::world::{Fate, HOUR, MINUTE, SECOND};

const MOMENT: std::time::Duration = std::time::Duration::from_millis(100);

pub async fn play(shop: &Shop) {
    if shop.weather != Weather::StrayDeclines || shop.seed % 100 < 80 {
        return;
    }
    let luck = shop.database.table().luck.take();
    match shop.choose(0..9) {
        _ if shop.seed % 100 < 84 && shop.uploads => an_upload_that_never_left(shop).await,
        _ if shop.seed % 100 < 84 => a_name_that_is_forgotten_too_soon(shop).await,
        0 => taps_beside_a_slow_one(shop).await,
        1 => a_mention_after_a_decline(shop).await,
        2 => a_first_commit_that_is_overtaken(shop).await,
        3 => a_late_request_that_holds_the_key(shop).await,
        4 => a_twin_beside_a_slow_sender(shop).await,
        5 => a_sender_that_wakes_after_its_lease(shop).await,
        6 => a_tap_with_a_wrong_header(shop).await,
        7 => a_success_whose_entry_is_lost(shop).await,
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

async fn a_twin_beside_a_slow_sender(shop: &Shop) {
    shop.world.state().fates_first([Fate::Slow(20 * SECOND)]);
    let twin = async {
        sleep(8 * SECOND).await;
        once(shop, Whole, Card::GOOD, false).await
    };
    tokio::join!(once(shop, Whole, Card::GOOD, false), twin);
    let ended = shop.callers.borrow()[0].ended;
    let has_waited = shop.world.state().sent.iter().all(|it| it.caller == 0 || it.at >= ended);
    shop.ensure(has_waited, "a twin sent beside a sender that was at work");
}

/// It is paused between two attempts, and another card is declined meanwhile.
async fn a_sender_that_wakes_after_its_lease(shop: &Shop) {
    shop.world.state().fates_first([Fate::ResetBeforeWork, Fate::Delivered, Fate::Delivered]);
    let other = async {
        sleep(8 * SECOND).await;
        once(shop, Whole, Card::BAD, false).await
    };
    tokio::join!(once(shop, Paused { after: MOMENT, time: 20 * SECOND }, Card::GOOD, false), other);
    // Another upload is not sent, and so takes no lease.
    let has_stopped = shop.uploads || shop.world.state().server.ledger.is_empty();
    shop.ensure(has_stopped, "a sender went on without its lease");
}

/// The server takes the two for one request, and would refuse the second.
async fn a_tap_with_a_wrong_header(shop: &Shop) {
    let never = Fate::Delayed(MINUTE, Box::new(Fate::ResetBeforeWork));
    shop.world.state().fates_first([Fate::Slow(SECOND), never, Fate::Delivered, Fate::Delivered]);
    once(shop, Dropped(MOMENT), Card::GOOD, false).await;
    once(shop, Dropped(MOMENT), Card::GOOD, true).await;
    sleep(10 * SECOND).await;
    shop.ensure(finish(shop, Whole).await, "another tap's header hid a payment");
}

async fn a_success_whose_entry_is_lost(shop: &Shop) {
    shop.world.state().fates_first([Fate::Slow(SECOND)]);
    let restore = async {
        sleep(MOMENT).await;
        shop.database.table().lose_commits(usize::MAX);
    };
    tokio::join!(once(shop, Whole, Card::GOOD, false), restore);
}

/// The journal loses an upload. The call for another file is then cut short before it sends anything.
async fn an_upload_that_never_left(shop: &Shop) {
    shop.world.state().fates_first([Fate::Delivered, Fate::Delivered]);
    once(shop, Whole, Card::GOOD, false).await;
    shop.database.table().lose_commits(usize::MAX);
    shop.database.table().is_next_slow = true;
    once(shop, shop.choose([Killed(MOMENT), Dropped(MOMENT)]), Card::SPARE, false).await;
    sleep(MINUTE).await;
    once(shop, Whole, Card::SPARE, false).await;
}

/// A request is still on its way when its key expires.
async fn a_name_that_is_forgotten_too_soon(shop: &Shop) {
    let late = Fate::Late(5 * MINUTE);
    shop.world.state().fates_first([Fate::ResetBeforeWork, late, Fate::Delivered]);
    once(shop, Dropped(MOMENT), Card::GOOD, false).await;
    sleep(23 * HOUR - MINUTE).await;
    once(shop, Dropped(MOMENT), Card::GOOD, false).await;
    sleep(2 * MINUTE).await;
    drop(shop.housekeeper().forget(NAME).await);
    once(shop, Whole, Card::GOOD, false).await;
}
