//! `cargo pacing-bench`: orders through a rate limit, noise and overload, over TLS and HTTP/2 on
//! loopback. A client's cases run at once, since they mostly wait.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, stream};
use reqwest_retry::RetryTransientMiddleware;
use reqwest_retry::policies::ExponentialBackoff;
use shopeazy_fake::{FakeShopEazy, Fault, RateLimit, Reply, StatusCode, route};
use storefront_client::models::NewOrder;
use storefront_client::{Client, RetryPolicy, new_idempotency_key};
use tests::front::{Front, HTTP_2, LOOPBACK};
use tokio::time::sleep;

const STORE_KEY: &str = "sez_pub_test";
const PLAIN: Case = Case {
    orders: 3000,
    load: Load::AtATime(64),
    limit: Some(50),
    has_retry_after: false,
    noise: 0.0,
    target: Target::Ideal { requests: 1.2 },
};
const AT_ONCE: Case = Case {
    load: Load::AtATime(usize::MAX),
    has_retry_after: true,
    target: Target::Ideal { requests: 2.2 },
    ..PLAIN
};
const CASES: [Case; 8] = [
    Case { orders: 300, limit: Some(7), has_retry_after: false, ..AT_ONCE },
    Case { orders: 1000, ..AT_ONCE },
    Case { orders: 5000, limit: Some(500), ..AT_ONCE },
    Case { has_retry_after: true, ..PLAIN },
    PLAIN,
    Case { limit: None, noise: 0.2, target: Target::Unpaced, ..PLAIN },
    Case { orders: 2000, noise: 0.1, target: Target::Ideal { requests: 1.5 }, ..PLAIN },
    Case {
        orders: 2000,
        load: Load::Overload(40),
        limit: Some(10),
        target: Target::Unpaced,
        ..PLAIN
    },
];

#[derive(Clone, Copy)]
struct Case {
    orders: usize,
    load: Load,
    limit: Option<u32>,
    has_retry_after: bool,
    /// The share of requests that gets a 429 at any rate.
    noise: f64,
    target: Target,
}

#[derive(Clone, Copy)]
enum Load {
    AtATime(usize),
    /// So many arrive each second. A response takes 1.5 s, and a call has 15.
    Overload(u32),
}

#[derive(Clone, Copy)]
enum Target {
    /// Every order is placed, within 1.5 times the ideal and 2 s, at so many requests each.
    Ideal { requests: f64 },
    /// 90% of what no pacing places, within 1.25 times as long and 10 s.
    Unpaced,
}

#[derive(Clone, Copy)]
enum Sender {
    Sdk,
    Unpaced,
    SreThrottle,
    ReqwestRetry,
}

struct Outcome {
    placed: usize,
    /// Written, and reported as failed.
    lost: usize,
    requests_an_order: f64,
    seconds: f64,
}

#[tokio::main]
async fn main() -> Result<()> {
    let mut outcomes = Vec::new();
    for (sender, name) in [
        (Sender::Sdk, "This SDK"),
        (Sender::Unpaced, "No pacing"),
        (Sender::SreThrottle, "SRE throttle"),
        (Sender::ReqwestRetry, "reqwest-retry"),
    ] {
        outcomes.push((name, try_join_all(CASES.map(|case| case.run(sender))).await?));
    }
    println!(
        "| Case | Client | Placed | Lost | Requests each | Seconds |\n|---|---|--:|--:|--:|--:|"
    );
    for (at, case) in CASES.iter().enumerate() {
        let mut label = case.describe();
        for (name, outcomes) in &outcomes {
            let (Outcome { placed, lost, requests_an_order, seconds }, label) =
                (&outcomes[at], std::mem::take(&mut label));
            println!(
                "| {label} | {name} | {placed} | {lost} | {requests_an_order:.2} | {seconds:.1} |"
            );
        }
    }
    for (at, case) in CASES.iter().enumerate() {
        ensure!(
            case.is_met(&outcomes[0].1[at], &outcomes[1].1[at]),
            "the SDK missed a target: {}",
            case.describe()
        );
    }
    Ok(())
}

impl Case {
    fn describe(&self) -> String {
        let load = match self.load {
            Load::AtATime(usize::MAX) => "at once".into(),
            Load::AtATime(orders) => format!("{orders} at a time"),
            Load::Overload(orders) => format!("arriving at {orders}/s"),
        };
        let limit = self.limit.map_or("no limit".into(), |limit| format!("limit {limit}/s"));
        let noise = if self.noise > 0.0 {
            format!(", {}% noise", self.noise * 100.0)
        } else {
            String::new()
        };
        format!(
            "{} {load}, {limit}{noise}{}",
            self.orders,
            if self.has_retry_after { ", `Retry-After: 1`" } else { "" }
        )
    }

    fn is_met(&self, ours: &Outcome, unpaced: &Outcome) -> bool {
        let ideal = self.orders as f64 / f64::from(self.limit.unwrap_or(u32::MAX));
        ours.lost == 0
            && match self.target {
                Target::Ideal { requests } => {
                    ours.placed == self.orders
                        && ours.seconds <= 1.5 * ideal + 2.0
                        && ours.requests_an_order <= requests
                }
                Target::Unpaced => {
                    10 * ours.placed >= 9 * unpaced.placed
                        && ours.seconds <= 1.25 * unpaced.seconds + 10.0
                }
            }
    }

