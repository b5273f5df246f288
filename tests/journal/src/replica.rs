//! One process of a shop.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use futures_util::{StreamExt, TryStreamExt, stream};
use shopeazy_journal::{ErrorKind, Journal};
use storefront_client::{Advice, Client, Error, RetryPolicy};

/// The card that the fake declines.
pub const EMPTY: &str = "empty";
/// Many, since those that meet the lease of a killed process wait five seconds.
const AT_A_TIME: usize = 64;
const PAUSE: Duration = Duration::from_millis(50);
const REPORT_EVERY: Duration = Duration::from_secs(30);

pub async fn run(
    database: &str,
    url: &str,
    run: &str,
    card: &str,
    carts: impl Iterator<Item = usize>,
) -> Result<()> {
    let shop = &Client::builder("sez_pub_soak").base_url(url).build()?;
    let journal = &until_done(async || Journal::open(database).await).await?;
    let policy = &RetryPolicy::default().initial_delay(Duration::from_millis(5)).max_attempts(4);

    let checkout = async |cart: usize, card: &str| -> Result<(), Error> {
        let (order_name, pay_name) = (format!("{run}/{cart}/order"), format!("{run}/{cart}/pay"));
        let input = test_data::order_for(cart.to_string(), 1);
        let order = journal.once(order_name, shop.orders().create(&input).retry(policy)).await?;
        let pay = shop.orders().pay(&order.id, &test_data::card(card));
        match journal.once(&pay_name, pay.retry(policy)).await {
            // Another replica's card has paid, or is paying.
            Err(error) if error.advice() == Advice::CheckFirst && !error.refused() => {
                journal.finish(shop, &pay_name, policy).await.map(drop)
            }
            result => result.map(drop),
        }
    };
    let shoppers = stream::iter(carts).map(async |cart| {
        if cart % 3 == 0 {
            let _declined = checkout(cart, EMPTY).await;
        }
        until_done(async || checkout(cart, card).await).await
    });
    let recover = async {
        for entry in journal.unfinished().await.unwrap_or_default() {
            let _ = journal.finish(shop, entry.name(), policy).await;
        }
    };
    tokio::join!(recover, shoppers.buffer_unordered(AT_A_TIME).try_collect()).1
}

/// As a shopper who keeps trying, however long the database takes to recover. The soak's own
/// deadline ends a run that is stuck.
pub async fn until_done<T>(work: impl AsyncFn() -> Result<T, Error>) -> Result<T> {
    let mut next_report = Instant::now() + REPORT_EVERY;
    loop {
        match work().await {
            Ok(value) => return Ok(value),
            Err(error) if error.kind() == ErrorKind::InvalidConfig => bail!(error),
            Err(error) if Instant::now() > next_report => {
                eprintln!("a replica is still trying: {error}");
                next_report = Instant::now() + REPORT_EVERY;
            }
            Err(_) => tokio::time::sleep(PAUSE).await,
        }
    }
}
