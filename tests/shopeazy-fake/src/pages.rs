//! The payments that wait on a provider's page.

use std::collections::HashMap;
use std::fmt;

use uuid::Uuid;

use crate::Payment;

/// A stand-in for a card provider's page. See
/// [`use_payment_pages`](crate::FakeShopEazy::use_payment_pages).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page {
    /// The last segment of its URL. It is random, so that no other site can press its buttons.
    pub id: String,
    /// The order that it pays for.
    pub order_id: String,
    /// Where a browser can open it: the `redirectUrl` of the payment's response.
    pub url: String,
    /// What has happened on it.
    pub state: PageState,
}

/// What has happened on a [`Page`]. Its `Display` is the name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PageState {
    /// Nothing yet, or the shopper left.
    Open,
    /// The money was taken.
    Paid,
    /// The payment failed. It can still be paid, as at some providers.
    Failed,
    /// The shopper has begun a debit, which can still be paid or fail.
    Processing,
}

impl fmt::Display for PageState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Open => "open",
            Self::Paid => "paid",
            Self::Failed => "failed",
            Self::Processing => "processing",
        })
    }
}

#[derive(Debug)]
pub(crate) struct OpenedPage {
    pub page: Page,
    /// What goes in the ledger when it is paid.
    pub payment: Payment,
}

#[derive(Debug, Default)]
pub(crate) struct Pages {
    /// Oldest first.
    all: Vec<OpenedPage>,
    by_id: HashMap<String, usize>,
    latest_by_order: HashMap<String, usize>,
}

impl Page {
    pub(crate) fn new(base_url: &str, order_id: &str) -> Self {
        let id = Uuid::new_v4().simple().to_string();
        let url = format!("{base_url}/_fake/pages/{id}");
        Self { id, order_id: order_id.to_owned(), url, state: PageState::Open }
    }
}

impl Pages {
    pub(crate) fn open(&mut self, page: Page, payment: Payment) {
        self.by_id.insert(page.id.clone(), self.all.len());
        self.latest_by_order.insert(page.order_id.clone(), self.all.len());
        self.all.push(OpenedPage { page, payment });
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Page> {
        self.all.iter().map(|opened| &opened.page)
    }

    pub(crate) fn get_mut(&mut self, id: &str) -> Option<&mut OpenedPage> {
        Some(&mut self.all[*self.by_id.get(id)?])
    }

    pub(crate) fn latest(&self, order_id: &str) -> Option<&Page> {
        Some(&self.all[*self.latest_by_order.get(order_id)?].page)
    }
}
