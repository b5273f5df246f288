//! Loads and servers that are not even: mixed calls, a server that slows down, tokens and threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use http::{HeaderMap, StatusCode};
use shopeazy_core::__private::{BoxFuture, Cause, RawRequest, RawResponse, SystemClock, Transport};
use storefront_client::{
    Client, Credentials, Error, Method, RetryBudget, RetryPolicy, Token, new_idempotency_key,
};
use tokio::time::{Instant, sleep, timeout};

use super::load::{ALL_AT_ONCE, arrive, count, order, place, policy, unlike_others};
use super::server::{Limited, Shape};
use crate::world::{HOUR, SECOND};

fn client(server: impl Transport + 'static, places: usize) -> Client {
    let builder = Client::builder("sez_pub_test").base_url("http://localhost");
    builder.max_in_flight(places).__build_in(server, SystemClock).unwrap()
}

fn setup(server: impl Transport + 'static, queues: bool, seconds: u32) -> (Client, RetryPolicy) {
    let places = if queues { 256 } else { usize::MAX };
    (client(server, places), policy().max_elapsed(seconds * SECOND).pacing(queues))
}

/// `x-other` goes to the second server, and `x-denied` gets a 401.
struct Split(Limited, Limited);

impl Transport for Split {
    fn exchange<'a>(
        &'a self,
        request: RawRequest,
        response: &'a mut Option<RawResponse>,
    ) -> BoxFuture<'a, Result<(), Cause>> {
        if request.headers.contains_key("x-denied") {
            let (status, headers) = (StatusCode::UNAUTHORIZED, HeaderMap::new());
            *response = Some(RawResponse { status, headers, body: "{}".into() });
            return Box::pin(async { Ok(()) });
        }
        let server = if request.headers.contains_key("x-other") { &self.1 } else { &self.0 };
        server.exchange(request, response)
    }
}

/// Runs with the queues and without. Each gives how many succeeded and how many were lost. Where
/// places are too few for all, `least` must succeed.
async fn compare(what: &str, least: usize, run: impl AsyncFn(bool) -> (usize, usize)) -> bool {
    let (ours, none) = (run(true).await, run(false).await);
    println!("{what}: (placed, lost) {ours:?}, against {none:?}");
    ours.1 <= none.1 && ours.0 * 10 >= (none.0 * 8).min(least * 10)
}

#[tokio::test(start_paused = true)]
async fn a_server_that_slows_down_under_a_queue_loses_few_writes() {
    let mut holds = true;
    for (limit, rate) in [(usize::MAX, 400), (20, 60)] {
        let run = async |queues| {
            let server = Limited::bucket(limit).0;
            let (shop, policy) = setup(server.clone(), queues, 15);
            server.state().latency = SECOND;
            let slow_down = async {
                sleep(40 * SECOND).await;
                server.state().latency = 7 * SECOND;
            };
            let call = |n| order(&shop).retry(&unlike_others(&policy, n));
            let (calls, ()) =
                tokio::join!(arrive(&server, rate * 120, rate as f64, call), slow_down);
            let late: Vec<_> = calls
                .into_iter()
                .filter(|it| (rate * 60..rate * 110).contains(&it.number))
                .collect();
            count(&late)
        };
        holds &= compare(&format!("limit {limit}, calls from 60 s to 110 s"), 1500, run).await;
    }
    assert!(holds);
}

#[tokio::test(start_paused = true)]
async fn short_deadlines_are_served_beside_long_ones() {
    let run = async |queues| {
        let server = Limited::bucket(50).0;
        let (shop, long) = setup(server.clone(), queues, 120);
        let short = long.clone().max_elapsed(5 * SECOND);
        let urgent = async {
            sleep(3 * SECOND).await;
            arrive(&server, 100, 2.5, |n| order(&shop).retry(&unlike_others(&short, n))).await
        };
        let bulk = arrive(&server, 3000, 1000.0, |n| order(&shop).retry(&unlike_others(&long, n)));
        count(&tokio::join!(bulk, urgent).1)
    };
    assert!(compare("urgent calls", usize::MAX / 10, run).await);
}

