//! Four ways to place the same order, and two to pay for it.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bench::server::ORDER_ID;
use bytes::Bytes;
use futures_util::future::try_join_all;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use reqwest::{Method, Url};
use reqwest_retry::RetryTransientMiddleware;
use reqwest_retry::policies::ExponentialBackoff;
use serde::{Deserialize, Serialize};
use storefront_client::{Client, RetryPolicy};
use uuid::Uuid;

const STORE_KEY: &str = "sez_pub_0123456789abcdef";
const TIMEOUT: Duration = Duration::from_secs(30);
const CARD: &str = "tok_0123456789abcdef";
const NAME: &str = "Sipho Dlamini";

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
#[value(rename_all = "lower")]
pub enum Contender {
    /// Formats the URL, sets a token, a UUID key and a timeout, and uses `.json` both ways.
    Plain,
    /// The same, through reqwest-retry.
    Middleware,
    /// Everything is prepared ahead, and nothing is checked.
    Floor,
    /// `orders().create(..).retry(..)`.
    Ours,
    /// As `Plain`, for a payment, whose path holds an id.
    PlainPay,
    /// `orders().pay(..).retry(..)`.
    OursPay,
}

#[derive(Clone, Copy, clap::Args)]
pub struct Load {
    pub contender: Contender,
    pub calls: usize,
    #[arg(default_value_t = 1)]
    pub at_a_time: usize,
    /// For our client: pad the order to this size. The server then echoes it
    #[arg(default_value_t = 0)]
    pub megabytes: usize,
    /// For our client: how many 503s each call gets first
    #[arg(default_value_t = 0)]
    pub failures: u32,
}

#[derive(Serialize)]
struct HandWrittenOrder {
    lines: Vec<HandWrittenLine>,
    customer: HandWrittenCustomer,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HandWrittenLine {
    item_id: String,
    quantity: i64,
}

#[derive(Serialize)]
struct HandWrittenCustomer {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HandWrittenAnswer {
    id: String,
    access_token: String,
}

impl HandWrittenAnswer {
    fn into_id(self) -> String {
        black_box(self.access_token);
        self.id
    }
}

pub async fn run(url: &str, load: Load) -> Result<Duration> {
    let order = HandWrittenOrder {
        lines: vec![HandWrittenLine { item_id: "item_456".into(), quantity: 1 }],
        customer: HandWrittenCustomer { name: NAME.into() },
    };
    // Ours skips the proxy lookup on loopback, so the others do too.
    let http = || reqwest::Client::builder().no_proxy().tls_certs_only([]).build();
    // The two clients have the same methods, and no trait in common.
    macro_rules! by_hand {
        ($client:expr) => {{
            let client = $client;
            repeat(load, async || {
                let request = client
                    .post(format!("{url}/v1/store/orders"))
                    .bearer_auth(STORE_KEY)
                    .header("Idempotency-Key", Uuid::new_v4().to_string())
                    .timeout(TIMEOUT)
                    .json(&order);
                let response = request.send().await?.error_for_status()?;
                Ok(response.json::<HandWrittenAnswer>().await?.into_id())
            })
            .await
        }};
    }
    match load.contender {
        Contender::Plain => by_hand!(http()?),
        Contender::Middleware => {
            let policy = ExponentialBackoff::builder().build_with_max_retries(7);
            let retries = RetryTransientMiddleware::new_with_policy(policy);
            by_hand!(reqwest_middleware::ClientBuilder::new(http()?).with(retries).build())
        }
        Contender::Floor => floor(&http()?, url, &order, load).await,
        Contender::Ours => ours(url, load).await,
        Contender::PlainPay => plain_pay(&http()?, url, load).await,
        Contender::OursPay => ours_pay(url, load).await,
    }
}

async fn plain_pay(client: &reqwest::Client, url: &str, load: Load) -> Result<Duration> {
    #[derive(Serialize)]
    struct Card {
        card: String,
    }
    let card = Card { card: CARD.into() };
    repeat(load, async || {
        let request = client
            .post(format!("{url}/v1/store/orders/{}/pay", black_box(ORDER_ID)))
            .bearer_auth(STORE_KEY)
            .header("Idempotency-Key", Uuid::new_v4().to_string())
            .timeout(TIMEOUT)
            .json(&card);
        let response = request.send().await?.error_for_status()?;
        Ok(response.json::<HandWrittenAnswer>().await?.into_id())
    })
    .await
}

async fn ours_pay(url: &str, load: Load) -> Result<Duration> {
    let shop = Client::builder(STORE_KEY).base_url(url).build()?;
    let (card, policy) = (test_data::card(CARD), RetryPolicy::default());
    repeat(load, async || {
        black_box(shop.orders().pay(black_box(ORDER_ID), &card).retry(&policy).await?);
        Ok(ORDER_ID.into())
    })
    .await
}

async fn floor(
    client: &reqwest::Client,
    url: &str,
    order: &HandWrittenOrder,
    load: Load,
) -> Result<Duration> {
    let url = Url::parse(&format!("{url}/v1/store/orders"))?;
    let token = HeaderValue::try_from(format!("Bearer {STORE_KEY}"))?;
    let key = HeaderValue::try_from(Uuid::new_v4().to_string())?;
    let body = Bytes::from(serde_json::to_vec(order)?);
    repeat(load, async || {
        let mut request = reqwest::Request::new(Method::POST, url.clone());
        request.headers_mut().insert(AUTHORIZATION, token.clone());
        request.headers_mut().insert("idempotency-key", key.clone());
        request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        *request.body_mut() = Some(body.clone().into());
        Ok(client.execute(request).await?.json::<HandWrittenAnswer>().await?.into_id())
    })
    .await
}

async fn ours(url: &str, load: Load) -> Result<Duration> {
    let shop = Client::builder(STORE_KEY).base_url(url).max_answer_size(usize::MAX).build()?;
    let name = NAME.to_owned() + &" ".repeat(load.megabytes * 1_000_000);
    let order = test_data::order_for(name, 1);
    let policy = RetryPolicy::default().initial_delay(Duration::ZERO);
    repeat(load, async || {
        let mut call = shop.orders().create(&order).retry(&policy);
        if load.failures > 0 {
            call = call.header("x-failures", load.failures.to_string());
        }
        let order = call.await?;
        ensure!(order.attempts() == load.failures + 1);
        Ok(order.into_inner().id)
    })
    .await
}

async fn repeat(load: Load, call: impl AsyncFn() -> Result<String>) -> Result<Duration> {
    let worker = async || -> Result<()> {
        for _ in 0..load.calls / load.at_a_time.max(1) {
            ensure!(call().await? == ORDER_ID);
        }
        Ok(())
    };
    let started = Instant::now();
    try_join_all((0..load.at_a_time).map(|_| worker())).await?;
    Ok(started.elapsed())
}
