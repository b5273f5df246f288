//! What a shopper is told.

use tokio::time::sleep;

use super::{script, script_lookups};
use crate::carts::app::{self, pay};
use crate::carts::lookup::LookupFate;
use crate::carts::people;
use crate::carts::store::{Store, Told};
use crate::life::Life::{Killed, Whole};
use crate::world::{Fate, MINUTE, SECOND};

pub async fn a_poll_while_the_order_is_placed(store: &Store) {
    script(store, [Fate::Slow(SECOND)]);
    let poll = async {
        sleep(SECOND / 2).await;
        app::confirm(store, Whole).await
    };
    let (_, polled) = tokio::join!(pay(store, Whole, 1, 2), poll);
    store.ensure(polled == Told::Pending, "a cart that was about to be charged was called unpaid");
}

pub async fn a_return_page_while_lookups_are_down(store: &Store) {
    pay(store, Whole, 1, 2).await;
    store.provider(|provider, now| provider.pay_page(0, now));
    script_lookups(store, [LookupFate::Fails]);
    store
        .ensure(app::confirm(store, Whole).await == Told::Pending, "a paid page was offered again");
}

pub async fn another_store_key_beside_a_paid_cart(store: &Store) {
    pay(store, Whole, 1, 2).await;
    people::rotate_store_key(store, false).await;
    store
        .ensure(pay(store, Whole, 1, 2).await == Told::Pending, "another store got a cart's order");
}

pub async fn a_good_card_that_fails_after_a_decline(store: &Store) {
    pay(store, Whole, 1, 0).await;
    script(store, [Fate::RateLimited { retry_after: "86400" }]);
    store
        .ensure(pay(store, Whole, 2, 2).await == Told::Unpaid, "a card got the decline of another");
}

/// The soft card is declined, and its process is killed during the lookup that follows.
async fn kill_after_a_decline(store: &Store) {
    script_lookups(store, [LookupFate::Answers(3 * SECOND)]);
    pay(store, Killed(SECOND), 1, 1).await;
}

pub async fn a_tap_long_after_a_declined_call_was_killed(store: &Store) {
    kill_after_a_decline(store).await;
    sleep(MINUTE).await;
    store.ensure(pay(store, Whole, 1, 1).await == Told::Paid, "a later tap was taken for a twin");
}

pub async fn a_twin_behind_a_declined_call_that_is_killed(store: &Store) {
    let twin = async {
        sleep(SECOND / 2).await;
        pay(store, Whole, 1, 1).await
    };
    let ((), told) = tokio::join!(kill_after_a_decline(store), twin);
    // With little time, it gives up before the lease has lapsed.
    store.ensure(
        matches!(told, Told::Declined | Told::Pending),
        "a twin sent a card that had been declined",
    );
}

pub async fn a_transfer_during_the_lookup_of_another_tab(store: &Store) {
    pay(store, Whole, 1, 0).await;
    script_lookups(store, [LookupFate::Answers(3 * SECOND)]);
    let transfer = async {
        sleep(SECOND).await;
        super::slow_money::transfer(store);
    };
    tokio::join!(app::poll_after(store, [SECOND / 10, SECOND * 2, SECOND * 2]), transfer);
}
