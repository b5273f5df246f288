//! `cargo checkout-page`: builds the example, and serves it with a fake behind it.

use std::time::Duration;

use anyhow::Result;
use axum::routing::get;
use shopeazy_fake::{FakeShopEazy, Fault, route};

#[tokio::main]
async fn main() -> Result<()> {
    let (folder, fake) = (browser_tests::checkout_page()?, FakeShopEazy::start().await);
    fake.use_payment_pages(true);
    fake.decline_card("empty");
    fake.soft_card("soft");
    let config = get(browser_tests::config(&fake, "sez_pub_test"));
    let home = browser_tests::home(std::fs::read_to_string(folder.join("index.html"))?);
    let url = browser_tests::serve(&folder, home.route("/config.json", config)).await?;
    println!("Open {url}\nThe ledger is at {}/_fake/ledger", fake.url());
    // Slow enough to reload the page in the middle.
    for _ in 0..1000 {
        fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_secs(2)));
    }
    std::future::pending().await
}
