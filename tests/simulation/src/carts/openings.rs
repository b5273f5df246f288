//! Beginnings that chance alone would hardly ever bring about. Each has only the faults that it names.

use tokio::time::sleep;

use super::app::{self, pay};
use super::store::{LookupFate, QUIET, Store, Told, Weather};
use crate::life::Life::{Killed, Paused, Whole};
use crate::life::MILLISECOND;
use crate::provider::is_payment;
use crate::world::{Fate, HOUR, MINUTE, SECOND};

/// The rest of the history is random.
pub async fn play(store: &Store) {
    let uses_pages = store.provider(|provider, _| provider.uses_pages);
    let (number, weather) = (store.seed % 64, store.weather);
    if number >= 10 || matches!(weather, Weather::Calm | Weather::Forgetful) {
        return;
    }
    let fates = std::mem::replace(&mut store.world.state().fates, Box::new(std::iter::empty()));
    let lucks = (store.database.table().luck.take(), store.lookups.lock().unwrap().luck.take());
    let work = std::mem::take(&mut store.world.state().work);
    match (number, uses_pages) {
        _ if weather == Weather::InABrowser => a_refusal_of_the_browsers_own_copy(store).await,
        (_, false) if weather == Weather::LostCommits => {
            a_mark_beside_a_forgotten_request(store).await
        }
        (0, true) => a_tap_every_few_minutes(store).await,
        (1, true) => a_2xx_that_comes_after_the_next_page(store).await,
        (2, true) => a_failure_that_is_older_than_the_page(store).await,
        (3, true) => an_abandon_with_an_old_id(store).await,
        (4, true) => a_stray_refusal_beside_a_lost_page(store).await,
        (5, true) if weather == Weather::Stormy => another_store_key_beside_a_page(store).await,
        (6, true) => two_pages_that_are_both_paid(store).await,
        (_, true) => a_cart_that_is_erased_while_its_key_is_held(store).await,
        (0 | 1, false) => a_failed_order_whose_request_still_runs(store).await,
        (2 | 3, false) => a_tap_next_day_while_lookups_are_down(store).await,
        (4, false) => a_new_store_key_beside_a_slow_payment(store).await,
        (5, false) => a_new_store_key_during_the_order(store).await,
        (6 | 7, false) => an_order_that_is_cancelled_after_a_decline(store).await,
        (_, false) => a_sleep_through_the_order(store).await,
    }
    let mut state = store.world.state();
    (state.fates, state.work) = (fates, work);
    (store.database.table().luck, store.lookups.lock().unwrap().luck) = lucks;
}

fn script(store: &Store, fates: impl IntoIterator<Item = Fate, IntoIter: Send + 'static>) {
    store.world.state().fates_first(fates);
}

async fn lose_the_page(store: &Store) {
    script(store, [Fate::Delivered, Fate::Slow(SECOND)]);
    pay(store, Killed(SECOND / 2), 1, 2).await;
}

async fn a_tap_every_few_minutes(store: &Store) {
    lose_the_page(store).await;
    let mut told = Told::Nothing;
    for card in 3..8 {
        sleep(4 * MINUTE).await;
        told = pay(store, Whole, 1, card).await;
    }
    store.ensure(matches!(told, Told::Started(_)), "taps that were refused kept a cart in doubt");
}

async fn a_2xx_that_comes_after_the_next_page(store: &Store) {
    let later = async {
        sleep(QUIET + MINUTE).await;
        pay(store, Whole, 1, 3).await
    };
    // The response is then on its way.
    let life = Paused { after: 20 * MILLISECOND, time: QUIET * 2 - MINUTE };
    tokio::join!(pay(store, life, 1, 2), later);
}

async fn a_failure_that_is_older_than_the_page(store: &Store) {
    store.provider(|provider, _| provider.fails_declined_orders = true);
    pay(store, Whole, 1, 0).await;
    store
        .lookups
        .lock()
        .unwrap()
        .script
        .extend([LookupFate::Answers(3 * SECOND), LookupFate::Fails]);
    let later = async {
        sleep(SECOND).await;
        pay(store, Whole, 1, 2).await
    };
    tokio::join!(app::confirm(store, Whole), later);
    pay(store, Whole, 1, 3).await;
}

async fn a_cart_that_is_erased_while_its_key_is_held(store: &Store) {
    lose_the_page(store).await;
    for _ in 0..2 {
        sleep(HOUR).await;
        app::recover(store, Whole).await;
    }
    app::erase_or_prune(store).await;
    pay(store, Whole, 1, 3).await;
    app::recover(store, Whole).await;
}

