//! The checkout's promises, by the money taken and the logs of a whole history. The first, that `Paid`
//! means paid, is checked wherever the app hears it.

use std::time::Duration;

use super::app::CARD;
use super::store::{Caller, QUIET, Role, Store, Told, Weather};
use crate::database::Table;
use crate::provider::{Money, Page, Provider, is_payment, order_of};
use crate::server::{DECLINED, Sent};
use crate::world::{Heard, State};

struct Logs<'a> {
    store: &'a Store,
    callers: &'a [Caller],
    state: &'a State,
    provider: &'a Provider,
    table: &'a Table,
}

pub fn check(store: &Store) {
    let (state, callers, table) =
        (store.world.state(), store.callers.borrow(), store.database.table());
    let provider = state.server.provider.as_ref().unwrap();
    let logs = Logs { store, callers: &callers, state: &state, provider, table: &table };
    logs.one_payment_can_take_money();
    logs.only_pay_sends_and_only_its_own_card();
    logs.every_payment_reaches_the_app();
    logs.an_open_call_ends_in_an_event();
    logs.twins_share_a_decline();
}

/// Whether the journal may have given this page up by then, once it had been started.
pub fn was_given_up(store: &Store, provider: &Provider, page: &Page, by: Duration) -> bool {
    let records = store.records.borrow();
    page.failed_at.is_some_and(|at| at <= by)
        || by >= page.request.at + store.open_for
        || provider.cancelled.iter().any(|(order, _)| *order == page.order)
        || records.abandoned.iter().any(|(order, at)| *order == page.order && *at <= by)
}

