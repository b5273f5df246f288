//! Once the faults have stopped, every cart ends, and a good card can pay.

use shopeazy_journal::{Stage, Status};
use tokio::time::sleep;

use super::lookup::LookupKind;
use super::store::{QUIET, Role, Store, Told, Weather};
use super::{app, people};
use crate::database::NAME;
use crate::life::Life;
use crate::world::{HOUR, MINUTE};

pub async fn settle(store: &Store) {
    store.stop_the_faults();
    // The cart is then of the present store key, whichever it had.
    people::rotate_store_key(store, true).await;
    people::rotate_store_key(store, true).await;
    app::repeat_old_handlers(store).await;
    if store.seed % 16 == 14 && store.weather != Weather::Calm {
        withstand_damage(store).await;
    }
    // Otherwise a `Paid` would stand in for any event that is missing.
    if store.weather != Weather::Calm && store.choose([true, false]) {
        pay_with_a_good_card(store).await;
    }
    for round in 0..10 {
        app::recover(store, Life::Whole).await;
        people::end_holds(store, store.choose([true, false]));
        if may_need_a_person(store) {
            people::review(store).await;
        }
        if open_cart(store).await.is_none() {
            return;
        }
        sleep(if round < 2 { store.open_for + HOUR } else { 15 * 24 * HOUR }).await;
    }
    store.ensure(false, "a cart never ended");
}

/// Otherwise a cart needs only time.
fn may_need_a_person(store: &Store) -> bool {
    store.has_lost_commits() || store.lookup_kind() == LookupKind::NeedsResponse
}

async fn pay_with_a_good_card(store: &Store) {
    for round in 0..12 {
        match app::pay(store, Life::Whole, 1, 4).await {
            Told::Paid => return,
            Told::Started(number) => store.provider(|provider, now| {
                let index = provider.pages.iter().position(|page| page.number == number);
                index
                    .filter(|it| people::can_be_paid(store, &provider.pages[*it], now))
                    .inspect(|it| provider.pay_page(*it, now));
            }),
            _ if may_need_a_person(store) => {
                // The person waits for any page that the journal has forgotten.
                people::use_a_page(store);
                sleep(if round % 4 == 3 { 24 * HOUR } else { QUIET } + MINUTE).await;
                people::end_holds(store, true);
                people::review(store).await;
            }
            _ => sleep(QUIET + MINUTE).await,
        }
        people::end_holds(store, true);
        sleep(MINUTE * 6).await;
    }
    store.ensure(false, "a good card never paid");
}

/// While its record is damaged, a paid cart is not `NotPaid`, and its payment is not left in silence.
async fn withstand_damage(store: &Store) {
    let (whole, damaged) = store.choose([
        (r#""sending":"#, r#""sendinh":"#),
        (r#""events":"#, r#""events":[],"events":"#),
        (r#""paidBy":"order"#, r#""paidBy":null,"sending":"order"#),
        ("itemId", "itemIt"),
    ]);
    sleep(10 * MINUTE).await;
    let is_owed = open_cart(store)
        .await
        .is_some_and(|it| it.state() == Stage::Paid && it.is_unacknowledged());
    let earlier_callers = store.callers.borrow().len();
    store.database.table().rewrite(whole, damaged);
    app::recover(store, Life::Whole).await;
    let is_told =
        store.callers.borrow()[earlier_callers..].iter().any(|it| it.told != Told::Nothing);
    store.ensure(is_told || !is_owed, "a damaged cart that is paid got no event");
    store.database.table().rewrite(damaged, whole);
    sleep(10 * MINUTE).await;
}

async fn open_cart(store: &Store) -> Option<Status> {
    let carts = store.process(Role::Other).journal.open_carts().await.unwrap();
    carts.into_iter().find(|cart| cart.name() == NAME)
}
