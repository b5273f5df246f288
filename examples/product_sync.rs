//! A merchant's catalogue sync: 20,000 products through a rate limit that it is not told of. The
//! second run sends only what the first did not finish.

use std::collections::HashSet;

use futures_util::{StreamExt, stream};
use indicatif::ProgressBar;
use merchant_client::models::ProductUpdate;
use merchant_client::{Client, Error, RetryBudget, RetryPolicy, new_idempotency_key};
use shopeazy_fake::{FakeShopEazy, RateLimit, Reply, StatusCode, route};
use shopeazy_journal::Journal;

const STORE: &str = "store_1";

/// A row of the merchant's own database.
struct Product {
    id: String,
    title: String,
    /// It goes up with each edit, as a revision or an `updated_at` does.
    version: u64,
}

/// Gives each product that failed, with its error. It is safe to run again, also beside another run.
async fn sync<'a>(
    journal: &Journal,
    api: &Client,
    products: &'a [Product],
    progress: ProgressBar,
) -> Vec<(&'a str, Error)> {
    let policy = RetryPolicy::default().budget(RetryBudget::default());
    let update = async |product: &'a Product| {
        let patch = ProductUpdate::new().title(&product.title);
        let call = api.update_product(STORE, &product.id, &patch, new_idempotency_key());
        let name = format!("{STORE}/{}", product.id);
        let written = journal.latest(name, product.version, call.retry(&policy)).await;
        progress.inc(1);
        written.err().map(|error| (&*product.id, error))
    };
    let results = stream::iter(products).map(update).buffer_unordered(64);
    let failures = results.filter_map(async |failure| failure).collect().await;
    progress.finish_and_clear();
    failures
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let (fake, folder) = (start_fake(1000).await, tempfile::tempdir()?);
    let api = Client::builder("token").base_url(fake.url()).build()?;
    let journal = Journal::open(format!("sqlite://{}/sync.db", folder.path().display())).await?;
    let products = catalogue(20_000);

    for run in 1..=2 {
        let requests = fake.requests().len();
        let failures =
            sync(&journal, &api, &products, ProgressBar::new(products.len() as u64)).await;
        let (in_step, requests) =
            (products.len() - failures.len(), fake.requests().len() - requests);
        println!(
            "Run {run}: {in_step} of {} are in step, after {requests} requests",
            products.len()
        );
        for (id, error) in failures {
            println!("  {id}: {error}");
        }
    }
    println!("Ledger: {} product updates", fake.ledger().product_updates.len());
    Ok(journal.close().await?)
}

fn catalogue(size: u32) -> Vec<Product> {
    let product =
        |n| Product { id: format!("prod_{n}"), title: format!("Rooibos no. {n}"), version: 1 };
    (1..=size).map(product).collect()
}

/// It refuses three products, the first time that it sees each.
async fn start_fake(requests_per_second: u32) -> FakeShopEazy {
    let fake = FakeShopEazy::start().await;
    fake.limit_rate(RateLimit::per_second(requests_per_second));
    let mut locked = HashSet::from(["prod_17", "prod_230", "prod_404"]);
    fake.respond(route::UPDATE_PRODUCT, move |request, usual| {
        match request.path.rsplit('/').next().is_some_and(|id| locked.remove(id)) {
            true => Reply::error(StatusCode::LOCKED, "fake_locked", "Someone is editing it"),
            false => usual,
        }
    });
    fake
}

#[tokio::test]
async fn the_second_run_sends_only_what_failed() {
    let fake = start_fake(200).await;
    let api = Client::builder("token").base_url(fake.url()).build().unwrap();
    let (journal, products) = (Journal::open("sqlite::memory:").await.unwrap(), catalogue(500));

    let failures = sync(&journal, &api, &products, ProgressBar::hidden()).await;
    let failed = HashSet::from_iter(failures.iter().map(|(id, _)| *id));
    assert_eq!(failed, HashSet::from(["prod_17", "prod_230", "prod_404"]));

    fake.limit_rate(None);
    let requests = fake.requests().len();
    assert!(sync(&journal, &api, &products, ProgressBar::hidden()).await.is_empty());
    let updates = fake.ledger().product_updates;
    let updated: HashSet<_> = updates.iter().map(|update| &update.product_id).collect();
    assert_eq!((fake.requests().len() - requests, updates.len(), updated.len()), (3, 500, 500));
}
