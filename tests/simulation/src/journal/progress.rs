//! Once the faults have stopped, what can be found is found, and what can be paid is paid.

use shopeazy_journal::__private::Row;
use tokio::time::sleep;

use super::calls;
use super::safety::is_decline;
use super::shop::{Caller, Card, MENTION, Shop, Weather, has_key};
use crate::database::Landed;
use crate::life::Life;
use crate::server::Sent;
use crate::world::{Heard, SECOND};

pub async fn check(shop: &Shop) {
    shop.world.state().fates = Box::new(std::iter::empty());
    shop.world.state().work = std::time::Duration::ZERO;
    shop.database.table().luck = None;
    let is_in_doubt = shop.database.table().row.as_ref().is_some_and(|row| row.finished.is_none());
    shop.ensure(shop.weather != Weather::Calm || !is_in_doubt, "declined taps left doubt");
    if shop.key().is_some_and(|key| !shop.key_surely_lives(&key)) {
        return;
    }
    match payment(shop) {
        // A journal cannot find a request that it has lost.
        Some(payment)
            if shop
                .database
                .table()
                .has_lost_since(shop.callers.borrow()[payment.caller].began) => {}
        Some(payment) => find(shop, &payment).await,
        None if shop.uploads => {}
        None => pay(shop).await,
    }
}

/// The note that the upload had left was never stored. That looks just like an upload which never left,
/// so its replay rightly gives `CheckFirst`, and no response.
fn was_cut_off_as_its_upload_left(shop: &Shop) -> bool {
    let table = shop.database.table();
    let has = |row: &Option<Row>, text| row.as_ref().is_some_and(|row| row.details.contains(text));
    let is_unsent = |commit: &Landed| has(&commit.before, "isUnsentUpload");
    table.commits.iter().any(|commit| is_unsent(commit) && has(&commit.before, r#""requests":[{"#))
        && has(&table.row, r#""done":null"#)
}

/// That of the entry's key.
fn payment(shop: &Shop) -> Option<Sent> {
    let key = shop.key()?;
    shop.world.state().server.ledger.iter().rfind(|write| has_key(write, &key)).cloned()
}

async fn find(shop: &Shop, payment: &Sent) {
    switch_to(shop, u32::from(payment.token.ends_with('1'))).await;
    if may_be_hidden(shop, payment) {
        if shop.uploads {
            return;
        }
        // It gets `idempotency_key_reused`, which shows that a resend can do no harm.
        calls::once(shop, Life::Whole, Card::SPARE, false).await;
    }
    if !calls::finish(shop, Life::Whole).await {
        return shop.ensure(was_cut_off_as_its_upload_left(shop), "a payment was never found");
    }
    shop.ensure(calls::has_response(shop).await, "a payment that was found was not stored");
    let again = calls::once(shop, Life::Whole, Card(payment.mark), false).await;
    shop.ensure(matches!(again, Some(Ok(0))), "a stored payment was sent again");
}

/// Whether `finish` alone may rightly not find the payment: a decline was shown after it was asked for.
fn may_be_hidden(shop: &Shop, payment: &Sent) -> bool {
    let (callers, state) = (shop.callers.borrow(), shop.world.state());
    let asked = state.sent.iter().find(|sent| sent.mark == payment.mark).map(|sent| sent.at);
    let stops_it = |heard: &Heard| match is_decline(heard) {
        true => Some(heard.request.at) >= asked.filter(|_| callers[payment.caller].card.is_some()),
        false => heard.request.mark == payment.mark && heard.reply.1 == MENTION,
    };
    let is_wrong = |it: &Caller| it.has_wrong_header && it.card != Some(Card(payment.mark));
    state.heard.iter().any(stops_it) || callers.iter().any(is_wrong)
}

async fn pay(shop: &Shop) {
    for store_key in [0, 1] {
        switch_to(shop, store_key).await;
        calls::once(shop, Life::Whole, Card::GOOD, false).await;
    }
    shop.ensure(payment(shop).is_some(), "a good card never paid");
}

async fn switch_to(shop: &Shop, store_key: u32) {
    shop.use_store_key(store_key);
    // By then a cached one has expired.
    sleep(SECOND).await;
}
