//! A journal, with the app's lookup and its settings.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use shopeazy_core::__private::journal::Owner;
use shopeazy_core::__private::{ApiClient, Cause};
use shopeazy_core::RetryPolicy;
use storefront_client::Client;

use super::app_function::AppFunction;
use super::lookup::Lookup;
use super::record::{App, Standing, Timing};
use crate::journal::Journal;

/// Takes payments for carts, and finds out how they end. From [`Journal::payments`].
///
/// Make one and clone it, so that [`checkout`](Self::checkout) and [`recovery`](Self::recovery) have
/// the same settings.
#[derive(Clone)]
#[must_use]
pub struct Payments {
    pub(super) journal: Journal,
    pub(super) lookup: AppFunction<Lookup, Standing>,
    pub(super) timing: Timing,
    pub(super) lookups_per_second: u32,
    pub(super) read_order: Option<Arc<dyn Fn(Value) -> Value + Send + Sync>>,
}

impl Journal {
    /// Payments for which `look_up` says whether an order's money is in. **Only that, or a person, makes
    /// a cart paid**: a 2xx from ShopEazy may be no more than a page to send the shopper to.
    ///
    /// You write the lookup, since we know no endpoint that reads an order. It must tell the truth and
    /// be up to date. An error, a panic or ten seconds without an answer is logged. That order is then
    /// looked up again until it answers, and its cart takes no payment meanwhile.
    ///
    /// ```
    /// use shopeazy_fake::FakeShopEazy;
    /// use shopeazy_journal::{Journal, Lookup, Outcome, Standing};
    /// use storefront_client::Client;
    /// use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};
    ///
    /// // This path and these words are the fake's.
    /// async fn look_up(lookup: Lookup) -> Result<Standing, Box<dyn std::error::Error>> {
    ///     let order = lookup.shop().get("/_fake/orders/{id}").path_param("id", &lookup.order().id).await?;
    ///     match order["status"].as_str() {
    ///         Some("paid") => Ok(Standing::Paid),
    ///         Some("open") => Ok(Standing::NotYet),
    ///         Some("failed") => Ok(Standing::Failed),
    ///         Some("processing") => Ok(Standing::Processing),
    ///         other => Err(format!("unknown status {other:?}").into()),
    ///     }
    /// }
    ///
    /// # #[tokio::main] async fn main() -> Result<(), shopeazy_journal::Error> {
    /// let fake = FakeShopEazy::start().await;
    /// fake.use_payment_pages(true);
    /// let shop = Client::builder("sez_pub_test").base_url(fake.url()).build()?;
    /// let payments = Journal::open("sqlite::memory:").await?.payments(look_up);
    /// let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
    ///
    /// let checkout = payments.checkout(&shop, "cart-17");
    /// assert!(matches!(checkout.pay(&input, &PayOrder::new()).await?, Outcome::Started(_)));
    /// fake.complete_page("order_1");
    /// assert!(matches!(checkout.confirm().await?, Outcome::Paid(_)));
    /// # Ok(()) }
    /// ```
    pub fn payments<Found, Failed>(
        &self,
        look_up: impl Fn(Lookup) -> Found + Send + Sync + 'static,
    ) -> Payments
    where
        Found: Future<Output = Result<Standing, Failed>> + Send + 'static,
        Failed: fmt::Display,
    {
        Payments {
            journal: self.clone(),
            lookup: AppFunction::new(look_up),
            timing: Timing::default(),
            lookups_per_second: 5,
            read_order: None,
        }
    }
}

impl Payments {
    /// How long a payment with no response stays in doubt before the cart moves on. The default is 15
    /// minutes, and it is rounded up to whole seconds.
    ///
    /// **Assumed:** that no request arrives, or goes on running, for longer than this after we gave up
    /// on it. If one does, a cart can be paid twice, and you are then told so. Shorten it only in tests.
    pub fn quiet(mut self, period: Duration) -> Self {
        self.timing.quiet = whole_seconds(period);
        self
    }

    /// How long a provider's page can be paid. After that a started payment is given up, and its order
    /// is watched until it is 14 days old. The default is 24 hours.
    pub fn open_for(mut self, period: Duration) -> Self {
        self.timing.open_for = whole_seconds(period);
        self
    }

    /// The rate to which each recovery keeps its lookups for one store, after a first 50. The default is 5, and 0
    /// counts as 1. A shopper's own lookups are not held back.
    pub fn lookups_per_second(mut self, most: u32) -> Self {
        self.lookups_per_second = most.max(1);
        self
    }

    /// For a response to `orders.create` that is not shaped as we have guessed. `reshape` is given its
    /// JSON, and gives that of an [`Order`](storefront_client::models::Order): an object with a string
    /// `id` and the `accessToken`.
    ///
    /// ```
    /// # fn set_up(payments: shopeazy_journal::Payments) -> shopeazy_journal::Payments {
    /// // For `{"order":{"id":17,"accessToken":".."}}`.
    /// payments.read_order(|json| {
    ///     let mut order = json["order"].clone();
    ///     if let Some(id) = order["id"].as_u64() {
    ///         order["id"] = id.to_string().into();
    ///     }
    ///     order
    /// })
    /// # }
    /// ```
    pub fn read_order(mut self, reshape: impl Fn(Value) -> Value + Send + Sync + 'static) -> Self {
        self.read_order = Some(Arc::new(reshape));
        self
    }

    /// Learns the store key of `shop`, where a function gives that.
    pub(super) async fn app(
        &self,
        shop: &Client,
        policy: Option<&RetryPolicy>,
    ) -> Result<App, Cause> {
        Ok(App { owner: Owner::of(shop.core(), policy).await?, timing: self.timing })
    }
}

fn whole_seconds(time: Duration) -> u64 {
    time.as_secs().saturating_add((time.subsec_nanos() > 0).into())
}

impl fmt::Debug for Payments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Payments")
            .field("quiet", &Duration::from_secs(self.timing.quiet))
            .field("open_for", &Duration::from_secs(self.timing.open_for))
            .field("lookups_per_second", &self.lookups_per_second)
            .finish_non_exhaustive()
    }
}
