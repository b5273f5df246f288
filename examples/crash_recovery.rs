//! Finishing a payment that a crash interrupted.
//!
//! Store the call, then send it, then delete it. Whatever is still stored at start-up is resumed.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use shopeazy_fake::{FakeShopEazy, Fault, Ledger};
use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder, Payment};
use storefront_client::{Client, RetryPolicy, SavedCall};
use tempfile::{NamedTempFile, TempDir};

async fn pay(shop: &Client, order_id: &str, pending: &Path) -> Result<()> {
    let call = shop.orders().pay(order_id, &PayOrder::new()).retry(&RetryPolicy::default());
    let saved = call.save()?;

    // Whole and on disk before anything is sent. A row in your database does as well.
    let mut file = NamedTempFile::new_in(pending)?;
    file.write_all(&serde_json::to_vec(&saved)?)?;
    file.as_file().sync_all()?;
    let path = pending.join(format!("{}.json", saved.key()));
    file.persist(&path)?;

    call.await?;
    Ok(fs::remove_file(path)?)
}

async fn recover(shop: &Client, pending: &Path) -> Result<()> {
    for entry in fs::read_dir(pending)? {
        let path = entry?.path();
        if path.extension().is_none_or(|extension| extension != "json") {
            continue;
        }
        let saved: SavedCall = serde_json::from_slice(&fs::read(&path)?)?;
        match shop.resume::<Payment>(saved).retry(&RetryPolicy::default()).await {
            Ok(payment) => {
                println!("Resumed a payment. It had already gone through: {}", payment.replayed());
                fs::remove_file(path)?;
            }
            // The record stays, for the next start or for a person to look at.
            Err(error) => println!("{error}"),
        }
    }
    Ok(())
}

/// Returns the ledger, and how many calls are still stored.
async fn crash_and_restart() -> Result<(Ledger, usize)> {
    let (fake, pending) = (FakeShopEazy::start().await, TempDir::new()?);
    let start_up = || Client::builder("sez_pub_example").base_url(fake.url()).build();

    let shop = start_up()?;
    let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
    let order = shop.orders().create(&input).await?;
    fake.inject(Fault::Slow(Duration::from_secs(1)));
    let money_is_taken = async {
        while fake.ledger().payments.is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    // Dropping the future stands in for the crash: only the file is left.
    tokio::select! {
        result = pay(&shop, &order.id, pending.path()) => result?,
        () = money_is_taken => println!("Crashed after the money was taken, and before the answer came"),
    }

    recover(&start_up()?, pending.path()).await?;
    Ok((fake.ledger(), fs::read_dir(&pending)?.count()))
}

#[tokio::main]
async fn main() -> Result<()> {
    let (ledger, still_stored) = crash_and_restart().await?;
    println!("Ledger: payments {}. Calls still stored: {still_stored}", ledger.payments.len());
    Ok(())
}

#[tokio::test]
async fn the_payment_is_taken_once_and_nothing_is_left() {
    let (ledger, still_stored) = crash_and_restart().await.unwrap();
    assert_eq!((ledger.payments.len(), still_stored), (1, 0));
}
