//! What an app does for its shoppers, each with what must be true of the result.

use std::time::Duration;

use futures_util::future::join_all;
use shopeazy_journal::{Conflict, Error, Event, Outcome, Paid, Reason, Started};
use storefront_client::models::Order;
use tokio::time::sleep;

use super::process::Process;
use super::promises;
use super::store::{QUIET, Role, StartedPayment, Store, Told};
use crate::life::{Life, MILLISECOND};
use crate::provider::{Money, Page, number_in};
use crate::server::{BAD_CARD, SOFT_CARD};

/// Every card's text ends so.
pub const CARD: &str = "-card";

pub async fn pay(store: &Store, life: Life, quantity: u8, card: u32) -> Told {
    let (process, input) =
        (store.process(Role::Shopper(card)), test_data::order_for("A", quantity.into()));
    store.callers.borrow_mut()[process.number].quantity = quantity;
    let text = [BAD_CARD, SOFT_CARD]
        .get(card as usize)
        .map_or_else(|| format!("{card}{CARD}"), |it| (*it).into());
    let (client, body) = (process.client.clone(), test_data::card(&text));
    let payment = move |order: &Order| {
        client.orders().pay(&order.id, &body).header("x-mark", card.to_string())
    };
    if let Some(outcome) = process.lives(life, process.checkout().pay_with(&input, payment)).await {
        let found = match &outcome {
            Ok(Outcome::Paid(it)) => Some((it.input(), false)),
            Ok(Outcome::PaidEarlier(it)) => Some((it.input(), true)),
            Ok(Outcome::Started(it)) => Some((it.input(), false)),
            Ok(Outcome::StartedEarlier(it)) => Some((it.input(), true)),
            _ => None,
        };
        let is_right = found.is_none_or(|(found, is_earlier)| is_earlier == (*found != input));
        store.ensure(is_right, "the wrong input was said to be paid or started");
        if let Err(error) = &outcome {
            let is_erased = error.conflict() == Some(Conflict::AlreadyPaid);
            store.ensure(
                is_erased || !error.may_have_applied(),
                "a cart that may be paid gave `Err`",
            );
        }
        act_on(store, &process, process.began(), outcome).await;
    }
    process.told()
}

/// A return page.
pub async fn confirm(store: &Store, life: Life) -> Told {
    let process = store.process(Role::Other);
    if let Some(outcome) = process.lives(life, process.checkout().confirm()).await {
        act_on(store, &process, process.began(), outcome).await;
    }
    process.told()
}

/// Three tabs poll one process, and so share its lookups.
pub async fn poll(store: &Store) {
    poll_after(store, [(); 3].map(|()| MILLISECOND * store.choose([0, 5, 30, 400, 1_500]))).await;
}

pub async fn poll_after(store: &Store, delays: [Duration; 3]) {
    let process = store.process(Role::Other);
    let tab = async |delay| {
        sleep(delay).await;
        let began = store.now();
        act_on(store, &process, began, process.checkout().confirm().await).await;
    };
    join_all(delays.map(tab)).await;
}

/// The app only answers 200, and leaves the payment to recovery.
pub async fn webhook(store: &Store, life: Life, order: usize) {
    let (process, id) = (store.process(Role::Other), format!("order_{order}"));
    match process.lives(life, process.payments.confirm_order(&process.client, id)).await {
        Some(Ok(Some(outcome))) => {
            store.records.borrow_mut().webhooks.push((order, process.began()));
            if let Outcome::Declined(_) | Outcome::Unpaid(_) = outcome {
                promises::nothing_was_charged(store, process.began());
            }
        }
        Some(Err(error)) => {
            let has_failed = store.database.table().failed.contains(&process.number);
            store.ensure(
                has_failed,
                &format!("a webhook failed though the database did not: {error}"),
            );
        }
        Some(Ok(None)) | None => {}
    }
}

