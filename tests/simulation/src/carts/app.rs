//! What an app, its shoppers and its people do, each with what must be true of the result.

use std::time::Duration;

use shopeazy_journal::{Conflict, Error, Event, Outcome, Paid, Reason, Stage, Started};
use storefront_client::Client;
use storefront_client::models::{Customer, NewOrder, Order, OrderLine, PayOrder};

use super::store::{Process, Role, StartedPayment, Store, Told};
use crate::database::NAME;
use crate::life::{Life, MILLISECOND};
use crate::provider::{Money, Page, number_in};
use crate::server::{BAD_CARD, SOFT_CARD};
use crate::world::HOUR;

/// Every card's text ends so.
pub const CARD: &str = "-card";

fn basket(quantity: u8) -> NewOrder {
    NewOrder::new(vec![OrderLine::new("item_456", quantity.into())], Customer::new("A"))
}

pub async fn pay(store: &Store, life: Life, quantity: u8, card: u32) -> Told {
    let (process, input) = (store.process(Role::Shopper(card)), basket(quantity));
    store.callers.borrow_mut()[process.number].quantity = quantity;
    let text = [BAD_CARD, SOFT_CARD]
        .get(card as usize)
        .map_or_else(|| format!("{card}{CARD}"), |it| (*it).into());
    let body = PayOrder::new().with_extra("card", text);
    let payment = |order: &Order| {
        process.client.orders().pay(&order.id, &body).header("x-mark", card.to_string())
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
        act_on(store, &process, outcome).await;
    }
    store.callers.borrow()[process.number].told
}

/// A return page, or a webhook.
pub async fn confirm(store: &Store, life: Life) {
    let process = store.process(Role::Other);
    if let Some(Ok(Some(outcome @ (Outcome::Paid(_) | Outcome::Started(_))))) =
        process.lives(life, process.checkout().confirm()).await
    {
        act_on(store, &process, Ok(outcome)).await;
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
    process.lives(life, process.checkout().abandon(&id)).await;
}

async fn act_on(store: &Store, process: &Process<'_>, outcome: Result<Outcome, Error>) {
    let (told, error) = match outcome {
        Ok(Outcome::Paid(paid) | Outcome::PaidEarlier(paid)) => {
            return ship(store, process, &paid).await;
        }
        Ok(Outcome::Started(it) | Outcome::StartedEarlier(it)) => {
            return note_started(store, process, &it);
        }
        Ok(Outcome::Declined(error)) => (Told::Declined, error),
        Ok(Outcome::Pending(error)) => (Told::Pending, error),
        Err(error) if error.conflict() == Some(Conflict::AlreadyPaid) => {
            let has_money = store.provider(|provider, now| provider.money_by(now).count() > 0);
            store.ensure(has_money, "a cart that was never paid left a marker");
            (Told::Paid, error)
        }
        Err(error) => {
            store.ensure(!error.may_have_applied(), "a cart that may be paid gave `Err`");
            (Told::Error, error)
        }
    };
    process.is_told(told);
    let is_right = error.may_have_applied() || !was_charged(store, process);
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
                acknowledge(store, event, |_| {}).await;
            }
            Event::NeedsReview(review) => {
                process.is_told(Told::NeedsReview);
                let has_lost = !store.database.table().losses.is_empty();
                store.ensure(
                    review.reason() != Reason::Unexplained || has_lost,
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

/// A person goes by what the provider shows at that moment, and waits while a page can be paid.
pub async fn review(store: &Store) {
    let process = store.process(Role::Other);
    let Ok(Some(status)) = process.journal.cart_status(NAME).await else { return };
    if status.state() != Stage::NeedsReview {
        return;
    }
    let (money, has_page) = store.provider(|provider, now| {
        let is_open = |page: &Page| can_be_paid(store, page, now);
        (provider.money_by(now).next().cloned(), provider.pages.iter().any(is_open))
    });
    match money {
        Some(Money { order, .. }) => {
            let id = format!("order_{order}");
            let _ = process.journal.mark_paid(NAME, id).await;
        }
        None if has_page => {}
        None => {
            let now = store.now();
            let marked = process.journal.mark_not_paid(NAME).await;
            if !marked.is_err_and(|error| error.conflict().is_some()) {
                store.records.borrow_mut().marked_not_paid.push(now);
            }
        }
    }
}

/// The app goes over to the other store key.
pub async fn rotate_store_key(store: &Store, inherits: bool) {
    let (process, old) = (store.process(Role::Other), store.store_key.get());
    store.store_key.set(1 - old);
    if inherits {
        let new = store.world.client::<Client>(format!("sez_pub_{}", 1 - old));
        let _ = process.journal.inherit(&new, &process.client).await;
    }
}

pub async fn erase_or_prune(store: &Store) {
    let process = store.process(Role::Other);
    store.records.borrow_mut().erased.push(store.now());
    match store.choose([true, true, false]) {
        true => drop(process.journal.erase(NAME).await),
        false => drop(process.journal.prune(24 * HOUR).await),
    }
}

/// Any page, also one that nobody was sent to, or that has failed or was given up.
pub fn use_a_page(store: &Store) {
    store.provider(|provider, now| {
        let open =
            (0..provider.pages.len()).filter(|at| can_be_paid(store, &provider.pages[*at], now));
        let open = Vec::from_iter(open);
        match (!open.is_empty()).then(|| store.choose(open)) {
            Some(index) if store.choose([true, false]) => provider.pay_page(index, now),
            Some(index) => _ = provider.pages[index].failed_at.get_or_insert(now),
            None => {}
        }
    });
}

/// An order that was declined is paid by bank transfer, or cancelled by the server.
pub fn end_a_declined_order(store: &Store) {
    store.provider(|provider, now| {
        let has_page = |order: &&usize| provider.pages.iter().any(|page| page.order == **order);
        let Some(&order) = provider.declined.last().filter(|order| !has_page(order)) else {
            return;
        };
        match store.choose([0, 0, 404, 409, 410, 422]) {
            0 if provider.money.is_empty() => {
                provider.money.push(Money { order, at: now, request: None })
            }
            0 => {}
            status => provider.cancelled.push((order, status)),
        }
    });
}

pub fn can_be_paid(store: &Store, page: &Page, now: Duration) -> bool {
    !page.is_paid && now < page.request.at + store.open_for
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
    tokio::time::sleep(MILLISECOND * store.choose([1, 1, 5, 2_000])).await;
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
    store.provider(|provider, _| !provider.uses_pages && provider.money.iter().any(is_earlier))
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
        let is_open = |page: &&Page| !super::promises::was_given_up(store, provider, page, now);
        provider
            .pages
            .iter()
            .filter(is_open)
            .any(|page| was_shown(page) && !table.has_lost_since(page.request.at))
    })
}
