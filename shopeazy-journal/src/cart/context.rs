//! What every call on one cart needs.

use std::sync::Arc;

use shopeazy_core::RetryPolicy;
use storefront_client::Client;

use super::api::Order;
use super::payments::Payments;
use super::record::{Answer, Cart, LookupRequest};
use crate::journal::Journal;
use crate::slot::Slot;

pub(super) type Approve = Arc<dyn Fn(&Order) -> bool + Send + Sync>;

#[derive(Clone)]
pub(super) struct Context {
    pub payments: Payments,
    pub shop: Client,
    /// The cart's name.
    pub name: Arc<str>,
    pub policy: RetryPolicy,
    pub approve: Option<Approve>,
    /// The call is one of the `_blocking` forms.
    pub is_blocking: bool,
}

impl Context {
    pub(super) fn new(payments: &Payments, shop: &Client, name: &str) -> Self {
        Self {
            payments: payments.clone(),
            shop: shop.clone(),
            name: name.into(),
            policy: RetryPolicy::default(),
            approve: None,
            is_blocking: false,
        }
    }

    pub(super) fn journal(&self) -> &Journal {
        &self.payments.journal
    }

    pub(super) fn slot(&self) -> Slot<Cart> {
        Slot::new(self.journal(), &self.name)
    }

    /// One try for each. Nothing is recorded.
    pub(super) async fn look_up(&self, requests: Vec<LookupRequest>) -> Vec<Answer> {
        self.payments.lookup.ask(&self.shop, &self.name, requests).await
    }
}