/// Any payment that the app was given, so sometimes an old one.
pub async fn abandon(store: &Store, life: Life) {
    let started = store.records.borrow().started.clone();
    if !started.is_empty() {
        abandon_this(store, life, store.choose(started)).await;
    }
}

pub async fn abandon_this(store: &Store, life: Life, StartedPayment { id, order }: StartedPayment) {
    let process = store.process(Role::Other);
    store.records.borrow_mut().abandoned.push((order, store.now()));
    // An `Err` is about the id, or the database.
    if let Some(Ok(outcome)) = process.lives(life, process.checkout().abandon(&id)).await {
        act_on(store, &process, process.began(), Ok(outcome)).await;
    }
}

/// `began` is when the call did.
async fn act_on(
    store: &Store,
    process: &Process<'_>,
    began: Duration,
    outcome: Result<Outcome, Error>,
) {
    let (told, error) = match outcome {
        Ok(Outcome::Paid(paid) | Outcome::PaidEarlier(paid)) => {
            return ship(store, process, &paid).await;
        }
        Ok(Outcome::Started(it) | Outcome::StartedEarlier(it)) => {
            return note_started(store, process, &it);
        }
        Ok(Outcome::Processing(processing)) => {
            let order = number_in(&processing.order().id);
            let was_held =
                store.provider(|provider, _| provider.holds.iter().any(|it| it.order == order));
            store.ensure(was_held, "`Processing` names an order with no money on its way");
            return process.is_told(Told::Processing);
        }
        Ok(Outcome::Pending(_)) => return process.is_told(Told::Pending),
        Ok(Outcome::NeedsReview(_)) => return process.is_told(Told::UnderReview),
        Ok(Outcome::Declined(error)) => (Told::Declined, Some(error)),
        Ok(Outcome::Unpaid(why)) => (Told::Unpaid, why),
        Err(error) if error.conflict() == Some(Conflict::AlreadyPaid) => {
            let has_money = store.provider(|provider, now| provider.money_by(now).count() > 0);
            store.ensure(has_money, "a cart that was never paid left a marker");
            return process.is_told(Told::Paid);
        }
        Err(error) if error.may_have_applied() => return process.is_told(Told::Error),
        Err(error) => (Told::Error, Some(error)),
    };
    process.is_told(told);
    promises::nothing_was_charged(store, began);
    let is_right = error.is_some_and(|it| it.may_have_applied()) || !was_charged(store, process);
    store.ensure(is_right, "a cart that was charged was said not to be");
}

fn note_started(store: &Store, process: &Process<'_>, started: &Started) {
    let number = started.payment().and_then(|payment| payment.field("number")?.as_u64()).unwrap();
    process.is_told(Told::Started(number as usize));
    let payment = StartedPayment { id: started.id().into(), order: number_in(&started.order().id) };
    store.records.borrow_mut().started.push(payment);
}

pub async fn recover(store: &Store, life: Life) {
    let process = store.process(Role::Recovery);
    let mut recovery = process.payments.recovery(&process.client);
    let events = process.lives(life, recovery.pass()).await.and_then(Result::ok);
    for event in events.unwrap_or_default() {
        match &event {
            Event::Paid(paid) => ship(store, &process, paid).await,
            Event::NotPaid(_) => {
                process.is_told(Told::NotPaid);
                store
                    .ensure(!was_charged(store, &process), "a cart that was charged was `NotPaid`");
                store.ensure(
                    !has_open_page(store, &process),
                    "a cart with an open page was `NotPaid`",
                );
                store.ensure(
                    !was_active(store, &process),
                    "`NotPaid` came while the shopper was still there",
                );
                acknowledge(store, event, |_| {}).await;
            }
            Event::NeedsReview(review) => {
                process.is_told(Told::NeedsReview);
                store.ensure(
                    review.reason() != Reason::Unexplained || store.has_lost_commits(),
                    "a key was unexplained",
                );
                let twice = (review.reason() == Reason::PaidTwice).then(|| review.order_ids());
                let twice = Vec::from_iter(twice.into_iter().flatten().map(|id| number_in(id)));
                store.ensure(
                    twice.iter().all(|it| is_paid(store, *it)),
                    "`PaidTwice` names an unpaid order",
                );
                acknowledge(store, event, |store| {
                    store.records.borrow_mut().refunded.extend(twice.last())
                })
                .await;
            }
        }
    }
}