#[tokio::test(start_paused = true)]
async fn a_slow_response_an_hour_ago_does_not_stop_a_resend() {
    for has_slow in [false, true] {
        let (server, shop) = Limited::bucket(usize::MAX);
        if has_slow {
            shop.get("/report").header("x-slow", "1").await.unwrap();
        }
        sleep(HOUR).await;
        server.state().noise = 1.0;
        let lift = async {
            sleep(SECOND / 2).await;
            server.state().noise = 0.0;
        };
        let (placed, ()) =
            tokio::join!(order(&shop).retry(&policy().max_elapsed(8 * SECOND)).send(), lift);
        assert!(placed.is_ok(), "{has_slow}: {}", placed.unwrap_err());
    }
}

#[tokio::test(start_paused = true)]
async fn quick_responses_do_not_hide_slow_ones() {
    let run = async |queues| {
        let (reads, writes) = (Limited::bucket(usize::MAX).0, Limited::bucket(usize::MAX).0);
        reads.state().latency = SECOND;
        writes.state().latency = 7 * SECOND;
        let (shop, policy) = setup(Split(reads.clone(), writes.clone()), queues, 15);
        let call = |n: usize| match n % 400 {
            0 => order(&shop).header("x-other", "1").retry(&policy),
            _ => order(&shop).retry(&policy),
        };
        count(&arrive(&writes, 16_000, 400.0, call).await)
    };
    assert!(compare("slow writes", 40 * 230, run).await);
}

#[tokio::test(start_paused = true)]
async fn a_budget_holds_when_pacing_has_given_up() {
    let mut requests = Vec::new();
    for queues in [true, false] {
        let server = Limited::new(Shape::Fixed, 0, None).0;
        let (shop, policy) = setup(server.clone(), queues, 120);
        let policy = policy.budget(RetryBudget::default());
        arrive(&server, 1000, 20.0, |n| order(&shop).retry(&unlike_others(&policy, n))).await;
        requests.push(server.requests());
    }
    assert!(requests[0] <= 2 * requests[1], "{requests:?}");
}

fn counted(fetches: &Arc<AtomicUsize>, takes: Duration) -> Credentials {
    let fetches = Arc::clone(fetches);
    Credentials::cached("tenant", move || {
        fetches.fetch_add(1, Relaxed);
        async move {
            sleep(takes).await;
            Ok::<_, Error>(Token::new("sez_pub_fetched").expires_in(HOUR))
        }
    })
}

#[tokio::test(start_paused = true)]
async fn the_brake_holds_when_one_route_always_gives_401() {
    let (server, fetches) = (Limited::bucket(usize::MAX).0, Arc::default());
    let shop = client(Split(server.clone(), server), 256);
    let shop = shop.with_credentials(counted(&fetches, Duration::ZERO)).unwrap();
    let started = Instant::now();
    for _ in 0..100 {
        shop.get("/a").header("x-denied", "1").retry(&policy()).await.unwrap_err();
        shop.get("/b").await.unwrap();
    }
    assert!(fetches.load(Relaxed) < 10, "{fetches:?} fetches in {:?}", started.elapsed());
}

#[tokio::test(start_paused = true)]
async fn a_write_is_not_sent_too_late_after_waiting_for_a_token() {
    let (server, shop) = Limited::bucket(usize::MAX);
    server.state().latency = 2 * SECOND;
    let slow = || async {
        sleep(4 * SECOND).await;
        Ok::<_, Error>("sez_pub_fetched")
    };
    let shop = shop.with_credentials(Credentials::from_fn("tenant", slow)).unwrap();
    order(&shop).await.unwrap();
    let policy = policy().max_elapsed(5 * SECOND);
    let calls = arrive(&server, 50, f64::INFINITY, |_| order(&shop).retry(&policy)).await;
    assert_eq!(count(&calls).1, 0);
}

/// On the real clock, since each runtime would have a virtual one of its own.
#[test]
fn an_idle_runtime_does_not_hold_up_the_pacer() {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (first, second) = (runtime(), runtime());
    let (server, shop) = first.block_on(async { Limited::new(Shape::Fixed, 0, None) });
    let policy = policy().max_elapsed(3 * SECOND);
    first.block_on(async { _ = timeout(SECOND / 2, place(&shop, &policy, 30, ALL_AT_ONCE)).await });
    server.state().per_second = usize::MAX;
    std::thread::sleep(SECOND * 3 / 2);
    let placed = second.block_on(order(&shop).retry(&policy).send());
    assert!(placed.is_ok(), "{}", placed.unwrap_err());
}

