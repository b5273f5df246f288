//! The checkout's four promises, by the ledger and the logs of a whole history.

use std::time::Duration;

use shopeazy_journal::{Reason, Stage, Status};
use tokio::time::sleep;

use super::store::{Caller, Role, Store, Told, Weather};
use super::{CART, app};
use crate::server::{DECLINED, Orders, REUSED_BY_A_QUESTION, Sent};
use crate::world::{HOUR, Heard, MINUTE};

/// By then a commit has reached every process.
const SETTLING: Duration = Duration::from_millis(100);

/// Once the faults have stopped, every cart ends, and every payment reaches the app.
pub async fn settle(store: &Store) {
    store.world.state().fates = Box::new(std::iter::empty());
    store.database.table().luck = None;
    app::repeat_old_handlers(store).await;
    if store.seed % 16 == 14 && store.weather != Weather::Calm {
        withstand_damage(store).await;
    }
    let needs_no_person =
        can_be_asked(store) && status(store).await.is_some_and(|it| it.state() == Stage::InDoubt);
    for round in 0..8 {
        if open_carts(store).await.is_empty() {
            break;
        }
        recover_under_both_store_keys(store).await;
        let reason = status(store).await.and_then(|status| status.reason());
        store.ensure(
            !needs_no_person || reason.is_none(),
            "a cart that could be settled needs review",
        );
        app::review(store).await;
        sleep(if round == 0 { HOUR } else { 10 * MINUTE }).await;
    }
    let is_left_to_once = |status: &Status| status.reason() == Some(Reason::HeldByOnce);
    store.ensure(open_carts(store).await.iter().all(is_left_to_once), "a cart never ended");
    let is_lost =
        app::standing_payment(store).is_some_and(|(at, _)| !store.shipped.borrow().contains(&at));
    store.ensure(!is_lost, "a payment never reached the app");
    let is_paid = status(store).await.is_some_and(|status| status.state() == Stage::Paid);
    store.ensure(is_paid || app::standing_payment(store).is_none(), "a paid cart could pay again");
}

