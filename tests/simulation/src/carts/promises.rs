//! The checkout's promises, by the money taken and the logs of a whole history. The first, that `Paid`
//! means paid, and the sixth, that "not charged" is true, are checked wherever the app hears them.

use std::time::Duration;

use shopeazy_journal::__private::Row;

use super::app::CARD;
use super::lookup::LookupKind;
use super::store::{Caller, QUIET, Role, Store, Told, Weather};
use crate::database::Table;
use crate::provider::{Hold, Money, Page, Provider, is_payment, order_of};
use crate::server::{DECLINED, Reply, Sent};
use crate::world::{Heard, MINUTE, State};

const TWO_PAGES: &str = "two pages could take money";

struct Logs<'a> {
    store: &'a Store,
    callers: &'a [Caller],
    state: &'a State,
    provider: &'a Provider,
    table: &'a Table,
}

/// What a history's lost commits have cost.
pub struct CostOfLosses {
    /// It has a payment that would break the second promise, but for a loss.
    pub is_excused: bool,
    /// It took money twice, and the app was not told of both.
    pub is_silent: bool,
}

pub fn check(store: &Store) -> CostOfLosses {
    let (state, callers, table) =
        (store.world.state(), store.callers.borrow(), store.database.table());
    let provider = state.server.provider.as_ref().unwrap();
    let logs = Logs { store, callers: &callers, state: &state, provider, table: &table };
    // With a lookup that lags, all that is promised of a second charge is that the app is told.
    let is_excused = !store.lookup_lags() && logs.one_payment_can_take_money();
    logs.nothing_is_resent_for_a_cart_that_is_stored_as_paid();
    logs.nobody_is_sent_to_an_old_page();
    logs.only_pay_sends_and_only_its_own_card();
    logs.every_payment_reaches_the_app();
    logs.an_open_call_ends_in_an_event();
    logs.twins_share_a_decline();
    let is_unreported = |money: &Money| !logs.was_reported(money.order);
    let is_silent = provider.money.len() > 1 && provider.money.iter().any(is_unreported);
    CostOfLosses { is_excused, is_silent: is_excused && is_silent }
}

/// The sixth promise, for a call that `began` then and says that the cart has paid nothing.
pub fn nothing_was_charged(store: &Store, began: Duration) {
    if store.has_lost_commits() || store.lookup_lags() {
        return;
    }
    let is_known = |request: &Option<Sent>| request.is_some() || !was_let_go(store, store.now());
    let (money, holds) =
        store.provider(|provider, _| (provider.money.clone(), provider.holds.clone()));
    let was_in = money.iter().any(|money| money.at < began && is_known(&money.request));
    store.ensure(!was_in, "money that was in was said not to be");
    let is_held =
        |hold: &Hold| hold.began < began && hold.ended.is_none() && is_known(&hold.request);
    store.ensure(!holds.iter().any(is_held), "a cart with money on its way was said to be unpaid");
}

/// Whether the app or a person may have told the journal to forget the cart's orders by then. Only a
/// transfer can reach such an order.
fn was_let_go(store: &Store, by: Duration) -> bool {
    let records = store.records.borrow();
    records.erased.iter().chain(&records.marked_not_paid).any(|at| *at < by)
}

/// Whether the journal may have given this page up by then, once it had been started.
pub fn was_given_up(store: &Store, provider: &Provider, page: &Page, by: Duration) -> bool {
    let records = store.records.borrow();
    page.failed_at.is_some_and(|at| at <= by)
        || by >= page.request.at + store.open_for
        || provider.holds.iter().any(|hold| hold.order != page.order && hold.began <= by)
        || provider.cancelled.iter().any(|(order, _)| *order == page.order)
        || records.abandoned.iter().any(|(order, at)| *order == page.order && *at <= by)
}