#[tokio::test(start_paused = true)]
async fn extreme_settings_and_drops_leak_no_place() {
    let mut random = fastrand::Rng::with_seed(1);
    let times = [Duration::ZERO, Duration::from_nanos(1), SECOND, 20 * SECOND, Duration::MAX];
    for retry_after in [None, Some("0"), Some("18446744073709551615")] {
        let server = Limited::new(Shape::Fixed, 20, retry_after).0;
        let shop = client(server.clone(), 3);
        let mut calls = tokio::task::JoinSet::new();
        let tenants: Vec<_> = (0..20)
            .map(|n| shop.with_credentials(counted(&Arc::default(), SECOND * n / 10)).unwrap())
            .collect();
        for _ in 0..2000 {
            let mut time = || random.choice(times).unwrap();
            let policy = RetryPolicy::default().max_elapsed(time()).initial_delay(time());
            let (policy, limit) = (policy.max_delay(time()), time());
            let call = order(&tenants[random.usize(..20)]).timeout(limit).retry(&policy);
            let patience = Duration::from_millis(random.u64(..9000));
            calls.spawn(async move { _ = timeout(patience, call.send()).await });
        }
        calls.join_all().await;
        server.state().per_second = usize::MAX;
        let started = Instant::now();
        assert_eq!(place(&shop, &policy().pacing(false), 3, 3).await.0, 3);
        assert_eq!(started.elapsed(), crate::world::LATENCY);
    }
}

#[tokio::test(start_paused = true)]
async fn a_burst_on_a_limited_operation_does_not_throttle_another() {
    let mut holds = true;
    for (limit, rate, latency) in
        [(5, 100.0, 0.01), (5, 1000.0, 0.3), (20, 1000.0, 1.0), (2, 200.0, 2.0)]
    {
        let run = async |queues| {
            let (limited, free) = (Limited::bucket(limit).0, Limited::bucket(usize::MAX).0);
            free.state().latency = Duration::from_secs_f64(latency);
            let (shop, policy) = setup(Split(limited.clone(), free.clone()), queues, 120);
            let short = policy.clone().max_elapsed(15 * SECOND);
            let update = |n| {
                shop.write(Method::PATCH, "/products/1", new_idempotency_key())
                    .retry(&unlike_others(&policy, n))
            };
            let buy = |_| order(&shop).header("x-other", "1").retry(&short);
            let (_, bought) =
                tokio::join!(arrive(&limited, 500, rate, update), arrive(&free, 3000, 50.0, buy));
            count(&bought)
        };
        holds &=
            compare(&format!("{rate} a second against {limit}, {latency} s"), usize::MAX / 10, run)
                .await;
    }
    assert!(holds);
}

#[tokio::test(start_paused = true)]
async fn a_shed_journalled_write_is_sent_once_later() {
    let server = Limited::bucket(usize::MAX).0;
    let (shop, policy) = (client(server.clone(), 1), policy().max_elapsed(5 * SECOND));
    let database = crate::database::Database::new(
        shopeazy_journal::__private::Table::Entries,
        fastrand::Rng::with_seed(0),
        None,
    );
    database.table().luck = None;
    let machine = crate::world::Machine(crate::world::World::new([]), 0);
    let (journal, worker) = shopeazy_journal::Journal::__open_in(database, machine);
    tokio::spawn(worker);
    let once = || journal.once(crate::database::NAME, order(&shop).retry(&policy));
    let (_, shed) = tokio::join!(shop.get("/report").header("x-slow", "1").send(), once());
    let shed = shed.unwrap_err();
    assert!(!shed.may_have_applied() && server.state().ledger.is_empty());
    once().await.unwrap();
    assert_eq!(server.state().ledger.len(), 1);
}

#[test]
fn threads_keep_to_the_places() {
    let server = Limited::bucket(usize::MAX).0;
    server.state().latency = Duration::from_millis(1);
    let shop = client(server.clone(), 3);
    let work = |thread: u32| {
        let shop = shop.with_credentials(counted(&Arc::default(), SECOND * thread / 100)).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        assert_eq!(runtime.block_on(place(&shop, &policy(), 500, 20)).0, 500);
    };
    std::thread::scope(|scope| (0..4).for_each(|thread| _ = scope.spawn(move || work(thread))));
    assert_eq!(server.state().most_in_flight, 3);
}
