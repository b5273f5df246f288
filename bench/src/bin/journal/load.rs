//! Making writes, and timing two ways of doing so against each other.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::future::ready;
use std::time::Instant;

use anyhow::{Result, bail};
use bench::median;
use futures_util::future::try_join_all;
use shopeazy_journal::{Journal, Outcome, Paid, Payments, Standing};
use storefront_client::models::{NewOrder, Order, PayOrder};
use storefront_client::{Call, Client, RetryPolicy};

pub const ROUNDS: usize = 15;

pub struct Shop {
    pub client: Client,
    pub input: NewOrder,
    /// Carts are numbered, and these come after those that fill a journal.
    next_cart: Cell<u64>,
}

#[derive(Clone, Copy)]
pub struct Load {
    pub at_a_time: usize,
    /// How often each of those works in a round.
    pub each: usize,
}

pub struct Comparison {
    pub first: Speed,
    pub second: Speed,
    /// The median of the rounds' ratios of the first to the second.
    pub ratio: f64,
}

/// Of one contender.
pub struct Speed {
    /// The median of the rounds.
    pub a_second: f64,
    pub p99_ms: f64,
    pub count: usize,
}

/// With a lookup that costs nothing, so that only the SDK is measured.
pub fn payments(journal: &Journal, standing: Standing) -> Payments {
    journal
        .payments(move |_| ready(Ok::<_, Infallible>(standing.clone())))
        .lookups_per_second(u32::MAX)
}

fn card() -> PayOrder {
    test_data::card("tok_0123456789abcdef")
}

impl Shop {
    pub fn new(url: &str) -> Result<Self> {
        Ok(Self {
            client: Client::builder("sez_pub_bench").base_url(url).build()?,
            input: test_data::order(),
            next_cart: Cell::new(2_000_000),
        })
    }

    pub fn order(&self) -> Call<Order> {
        self.client.orders().create(&self.input).retry(&RetryPolicy::default())
    }

    pub async fn once(&self, journal: &Journal, name: &str) -> Result<()> {
        Ok(journal.once(name, self.order()).await.map(drop)?)
    }

    /// An order and its payment, as two actions.
    pub async fn twice_once(&self, journal: &Journal, cart: &str) -> Result<()> {
        let order = journal.once(format!("{cart}/order"), self.order()).await?;
        let payment = self.client.orders().pay(&order.id, &card()).retry(&RetryPolicy::default());
        Ok(journal.once(format!("{cart}/pay"), payment).await.map(drop)?)
    }

    pub async fn pay(&self, payments: &Payments, cart: &str) -> Result<Outcome> {
        Ok(payments.checkout(&self.client, cart).pay(&self.input, &card()).await?)
    }

    pub async fn check_out(&self, payments: &Payments, cart: &str) -> Result<Paid> {
        match self.pay(payments, cart).await? {
            Outcome::Paid(paid) => Ok(paid),
            other => bail!("{other:?}"),
        }
    }

    /// They take turns, so that a busy moment does not favour one. Each is given a new name every time.
    pub async fn compare(
        &self,
        load: Load,
        first: impl AsyncFn(&str) -> Result<()>,
        second: impl AsyncFn(&str) -> Result<()>,
    ) -> Result<Comparison> {
        let (mut rates, latencies) =
            ([Vec::new(), Vec::new()], [(); 2].map(|()| RefCell::default()));
        for _ in 0..ROUNDS {
            rates[0].push(self.round(load, &first, &latencies[0]).await?);
            rates[1].push(self.round(load, &second, &latencies[1]).await?);
        }
        let ratio =
            median(rates[0].iter().zip(&rates[1]).map(|(ours, theirs)| ours / theirs).collect());
        let [first, second] = [0, 1].map(|at| {
            let mut latencies = latencies[at].take();
            latencies.sort_by(f64::total_cmp);
            let (count, a_second) = (latencies.len(), median(rates[at].clone()));
            Speed { a_second, p99_ms: latencies[count * 99 / 100] * 1e3, count }
        });
        Ok(Comparison { first, second, ratio })
    }

    /// Gives the rate.
    async fn round(
        &self,
        Load { at_a_time, each }: Load,
        work: &impl AsyncFn(&str) -> Result<()>,
        latencies: &RefCell<Vec<f64>>,
    ) -> Result<f64> {
        let started = Instant::now();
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