/// A slow twin of each handler gets to its last line only now.
pub async fn repeat_old_handlers(store: &Store) {
    let handled = std::mem::take(&mut store.records.borrow_mut().handled);
    for event in handled {
        let _ = event.acknowledge().await;
    }
}

async fn ship(store: &Store, process: &Process<'_>, paid: &Paid) {
    process.is_told(Told::Paid);
    let order = number_in(&paid.order().id);
    store.ensure(is_paid(store, order), "`Paid` names an order whose money is not in");
    let ordered = store.world.state().server.ledger[order].body.clone();
    store.ensure(
        ordered == serde_json::to_vec(paid.input()).unwrap(),
        "`Paid` has another order's input",
    );
    acknowledge(store, Event::Paid(paid.clone()), |store| {
        store.records.borrow_mut().shipped.push(order)
    })
    .await;
}

/// The app's own work takes time, in which the cart may change, and sometimes fails.
async fn acknowledge(store: &Store, event: Event, record: impl FnOnce(&Store)) {
    sleep(MILLISECOND * store.choose([1, 1, 5, 2_000])).await;
    if store.database.table().luck.is_none() || store.choose(0..4) > 0 {
        record(store);
        let _ = event.acknowledge().await;
        store.records.borrow_mut().handled.push(event);
    }
}

fn is_paid(store: &Store, order: usize) -> bool {
    store.provider(|provider, now| provider.money_by(now).any(|money| money.order == order))
}

/// Whether a request of this process, or of one that had ended before it began, has charged a card or
/// is about to. The journal cannot know of one whose record it has lost.
fn was_charged(store: &Store, process: &Process<'_>) -> bool {
    let (callers, table) = (store.callers.borrow(), store.database.table());
    let is_known = |caller: usize| {
        let has_ended = callers[caller].ended.is_some_and(|at| at < process.began());
        (caller == process.number || has_ended) && !table.has_lost_since(callers[caller].began)
    };
    let is_earlier = |money: &Money| money.request.as_ref().is_some_and(|it| is_known(it.caller));
    !store.lookup_lags()
        && store
            .provider(|provider, _| !provider.uses_pages && provider.money.iter().any(is_earlier))
}

/// Whether a shopper had been sent to a page that nothing has since ended.
fn has_open_page(store: &Store, process: &Process<'_>) -> bool {
    let callers = store.callers.borrow();
    let was_shown = |page: &Page| {
        callers.iter().any(|it| {
            it.told == Told::Started(page.number)
                && it.ended < Some(process.began())
                && it.ended.is_some()
        })
    };
    let table = store.database.table();
    store.provider(|provider, now| {
        let is_open = |page: &&Page| !promises::was_given_up(store, provider, page, now);
        provider
            .pages
            .iter()
            .filter(is_open)
            .any(|page| was_shown(page) && !table.has_lost_since(page.request.at))
    })
}

/// Whether a call of `pay` has changed the cart within the quiet period before this process got its event.
fn was_active(store: &Store, process: &Process<'_>) -> bool {
    let (callers, table) = (store.callers.borrow(), store.database.table());
    let Some(claim) = table.commits_by(process.number).next_back() else { return false };
    // A commit is stamped with the second in which it was made, and can land much later.
    let is_recent =
        |at: Duration| at < process.began() && at + QUIET > claim.at + Duration::from_secs(30);
    let mut by_shoppers =
        table.commits.iter().filter(|it| matches!(callers[it.by].role, Role::Shopper(_)));
    table.losses.is_empty()
        && by_shoppers
            .any(|it| it.leaves_a_lease() && is_recent(it.issued) && it.at < process.began())
}
