//! What happens outside the checkout: what shoppers do at the provider, and what the shop's staff do.

use std::time::Duration;

use shopeazy_journal::Reason;
use storefront_client::Client;

use super::lookup::LookupKind;
use super::store::{Role, Store};
use crate::database::NAME;
use crate::provider::{Hold, Money, Page};
use crate::world::HOUR;

/// A person goes by what the provider shows at that moment, and waits while money can still come.
pub async fn review(store: &Store) {
    let process = store.process(Role::Other);
    let Ok(Some(status)) = process.journal.cart_status(NAME).await else { return };
    // These end by themselves once the bank is done, or need only a refund.
    if matches!(
        status.reason(),
        None | Some(Reason::Flagged | Reason::StillProcessing | Reason::PaidTwice)
    ) {
        return;
    }
    let (paid, may_take_money) = store.provider(|provider, now| {
        let has_page = provider.pages.iter().any(|page| can_be_paid(store, page, now));
        let has_hold = provider.holds.iter().any(|hold| hold.ended.is_none());
        (Vec::from_iter(provider.money_by(now).map(|money| money.order)), has_page || has_hold)
    });
    if may_take_money {
        return;
    }
    // The journal takes the one that paid the cart. The person has seen the others, and refunds them.
    store.records.borrow_mut().seen_by_a_person.extend(paid.iter().filter(|_| paid.len() > 1));
    let mut is_none_its_own = true;
    for order in paid {
        let marked = process.journal.mark_paid(NAME, format!("order_{order}")).await;
        is_none_its_own &= marked.is_err_and(|error| error.to_string().contains("not one of"));
    }
    if is_none_its_own {
        let marked = process.journal.mark_not_paid(NAME).await;
        if !marked.is_err_and(|error| error.conflict().is_some()) {
            store.records.borrow_mut().marked_not_paid.push(process.began());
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
    match store.choose([true, true, false]) {
        true => erase(store).await,
        false => {
            store.records.borrow_mut().erased.push(store.now());
            drop(store.process(Role::Other).journal.prune(24 * HOUR).await);
        }
    }
}

pub async fn erase(store: &Store) {
    store.records.borrow_mut().erased.push(store.now());
    drop(store.process(Role::Other).journal.erase(NAME).await);
}

/// Any page, also one that nobody was sent to, or that has failed or was given up.
pub fn use_a_page(store: &Store) {
    store.provider(|provider, now| {
        let open =
            (0..provider.pages.len()).filter(|at| can_be_paid(store, &provider.pages[*at], now));
        let open = Vec::from_iter(open);
        if open.is_empty() {
            return;
        }
        let index = store.choose(open);
        match store.choose(0..8) {
            0..=2 => provider.pay_page(index, now),
            3 | 4 => provider.hold_page(index, false, now),
            5 => provider.hold_page(index, true, now),
            _ => _ = provider.pages[index].failed_at.get_or_insert(now),
        }
    });
}

pub fn end_holds(store: &Store, is_paid: bool) {
    store.provider(|provider, now| provider.end_holds(is_paid, now));
}

/// An order that was declined is paid by bank transfer, or cancelled by the server. Gives that order.
pub fn end_a_declined_order(store: &Store) -> Option<usize> {
    let sees_transfers = store.lookup_kind() != LookupKind::NeedsResponse;
    store.provider(|provider, now| {
        let has_page = |order: &&usize| provider.pages.iter().any(|page| page.order == **order);
        let order = *provider.declined.last().filter(|order| !has_page(order))?;
        let may_transfer = sees_transfers && provider.money.is_empty() && provider.holds.is_empty();
        match store.choose([0, 0, 0, 1, 404, 409, 410, 422]) {
            0 if may_transfer => provider.money.push(Money { order, at: now, request: None }),
            1 if may_transfer => {
                provider.holds.push(Hold {
                    order,
                    request: None,
                    is_partial: false,
                    began: now,
                    ended: None,
                });
            }
            0 | 1 => {}
            status => provider.cancelled.push((order, status)),
        }
        Some(order)
    })
}

pub fn can_be_paid(store: &Store, page: &Page, now: Duration) -> bool {
    !page.is_used && now < page.request.at + store.open_for
}
