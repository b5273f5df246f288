//! Operations that the stock clients lack, typed from a spec of the app's own. `build.rs` generates
//! them from `merchant.yaml`, which is invented, and the fake serves them from the same file.

mod merchant {
    include!(concat!(env!("OUT_DIR"), "/merchant.rs"));
}
#[cfg(test)]
mod tests;

use merchant_client::{Error, RetryPolicy, new_idempotency_key};
use shopeazy_fake::{FakeShopEazy, Fault};

#[tokio::main]
async fn main() -> Result<(), Error> {
    let (fake, api) = start().await?;
    fake.inject_at("DELETE /your/teas/{id}", Fault::LoseAnswer);
    delete_every_tea(&api).await?;
    println!("Ledger: deletions {}", fake.ledger().other_writes.len());
    Ok(())
}

async fn start() -> Result<(FakeShopEazy, merchant::Client), Error> {
    let fake = FakeShopEazy::start().await;
    fake.serve(merchant::SAMPLES);
    let stock = merchant_client::Client::builder("a-token").base_url(fake.url()).build()?;
    Ok((fake, merchant::Client::from(stock)))
}

async fn delete_every_tea(api: &merchant::Client) -> Result<(), Error> {
    // The whole list is read first, since a list that shrinks can skip items.
    let (mut list, mut teas) = (api.list_teas().items(), Vec::new());
    while let Some(tea) = list.next().await {
        teas.push(tea?);
    }
    for tea in teas {
        println!("Listed: {tea:?}");
        let deletion = api.delete_tea(&tea.id, new_idempotency_key());
        let deleted = deletion.retry(&RetryPolicy::default()).await?;
        println!("Deleted: attempts {}, replayed {}", deleted.attempts(), deleted.replayed());
    }
    Ok(())
}
