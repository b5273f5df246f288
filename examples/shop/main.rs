//! A small shop that takes payments on the fake's provider page: `cargo run --example shop`.
//!
//! Read `checkout.rs` first, then `common/view.rs`, which turns each `Outcome` into words, and then
//! `web.rs`.

mod checkout;
mod common;
mod fake;
mod pages;
mod purchase;
mod records;
#[cfg(test)]
mod tests;
mod web;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use shopeazy_fake::FakeShopEazy;
use shopeazy_journal::{Journal, Payments, RetryPolicy};
use storefront_client::Client;
use tempfile::TempDir;
use tokio::net::TcpListener;

use crate::records::Records;

/// A small shop that takes payments on the fake's provider page.
#[derive(Parser)]
struct Arguments {
    /// The port of 127.0.0.1 to serve on.
    #[arg(long, default_value_t = 3000)]
    port: u16,
    /// Use the fake at this URL, from `cargo run -p shopeazy-fake`, and start none.
    #[arg(long, value_name = "URL")]
    fake: Option<String>,
    /// Keep the shop's data in this folder. The fake must then outlive the shop too.
    #[arg(long, value_name = "DIR", requires = "fake")]
    data: Option<PathBuf>,
    /// How long a payment with no response stays in doubt. Shorten it only with a fake.
    #[arg(long, value_name = "SECONDS", default_value_t = 900)]
    quiet: u64,
}

#[derive(Clone)]
struct App {
    /// Where a provider sends the shopper back to.
    url: String,
    shop: Client,
    journal: Journal,
    payments: Payments,
    policy: RetryPolicy,
    records: Records,
}

#[tokio::main]
async fn main() -> Result<()> {
    let Arguments { port, fake, data, quiet } = Arguments::parse();
    let (_own_fake, fake_url) = match fake {
        Some(url) => (None, url),
        None => {
            let fake = FakeShopEazy::start().await;
            let url = fake.url();
            (Some(fake), url)
        }
    };
    let temporary = TempDir::new()?;
    let folder = data.as_deref().unwrap_or(temporary.path());
    let listener = TcpListener::bind(("127.0.0.1", port)).await;
    let listener =
        listener.with_context(|| format!("cannot serve on {port}; try another --port"))?;
    let url = format!("http://{}", listener.local_addr()?);
    fake::set_up(&fake_url, &url).await?;
    let app = App::open(url, &fake_url, folder, Duration::from_secs(quiet)).await?;

    println!("The shop is at {}, and its data in {}", app.url, folder.display());
    println!("The fake is at {fake_url}, and the money taken at {fake_url}/_fake/ledger");
    println!("\n{}\n\nStop it with Ctrl-C.", fake::CARDS);
    let stop = async {
        tokio::signal::ctrl_c().await.expect("Ctrl-C cannot be caught");
        println!("Stopping, once the payments under way have ended.");
    };
    app.serve(listener, stop).await
}

impl App {
    /// Sends nothing to ShopEazy, so the shop serves at once even in an outage.
    async fn open(url: String, base_url: &str, folder: &Path, quiet: Duration) -> Result<Self> {
        std::fs::create_dir_all(folder)?;
        let journal = Journal::open(format!("sqlite://{}/journal.db", folder.display())).await?;
        Ok(Self {
            url,
            shop: Client::builder("sez_pub_example").base_url(base_url).build()?,
            payments: journal.payments(common::lookup::look_up).quiet(quiet),
            journal,
            // A shopper is waiting. Recovery sees to whatever takes longer.
            policy: RetryPolicy::default().max_elapsed(Duration::from_secs(10)),
            records: Records::open(&folder.join("shop.db"))?,
        })
    }

    async fn serve(
        self,
        listener: TcpListener,
        stop: impl Future<Output = ()> + Send + 'static,
    ) -> Result<()> {
        // It reports every payment, also if the shopper never came back or a crash hid it.
        let app = self.clone();
        let record = move |event| app.clone().record(event);
        let recovery = tokio::spawn(self.payments.recovery(&self.shop).run(record));
        axum::serve(listener, web::router(self.clone())).with_graceful_shutdown(stop).await?;
        // An event that this cuts short comes again after the next start.
        recovery.abort();
        // This waits for the payments whose browsers have hung up.
        Ok(self.journal.close().await?)
    }
}
