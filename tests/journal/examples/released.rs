//! One step of a shop that follows the manual of 0.1.1. `.ci/released` builds it on that release,
//! so that tests can run it beside today's journal.

use anyhow::{Result, bail};
use shopeazy_journal::Journal;
use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};
use storefront_client::{Client, Error, RetryPolicy};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [database, url, step @ ..] = &arguments[..] else { bail!("give a database and a URL") };
    let shop = Client::builder("sez_pub_test").base_url(url).build()?;
    let journal = Journal::open(database).await?;
    match Vec::from_iter(step.iter().map(String::as_str))[..] {
        ["pay", cart, card] => match pay(&journal, &shop, cart, card).await {
            Ok(()) => println!("paid"),
            Err(error) => println!("{error}"),
        },
        ["tidy"] => {
            for entry in journal.unfinished().await? {
                let finished = journal.finish(&shop, entry.name(), &RetryPolicy::default()).await;
                println!("{} {}", entry.name(), if finished.is_ok() { "finished" } else { "left" });
            }
        }
        ["prune"] => println!("{}", journal.prune(std::time::Duration::from_hours(24)).await?),
        _ => bail!("the steps are `pay CART CARD`, `tidy` and `prune`"),
    }
    Ok(())
}

async fn pay(journal: &Journal, shop: &Client, cart: &str, card: &str) -> Result<(), Error> {
    let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
    let order = journal.once(format!("{cart}/order"), shop.orders().create(&input)).await?;
    let card = PayOrder::new().with_extra("card", card);
    journal.once(format!("{cart}/pay"), shop.orders().pay(&order.id, &card)).await.map(drop)
}
