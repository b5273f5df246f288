//! The fake on its own, for `curl` or an app in development.

use std::env;
use std::process::ExitCode;
use std::time::Duration;

use shopeazy_fake::FakeShopEazy;

const USAGE: &str = r#"An unofficial fake of ShopEazy's API, on 127.0.0.1 only.

Usage: shopeazy-fake [PORT]    (default 8787; 0 takes a free port)

Control it with JSON over HTTP. A bad request gets a 400 that lists the choices.
  GET  /_fake/ledger         What was really done
  GET  /_fake/requests       Every request that arrived
  POST /_fake/faults         {"fault":"lose_answer","route":"POST /v1/store/orders/{id}/pay"}
  POST /_fake/random-faults  {"seed":1,"share":0.3}
  POST /_fake/rate-limit     {"perSecond":50}
  POST /_fake/responses      {"route":"POST /v1/store/orders","addFields":{"giftWrap":true}}
  POST /_fake/endpoints      {"route":"GET /your/list","api":"merchant","body":[]}
  POST /_fake/serve          The text of SAMPLES, which shopeazy-codegen makes from a spec
  POST /_fake/products       {"storeId":"store_1","productId":"prod_1","fields":{"title":"Tea"}}
  POST /_fake/tokens         {"token":"old-token","is":"revoked"}
  POST /_fake/outage         {"on":true}
  POST /_fake/cards          {"text":"empty","is":"declined"}
  POST /_fake/payment-pages  {"on":true}
  GET  /_fake/pages          Every provider's page that was opened
  POST /_fake/complete-page  {"orderId":"order_1"}
  POST /_fake/fail-page      {"orderId":"order_1"}
  POST /_fake/webhooks       {"url":"http://127.0.0.1:3000/webhook"}
  POST /_fake/cancel-order   {"orderId":"order_1","status":410}
  POST /_fake/transfer       {"orderId":"order_1"}
  POST /_fake/leave-processing {"orderId":"order_1"}
  POST /_fake/pay-in-part    {"orderId":"order_1"}
  POST /_fake/lag-lookups    {"seconds":30}
  POST /_fake/order-first    {"on":true}
  POST /_fake/cors           {"exposeHeaders":false}
  POST /_fake/clock          {"advanceSeconds":86400}
  POST /_fake/reset          Forgets keys, faults and the ledger

GET /_fake/orders/{id}, with a store key, stands in for reading an order:
paid, open, processing, part_paid or failed."#;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    if env::args_os().any(|argument| argument == "--help" || argument == "-h") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let port = env::args_os().nth(1).map_or(Some(8787), |port| port.to_str()?.parse().ok());
    let Some(port) = port else {
        eprintln!("the port must be a number from 0 to 65535\n\n{USAGE}");
        return ExitCode::FAILURE;
    };
    let fake = match FakeShopEazy::start_on(port).await {
        Ok(fake) => fake,
        Err(error) => {
            eprintln!("cannot listen on port {port}: {error}");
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
