//! Batches of orders against a rate limit, on the virtual clock.

use std::collections::{HashMap, VecDeque};
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use http::{HeaderMap, HeaderValue, StatusCode};
use serde_json::Value;
use shopeazy_core::__private::{BoxFuture, Cause, RawRequest, RawResponse, SystemClock, Transport};
use storefront_client::{
    Advice, Client, ErrorKind, Method, RawCall, RetryBudget, RetryPolicy, new_idempotency_key,
};
use tokio::time::{Instant, sleep, timeout};

use crate::world::{Fate, LATENCY, MINUTE, SECOND, World};

const ALL_AT_ONCE: usize = usize::MAX;
const SHAPES: [Shape; 5] =
    [Shape::Bucket(1.0), Shape::Bucket(2.0), Shape::Bucket(0.1), Shape::Fixed, Shape::Sliding];

/// How a server counts requests.
#[derive(Clone, Copy, Debug)]
enum Shape {
    /// A token bucket that holds this many seconds' worth.
    Bucket(f64),
    /// By calendar second.
    Fixed,
    /// Over the last second.
    Sliding,
}

#[derive(Clone)]
struct Limited(Arc<Mutex<State>>);

struct State {
    shape: Shape,
    per_second: usize,
    retry_after: Option<&'static str>,
    started: Instant,
    tenants: HashMap<HeaderValue, Tenant>,
    requests: usize,
    in_flight: usize,
    most_in_flight: usize,
}

#[derive(Default)]
struct Tenant {
    /// When its bucket will be full.
    full_at: f64,
    passed_at: VecDeque<f64>,
}

impl State {
    fn lets_through(&mut self, token: HeaderValue) -> bool {
        // Windows do not begin with the batch.
        let (now, rate) = (self.started.elapsed().as_secs_f64() + 0.4, self.per_second as f64);
        let tenant = self.tenants.entry(token).or_default();
        let window_start = match self.shape {
            Shape::Fixed => now.floor(),
            Shape::Sliding => now - 1.0,
            Shape::Bucket(depth) => {
                let full_at = tenant.full_at.max(now) + 1.0 / rate;
                let passes = rate > 0.0 && full_at - now <= depth.max(1.0 / rate) + 1e-9;
                tenant.full_at = if passes { full_at } else { tenant.full_at };
                return passes;
            }
        };
        while tenant.passed_at.pop_front_if(|at| *at < window_start).is_some() {}
        let passes = tenant.passed_at.len() < self.per_second;
        tenant.passed_at.extend(passes.then_some(now));
        passes
    }
}

impl Transport for Limited {
    fn exchange<'a>(
        &'a self,
        request: RawRequest,
        response: &'a mut Option<RawResponse>,
    ) -> BoxFuture<'a, Result<(), Cause>> {
        let mut state = self.0.lock().unwrap();
        (state.requests, state.in_flight) = (state.requests + 1, state.in_flight + 1);
        state.most_in_flight = state.most_in_flight.max(state.in_flight);
        let (mut status, mut headers) = (StatusCode::CREATED, HeaderMap::new());
        if !state.lets_through(request.headers["authorization"].clone()) {
            status = StatusCode::TOO_MANY_REQUESTS;
            headers.extend(
                state.retry_after.map(|wait| (http::header::RETRY_AFTER, wait.parse().unwrap())),
            );
        }
        Box::pin(async move {
            sleep(LATENCY).await;
            self.0.lock().unwrap().in_flight -= 1;
            *response = Some(RawResponse { status, headers, body: "{}".into() });
            Ok(())
        })
    }
}

impl Limited {
    fn new(shape: Shape, per_second: usize, retry_after: Option<&'static str>) -> (Self, Client) {
        let server = Self(Arc::new(Mutex::new(State {
            shape,
            per_second,
            retry_after,
            started: Instant::now(),
            tenants: HashMap::new(),
            requests: 0,
            in_flight: 0,
            most_in_flight: 0,
        })));
        let builder = Client::builder("sez_pub_test").base_url("http://localhost");
        (server.clone(), builder.__build_in(server, SystemClock).unwrap())
    }

    fn bucket(per_second: usize) -> (Self, Client) {
        Self::new(Shape::Bucket(1.0), per_second, Some("1"))
    }

    fn requests(&self) -> usize {
        self.0.lock().unwrap().requests
    }
}

