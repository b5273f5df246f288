//! A small shop on the checkout. `cargo run --example shop` serves it until it is stopped, and
//! `cargo run --example shop -- --demo` plays a shopper and exits.
//!
//! Read `checkout.rs` first: it has all that pays and recovers.

mod checkout;
mod demo;
mod orders;
mod pages;
#[cfg(test)]
mod tests;
mod web;

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use shopeazy_fake::{FakeShopEazy, Reply, StatusCode, route};
use shopeazy_journal::{Journal, RetryPolicy};
use storefront_client::Client;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::checkout::App;
use crate::orders::Orders;

const HINTS: &str = "\
Cards to try:
  good      pays, as does any other text
  empty     is always declined
  soft      is declined the first time
  offline   meets a server error, so the payment is being checked
A quantity of 0 is refused. To see a cart pay only once, open it in two tabs and pay in both.";

#[tokio::main]
async fn main() -> Result<()> {
    let is_demo = match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => false,
        [argument] if argument == "--demo" => true,
        _ => bail!("the only argument is --demo"),
    };
    // The fake forgets everything when it stops, so each run has new databases too.
    let (fake, folder) = (start_fake().await, TempDir::new()?);
    let mut shop = Shop::start(&fake, folder.path()).await?;
    if is_demo {
        return demo::play(&fake, &shop.url).await;
    }
    println!("The shop is at {}, and its data in {}", shop.url, folder.path().display());
    println!("\n{HINTS}\n\nStop it with Ctrl-C.");
    bail!("the shop has stopped: {:?}", shop.tasks.join_next().await)
}

async fn start_fake() -> FakeShopEazy {
    let fake = FakeShopEazy::start().await;
    fake.decline_card("empty");
    fake.soft_card("soft");
    fake.respond(route::PAY_ORDER, |request, usual| match request.json()["card"] == "offline" {
        true => Reply::error(StatusCode::BAD_GATEWAY, "bank_offline", "The bank is offline."),
        false => usual,
    });
    fake
}

/// It stops when dropped.
struct Shop {
    url: String,
    tasks: JoinSet<std::io::Result<()>>,
}

impl Shop {
    /// Sends nothing to ShopEazy, so the shop serves at once even in an outage.
    async fn start(fake: &FakeShopEazy, folder: &Path) -> Result<Self> {
        let journal = Journal::builder(format!("sqlite://{}/journal.db", folder.display()));
        let app = App {
            shop: Client::builder("sez_pub_example").base_url(fake.url()).build()?,
            // The fake's clock lets a test skip ahead. Leave it out of a real shop.
            journal: journal.clock(fake.clock()).open().await?,
            // A shopper is waiting. Recovery sees to whatever takes longer.
            policy: RetryPolicy::default().max_elapsed(Duration::from_secs(3)),
            orders: Orders::open(&folder.join("orders.db"))?,
        };
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let (url, mut tasks) = (format!("http://{}", listener.local_addr()?), JoinSet::new());
        tasks.spawn(axum::serve(listener, web::router(app.clone())).into_future());
        tasks.spawn(async move { app.recover().await });
        Ok(Self { url, tasks })
    }
}
