//! Requests whose response is lost or late.

use tokio::time::sleep;

use super::{lose_the_response, script, script_lookups};
use crate::carts::app::{self, pay};
use crate::carts::lookup::{LookupFate, LookupKind};
use crate::carts::people;
use crate::carts::store::{QUIET, Store, Told};
use crate::life::Life::{Killed, Whole};
use crate::life::MILLISECOND;
use crate::provider::is_payment;
use crate::world::{Fate, HOUR, MINUTE, SECOND};

/// The first copy has been done.
pub async fn a_refusal_of_the_browsers_own_copy(store: &Store) {
    script(store, [Fate::Delivered, Fate::ResponseLost, Fate::Refused(404, "<html>")]);
    script_lookups(store, [LookupFate::Fails]);
    pay(store, Whole, 1, 2).await;
}

/// By then the server has forgotten the key.
pub async fn a_tap_next_day_while_lookups_are_down(store: &Store) {
    lose_the_response(store).await;
    sleep(25 * HOUR).await;
    store.lookups.lock().unwrap().are_down = true;
    pay(store, Whole, 1, 3).await;
}

pub async fn a_new_store_key_beside_a_slow_payment(store: &Store) {
    script(store, [Fate::Delivered, Fate::Slow(2 * MINUTE)]);
    pay(store, Killed(SECOND), 1, 2).await;
    sleep(10 * SECOND).await;
    people::rotate_store_key(store, true).await;
    pay(store, Whole, 1, 3).await;
}

pub async fn a_new_store_key_during_the_order(store: &Store) {
    script(store, [Fate::Slow(SECOND), Fate::Slow(2 * MINUTE)]);
    let rotate = async {
        sleep(SECOND / 2).await;
        people::rotate_store_key(store, true).await;
    };
    tokio::join!(pay(store, Killed(3 * SECOND), 1, 2), rotate);
    sleep(10 * SECOND).await;
    pay(store, Whole, 1, 3).await;
}

pub async fn an_order_that_is_cancelled_after_a_decline(store: &Store) {
    pay(store, Whole, 1, 0).await;
    store.provider(|provider, _| provider.cancelled.push((provider.declined[0], 410)));
    store.ensure(pay(store, Whole, 1, 2).await == Told::Paid, "a cancelled order held up its cart");
}

/// The machine sleeps, which the call's own clock does not count, and the shopper is long gone.
pub async fn a_sleep_through_the_order(store: &Store) {
    script(store, [Fate::Slow(SECOND)]);
    let suspend = async {
        sleep(500 * MILLISECOND).await;
        store.world.state().skew += 3 * 3600;
    };
    tokio::join!(pay(store, Whole, 1, 2), suspend);
    let has_charged = store.world.state().sent.iter().any(is_payment);
    store.ensure(!has_charged, "a call that woke hours later sent a payment");
}

pub async fn a_failed_order_whose_request_still_runs(store: &Store) {
    store.provider(|provider, _| provider.fails_declined_orders = false);
    pay(store, Whole, 1, 0).await;
    script(store, [Fate::Slow(2 * MINUTE)]);
    pay(store, Killed(SECOND), 1, 2).await;
    store.provider(|provider, _| provider.fails_declined_orders = true);
    sleep(10 * SECOND).await;
    pay(store, Whole, 1, 3).await;
}

pub async fn a_lookup_that_needs_a_lost_response(store: &Store) {
    store.lookups.lock().unwrap().kind = LookupKind::NeedsResponse;
    lose_the_response(store).await;
    sleep(2 * QUIET).await;
    store.ensure(
        pay(store, Whole, 1, 3).await == Told::Pending,
        "a response that is needed was done without",
    );
    store.ensure(
        pay(store, Whole, 1, 2).await == Told::Paid,
        "the same request did not fetch its response",
    );
}

/// By then the server has forgotten the key.
pub async fn a_response_that_is_needed_a_day_later(store: &Store) {
    store.lookups.lock().unwrap().kind = LookupKind::NeedsResponse;
    lose_the_response(store).await;
    sleep(25 * HOUR).await;
    pay(store, Whole, 1, 2).await;
}

pub async fn a_lookup_that_fails_beside_a_lost_response(store: &Store) {
    lose_the_response(store).await;
    sleep(MINUTE).await;
    store.lookups.lock().unwrap().are_down = true;
    let sent = store.world.state().sent.len();
    pay(store, Whole, 1, 2).await;
    store.ensure(
        store.world.state().sent.len() == sent,
        "a request left though a lookup had failed",
    );
}

pub async fn an_edit_after_an_order_whose_response_was_lost(store: &Store) {
    script(store, [Fate::Slow(SECOND)]);
    pay(store, Killed(SECOND / 2), 1, 2).await;
    sleep(10 * SECOND).await;
    store.ensure(
        pay(store, Whole, 2, 2).await == Told::Paid,
        "an order that got no response held up an edit",
    );
}

pub async fn an_erasure_of_an_order_whose_response_was_lost(store: &Store) {
    script(store, [Fate::Slow(SECOND)]);
    pay(store, Killed(SECOND / 2), 1, 2).await;
    for _ in 0..2 {
        sleep(QUIET + MINUTE).await;
        app::recover(store, Whole).await;
    }
    people::erase(store).await;
    store.ensure(
        pay(store, Whole, 2, 2).await == Told::Paid,
        "an order that was erased held up its cart",
    );
}
