//! `cargo checkout-page`: builds the example, and serves it with a fake behind it.

use std::time::Duration;

use anyhow::Result;
use shopeazy_fake::{Fault, route};

#[tokio::main]
async fn main() -> Result<()> {
    let (fake, url) = browser_tests::checkout_page().await?;
    println!("Open {url}\nThe ledger is at {}/_fake/ledger", fake.url());
    // Slow enough to reload the page in the middle.
    for _ in 0..1000 {
        fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_secs(2)));
    }
    std::future::pending().await
}
