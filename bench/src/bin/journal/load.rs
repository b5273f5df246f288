//! Making writes, and timing two ways of doing so against each other.

use std::cell::{Cell, RefCell};
use std::time::Instant;

use anyhow::Result;
use bench::median;
use futures_util::future::try_join_all;
use shopeazy_journal::Journal;
use storefront_client::models::{Customer, NewOrder, Order, OrderLine};
use storefront_client::{Call, Client, RetryPolicy};

pub const ROUNDS: usize = 15;
/// In a round, for each that runs at a time, and at least.
const WRITES: (usize, usize) = (20, 160);

pub struct Shop {
    pub client: Client,
    pub input: NewOrder,
    /// Carts are numbered, and these come after those that fill a journal.
    next_cart: Cell<u64>,
}

/// Of one contender.
pub struct Speed {
    /// The median of the rounds.
    pub a_second: f64,
    pub p99_ms: f64,
    pub count: usize,
}

impl Shop {
    pub fn new(url: &str) -> Result<Self> {
        Ok(Self {
            client: Client::builder("sez_pub_bench").base_url(url).build()?,
            input: NewOrder::new(
                vec![OrderLine::new("item_456", 1)],
                Customer::new("Sipho Dlamini"),
            ),
            next_cart: Cell::new(2_000_000),
        })
    }

    pub fn order(&self) -> Call<Order> {
        self.client.orders().create(&self.input).retry(&RetryPolicy::default())
    }

    pub async fn once(&self, journal: &Journal, name: &str) -> Result<()> {
        Ok(journal.once(name, self.order()).await.map(drop)?)
    }

    /// The speed of each, and the median of the rounds' ratios of the first to the second. They
    /// take turns, so that a busy moment does not favour one. Each is given a new name every time.
    pub async fn compare(
        &self,
        at_a_time: usize,
        first: impl AsyncFn(&str) -> Result<()>,
        second: impl AsyncFn(&str) -> Result<()>,
    ) -> Result<(Speed, Speed, f64)> {
        let (mut rates, latencies) =
            ([Vec::new(), Vec::new()], [(); 2].map(|()| RefCell::default()));
        for _ in 0..ROUNDS {
            rates[0].push(self.round(at_a_time, &first, &latencies[0]).await?);
            rates[1].push(self.round(at_a_time, &second, &latencies[1]).await?);
        }
        let ratio =
            median(rates[0].iter().zip(&rates[1]).map(|(ours, theirs)| ours / theirs).collect());
        let [first, second] = [0, 1].map(|at| {
            let mut latencies = latencies[at].take();
            latencies.sort_by(f64::total_cmp);
            let (count, a_second) = (latencies.len(), median(rates[at].clone()));
            Speed { a_second, p99_ms: latencies[count * 99 / 100] * 1e3, count }
        });
        Ok((first, second, ratio))
    }

    /// Gives the rate.
    async fn round(
        &self,
        at_a_time: usize,
        work: &impl AsyncFn(&str) -> Result<()>,
        latencies: &RefCell<Vec<f64>>,
    ) -> Result<f64> {
        let (each, started) = (WRITES.0.max(WRITES.1 / at_a_time), Instant::now());
        let worker = async || -> Result<()> {
            for _ in 0..each {
                let name = format!("cart-{}", self.next_cart.replace(self.next_cart.get() + 1));
                let started = Instant::now();
                work(&name).await?;
                latencies.borrow_mut().push(started.elapsed().as_secs_f64());
            }
            Ok(())
        };
        try_join_all((0..at_a_time).map(|_| worker())).await?;
        Ok((each * at_a_time) as f64 / started.elapsed().as_secs_f64())
    }
}
