//! Syncs 1,000 products, 16 at a time, through rate limits and a token that keeps expiring.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use indicatif::ProgressBar;
use merchant_client::models::ProductUpdate;
use merchant_client::{Client, Credentials, Error, RetryBudget, RetryPolicy, new_idempotency_key};
use shopeazy_fake::{FakeShopEazy, Fault, Owner};
use tokio::sync::Mutex;

const PRODUCTS: usize = 1000;
const AT_A_TIME: usize = 16;
const CONNECTION: &str = "connection-17";

/// Stands in for your OAuth code: it keeps a token while it is good, and then gets another.
struct Tokens {
    fake: Arc<FakeShopEazy>,
    issued: Mutex<Vec<Instant>>,
}

impl Tokens {
    /// Well short of a token's life, so that none expires on its way to the server.
    const RENEW_AFTER: Duration = Duration::from_millis(500);

    async fn current(&self) -> Result<String, Infallible> {
        let mut issued = self.issued.lock().await;
        if issued.last().is_none_or(|last| last.elapsed() > Self::RENEW_AFTER) {
            issued.push(Instant::now());
            let number = issued.len();
            self.fake.issue_token(format!("token-{number}"), Owner::Connection(CONNECTION.into()));
            self.fake.revoke_token(format!("token-{}", number.saturating_sub(3)));
        }
        Ok(format!("token-{}", issued.len()))
    }
}

/// Returns the products that failed, for a later run to take up.
async fn sync(fake: Arc<FakeShopEazy>, progress: ProgressBar) -> Result<Vec<Error>, Error> {
    let tokens = Arc::new(Tokens { fake: Arc::clone(&fake), issued: Mutex::default() });
    let credentials = Credentials::from_fn(CONNECTION, move || {
        let tokens = Arc::clone(&tokens);
        async move { tokens.current().await }
    });
    let api = Client::builder(credentials).base_url(fake.url()).build()?;
    let policy = RetryPolicy::default().budget(RetryBudget::default());

    let updates = stream::iter(1..=PRODUCTS).map(|number| {
        match number % 50 {
            0 => fake.inject(Fault::RateLimit(Duration::from_secs(1))),
            25 => fake.inject(Fault::LoseAnswer),
            _ => {}
        }
        let patch = ProductUpdate::new().title(format!("Rooibos tea no. {number}"));
        let key = new_idempotency_key();
        api.update_product("store_1", format!("prod_{number}"), &patch, key).retry(&policy).send()
    });
    let results = updates.buffer_unordered(AT_A_TIME).inspect(|_| progress.inc(1));
    let failures = results.filter_map(async |result| result.err()).collect().await;
    progress.finish();
    Ok(failures)
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let fake = Arc::new(FakeShopEazy::start().await);
    for failure in sync(Arc::clone(&fake), ProgressBar::new(PRODUCTS as u64)).await? {
        println!("{failure}");
    }
    let (updates, requests) = (fake.ledger().product_updates.len(), fake.requests().len());
    println!("Ledger: {updates} product updates, from {requests} requests");
    Ok(())
}

#[tokio::test]
async fn each_product_is_updated_once() {
    use std::collections::HashSet;

    let fake = Arc::new(FakeShopEazy::start().await);
    assert!(sync(Arc::clone(&fake), ProgressBar::hidden()).await.unwrap().is_empty());

    let (updates, requests) = (fake.ledger().product_updates, fake.requests());
    let products: HashSet<_> = updates.iter().map(|update| &update.product_id).collect();
    assert_eq!(
        (updates.len(), products.len(), requests.len()),
        (PRODUCTS, PRODUCTS, PRODUCTS + 40)
    );
    assert!(requests.iter().map(|r| r.header("authorization")).collect::<HashSet<_>>().len() > 1);
}
