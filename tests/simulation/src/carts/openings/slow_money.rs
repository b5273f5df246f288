//! Debits and transfers.

use tokio::time::sleep;

use super::{script, script_lookups};
use crate::carts::app::{self, pay};
use crate::carts::lookup::LookupFate;
use crate::carts::people;
use crate::carts::store::{Role, Store, Told};
use crate::database::NAME;
use crate::life::Life::Whole;
use crate::provider::Money;
use crate::world::{Fate, HOUR, MINUTE, SECOND};

/// The cart's first order.
const ORDER: usize = 0;

pub(super) fn transfer(store: &Store) {
    store.provider(|provider, at| provider.money.push(Money { order: ORDER, at, request: None }));
}

async fn ensure_recovery_reports_it(store: &Store, otherwise: &str) {
    app::recover(store, Whole).await;
    store.ensure(store.records.borrow().shipped == [ORDER], otherwise);
}

pub async fn a_debit_on_a_page_that_was_given_up(store: &Store) {
    pay(store, Whole, 1, 2).await;
    app::abandon(store, Whole).await;
    pay(store, Whole, 1, 3).await;
    store.provider(|provider, now| provider.hold_page(0, false, now));
    store.ensure(
        app::confirm(store, Whole).await == Told::Processing,
        "a debit was not `Processing`",
    );
    people::end_holds(store, false);
    let told = app::confirm(store, Whole).await;
    store.ensure(told == Told::Declined, "a page stayed open beside a debit");
}

pub async fn an_abandon_beside_a_debit(store: &Store) {
    pay(store, Whole, 1, 2).await;
    store.provider(|provider, now| provider.hold_page(0, false, now));
    app::abandon(store, Whole).await;
    // The debit is withdrawn, and the page is as it was.
    store.provider(|provider, now| {
        provider.holds[0].ended = Some(now);
        provider.pages[0].is_used = false;
    });
    let told = app::confirm(store, Whole).await;
    store.ensure(matches!(told, Told::Started(_)), "a payment that was processing was abandoned");
}

pub async fn an_answer_that_is_older_than_the_debit(store: &Store) {
    pay(store, Whole, 1, 2).await;
    script_lookups(store, [LookupFate::Answers(3 * SECOND)]);
    let later = async {
        sleep(SECOND).await;
        store.provider(|provider, now| provider.hold_page(0, false, now));
        app::confirm(store, Whole).await
    };
    let (slow, _) = tokio::join!(app::confirm(store, Whole), later);
    store.ensure(slow == Told::Processing, "an old answer ended a debit");
}

pub async fn a_transfer_on_the_third_day(store: &Store) {
    pay(store, Whole, 1, 2).await;
    for _ in 0..2 {
        sleep(30 * HOUR).await;
        app::recover(store, Whole).await;
    }
    transfer(store);
    sleep(3 * 24 * HOUR).await;
    ensure_recovery_reports_it(store, "a transfer on the third day was not reported").await;
}

pub async fn a_transfer_whose_one_lookup_fails(store: &Store) {
    pay(store, Whole, 1, 0).await;
    transfer(store);
    script_lookups(store, [LookupFate::Fails]);
    app::confirm(store, Whole).await;
    sleep(MINUTE).await;
    ensure_recovery_reports_it(store, "a lookup that failed was not made again").await;
}

pub async fn a_webhook_that_is_ahead_of_the_lookup(store: &Store) {
    pay(store, Whole, 1, 0).await;
    app::webhook(store, Whole, ORDER).await;
    sleep(30 * SECOND).await;
    transfer(store);
    sleep(MINUTE).await;
    ensure_recovery_reports_it(store, "a webhook that came early was forgotten").await;
}

pub async fn a_transfer_while_a_card_waits_to_be_resent(store: &Store) {
    pay(store, Whole, 1, 0).await;
    let rate_limited = Box::new(Fate::RateLimited { retry_after: "0" });
    script(store, [Fate::Delayed(SECOND, rate_limited)]);
    let meanwhile = async {
        sleep(SECOND / 2).await;
        transfer(store);
        app::webhook(store, Whole, ORDER).await;
    };
    tokio::join!(pay(store, Whole, 1, 2), meanwhile);
}

pub async fn a_webhook_for_an_order_that_a_person_has_marked(store: &Store) {
    pay(store, Whole, 1, 0).await;
    let person = store.process(Role::Other);
    person.journal.mark_not_paid(NAME).await.unwrap();
    store.records.borrow_mut().marked_not_paid.push(person.began());
    transfer(store);
    script_lookups(store, [LookupFate::Fails; 3]);
    app::webhook(store, Whole, ORDER).await;
    let told = app::confirm(store, Whole).await;
    store.ensure(told == Told::Pending, "a mark spoke for an order that a webhook has named since");
    sleep(2 * MINUTE).await;
    app::recover(store, Whole).await;
    sleep(2 * MINUTE).await;
    ensure_recovery_reports_it(store, "a webhook was forgotten after one failed lookup").await;
}

pub async fn an_unanswered_webhook_while_a_card_waits_to_be_resent(store: &Store) {
    pay(store, Whole, 1, 0).await;
    script(store, [Fate::RateLimited { retry_after: "1" }]);
    let meanwhile = async {
        sleep(SECOND / 2).await;
        transfer(store);
        script_lookups(store, [LookupFate::Fails]);
        app::webhook(store, Whole, ORDER).await;
    };
    // An edit places an order first, which then meets the 429.
    tokio::join!(pay(store, Whole, store.choose([1, 2]), 2), meanwhile);
    let payments = store.provider(|provider, _| provider.money.len());
    store.ensure(payments == 1, "a card was sent beside a webhook that had no answer");
}
