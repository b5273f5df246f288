//! Tries this SDK's guesses about ShopEazy, and says what to do about each that is wrong.
//!
//! It never sends a payment, and changes no product. Its output has field names and types, and no
//! values, so it can go into a bug report. Read it first, since the key of a map can look like a name.

mod cors;
mod orders;
mod product;
mod report;
#[cfg(test)]
mod tests;

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use report::Report;
use shopeazy_fake::FakeShopEazy;

const SHOPEAZY: &str = "https://api.shopeazy.co";

/// Tries the SDK's guesses about ShopEazy. With no arguments it tries them on a fake.
///
/// For the real API, set SHOPEAZY_STORE_KEY, and give --item and --place-an-unpaid-order. No payment is
/// sent. Exits with 1 if a guess is wrong, and with 2 if the store could not be tried.
#[derive(Parser)]
struct Arguments {
    /// The id of an item that your store sells
    #[arg(long, requires = "place_an_unpaid_order")]
    item: Option<String>,
    /// Agree to one unpaid order in your store. A server that ignores keys would make it two
    #[arg(long, requires = "item")]
    place_an_unpaid_order: bool,
    /// Also read a product of this store, with the merchant's token in SHOPEAZY_TOKEN
    #[arg(long, requires_all = ["item", "product_id"])]
    store_id: Option<String>,
    /// The product to read
    #[arg(long, requires = "store_id")]
    product_id: Option<String>,
    /// The site whose pages would call ShopEazy
    #[arg(long, default_value = "https://shop.example")]
    origin: String,
}

/// Where the guesses are tried.
struct Store {
    url: String,
    store_key: String,
    item: String,
    origin: String,
    product: Option<Product>,
}

struct Product {
    token: String,
    store_id: String,
    id: String,
}

#[tokio::main]
async fn main() -> ExitCode {
    match run(Arguments::parse()).await {
        Ok(report) => {
            print!("{report}");
            report.exit_code().into()
        }
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::from(2)
        }
    }
}

async fn run(Arguments { item, store_id, product_id, origin, .. }: Arguments) -> Result<Report> {
    let Some(item) = item else {
        println!(
            "This is the fake, which says nothing about ShopEazy. See --help to try your store.\n"
        );
        let fake = FakeShopEazy::start().await;
        return try_guesses(&Store::fake(fake.url())).await;
    };
    let variable = |name| env::var(name).ok().with_context(|| format!("{name} is needed"));
    let product = match store_id.zip(product_id) {
        Some((store_id, id)) => Some(Product { token: variable("SHOPEAZY_TOKEN")?, store_id, id }),
        None => None,
    };
    let url = env::var_os("SHOPEAZY_BASE_URL").unwrap_or(SHOPEAZY.into()).to_string_lossy().into();
    try_guesses(&Store { url, store_key: variable("SHOPEAZY_STORE_KEY")?, item, origin, product })
        .await
}

async fn try_guesses(store: &Store) -> Result<Report> {
    let mut report = Report::default();
    orders::try_guesses(store, &mut report).await?;
    cors::try_guess(store, &mut report).await?;
    product::try_guesses(store, &mut report).await?;
    Ok(report)
}

impl Store {
    fn fake(url: String) -> Self {
        Self {
            url,
            store_key: "sez_pub_example".into(),
            item: "item_456".into(),
            origin: "https://shop.example".into(),
            product: Some(Product {
                token: "merchant-token".into(),
                store_id: "store_1".into(),
                id: "prod_1".into(),
            }),
        }
    }
}
