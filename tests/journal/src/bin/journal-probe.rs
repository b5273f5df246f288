//! What only a process of its own can show: a journal under other variables, or across a fork.

use std::{env, io};

use anyhow::{Result, bail};
use shopeazy_journal::Journal;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["hold", url] => {
            let opened = Journal::open_blocking(url);
            report(&opened);
            io::read_to_string(io::stdin())?;
        }
        #[cfg(unix)]
        [when @ ("fork" | "close-and-fork"), parents, childs] => {
            let journal = Journal::open_blocking(parents)?;
            if when == "close-and-fork" {
                journal.close_blocking()?;
            }
            if let fork::Fork::Child = fork::fork()? {
                report(&Journal::open_blocking(childs));
            }
        }
        #[cfg(unix)]
        ["fork-and-order", api] => fork_and_order(api)?,
        _ => bail!(
            "usage: journal-probe hold URL | fork URL URL | close-and-fork URL URL | fork-and-order API"
        ),
    }
    Ok(())
}

/// Places an order before a fork, and one in each process after it.
#[cfg(unix)]
fn fork_and_order(api: &str) -> Result<()> {
    let shop = storefront_client::Client::builder("sez_pub_test").base_url(api).build()?;
    let mut journal = Journal::open_blocking("sqlite://parent.db")?;
    let order = |journal: &Journal, name| {
        journal.once_blocking(name, shop.orders().create(&test_data::order()))
    };
    order(&journal, "before")?;
    if let fork::Fork::Child = fork::fork()? {
        match order(&journal, "after") {
            Ok(_) => bail!("the parent's journal worked"),
            Err(error) => println!("{error}"),
        }
        journal = Journal::open_blocking("sqlite://child.db")?;
    }
    println!("{}", order(&journal, "after")?.id);
    Ok(())
}

fn report(opened: &Result<Journal, shopeazy_journal::Error>) {
    match opened {
        Ok(_) => println!("open"),
        Err(error) => println!("{error}"),
    }
}
