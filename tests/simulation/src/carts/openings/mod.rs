//! Beginnings that chance alone would hardly ever bring about. Each has only the faults that it names,
//! and sets the kind of provider and lookup that it needs.

mod doubt;
mod losses;
mod outcomes;
mod pages;
mod slow_money;

use super::app::pay;
use super::lookup::{LookupFate, LookupKind};
use super::store::{Store, Weather};
use crate::life::Life::Killed;
use crate::world::{Fate, SECOND};

/// The rest of the history is random.
pub async fn play(store: &Store) {
    let number = store.seed % 160;
    if number >= 36 || matches!(store.weather, Weather::Calm | Weather::Forgetful) {
        return;
    }
    let fates = std::mem::replace(&mut store.world.state().fates, Box::new(std::iter::empty()));
    let database_luck = store.database.table().luck.take();
    let lookup_luck = store.lookups.lock().unwrap().luck.take();
    let work = std::mem::take(&mut store.world.state().work);
    store.lookups.lock().unwrap().kind = LookupKind::UpToDate;
    store.provider(|provider, _| {
        provider.uses_pages = false;
        provider.debits_at_once = false;
    });
    match store.weather {
        Weather::InABrowser => doubt::a_refusal_of_the_browsers_own_copy(store).await,
        Weather::LostCommits => losses::play(store, number).await,
        _ => play_in_a_storm(store, number).await,
    }
    store.world.state().fates = fates;
    store.world.state().work = work;
    store.database.table().luck = database_luck;
    store.lookups.lock().unwrap().luck = lookup_luck;
}

async fn play_in_a_storm(store: &Store, number: u64) {
    store.provider(|provider, _| provider.uses_pages = number < 14);
    match number {
        0 => pages::a_tap_every_few_minutes(store).await,
        1 => pages::a_2xx_that_comes_after_the_next_page(store).await,
        2 => pages::a_failure_that_is_older_than_the_page(store).await,
        3 => pages::an_abandon_with_an_old_id(store).await,
        4 => pages::a_stray_refusal_beside_a_lost_page(store).await,
        5 => pages::another_store_key_beside_a_page(store).await,
        6 => pages::two_pages_that_are_both_paid(store).await,
        7 => pages::a_cart_that_is_erased_while_its_key_is_held(store).await,
        8 => pages::an_erasure_before_a_given_up_page_has_closed(store).await,
        9 => slow_money::a_debit_on_a_page_that_was_given_up(store).await,
        10 => slow_money::a_transfer_on_the_third_day(store).await,
        11 => slow_money::an_abandon_beside_a_debit(store).await,
        12 => slow_money::an_answer_that_is_older_than_the_debit(store).await,
        13 => outcomes::a_return_page_while_lookups_are_down(store).await,
        14 => doubt::a_failed_order_whose_request_still_runs(store).await,
        15 => doubt::a_tap_next_day_while_lookups_are_down(store).await,
        16 => doubt::a_new_store_key_beside_a_slow_payment(store).await,
        17 => doubt::a_new_store_key_during_the_order(store).await,
        18 => doubt::an_order_that_is_cancelled_after_a_decline(store).await,
        19 => doubt::a_sleep_through_the_order(store).await,
        20 => doubt::a_lookup_that_needs_a_lost_response(store).await,
        21 => doubt::a_response_that_is_needed_a_day_later(store).await,
        22 => doubt::a_lookup_that_fails_beside_a_lost_response(store).await,
        23 => doubt::an_edit_after_an_order_whose_response_was_lost(store).await,
        24 => doubt::an_erasure_of_an_order_whose_response_was_lost(store).await,
        25 => outcomes::a_poll_while_the_order_is_placed(store).await,
        26 => outcomes::another_store_key_beside_a_paid_cart(store).await,
        27 => outcomes::a_good_card_that_fails_after_a_decline(store).await,
        28 => outcomes::a_tap_long_after_a_declined_call_was_killed(store).await,
        29 => outcomes::a_twin_behind_a_declined_call_that_is_killed(store).await,
        30 => slow_money::a_transfer_whose_one_lookup_fails(store).await,
        32 => slow_money::a_transfer_while_a_card_waits_to_be_resent(store).await,
        33 => slow_money::a_webhook_for_an_order_that_a_person_has_marked(store).await,
        34 => outcomes::a_transfer_during_the_lookup_of_another_tab(store).await,
        35 => slow_money::an_unanswered_webhook_while_a_card_waits_to_be_resent(store).await,
        _ => slow_money::a_webhook_that_is_ahead_of_the_lookup(store).await,
    }
}

fn script(store: &Store, fates: impl IntoIterator<Item = Fate, IntoIter: Send + 'static>) {
    store.world.state().fates_first(fates);
}

fn script_lookups(store: &Store, fates: impl IntoIterator<Item = LookupFate>) {
    store.lookups.lock().unwrap().script.extend(fates);
}

/// The payment is done, and its process is killed before the response comes.
async fn lose_the_response(store: &Store) {
    script(store, [Fate::Delivered, Fate::Slow(SECOND)]);
    pay(store, Killed(SECOND / 2), 1, 2).await;
}
