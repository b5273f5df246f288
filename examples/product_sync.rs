//! A bulk job: 1,000 product updates through a rate limit that it is not told of, with a token that
//! keeps expiring. It has no code for either.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use indicatif::ProgressBar;
use merchant_client::models::ProductUpdate;
use merchant_client::{
    Client, Credentials, Error, RetryBudget, RetryPolicy, Token, new_idempotency_key,
};
use shopeazy_fake::{FakeShopEazy, Owner, RateLimit};

const PRODUCTS: usize = 1000;
const AT_A_TIME: usize = 64;
const CONNECTION: &str = "connection-17";
const TOKEN_LIFE: Duration = Duration::from_secs(2);

/// Stands in for your OAuth code.
async fn fetch_token(fake: Arc<FakeShopEazy>) -> Result<Token, Infallible> {
    static ISSUED: AtomicU32 = AtomicU32::new(0);
    let text = format!("token-{}", ISSUED.fetch_add(1, Relaxed));
    fake.issue_token(&text, Owner::Connection(CONNECTION.into()));
    let token = Token::new(&text).expires_in(TOKEN_LIFE);
    tokio::spawn(async move {
        tokio::time::sleep(TOKEN_LIFE).await;
        fake.revoke_token(text);
    });
    Ok(token)
}

/// Returns the updates that failed. Each error holds its key, and says whether it may have applied.
async fn sync(fake: Arc<FakeShopEazy>, progress: ProgressBar) -> Result<Vec<Error>, Error> {
    fake.limit_rate(RateLimit::per_second(200));
    let url = fake.url();
    let credentials = Credentials::cached(CONNECTION, move || fetch_token(Arc::clone(&fake)));
    let api = Client::builder(credentials).base_url(url).build()?;
    let policy = RetryPolicy::default().budget(RetryBudget::default());

    let updates = stream::iter(1..=PRODUCTS).map(|number| {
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
    assert_eq!((updates.len(), products.len()), (PRODUCTS, PRODUCTS));
    assert!(requests.len() < PRODUCTS * 3 / 2, "{}", requests.len());
    assert!(requests.iter().map(|r| r.header("authorization")).collect::<HashSet<_>>().len() > 1);
}
