//! Once the faults have stopped, every cart ends, and a good card can pay.

use shopeazy_journal::{Stage, Status};
use tokio::time::sleep;

use super::app;
use super::store::{QUIET, Role, Store, Told, Weather};
use crate::database::NAME;
use crate::life::Life;
use crate::world::{HOUR, MINUTE};

pub async fn settle(store: &Store) {
    store.stop_the_faults();
    // The cart is then of the present store key, whichever it had.
    app::rotate_store_key(store, true).await;
    app::rotate_store_key(store, true).await;
    app::repeat_old_handlers(store).await;
    if store.seed % 16 == 14 && store.weather != Weather::Calm {
        withstand_damage(store).await;
    }
    // Otherwise a `Paid` would stand in for any event that is missing.
    if store.weather != Weather::Calm && store.choose([true, false]) {
        pay_with_a_good_card(store).await;
    }
    for _ in 0..8 {
        app::recover(store, Life::Whole).await;
        let has_lost = !store.database.table().losses.is_empty();
        let needs_review = open_cart(store).await.map(|cart| cart.state() == Stage::NeedsReview);
        match needs_review {
            None => return,
            Some(true) if has_lost => app::review(store).await,
            Some(_) => {}
        }
        sleep(store.open_for + HOUR).await;
    }
    store.ensure(false, "a cart never ended");
}

/// It needs a person only after lost commits, and otherwise only the quiet period.
async fn pay_with_a_good_card(store: &Store) {
    let has_lost = !store.database.table().losses.is_empty();
    for round in 0..8 {
        match app::pay(store, Life::Whole, 1, 4).await {
            Told::Paid => return,
            Told::Started(number) => store.provider(|provider, now| {
                let index = provider.pages.iter().position(|page| page.number == number);
                index
                    .filter(|it| app::can_be_paid(store, &provider.pages[*it], now))
                    .inspect(|it| provider.pay_page(*it, now));
            }),
            _ if has_lost => {
                // The person waits for any page that the journal has forgotten.
                app::use_a_page(store);
                sleep(if round == 3 { store.open_for } else { QUIET } + MINUTE).await;
                app::review(store).await;
            }
            _ => sleep(QUIET + MINUTE).await,
        }
        sleep(MINUTE * 6).await;
    }
    store.ensure(false, "a good card never paid");
}

/// While its record is damaged, a paid cart is not `NotPaid`, and its payment is not left in silence.
async fn withstand_damage(store: &Store) {
    let (whole, damaged) = store.choose([
        (r#""sending":"#, r#""sendinh":"#),
        (r#""notices":"#, r#""notices":[],"notices":"#),
        (r#""state":{"paid":"#, r#""state":"unpaid","setback":{"was":"#),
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
