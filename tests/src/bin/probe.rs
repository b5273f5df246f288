//! What only a process of its own can show: `probe fork` and `probe memory URL`.

use std::env;

use anyhow::{Context, Result, bail};
use storefront_client::models::PayOrder;
use storefront_client::{Client, new_idempotency_key};

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        #[cfg(unix)]
        ["fork"] => {
            // This package turns on uuid's `fast-rng`, whose generator the first key would seed.
            new_idempotency_key();
            fork::fork()?;
            println!("{}", new_idempotency_key());
        }
        ["memory", url] => peak_memory_of_a_call(url)?,
        _ => bail!("usage: probe fork | memory URL"),
    }
    Ok(())
}

/// Prints the status, and the peak in KiB. Linux only.
#[tokio::main(flavor = "current_thread")]
async fn peak_memory_of_a_call(url: &str) -> Result<()> {
    let shop = Client::builder("sez_pub_test").base_url(url).build()?;
    let result = shop.orders().pay("order_1", &PayOrder::new()).await;
    let status = result.map_or_else(|error| error.http_status(), |paid| Some(paid.http_status()));
    let report = std::fs::read_to_string("/proc/self/status")?;
    let peak = report.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next());
    println!("{} {}", status.context("no response")?.as_u16(), peak.context("no peak")?);
    Ok(())
}
