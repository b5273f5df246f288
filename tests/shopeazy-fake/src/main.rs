//! The fake on its own, for `curl` or an app in development.

use std::env;
use std::process::ExitCode;
use std::time::Duration;

use shopeazy_fake::FakeShopEazy;

const USAGE: &str = "usage: shopeazy-fake [PORT]    (default 8787; 0 takes a free port)";

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let port = env::args_os().nth(1).map_or(Some(8787), |port| port.to_str()?.parse().ok());
    let Some(port) = port else {
        eprintln!("{USAGE}");
        return ExitCode::FAILURE;
    };
    let fake = match FakeShopEazy::start_on(port).await {
        Ok(fake) => fake,
        Err(error) => {
            eprintln!("cannot listen on port {port}: {error}\n{USAGE}");
            return ExitCode::FAILURE;
        }
    };
    println!("The fake ShopEazy is listening on {}", fake.url());
    let mut shown = [0; 3];
    loop {
        tokio::time::sleep(Duration::from_millis(250)).await;
        let ledger = fake.ledger();
        let counts = [ledger.orders.len(), ledger.payments.len(), ledger.product_updates.len()];
        if counts != shown {
            shown = counts;
            let [orders, payments, updates] = counts;
            println!("Ledger: orders {orders}, payments {payments}, product updates {updates}");
        }
    }
}
