//! `cargo journal-bench [POSTGRES_URL]`: the journal beside a hand-written outbox, and as it grows.
//! `cargo journal-bench-dbos POSTGRES_URL` adds DBOS. `BENCH_PART` picks `speed`, `busy` or `growth`.

mod busy;
mod database;
mod growth;
mod load;
#[cfg(feature = "dbos")]
mod peer;
mod speed;

use anyhow::{Result, ensure};
use bench::server::{self, Server};
use load::Shop;

/// The targets that were missed.
#[derive(Default)]
struct Misses(Vec<String>);

impl Misses {
    fn check(&mut self, holds: bool, target: String) {
        self.0.extend((!holds).then_some(target));
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let postgres = match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["server"] => return server::serve().await,
        ["watch", database, server] => return growth::watch(database, &Shop::new(server)?).await,
        _ => arguments.first().map(String::as_str),
    };
    let server = Server::start()?;
    let (shop, mut misses) = (Shop::new(&server.url)?, Misses::default());
    let is_wanted = |part| std::env::var("BENCH_PART").ok().is_none_or(|only| only == part);
    if is_wanted("speed") {
        speed::beside_others(&shop, postgres, &mut misses).await?;
    }
    if is_wanted("busy") {
        busy::run(&shop, postgres, &mut misses).await?;
    }
    if is_wanted("growth") {
        growth::of_watched_carts(&shop, &server.url, postgres, &mut misses).await?;
        growth::of_finished_records(&shop, postgres, &mut misses).await?;
    }
    ensure!(misses.0.is_empty(), "missed: {}", misses.0.join("; "));
    Ok(())
}
