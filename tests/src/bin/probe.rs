//! What only a process of its own can show: `probe fork`, `fork-and-call`, `memory URL`, `env` and `crowd`.

use std::env;

use anyhow::{Context, Result, bail};
use storefront_client::{Client, new_idempotency_key};
use test_data::{order, payment};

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
        #[cfg(unix)]
        ["fork-and-call"] => {
            let shop = Client::from_env()?;
            shop.orders().create(&order()).send_blocking()?;
            fork::fork()?;
            for _ in 0..20 {
                println!("{}", shop.orders().create(&order()).send_blocking()?.id);
            }
        }
        ["memory", url] => peak_memory_of_a_call(url)?,
        ["env"] => {
            merchant_client::Client::from_env()?
                .get_product("store_1", "prod_1")
                .send_blocking()?;
            println!("{}", Client::from_env()?.orders().create(&order()).send_blocking()?.id);
        }
        ["crowd"] => crowd()?,
        _ => bail!("usage: probe fork | fork-and-call | memory URL | env | crowd"),
    }
    Ok(())
}

/// Prints the status, and the peak in KiB. Linux only.
#[tokio::main(flavor = "current_thread")]
async fn peak_memory_of_a_call(url: &str) -> Result<()> {
    let shop = Client::builder("sez_pub_test").base_url(url).build()?;
    let result = shop.orders().pay("order_1", &payment()).await;
    let status = result.map_or_else(|error| error.http_status(), |paid| Some(paid.http_status()));
    let report = std::fs::read_to_string("/proc/self/status")?;
    let peak = report.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next());
    println!("{} {}", status.context("no response")?.as_u16(), peak.context("no peak")?);
    Ok(())
}

/// Places 10,000 orders at once, with no retries, and opens a file after each.
#[tokio::main(flavor = "current_thread")]
async fn crowd() -> Result<()> {
    let shop = Client::builder_from_env()?.timeout(std::time::Duration::from_secs(120)).build()?;
    let place = async |_| -> Result<()> {
        shop.orders().create(&order()).await?;
        Ok(std::fs::File::open(env::current_exe()?).map(drop)?)
    };
    futures_util::future::try_join_all((0..10_000).map(place)).await.map(drop)
}
