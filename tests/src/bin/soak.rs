//! `cargo soak [WRITES]`.

use std::env;

use anyhow::{Context, Result};
use tests::soak;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let writes = arguments.last().map_or(Some(100_000), |writes| writes.parse().ok());
    let writes = writes
        .filter(|writes| *writes >= 10)
        .context("usage: cargo soak [WRITES], with 10 or more")?;
    match &arguments[..] {
        [role, url, _] if role == "client" => soak::client(url, writes).await,
        _ => soak::run(&env::current_exe()?, writes).await,
    }
}