async fn an_abandon_with_an_old_id(store: &Store) {
    pay(store, Whole, 1, 2).await;
    app::abandon(store, Whole).await;
    let next = pay(store, Whole, 1, 3).await;
    let old = store.records.borrow().started[0].clone();
    app::abandon_this(store, Whole, old).await;
    store.ensure(pay(store, Whole, 1, 3).await == next, "an old id abandoned the next payment");
}

async fn two_pages_that_are_both_paid(store: &Store) {
    pay(store, Whole, 1, 2).await;
    app::abandon(store, Whole).await;
    pay(store, Whole, 1, 3).await;
    store.provider(|provider, now| (0..2).for_each(|page| provider.pay_page(page, now)));
    sleep(HOUR).await;
    app::recover(store, Whole).await;
    let records = store.records.borrow();
    let is_told = records.shipped.len() == 1 && records.refunded.len() == 1;
    store.ensure(is_told, "two payments did not give both `Paid` and `PaidTwice`");
}

async fn a_stray_refusal_beside_a_lost_page(store: &Store) {
    lose_the_page(store).await;
    sleep(10 * SECOND).await;
    script(store, [Fate::Refused(400, "{}")]);
    store.ensure(pay(store, Whole, 1, 2).await == Told::Pending, "a stray refusal was believed");
}

async fn another_store_key_beside_a_page(store: &Store) {
    pay(store, Whole, 1, 2).await;
    app::rotate_store_key(store, false).await;
    store.ensure(pay(store, Whole, 1, 2).await == Told::Pending, "another store got a cart's page");
}

/// The first copy has been done.
async fn a_refusal_of_the_browsers_own_copy(store: &Store) {
    script(store, [Fate::Delivered, Fate::ResponseLost, Fate::Refused(404, "<html>")]);
    store.lookups.lock().unwrap().script.push_back(LookupFate::Fails);
    pay(store, Whole, 1, 2).await;
}

/// By then the server has forgotten the key.
async fn a_tap_next_day_while_lookups_are_down(store: &Store) {
    lose_the_page(store).await;
    sleep(25 * HOUR).await;
    store.lookups.lock().unwrap().are_down = true;
    pay(store, Whole, 1, 3).await;
}

async fn a_new_store_key_beside_a_slow_payment(store: &Store) {
    script(store, [Fate::Delivered, Fate::Slow(2 * MINUTE)]);
    pay(store, Killed(SECOND), 1, 2).await;
    sleep(10 * SECOND).await;
    app::rotate_store_key(store, true).await;
    pay(store, Whole, 1, 3).await;
}

async fn a_new_store_key_during_the_order(store: &Store) {
    script(store, [Fate::Slow(SECOND), Fate::Slow(2 * MINUTE)]);
    let rotate = async {
        sleep(SECOND / 2).await;
        app::rotate_store_key(store, true).await;
    };
    tokio::join!(pay(store, Killed(3 * SECOND), 1, 2), rotate);
    sleep(10 * SECOND).await;
    pay(store, Whole, 1, 3).await;
}

async fn an_order_that_is_cancelled_after_a_decline(store: &Store) {
    pay(store, Whole, 1, 0).await;
    store.provider(|provider, _| provider.cancelled.push((provider.declined[0], 410)));
    store.ensure(pay(store, Whole, 1, 2).await == Told::Paid, "a cancelled order held up its cart");
}

async fn a_failed_order_whose_request_still_runs(store: &Store) {
    store.provider(|provider, _| provider.fails_declined_orders = true);
    pay(store, Whole, 1, 0).await;
    store.lookups.lock().unwrap().script.push_back(LookupFate::Fails);
    script(store, [Fate::Slow(2 * MINUTE)]);
    pay(store, Killed(SECOND), 1, 2).await;
    sleep(10 * SECOND).await;
    pay(store, Whole, 1, 3).await;
}

async fn a_mark_beside_a_forgotten_request(store: &Store) {
    script(store, [Fate::Delivered, Fate::Slow(2 * MINUTE)]);
    pay(store, Killed(SECOND), 1, 2).await;
    store.database.table().lose_commits(usize::MAX);
    pay(store, Whole, 2, 3).await;
    app::review(store).await;
    pay(store, Whole, 2, 3).await;
}

/// The machine sleeps, which the call's own clock does not count, and the shopper is long gone.
async fn a_sleep_through_the_order(store: &Store) {
    script(store, [Fate::Slow(SECOND)]);
    let suspend = async {
        sleep(500 * MILLISECOND).await;
        store.world.state().skew += 3 * 3600;
    };
    tokio::join!(pay(store, Whole, 1, 2), suspend);
    let has_charged = store.world.state().sent.iter().any(is_payment);
    store.ensure(!has_charged, "a call that woke hours later sent a payment");
}
