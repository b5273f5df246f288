//! A database that loses commits.

use tokio::time::sleep;

use super::script;
use crate::carts::app::pay;
use crate::carts::people;
use crate::carts::store::{QUIET, Store};
use crate::life::Life::{Killed, Whole};
use crate::world::{Fate, MINUTE, SECOND};

pub async fn play(store: &Store, number: u64) {
    match number {
        0..=3 => a_mark_beside_a_forgotten_request(store).await,
        4..=15 => a_charge_after_a_payment_that_was_given_up(store, number).await,
        _ => {}
    }
}

async fn a_mark_beside_a_forgotten_request(store: &Store) {
    script(store, [Fate::Delivered, Fate::Slow(2 * MINUTE)]);
    pay(store, Killed(SECOND), 1, 2).await;
    store.database.table().lose_commits(usize::MAX);
    pay(store, Whole, 2, 3).await;
    people::review(store).await;
    pay(store, Whole, 2, 3).await;
}

/// The first payment never leaves. The second is charged, and some or all of that is then lost.
async fn a_charge_after_a_payment_that_was_given_up(store: &Store, number: u64) {
    script(store, [Fate::Delivered, Fate::Delayed(MINUTE, Box::new(Fate::NotConnected))]);
    pay(store, Killed(SECOND), 1, 2).await;
    sleep(QUIET + MINUTE).await;
    let before = store.database.table().commits.len();
    pay(store, Whole, 2, 3).await;
    let of_the_charge = store.database.table().commits.len() - before;
    store.database.table().lose_commits([of_the_charge, usize::MAX][number as usize % 2]);
    pay(store, Whole, 1 + (number % 3) as u8, 3).await;
    let charges = store.provider(|provider, _| provider.money.len());
    store.ensure(charges == 1, "a lost charge was made again");
}
