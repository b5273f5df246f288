//! A model of how money moves: at once, on a provider's page, or slowly.

use std::time::Duration;

use shopeazy_journal::Standing;

use crate::server::Sent;

/// Orders are known by their numbers, which are their places in the server's ledger.
#[derive(Default)]
pub struct Provider {
    pub uses_pages: bool,
    /// An order reads as failed after a declined card, and can still be paid.
    pub fails_declined_orders: bool,
    /// Each page is used for a debit as soon as it opens, as when a card is only authorised.
    pub debits_at_once: bool,
    pub pages: Vec<Page>,
    pub holds: Vec<Hold>,
    /// What was taken, or will be once its request has run.
    pub money: Vec<Money>,
    pub declined: Vec<usize>,
    /// Each with the status that its payments then get.
    pub cancelled: Vec<(usize, u16)>,
}

pub struct Page {
    pub order: usize,
    /// The request that opened it, and that one's place in the ledger.
    pub request: Sent,
    pub number: usize,
    pub failed_at: Option<Duration>,
    /// It was paid, or a debit was begun on it.
    pub is_used: bool,
}

/// Money that is on its way, or a part of the total.
#[derive(Clone)]
pub struct Hold {
    pub order: usize,
    /// The request that opened its page. A bank transfer has none.
    pub request: Option<Sent>,
    pub is_partial: bool,
    pub began: Duration,
    pub ended: Option<Duration>,
}

impl Hold {
    pub fn is_open_at(&self, time: Duration) -> bool {
        self.began <= time && self.ended.is_none_or(|ended| ended > time)
    }
}

#[derive(Clone)]
pub struct Money {
    pub order: usize,
    pub at: Duration,
    /// The request that took it or opened its page. A bank transfer has none.
    pub request: Option<Sent>,
}

impl Provider {
    /// Of a payment that has this place in the ledger, and whose work ends then.
    pub fn accept(&mut self, request: &Sent, number: usize, ends: Duration) {
        let (order, request) = (order_of(request), request.clone());
        if !self.uses_pages {
            return self.money.push(Money { order, at: ends, request: Some(request) });
        }
        self.pages.push(Page { order, request, number, failed_at: None, is_used: false });
        if self.debits_at_once {
            self.hold_page(self.pages.len() - 1, false, ends);
        }
    }

    /// A page that has failed can still be paid.
    pub fn pay_page(&mut self, index: usize, now: Duration) {
        let page = &mut self.pages[index];
        if !std::mem::replace(&mut page.is_used, true) {
            self.money.push(Money {
                order: page.order,
                at: now,
                request: Some(page.request.clone()),
            });
        }
    }

    /// The shopper begins a debit on the page, or pays a part of the total there.
    pub fn hold_page(&mut self, index: usize, is_partial: bool, began: Duration) {
        let page = &mut self.pages[index];
        page.is_used = true;
        let request = Some(page.request.clone());
        self.holds.push(Hold { order: page.order, request, is_partial, began, ended: None });
    }

    /// The whole of the money comes in, or all of it goes back.
    pub fn end_holds(&mut self, is_paid: bool, now: Duration) {
        for hold in self.holds.iter_mut().filter(|hold| hold.is_open_at(now)) {
            hold.ended = Some(now);
            if is_paid {
                self.money.push(Money {
                    order: hold.order,
                    at: now,
                    request: hold.request.clone(),
                });
            } else if let Some(page) = self.pages.iter_mut().rfind(|page| page.order == hold.order)
            {
                page.failed_at.get_or_insert(now);
            }
        }
    }

    pub fn money_by(&self, time: Duration) -> impl Iterator<Item = &Money> {
        self.money.iter().filter(move |money| money.at <= time)
    }

    pub fn standing(&self, order: usize, now: Duration) -> Standing {
        let has_failed = match self.pages.iter().rfind(|page| page.order == order) {
            Some(page) => page.failed_at.is_some_and(|at| at <= now),
            None => self.fails_declined_orders && self.declined.contains(&order),
        };
        if self.money_by(now).any(|money| money.order == order) {
            Standing::Paid
        } else if let Some(hold) =
            self.holds.iter().find(|it| it.order == order && it.is_open_at(now))
        {
            if hold.is_partial {
                Standing::NeedsReview("a part".into())
            } else {
                Standing::Processing
            }
        } else if has_failed || self.cancelled.iter().any(|(it, _)| *it == order) {
            Standing::Failed
        } else {
            Standing::NotYet
        }
    }
}

pub fn is_payment(request: &Sent) -> bool {
    request.url.ends_with("/pay")
}

pub fn order_of(payment: &Sent) -> usize {
    number_in(payment.url.rsplit('/').nth(1).unwrap())
}

pub fn number_in(order_id: &str) -> usize {
    order_id["order_".len()..].parse().unwrap()
}