fn order(shop: &Client) -> RawCall<Value> {
    shop.write(Method::POST, "/", new_idempotency_key())
}

/// How many were placed, and in how many seconds.
async fn place(
    shop: &Client,
    policy: &RetryPolicy,
    orders: usize,
    at_a_time: usize,
) -> (usize, f64) {
    let started = Instant::now();
    let calls = stream::iter(0..orders).map(|_| order(shop).retry(policy).send());
    let placed = calls.buffer_unordered(at_a_time).filter(|it| std::future::ready(it.is_ok()));
    (placed.count().await, started.elapsed().as_secs_f64())
}

/// Gives the requests an order, and the time as a share of what is allowed.
async fn batch(
    (shape, limit, retry_after): (Shape, usize, Option<&'static str>),
    orders: usize,
    at_a_time: usize,
) -> (f64, f64) {
    let (server, shop) = Limited::new(shape, limit, retry_after);
    let policy = RetryPolicy::default().__without_jitter();
    let (placed, seconds) = place(&shop, &policy, orders, at_a_time).await;
    assert_eq!(placed, orders, "{shape:?}, {limit} a second, {retry_after:?}");
    (server.requests() as f64 / orders as f64, seconds / (1.5 * orders as f64 / limit as f64 + 2.0))
}

fn limits() -> impl Iterator<Item = (Shape, usize, Option<&'static str>)> {
    let of_shape = |shape| [5, 50, 500].map(|limit| [Some("1"), None].map(|r| (shape, limit, r)));
    SHAPES.into_iter().flat_map(of_shape).flatten()
}

#[tokio::test(start_paused = true)]
async fn a_batch_is_placed_whole_in_time_at_2_2_requests_an_order() {
    let mut misses = Vec::new();
    for limit @ (_, per_second, _) in limits() {
        // 72 seconds' worth is 60% of the default `max_elapsed`.
        for orders in [2 * per_second, 256, (72 * per_second).min(1500)] {
            let (requests, time) = batch(limit, orders, ALL_AT_ONCE).await;
            if requests > 2.2 || time > 1.0 {
                misses.push(format!(
                    "{limit:?}, {orders}: {requests:.2} requests, {time:.2} of the time"
                ));
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

#[tokio::test(start_paused = true)]
async fn a_long_batch_settles_at_1_2_requests_an_order() {
    for limit @ (_, per_second, _) in limits() {
        let (requests, time) = batch(limit, 800.max(6 * per_second), 64).await;
        assert!(requests <= 1.2 && time <= 1.0, "{limit:?}: {requests}, {time}");
    }
}

#[tokio::test(start_paused = true)]
async fn when_the_limit_lifts_so_does_the_pacing() {
    // A limit of nothing is an outage.
    for (per_second, within) in [(0, 10.0), (5, 9.0), (50, 6.0)] {
        let (server, shop) = Limited::bucket(500);
        let policy = RetryPolicy::default().max_attempts(100).__without_jitter();
        let change = async {
            for (after, per_second) in [(SECOND * 2, per_second), (SECOND * 18, usize::MAX)] {
                sleep(after).await;
                server.0.lock().unwrap().per_second = per_second;
            }
        };
        let ((placed, seconds), ()) = tokio::join!(place(&shop, &policy, 5000, 64), change);
        assert!(placed == 5000 && seconds < 20.0 + within, "{per_second}: {placed} in {seconds}");
        sleep(MINUTE).await;
        assert_eq!(place(&shop, &policy, 200, ALL_AT_ONCE).await, (200, LATENCY.as_secs_f64()));
    }
}

#[tokio::test(start_paused = true)]
async fn other_tenants_plain_calls_and_policies_that_opt_out_are_not_paced() {
    let (server, shop) = Limited::bucket(5);
    let policy = RetryPolicy::default();
    let mut busy = pin!(place(&shop, &policy, 300, ALL_AT_ONCE));
    assert!(timeout(5 * SECOND, &mut busy).await.is_err());

    let tenant = shop.with_credentials("sez_pub_other").unwrap();
    let unpaced = policy.clone().pacing(false).max_attempts(1);
    for call in [order(&tenant).retry(&policy), order(&shop), order(&shop).retry(&unpaced)] {
        let (started, before) = (Instant::now(), server.requests());
        let _ = call.await;
        assert_eq!((started.elapsed(), server.requests() - before), (LATENCY, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_batch_is_not_slowed_to_a_crawl_by_429s_that_come_at_any_rate() {
    let policy = RetryPolicy::default().max_attempts(30).__without_jitter();
    for (percent, within) in [(7, 60.0), (20, 120.0), (30, 120.0)] {
        let mut random = fastrand::Rng::with_seed(1);
        let fate = move || match random.u8(..100) < percent {
            true => Fate::Refused(429, ""),
            false => Fate::Delivered,
        };
        let shop = World::new(std::iter::repeat_with(fate)).client("sez_pub_test");
        let (placed, seconds) = place(&shop, &policy, 3000, 64).await;
        assert!(placed == 3000 && seconds < within, "{percent}%: {placed} in {seconds}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_limit_of_one_or_two_a_second_is_still_respected() {
    for (shape, limit) in SHAPES.into_iter().flat_map(|shape| [(shape, 1), (shape, 2)]) {
        let (server, shop) = Limited::new(shape, limit, None);
        let policy = RetryPolicy::default().__without_jitter();
        let (placed, _) = place(&shop, &policy, 300, 16).await;
        let each = server.requests() as f64 / 300.0;
        assert!(placed == 300 && each <= 2.2, "{shape:?}, {limit}: {placed} at {each}");
    }
}

#[tokio::test(start_paused = true)]
async fn being_paced_does_not_drain_the_budget() {
    let budget = RetryBudget::new(10);
    let policy = RetryPolicy::default().budget(budget.clone());
    assert_eq!(place(&Limited::bucket(50).1, &policy, 2000, ALL_AT_ONCE).await.0, 2000);
    assert!(place(&Limited::bucket(50).1, &policy.pacing(false), 2000, ALL_AT_ONCE).await.0 < 500);
}

#[tokio::test(start_paused = true)]
async fn a_call_whose_turn_never_comes_is_no_attempt_and_no_doubt() {
    let (_, shop) = Limited::bucket(5);
    let policy = RetryPolicy::default();
    let late = async {
        sleep(3 * SECOND).await;
        let (started, call) = (Instant::now(), order(&shop));
        let error = call.retry(&policy.clone().max_elapsed(5 * SECOND)).await.unwrap_err();
        assert!(error.to_string().contains("rate limit"), "{error}");
        assert_eq!((error.kind(), error.advice()), (ErrorKind::Timeout, Advice::Retry));
        assert_eq!((error.attempts(), error.may_have_applied()), (0, false));
        assert_eq!(started.elapsed(), 5 * SECOND);
    };
    tokio::join!(place(&shop, &policy, 100, ALL_AT_ONCE), late);
}

#[tokio::test(start_paused = true)]
async fn calls_that_are_dropped_or_left_unpolled_do_not_hold_up_the_queue() {
    let (_, shop) = Limited::bucket(5);
    let policy = RetryPolicy::default();
    assert!(timeout(3 * SECOND, place(&shop, &policy, 1000, ALL_AT_ONCE)).await.is_err());
    assert!(place(&shop, &policy, 1, 1).await.1 < 3.0);

    let mut suspended = pin!(place(&shop, &policy, 20, ALL_AT_ONCE));
    assert!(timeout(SECOND, &mut suspended).await.is_err());
    assert_eq!(place(&shop, &policy, 1, 1).await.0, 1);
}

#[tokio::test(start_paused = true)]
async fn requests_in_flight_are_limited_and_waiting_for_a_place_is_not_doubt() {
    let (server, shop) = Limited::bucket(usize::MAX);
    assert_eq!(place(&shop, &RetryPolicy::default(), 10_000, ALL_AT_ONCE).await.0, 10_000);
    assert_eq!(server.0.lock().unwrap().most_in_flight, 256);

    let narrow = Client::builder("sez_pub_test").base_url("http://localhost").max_in_flight(1);
    let narrow = narrow.__build_in(server, SystemClock).unwrap();
    let hasty = order(&narrow).timeout(Duration::from_millis(1));
    let (first, second) = tokio::join!(biased; order(&narrow).send(), hasty.send());
    let error = first.and(second).unwrap_err();
    assert_eq!((error.attempts(), error.may_have_applied()), (0, false));
    assert_eq!(error.advice(), Advice::Retry);
}