impl Logs<'_> {
    fn one_payment_can_take_money(&self) {
        let Self { store, provider, callers, .. } = self;
        let accepted = Vec::from_iter(self.state.server.ledger.iter().filter(|it| is_payment(it)));
        for (index, payment) in
            accepted.iter().enumerate().filter(|(_, it)| !self.may_be_after_a_loss(it))
        {
            store.ensure(provider.uses_pages || index == 0, "a cart was charged twice");
            let began = callers[payment.caller].began;
            let was_there_to_see =
                |money: &Money| money.at < began && !self.may_be_unseen(money, payment);
            store.ensure(
                !provider.money.iter().any(was_there_to_see),
                "a paid cart took another payment",
            );

            let is_live = |page: &&Page| {
                let is_unheard = self.shown(page).is_none_or(|at| at > payment.at);
                let is_quiet = payment.at > page.request.at.saturating_sub(QUIET / 3) + QUIET;
                !(was_given_up(store, provider, page, payment.at) || (is_unheard && is_quiet))
            };
            let mut earlier = provider.pages.iter().take(index).filter(is_live);
            store.ensure(earlier.next().is_none(), "two pages could take money");
        }
        for (number, caller) in callers.iter().enumerate() {
            let (Told::Started(page), Some(last)) =
                (caller.told, self.table.commits_by(number).next_back())
            else {
                continue;
            };
            let is_newer =
                |it: &&Page| it.number > page && self.shown(it).is_some_and(|at| at < last.at);
            let is_stale =
                provider.pages.iter().any(|it| is_newer(&it)) && self.table.losses.is_empty();
            store.ensure(!is_stale, "a shopper was sent to a page that the cart had moved on from");
        }
    }

    fn only_pay_sends_and_only_its_own_card(&self) {
        for sent in &self.state.sent {
            let role = self.callers[sent.caller].role;
            let is_its_own =
                matches!(role, Role::Shopper(card) if !is_payment(sent) || sent.mark == card);
            self.store.ensure(is_its_own, "something was sent that `pay` was not given");
        }
        let mut rows = self.table.commits.iter().filter_map(|commit| commit.after.as_ref());
        self.store.ensure(!rows.any(|row| row.details.contains(CARD)), "a card was stored");
    }

    fn every_payment_reaches_the_app(&self) {
        let records = self.store.records.borrow();
        for money in &self.provider.money {
            // A transfer is ShopEazy's to report, and a journal cannot report what it has lost.
            let is_ours = money
                .request
                .as_ref()
                .is_some_and(|it| !self.table.has_lost_since(self.callers[it.caller].began));
            let is_told =
                records.shipped.contains(&money.order) || records.refunded.contains(&money.order);
            self.store.ensure(is_told || !is_ours, "a payment never reached the app");
        }
        let is_one = records.shipped.windows(2).all(|pair| pair[0] == pair[1]);
        self.store.ensure(is_one || !self.table.losses.is_empty(), "two orders were `Paid`");
    }

    fn an_open_call_ends_in_an_event(&self) {
        let Self { store, callers, table, .. } = self;
        // `told` has only the last event of a pass, which `PaidTwice` can be.
        let is_paid = callers.iter().any(|it| it.told == Told::Paid)
            || !store.records.borrow().shipped.is_empty();
        let events =
            callers.iter().filter(|it| matches!(it.told, Told::NotPaid | Told::NeedsReview));
        let last_event = events.filter_map(|it| it.ended).max();
        store.ensure(
            store.weather != Weather::Calm || last_event.is_none(),
            "plain declines got an event",
        );
        for (number, caller) in callers.iter().enumerate() {
            let own = || table.commits_by(number).filter(|it| Some(it.issued) < caller.ended);
            let is_owed = match caller.told {
                Told::Started(_) => true,
                // A call that could not reach the database has left no trace, and has sent nothing.
                Told::Pending => own().next().is_some() || !table.failed.contains(&number),
                // One that was killed just after its last commit cannot be told from one that returned.
                Told::Nothing => own().next_back().is_some_and(|last| last.leaves_a_lease()),
                _ => false,
            };
            let is_owed = is_owed
                && matches!(caller.role, Role::Shopper(_))
                && !table.has_lost_since(caller.began);
            store.ensure(
                !is_owed || is_paid || last_event >= Some(caller.began),
                "an open call got no event",
            );
        }
    }

    /// A call with the same input and card, which saw the other at work, sends no payment.
    fn twins_share_a_decline(&self) {
        let Self { callers, table, .. } = self;
        for Heard { request, at, .. } in self.state.heard.iter().filter(|it| it.reply == DECLINED) {
            let (first, by) = (&callers[request.caller], request.caller);
            let Some(began) = table.commits_by(by).next().map(|commit| commit.at) else { continue };
            let is_recorded = first.told == Told::Declined && !table.failed.contains(&by);
            let took_over = |it: &&crate::database::Landed| {
                it.by != by && began < it.at && Some(it.at) < first.ended
            };
            if !is_recorded
                || table.has_lost_since(began)
                || table.commits.iter().any(|it| took_over(&it))
            {
                continue;
            }
            let is_twins = |sent: &&Sent| {
                let twin = &callers[sent.caller];
                let first_read = table.reads.iter().find(|(by, _)| *by == sent.caller);
                (twin.role, twin.quantity, &sent.token)
                    == (first.role, first.quantity, &request.token)
                    && first_read.is_some_and(|(_, read)| began < *read && read < at)
            };
            let was_erased = self.store.records.borrow().erased.iter().any(|it| *it > began);
            let mut later =
                self.state.sent.iter().filter(|it| it.at > *at && is_payment(it)).filter(is_twins);
            self.store.ensure(
                was_erased || later.next().is_none(),
                "a twin sent a card that had been declined",
            );
        }
    }

    /// When a shopper was first given this page.
    fn shown(&self, page: &Page) -> Option<Duration> {
        let told = self.callers.iter().filter(|it| it.told == Told::Started(page.number));
        told.filter_map(|it| it.ended).min()
    }

    /// Derived keys protect a forgotten payment for a day, unless a payment of the cart is given up.
    fn may_be_after_a_loss(&self, payment: &Sent) -> bool {
        let was_refused = |sent: &Sent| {
            let is_its = |it: &&Heard| it.request.caller == sent.caller && it.request.at == sent.at;
            !self.state.is_browser
                && self.state.heard.iter().filter(is_its).any(|it| it.reply == DECLINED)
        };
        let has_charged = |sent: &Sent| {
            self.provider
                .money
                .iter()
                .any(|it| !self.provider.uses_pages && it.order == order_of(sent))
        };
        let payments = self.state.sent.iter().filter(|it| is_payment(it) && it.at < payment.at);
        let is_given_up =
            |sent: &Sent| sent.at + QUIET < payment.at && !was_refused(sent) && !has_charged(sent);
        let pages = self.provider.pages.iter().filter(|page| page.request.at < payment.at);
        self.table.losses.iter().any(|at| *at < payment.at)
            && (payments.clone().any(is_given_up)
                || pages
                    .clone()
                    .any(|page| was_given_up(self.store, self.provider, page, payment.at))
                || self.store.records.borrow().erased.iter().any(|at| *at < payment.at))
    }

    /// A transfer's order is not watched, so it gets one lookup, unless it was erased or lost.
    fn may_be_unseen(&self, money: &Money, payment: &Sent) -> bool {
        let has_failed = self.store.lookups.lock().unwrap().failed.contains(&payment.caller);
        let was_erased = self.store.records.borrow().erased.iter().any(|at| *at < payment.at);
        money.request.is_none() && (has_failed || was_erased || !self.table.losses.is_empty())
    }
}
