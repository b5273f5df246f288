//! A model of how money moves: at once, or on a provider's page.

use std::time::Duration;

use shopeazy_journal::Standing;

use crate::server::Sent;

/// Orders are known by their numbers, which are their places in the server's ledger.
#[derive(Default)]
pub struct Provider {
    pub uses_pages: bool,
    /// An order reads as failed after a declined card, and can still be paid.
    pub fails_declined_orders: bool,
    pub pages: Vec<Page>,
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
    pub is_paid: bool,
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
        match self.uses_pages {
            true => {
                self.pages.push(Page { order, request, number, failed_at: None, is_paid: false })
            }
            false => self.money.push(Money { order, at: ends, request: Some(request) }),
        }
    }

    /// A page that has failed can still be paid.
    pub fn pay_page(&mut self, index: usize, now: Duration) {
        let page = &mut self.pages[index];
        if !std::mem::replace(&mut page.is_paid, true) {
            self.money.push(Money {
                order: page.order,
                at: now,
                request: Some(page.request.clone()),
            });
        }
    }

    pub fn money_by(&self, time: Duration) -> impl Iterator<Item = &Money> {
        self.money.iter().filter(move |money| money.at <= time)
    }

    pub fn standing(&self, order: usize, now: Duration) -> Standing {
        let has_failed = match self.pages.iter().rfind(|page| page.order == order) {
            Some(page) => page.failed_at.is_some(),
            None => self.fails_declined_orders && self.declined.contains(&order),
        };
        if self.money_by(now).any(|money| money.order == order) {
            Standing::Paid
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
