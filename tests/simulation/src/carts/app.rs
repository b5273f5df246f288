//! What an app and its people do, each with what must be true of the result.

use shopeazy_journal::{Event, Outcome, Paid, Reason};
use storefront_client::models::{Customer, NewOrder, Order, OrderLine, PayOrder};

use super::CART;
use super::store::{Process, Role, Store, Told};
use crate::server::{BAD_CARD, SOFT_CARD, Sent};

fn basket(quantity: u8) -> NewOrder {
    NewOrder::new(vec![OrderLine::new("item_456", quantity.into())], Customer::new("A"))
}

pub async fn pay(store: &Store, quantity: u8, card: u32) {
    let (process, input) = (store.process(Role::Shopper(card)), basket(quantity));
    let text = [BAD_CARD, SOFT_CARD]
        .get(card as usize)
        .map_or_else(|| card.to_string(), |it| (*it).into());
    let body = PayOrder::new().with_extra("card", text);
    let payment = |order: &Order| {
        process.client.orders().pay(&order.id, &body).header("x-mark", card.to_string())
    };
    let checkout = process.journal.checkout(&process.client, CART).retry(&process.policy);
    let outcome = checkout.pay_with(&input, payment).await;
    let is_earlier = matches!(outcome, Ok(Outcome::PaidEarlier(_)));
    match outcome {
        Ok(Outcome::Paid(paid) | Outcome::PaidEarlier(paid)) => {
            store.ensure(
                is_earlier == (*paid.input() != input),
                "the wrong input was said to be paid",
            );
            ship(store, &process, &paid).await;
        }
        Ok(Outcome::Declined(_)) => process.is_told(Told::Declined),
        Ok(Outcome::Pending(_)) => process.is_told(Told::Pending),
        Err(_) => {
            process.is_told(Told::Error);
            store.ensure(!was_paid_before(store, &process), "a paid cart gave `Err`");
        }
    }
}

pub async fn pay_through_once(store: &Store) {
    let process = store.process(Role::Once);
    if let Ok(order) = process.client.orders().create(&basket(9)).await {
        let call = process.client.orders().pay(&order.id, &PayOrder::new());
        let _ = process.journal.once(format!("{CART}/pay"), call).await;
    }
}

pub async fn recover(store: &Store) {
    let process = store.process(Role::Recovery);
    for event in process.journal.recovery(&process.client).pass().await.unwrap_or_default() {
        match &event {
            Event::Paid(paid) => return ship(store, &process, paid).await,
            Event::NotPaid(_) => {
                process.is_told(Told::NotPaid);
                store.ensure(!was_paid_before(store, &process), "a paid cart was `NotPaid`");
            }
            Event::NeedsReview(_) => process.is_told(Told::NeedsReview),
        }
        dawdle(store).await;
        let _ = event.acknowledge().await;
        store.handled.borrow_mut().push(event);
    }
}

/// A slow twin of each handler gets to its last line only now.
pub async fn repeat_old_handlers(store: &Store) {
    for event in store.handled.take() {
        match &event {
            Event::Paid(paid) => paid.reopen().await.unwrap(),
            _ => event.acknowledge().await.unwrap(),
        }
    }
}

/// A person looks the cart up, at a time when nothing is on its way.
pub async fn review(store: &Store) {
    let process = store.process(Role::Person);
    let Ok(Some(status)) = process.journal.cart_status(CART).await else { return };
    if status.reason().is_none_or(|reason| reason == Reason::HeldByOnce) {
        return;
    }
    let _ = match standing_payment(store) {
        Some((_, payment)) => process.journal.mark_paid(CART, order_id(&payment)).await,
        None => process.journal.mark_not_paid(CART).await,
    };
}

async fn ship(store: &Store, process: &Process<'_>, paid: &Paid) {
    process.is_told(Told::Paid);
    let number = {
        let ledger = &store.world.state().server.ledger;
        let is_for_it = |write: &Sent| is_payment(write) && order_id(write) == paid.order().id;
        let stated = paid.payment().and_then(|payment| payment.field("number")?.as_u64());
        let number = stated.map(|it| it as usize).or_else(|| ledger.iter().rposition(is_for_it));
        store.ensure(
            number.is_some_and(|at| is_for_it(&ledger[at])),
            "`Paid` names an order that was not paid",
        );
        let order = &ledger[paid.order().id["order_".len()..].parse::<usize>().unwrap()];
        store.ensure(
            order.body == serde_json::to_vec(paid.input()).unwrap(),
            "`Paid` has another order's input",
        );
        number.unwrap()
    };
    dawdle(store).await;
    // Some are reopened, and then every twin that hears of them does so too.
    if store.reopened.borrow().contains(&number)
        || (store.choose(0..12) == 0 && paid.payment().is_some())
    {
        store.reopened.borrow_mut().push(number);
        let _ = paid.reopen().await;
        store.handled.borrow_mut().push(Event::Paid(paid.clone()));
    } else {
        store.shipped.borrow_mut().push(number);
        let _ = paid.acknowledge().await;
    }
}

/// The app's own work takes time, in which the cart may change.
async fn dawdle(store: &Store) {
    tokio::time::sleep(super::MILLISECOND * store.choose([1, 1, 5, 2_000])).await;
}

/// The last payment by the checkout, with its place in the ledger, unless it was reopened.
pub fn standing_payment(store: &Store) -> Option<(usize, Sent)> {
    let ledger = &store.world.state().server.ledger;
    let is_ours =
        |write: &Sent| is_payment(write) && store.callers.borrow()[write.caller].role != Role::Once;
    let at = ledger.iter().rposition(is_ours).filter(|at| !store.reopened.borrow().contains(at))?;
    Some((at, ledger[at].clone()))
}

/// By a call that had ended before this process began.
fn was_paid_before(store: &Store, process: &Process<'_>) -> bool {
    standing_payment(store).is_some_and(|(_, payment)| {
        let callers = store.callers.borrow();
        callers[payment.caller].ended.is_some_and(|at| at < callers[process.number].began)
    })
}

pub fn is_payment(request: &Sent) -> bool {
    request.url.ends_with("/pay")
}

fn order_id(payment: &Sent) -> &str {
    payment.url.rsplit('/').nth(1).unwrap()
}