/// While its record is damaged, a paid cart is not `NotPaid`, and its payment is not left in silence.
async fn withstand_damage(store: &Store) {
    let (whole, damaged) = store.choose([
        (r#""payment":"#, r#""paymenu":"#),
        (r#""report":"#, r#""reporu":"#),
        (r#""retired":"#, r#""payment":null,"retired":"#),
        (r#""verdict":{"#, r#""verdict":{"notPaid":null,"#),
        ("itemId", "itemIt"),
    ]);
    let is_owed = open_carts(store).await.iter().any(|cart| cart.state() == Stage::Paid);
    let earlier_callers = store.callers.borrow().len();
    store.database.table().rewrite_the_cart(whole, damaged);
    recover_under_both_store_keys(store).await;
    let is_told =
        store.callers.borrow()[earlier_callers..].iter().any(|it| it.told != Told::Nothing);
    store.ensure(is_told || !is_owed, "a damaged cart that is paid got no event");
    store.database.table().rewrite_the_cart(damaged, whole);
    sleep(10 * MINUTE).await;
}

async fn recover_under_both_store_keys(store: &Store) {
    for _ in 0..2 {
        app::recover(store).await;
        store.rotate_store_key();
    }
}

/// The server looks at keys first, and still holds all of this cart's.
fn can_be_asked(store: &Store) -> bool {
    let state = store.world.state();
    let met_a_question = |heard: &Heard| heard.reply.0 < 300 && heard.request.body == b"{}";
    state.server.orders == Some(Orders::BehindTheKey)
        && state.now() < 20 * HOUR
        && !state.heard.iter().any(met_a_question)
}

async fn status(store: &Store) -> Option<Status> {
    store.process(Role::Person).journal.cart_status(CART).await.unwrap()
}

async fn open_carts(store: &Store) -> Vec<Status> {
    store.process(Role::Person).journal.open_carts().await.unwrap()
}

pub fn check(store: &Store) {
    let (state, callers) = (store.world.state(), store.callers.borrow());
    let payments =
        state.server.ledger.iter().enumerate().filter(|(_, write)| app::is_payment(write));
    let was_reopened = |(at, _): (usize, _)| store.reopened.borrow().contains(&at);
    store.ensure(payments.clone().rev().skip(1).all(was_reopened), "a cart was paid twice");
    store.ensure(
        payments.clone().all(|(_, it)| callers[it.caller].role != Role::Recovery),
        "recovery charged",
    );

    let is_report =
        |it: &&Caller| matches!(it.told, Told::Paid | Told::NotPaid | Told::NeedsReview);
    let last_report = callers.iter().filter(is_report).filter_map(|it| it.ended).max();
    let all_were_declined =
        callers.iter().all(|it| !matches!(it.role, Role::Shopper(_)) || it.told == Told::Declined);
    store.ensure(
        store.weather != Weather::Calm || !all_were_declined || last_report.is_none(),
        "declines got an event",
    );
    for sent in &state.sent {
        let caller = &callers[sent.caller];
        let Role::Shopper(card) = caller.role else { continue };
        let is_owed = matches!(caller.told, Told::Nothing | Told::Pending)
            && first_commit(store, sent.caller).is_some();
        // A call that was killed just after its last commit is owed nothing, and cannot be told apart.
        let may_have_ended = state.heard.iter().any(|heard| could_end(heard, caller, sent));
        let is_owed = is_owed && (caller.told == Told::Pending || !may_have_ended);
        store.ensure(
            !is_owed || last_report >= Some(caller.began),
            "a call that did not end got no event",
        );
        if !app::is_payment(sent) {
            continue;
        }
        let is_its_own = |it: &&Heard| it.request.caller == sent.caller && it.at <= sent.at;
        let last = state.heard.iter().rfind(is_its_own);
        let follows_a_question = last.is_some_and(|heard| heard.reply == REUSED_BY_A_QUESTION);
        store.ensure(
            sent.mark == card || !follows_a_question,
            "a question made `pay` send an old card",
        );
        let defies = |heard: &Heard| sent.mark == card && stops(store, &callers, heard, sent);
        store.ensure(!state.heard.iter().any(defies), "a request defied a decline");
    }
}

/// Whether `heard` could end the call of `sent`: it is its own response, or a refusal that it shares
/// with a twin.
fn could_end(heard: &Heard, caller: &Caller, sent: &Sent) -> bool {
    let is_twin = (&heard.request.url, &heard.request.body) == (&sent.url, &sent.body);
    let is_meanwhile = caller.began <= heard.at && Some(heard.at) <= caller.ended;
    let is_refusal = matches!(heard.reply.0, 400..500) && !matches!(heard.reply.0, 409 | 429);
    heard.request.caller == sent.caller || (is_twin && is_meanwhile && is_refusal)
}

/// Whether `heard` is a decline that had been shown, and the call of `sent` began before the one
/// that got it, or is its twin.
fn stops(store: &Store, callers: &[Caller], heard: &Heard, sent: &Sent) -> bool {
    let (declined, by) = (&callers[heard.request.caller], heard.request.caller);
    let is_shown = heard.reply == DECLINED
        && declined.told == Told::Declined
        && declined.role == Role::Shopper(heard.request.mark);
    let is_twin = heard.request.mark == sent.mark && heard.request.url == sent.url;
    is_shown
        && declined.ended.is_some_and(|at| at + SETTLING < sent.at)
        && first_commit(store, sent.caller).is_some_and(|began| {
            Some(began) < first_commit(store, by) || (is_twin && began < heard.at)
        })
}

fn first_commit(store: &Store, caller: usize) -> Option<Duration> {
    store.database.table().commits.iter().find(|(by, _)| *by == caller).map(|(_, at)| *at)
}