impl Logs<'_> {
    /// Says whether a payment broke this that only a loss of commits excuses.
    fn one_payment_can_take_money(&self) -> bool {
        let mut is_excused = false;
        let accepted = self.state.server.ledger.iter().filter(|it| is_payment(it));
        for (index, payment) in accepted.enumerate() {
            if let Some(fault) = self.fault_of(index, payment) {
                self.store.ensure(self.may_be_after_a_loss(payment, fault), fault);
                is_excused = true;
            }
        }
        is_excused
    }

    /// Why the server should never have got this payment, which it accepted after `index` others.
    fn fault_of(&self, index: usize, payment: &Sent) -> Option<&'static str> {
        let Self { store, provider, callers, .. } = self;
        let began = callers[payment.caller].began;
        let is_known = |request: &Option<Sent>| !self.may_be_unseen(request, payment);
        let is_held = |hold: &Hold| hold.began < began && hold.is_open_at(payment.at);
        let is_live = |page: &Page| {
            let is_unheard = self.shown(page).is_none_or(|at| at > payment.at);
            let is_quiet = payment.at > page.request.at.saturating_sub(QUIET / 3) + QUIET;
            !(was_given_up(store, provider, page, payment.at) || (is_unheard && is_quiet))
        };
        if !provider.uses_pages && index > 0 {
            Some("a cart was charged twice")
        } else if provider.money.iter().any(|it| it.at < began && is_known(&it.request)) {
            Some("a paid cart took another payment")
        } else if provider.holds.iter().any(|it| is_held(it) && is_known(&it.request)) {
            Some("a cart with money on its way took another payment")
        } else if provider.pages.iter().take(index).any(is_live) {
            Some(TWO_PAGES)
        } else {
            None
        }
    }

    /// The cart was stored as paid before a payment's response came, and so before any read after that.
    fn nothing_is_resent_for_a_cart_that_is_stored_as_paid(&self) {
        let Self { store, state, table, .. } = self;
        let is_paid = |row: &Row| row.details.contains(r#""paidBy":""#);
        let paid = table.commits.iter().find(|commit| commit.after.as_ref().is_some_and(is_paid));
        let Some(paid) = paid.filter(|_| table.losses.is_empty()) else { return };
        for heard in state.heard.iter().filter(|it| is_payment(&it.request) && it.at > paid.at) {
            let is_resend = |sent: &Sent| sent.caller == heard.request.caller && sent.at > heard.at;
            store.ensure(!state.sent.iter().any(is_resend), "a paid cart's payment was resent");
        }
    }

    fn nobody_is_sent_to_an_old_page(&self) {
        let Self { store, provider, callers, .. } = self;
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
            let is_told = self.was_reported(money.order);
            self.store.ensure(is_told || !is_ours, "a payment never reached the app");

            // A mark ends the watch that an earlier webhook began.
            let is_its = |(order, at): &(usize, Duration)| {
                let is_marked_since = records.marked_not_paid.iter().any(|it| *it + MINUTE >= *at);
                *order == money.order && *at >= money.at && !is_marked_since
            };
            let lag = match self.store.lookup_kind() {
                LookupKind::Lagging(lag) => lag,
                _ => Duration::ZERO,
            };
            let is_kept = self.table.losses.is_empty();
            let is_announced = records.webhooks.iter().any(is_its) && lag < MINUTE && is_kept;
            self.store
                .ensure(is_told || !is_announced, "a payment with a webhook never reached the app");
        }
        let is_one = records.shipped.windows(2).all(|pair| pair[0] == pair[1]);
        self.store.ensure(is_one || !self.table.losses.is_empty(), "two orders were `Paid`");
    }

    fn was_reported(&self, order: usize) -> bool {
        let records = self.store.records.borrow();
        [&records.shipped, &records.refunded, &records.seen_by_a_person]
            .iter()
            .any(|it| it.contains(&order))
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
                Told::Started(_) | Told::Processing | Told::UnderReview => true,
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
            let is_recorded = first.told == Told::Declined;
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

    /// Derived keys protect what the database has forgotten, unless a payment was given up. Even then
    /// a paid cart takes another payment only after a second fault. But a page that the journal no
    /// longer knows to be started is given up while it is open.
    fn may_be_after_a_loss(&self, payment: &Sent, fault: &str) -> bool {
        let Some(loss) = self.table.losses.first().filter(|at| **at < payment.at) else {
            return false;
        };
        self.follows_a_payment_that_was_given_up(payment)
            && (fault == TWO_PAGES || self.follows_a_second_fault(*loss, payment))
    }

    /// That payment's key was retired, and may be free.
    fn follows_a_payment_that_was_given_up(&self, payment: &Sent) -> bool {
        let was_refused =
            |sent: &Sent| !self.state.is_browser && self.reply_to(sent) == Some(DECLINED);
        let has_charged = |sent: &Sent| {
            let mut requests =
                self.provider.money.iter().filter_map(|money| money.request.as_ref());
            !self.provider.uses_pages && requests.any(|it| it.caller == sent.caller)
        };
        let mut payments = self.state.sent.iter().filter(|it| is_payment(it) && it.at < payment.at);
        let mut pages = self.provider.pages.iter().filter(|page| page.request.at < payment.at);
        payments
            .any(|sent| sent.at + QUIET < payment.at && !was_refused(sent) && !has_charged(sent))
            || pages.any(|page| was_given_up(self.store, self.provider, page, payment.at))
    }

    /// The paid order is one that the database lost. A request for it then got no usable response, so
    /// the journal took its replay for the response to that request.
    fn follows_a_second_fault(&self, loss: Duration, payment: &Sent) -> bool {
        let order = &self.state.server.ledger[order_of(payment)];
        let is_lost = self.table.losses.iter().any(|at| (order.at..payment.at).contains(at));
        let requests = self.state.sent.iter().filter(|sent| sent.key == order.key);
        let after_the_loss = requests.filter(|sent| (loss..payment.at).contains(&sent.at));
        is_lost && after_the_loss.count() > 1
    }

    fn reply_to(&self, sent: &Sent) -> Option<Reply> {
        let is_its = |it: &&Heard| it.request.caller == sent.caller && it.request.at == sent.at;
        self.state.heard.iter().find(is_its).map(|heard| heard.reply)
    }

    /// The journal cannot see a transfer for an order that it has lost, or was told to forget.
    fn may_be_unseen(&self, request: &Option<Sent>, payment: &Sent) -> bool {
        request.is_none() && (was_let_go(self.store, payment.at) || !self.table.losses.is_empty())
    }
}
