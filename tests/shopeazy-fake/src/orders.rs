//! How each order stands: its money, its pages, and whether it was cancelled.

use std::collections::HashMap;
use std::time::SystemTime;

use http::StatusCode;
use serde_json::Value;

use crate::shop::Shop;
use crate::{PageState, Payment};

/// By id.
pub(crate) type Orders = HashMap<String, PlacedOrder>;

#[derive(Debug, Default)]
pub(crate) struct PlacedOrder {
    pub store_key: String,
    /// Once it is cancelled, the status with which its payments are refused.
    pub refusal: Option<StatusCode>,
    money: Money,
    /// Each status that it has had since `open`, and from when, for a lookup that lags.
    statuses: Vec<(SystemTime, &'static str)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Money {
    #[default]
    None,
    Processing,
    PartPaid,
    Paid,
}

impl PlacedOrder {
    pub(crate) fn of(store_key: &str) -> Self {
        Self { store_key: store_key.to_owned(), ..Self::default() }
    }
}

impl Shop {
    /// The only way into the ledger's payments.
    pub(crate) fn take_money(&mut self, payment: Payment) {
        self.set_money(&payment.order_id, Money::Paid);
        self.ledger.payments.push(payment);
    }

    /// As a lookup sees it. `None` if there is no such order.
    pub(crate) fn order_status(&self, id: &str) -> Option<&'static str> {
        let now = self.clock.now();
        let is_seen = |since: SystemTime| {
            self.lookup_lag.is_zero()
                || now.duration_since(since).is_ok_and(|age| age >= self.lookup_lag)
        };
        let seen = self.orders.get(id)?.statuses.iter().rfind(|(since, _)| is_seen(*since));
        Some(seen.map_or("open", |(_, status)| status))
    }

    /// A page that is paid stays paid. The webhook is called all the same, as providers repeat theirs.
    pub(crate) fn end_page(&mut self, id: &str, state: PageState) {
        let Some(opened) = self.pages.get_mut(id) else { return };
        let payment = opened.payment.clone();
        let order_id = payment.order_id.clone();
        if opened.page.state != PageState::Paid {
            opened.page.state = state;
            match state {
                PageState::Paid => self.take_money(payment),
                PageState::Processing => self.set_money(&order_id, Money::Processing),
                PageState::Failed | PageState::Open => self.set_money(&order_id, Money::None),
            }
        }
        self.call_webhook(order_id);
    }

    pub(crate) fn end_latest_page(
        &mut self,
        order_id: &str,
        state: PageState,
    ) -> Result<(), String> {
        let page = self.pages.latest(order_id);
        let id = page.ok_or_else(|| format!("the fake has no page for {order_id:?}"))?.id.clone();
        self.end_page(&id, state);
        Ok(())
    }

    /// On the order's latest page, if it has one.
    pub(crate) fn leave_processing(&mut self, id: &str) -> Result<(), String> {
        self.order(id)?;
        if self.end_latest_page(id, PageState::Processing).is_err() {
            self.set_money(id, Money::Processing);
            self.call_webhook(id.to_owned());
        }
        Ok(())
    }

    pub(crate) fn pay_in_part(&mut self, id: &str) -> Result<(), String> {
        self.order(id)?;
        self.set_money(id, Money::PartPaid);
        self.call_webhook(id.to_owned());
        Ok(())
    }

    pub(crate) fn cancel_order(&mut self, id: &str, status: StatusCode) -> Result<(), String> {
        if !status.is_client_error() {
            return Err(format!("a cancelled order is refused with a 4xx, not {status}"));
        }
        self.order(id)?.refusal = Some(status);
        self.set_money(id, Money::None);
        Ok(())
    }

    pub(crate) fn pay_by_transfer(&mut self, id: &str) -> Result<(), String> {
        let store_key = self.order(id)?.store_key.clone();
        self.take_money(Payment { order_id: id.into(), store_key, key: None, body: Value::Null });
        Ok(())
    }

    /// Comes after every change to an order or its pages.
    pub(crate) fn note_status(&mut self, id: &str) {
        let page_failed = self.pages.latest(id).is_some_and(|page| page.state == PageState::Failed);
        let Some(order) = self.orders.get_mut(id) else { return };
        let status = match order.money {
            Money::Paid => "paid",
            Money::Processing => "processing",
            Money::PartPaid => "part_paid",
            Money::None if page_failed || order.refusal.is_some() => "failed",
            Money::None => "open",
        };
        order.statuses.push((self.clock.now(), status));
    }

    /// An order that is paid stays paid.
    fn set_money(&mut self, id: &str, money: Money) {
        if let Some(order) = self.orders.get_mut(id).filter(|order| order.money != Money::Paid) {
            order.money = money;
        }
        self.note_status(id);
    }

    fn call_webhook(&self, order_id: String) {
        if let Some(webhook) = &self.webhook {
            webhook.call(order_id);
        }
    }

    fn order(&mut self, id: &str) -> Result<&mut PlacedOrder, String> {
        self.orders.get_mut(id).ok_or_else(|| format!("the fake has no order {id:?}"))
    }
}
