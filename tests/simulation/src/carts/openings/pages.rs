//! Payments that end on a provider's page.

use tokio::time::sleep;

use super::{lose_the_response, script, script_lookups};
use crate::carts::app::{self, pay};
use crate::carts::lookup::LookupFate;
use crate::carts::people;
use crate::carts::store::{QUIET, Store, Told};
use crate::life::Life::{Paused, Whole};
use crate::life::MILLISECOND;
use crate::world::{Fate, HOUR, MINUTE, SECOND};

pub async fn a_tap_every_few_minutes(store: &Store) {
    lose_the_response(store).await;
    let mut told = Told::Nothing;
    for card in 3..8 {
        sleep(4 * MINUTE).await;
        told = pay(store, Whole, 1, card).await;
    }
    store.ensure(matches!(told, Told::Started(_)), "taps that were refused kept a cart in doubt");
}

pub async fn a_2xx_that_comes_after_the_next_page(store: &Store) {
    let later = async {
        sleep(QUIET + MINUTE).await;
        pay(store, Whole, 1, 3).await
    };
    // The response is then on its way.
    let life = Paused { after: 20 * MILLISECOND, time: QUIET * 2 - MINUTE };
    tokio::join!(pay(store, life, 1, 2), later);
}

pub async fn a_failure_that_is_older_than_the_page(store: &Store) {
    store.provider(|provider, _| provider.fails_declined_orders = false);
    pay(store, Whole, 1, 0).await;
    let later = async {
        sleep(SECOND / 2).await;
        store.provider(|provider, _| provider.fails_declined_orders = false);
        pay(store, Whole, 1, 2).await
    };
    // The order reads as failed for a moment, and that answer is slow.
    store.provider(|provider, _| provider.fails_declined_orders = true);
    script_lookups(store, [LookupFate::Answers(3 * SECOND)]);
    tokio::join!(app::confirm(store, Whole), later);
    pay(store, Whole, 1, 3).await;
}

pub async fn an_abandon_with_an_old_id(store: &Store) {
    pay(store, Whole, 1, 2).await;
    app::abandon(store, Whole).await;
    let next = pay(store, Whole, 1, 3).await;
    let old = store.records.borrow().started[0].clone();
    app::abandon_this(store, Whole, old).await;
    store.ensure(pay(store, Whole, 1, 3).await == next, "an old id abandoned the next payment");
}

pub async fn two_pages_that_are_both_paid(store: &Store) {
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

pub async fn a_stray_refusal_beside_a_lost_page(store: &Store) {
    lose_the_response(store).await;
    sleep(10 * SECOND).await;
    script(store, [Fate::Refused(400, "{}")]);
    store.ensure(pay(store, Whole, 1, 2).await == Told::Pending, "a stray refusal was believed");
}

pub async fn another_store_key_beside_a_page(store: &Store) {
    pay(store, Whole, 1, 2).await;
    people::rotate_store_key(store, false).await;
    store.ensure(pay(store, Whole, 1, 2).await == Told::Pending, "another store got a cart's page");
}

pub async fn a_cart_that_is_erased_while_its_key_is_held(store: &Store) {
    lose_the_response(store).await;
    for _ in 0..2 {
        sleep(HOUR).await;
        app::recover(store, Whole).await;
    }
    people::erase_or_prune(store).await;
    pay(store, Whole, 1, 3).await;
    app::recover(store, Whole).await;
}

pub async fn an_erasure_before_a_given_up_page_has_closed(store: &Store) {
    pay(store, Whole, 1, 2).await;
    app::abandon(store, Whole).await;
    sleep(QUIET + MINUTE).await;
    app::recover(store, Whole).await;
    people::erase(store).await;
    store.provider(|provider, now| provider.pay_page(0, now));
}
