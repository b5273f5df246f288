//! How each order stands: its money, its pages, and whether it was cancelled.

use std::collections::HashMap;

use http::StatusCode;
use serde_json::Value;

use crate::shop::Shop;
use crate::{PageState, Payment};

/// By id.
pub(crate) type Orders = HashMap<String, PlacedOrder>;

#[derive(Debug)]
pub(crate) struct PlacedOrder {
    pub store_key: String,
    pub is_paid: bool,
    /// Once it is cancelled, the status with which its payments are refused.
    pub refusal: Option<StatusCode>,
}

impl Shop {
    /// The only way into the ledger's payments.
    pub(crate) fn take_money(&mut self, payment: Payment) {
        if let Some(order) = self.orders.get_mut(&payment.order_id) {
            order.is_paid = true;
        }
        self.ledger.payments.push(payment);
    }

    /// `None` if there is no such order.
    pub(crate) fn order_status(&self, id: &str) -> Option<&'static str> {
        let order = self.orders.get(id)?;
        let page_failed = self.pages.latest(id).is_some_and(|page| page.state == PageState::Failed);
        Some(if order.is_paid {
            "paid"
        } else if page_failed || order.refusal.is_some() {
            "failed"
        } else {
            "open"
        })
    }

    /// A page that is paid stays paid. The webhook is called all the same, as providers repeat theirs.
    pub(crate) fn end_page(&mut self, id: &str, state: PageState) {
        let Some(opened) = self.pages.get_mut(id) else { return };
        let order_id = opened.page.order_id.clone();
        if opened.page.state != PageState::Paid {
            opened.page.state = state;
            if state == PageState::Paid {
                let payment = opened.payment.clone();
                self.take_money(payment);
            }
        }
        if let Some(webhook) = &self.webhook {
            webhook.call(order_id);
        }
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

    pub(crate) fn cancel_order(&mut self, id: &str, status: StatusCode) -> Result<(), String> {
        if !status.is_client_error() {
            return Err(format!("a cancelled order is refused with a 4xx, not {status}"));
        }
        self.order(id)?.refusal = Some(status);
        Ok(())
    }

    pub(crate) fn pay_by_transfer(&mut self, id: &str) -> Result<(), String> {
        let store_key = self.order(id)?.store_key.clone();
        self.take_money(Payment { order_id: id.into(), store_key, key: None, body: Value::Null });
        Ok(())
    }

    fn order(&mut self, id: &str) -> Result<&mut PlacedOrder, String> {
        self.orders.get_mut(id).ok_or_else(|| format!("the fake has no order {id:?}"))
    }
}