    async fn run(self, sender: Sender) -> Result<Outcome> {
        let (fake, limit) = (FakeShopEazy::start().await, self.limit.map(RateLimit::per_second));
        fake.limit_rate(
            limit.map(|it| if self.has_retry_after { it } else { it.without_retry_after() }),
        );
        fake.respond(route::CREATE_ORDER, move |_, usual| match fastrand::f64() < self.noise {
            true => Reply::error(StatusCode::TOO_MANY_REQUESTS, "rate_limited", "Noise."),
            false => usual,
        });
        let mut time = Duration::from_secs(120);
        if let Load::Overload(_) = self.load {
            fake.inject_all(vec![Fault::Slow(Duration::from_millis(1500)); 30 * self.orders]);
            time = Duration::from_secs(15);
        }
        let front = Front::relay(LOOPBACK, HTTP_2, &fake.url()).await?;
        let shop = Client::builder(STORE_KEY)
            .base_url(&front.url)
            .root_certificate(&front.root)
            .build()?;
        let (policy, started) = (RetryPolicy::default().max_elapsed(time), Instant::now());
        let placed = match sender {
            Sender::Sdk | Sender::Unpaced => {
                let policy = policy.pacing(matches!(sender, Sender::Sdk));
                self.send(async || shop.orders().create(&input()).retry(&policy).await.is_ok())
                    .await
            }
            Sender::SreThrottle => {
                let throttle = Throttle::default();
                self.send(async || throttle.order(&shop, time).await).await
            }
            Sender::ReqwestRetry => self.send_with_reqwest_retry(&front, time).await?,
        };
        Ok(Outcome {
            seconds: started.elapsed().as_secs_f64(),
            placed,
            lost: fake.ledger().orders.len() - placed,
            requests_an_order: fake.requests().len() as f64 / self.orders as f64,
        })
    }

    /// Gives how many succeeded.
    async fn send(self, order: impl AsyncFn() -> bool) -> usize {
        let (at_a_time, gap) = match self.load {
            Load::AtATime(orders) => (orders, Duration::ZERO),
            Load::Overload(orders) => (usize::MAX, Duration::from_secs(1) / orders),
        };
        let order = async |number| {
            sleep(gap * number as u32).await;
            order().await
        };
        let orders = stream::iter(0..self.orders).map(order).buffer_unordered(at_a_time);
        orders.filter(|is_placed| std::future::ready(*is_placed)).count().await
    }

    /// With the usual attempts and delays of our default policy.
    async fn send_with_reqwest_retry(self, front: &Front, time: Duration) -> Result<usize> {
        let root = reqwest::Certificate::from_pem(front.root.as_bytes())?;
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([root]).build()?;
        let delays = ExponentialBackoff::builder()
            .retry_bounds(Duration::from_millis(250), Duration::from_secs(10))
            .build_with_max_retries(7);
        let retries = RetryTransientMiddleware::new_with_policy(delays);
        let client = reqwest_middleware::ClientBuilder::new(http).with(retries).build();
        let order = async || {
            let request =
                client.post(format!("{}/v1/store/orders", front.url)).bearer_auth(STORE_KEY);
            let request =
                request.header("Idempotency-Key", new_idempotency_key().as_str()).json(&input());
            matches!(tokio::time::timeout(time, request.send()).await, Ok(Ok(it)) if it.status().is_success())
        };
        Ok(self.send(order).await)
    }
}

/// The client-side throttle of Google's SRE book, with K = 2: requests and accepts. Its window of two
/// minutes covers a whole case.
#[derive(Default)]
struct Throttle(Mutex<(f64, f64)>);

impl Throttle {
    /// A request that is held back waits as one that is refused does.
    async fn order(&self, shop: &Client, time: Duration) -> bool {
        let (call, started, mut delay) =
            (shop.orders().create(&input()), Instant::now(), Duration::from_millis(250));
        while let Some(left) =
            time.checked_sub(started.elapsed()).filter(|left| left.as_secs() >= 1)
        {
            let (requests, accepts) = self.count(1.0, 0.0);
            let mut wait = delay.mul_f64(0.5 + fastrand::f64());
            if fastrand::f64() >= (requests - 2.0 * accepts) / (requests + 1.0) {
                let Err(error) = call.clone().timeout(left).await else {
                    self.count(0.0, 1.0);
                    return true;
                };
                wait = wait.max(error.retry_after().unwrap_or_default());
            }
            sleep(wait.min(left)).await;
            delay = (delay * 2).min(Duration::from_secs(10));
        }
        false
    }

    /// Gives the counts as they were.
    fn count(&self, requests: f64, accepts: f64) -> (f64, f64) {
        let mut counts = self.0.lock().expect("nothing panics with it");
        let before = *counts;
        *counts = (before.0 + requests, before.1 + accepts);
        before
    }
}

fn input() -> NewOrder {
    test_data::order()
}
