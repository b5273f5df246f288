//! A process that pays for an order, for tests to kill and restart: `payer URL ORDER_ID FILE`.

use std::{env, fs};

use anyhow::{Result, bail};
use storefront_client::models::Payment;
use storefront_client::{Client, RetryPolicy};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let [_, url, order_id, file] = &env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: payer URL ORDER_ID FILE");
    };
    let shop = Client::builder("sez_pub_test").base_url(url).build()?;
    let call = if fs::exists(file)? {
        shop.resume::<Payment>(serde_json::from_slice(&fs::read(file)?)?)
    } else {
        let call = shop.orders().pay(order_id, &test_data::payment());
        fs::write(file, serde_json::to_vec(&call.save()?)?)?;
        call
    };
    println!("replayed: {}", call.retry(&RetryPolicy::default()).await?.replayed());
    Ok(())
}
