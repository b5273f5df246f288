//! `cargo pacing-bench`: batches of orders through a rate limit, over TLS and HTTP/2 on loopback,
//! beside reqwest-retry. All run at once, since they mostly wait.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, stream};
use reqwest_retry::RetryTransientMiddleware;
use reqwest_retry::policies::ExponentialBackoff;
use shopeazy_fake::{FakeShopEazy, RateLimit};
use storefront_client::models::{Customer, NewOrder, OrderLine};
use storefront_client::{Client, RetryPolicy, new_idempotency_key};
use tests::front::{Front, HTTP_2, LOOPBACK};

const STORE_KEY: &str = "sez_pub_test";
const BATCHES: [Batch; 5] = [
    Batch { orders: 300, at_a_time: 300, limit: 7, has_retry_after: false },
    Batch { orders: 1000, at_a_time: 1000, limit: 50, has_retry_after: true },
    Batch { orders: 5000, at_a_time: 5000, limit: 500, has_retry_after: true },
    Batch { orders: 3000, at_a_time: 64, limit: 50, has_retry_after: true },
    Batch { orders: 3000, at_a_time: 64, limit: 50, has_retry_after: false },
];

#[derive(Clone, Copy)]
struct Batch {
    orders: usize,
    at_a_time: usize,
    limit: u32,
    has_retry_after: bool,
}

struct Outcome {
    placed: usize,
    requests_an_order: f64,
    seconds: f64,
}

#[tokio::main]
async fn main() -> Result<()> {
    let ours = try_join_all(BATCHES.map(|batch| batch.run(with_the_sdk))).await?;
    let theirs = try_join_all(BATCHES.map(|batch| batch.run(with_reqwest_retry))).await?;
    println!(
        "| Orders | At a time | Limit/s | `Retry-After` | Client | Placed | Requests each | Seconds | Ideal |"
    );
    println!("|--:|--:|--:|---|---|--:|--:|--:|--:|");
    let mut meets_targets = true;
    for ((batch, ours), theirs) in BATCHES.iter().zip(ours).zip(theirs) {
        let Batch { orders, at_a_time, limit, has_retry_after } = *batch;
        let ideal = orders as f64 / f64::from(limit);
        meets_targets &= ours.placed == orders
            && ours.seconds <= 1.5 * ideal + 2.0
            && ours.requests_an_order <= if at_a_time < orders { 1.2 } else { 2.2 };
        let retry_after = if has_retry_after { "1" } else { "none" };
        for (client, outcome) in [("This SDK", ours), ("reqwest-retry", theirs)] {
            let Outcome { placed, requests_an_order, seconds } = outcome;
            print!("| {orders} | {at_a_time} | {limit} | {retry_after} | {client} ");
            println!("| {placed} | {requests_an_order:.2} | {seconds:.1} | {ideal:.1} |");
        }
    }
    ensure!(meets_targets, "the SDK missed a target");
    Ok(())
}

impl Batch {
    async fn run(self, place: impl AsyncFn(Self, &Front) -> Result<()>) -> Result<Outcome> {
        let (fake, limit) = (FakeShopEazy::start().await, RateLimit::per_second(self.limit));
        fake.limit_rate(if self.has_retry_after { limit } else { limit.without_retry_after() });
        let front = Front::relay(LOOPBACK, HTTP_2, &fake.url()).await?;
        let started = Instant::now();
        place(self, &front).await?;
        Ok(Outcome {
            seconds: started.elapsed().as_secs_f64(),
            placed: fake.ledger().orders.len(),
            requests_an_order: fake.requests().len() as f64 / self.orders as f64,
        })
    }

    async fn send<Order: Future>(self, order: impl Fn() -> Order) {
        stream::iter(0..self.orders)
            .map(|_| order())
            .buffer_unordered(self.at_a_time)
            .count()
            .await;
    }
}

fn input() -> NewOrder {
    NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"))
}

async fn with_the_sdk(batch: Batch, front: &Front) -> Result<()> {
    let shop = Client::builder(STORE_KEY).base_url(&front.url).root_certificate(&front.root);
    let (shop, policy) = (shop.build()?, RetryPolicy::default());
    batch.send(|| shop.orders().create(&input()).retry(&policy).send()).await;
    Ok(())
}

/// With the attempts and delays of our default policy.
async fn with_reqwest_retry(batch: Batch, front: &Front) -> Result<()> {
    let root = reqwest::Certificate::from_pem(front.root.as_bytes())?;
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([root]).build()?;
    let delays = ExponentialBackoff::builder()
        .retry_bounds(Duration::from_millis(250), Duration::from_secs(10))
        .build_with_max_retries(7);
    let retries = RetryTransientMiddleware::new_with_policy(delays);
    let client = reqwest_middleware::ClientBuilder::new(http).with(retries).build();
    let order = || {
        let request = client.post(format!("{}/v1/store/orders", front.url)).bearer_auth(STORE_KEY);
        request.header("Idempotency-Key", new_idempotency_key().as_str()).json(&input()).send()
    };
    batch.send(order).await;
    Ok(())
}
