//! When attempts are made, to the millisecond.

use std::iter::{repeat, repeat_n};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use storefront_client::{
    Advice, Client, Credentials, ErrorKind, Method, RawCall, RetryPolicy, new_idempotency_key,
};
use tokio::time::{sleep, timeout};

use crate::world::{Fate, HOUR, LATENCY, MINUTE, SECOND, TIMEOUT, World};

const DOWN: Fate = Fate::Refused(503, "");

fn write_as(world: &World, credentials: Credentials) -> RawCall<Value> {
    world.client::<Client>(credentials).write(Method::POST, "/", new_idempotency_key())
}

fn write(world: &World) -> RawCall<Value> {
    write_as(world, "token".into())
}

/// From each response to the next attempt, in milliseconds.
fn waits(world: &World) -> Vec<u128> {
    let sent = &world.state().sent;
    sent.windows(2).map(|pair| (pair[1].at - pair[0].at - LATENCY).as_millis()).collect()
}

#[tokio::test(start_paused = true)]
async fn by_default_eight_attempts_double_from_250_ms_to_10_s_with_jitter() {
    let mut firsts = Vec::new();
    for _ in 0..200 {
        let world = World::new(repeat(DOWN));
        assert_eq!(write(&world).retry(&RetryPolicy::default()).await.unwrap_err().attempts(), 8);
        let waits = waits(&world);
        for (wait, middle) in waits.iter().zip([250, 500, 1000, 2000, 4000, 8000, 10_000]) {
            // The timer rounds up to a millisecond.
            assert!((middle / 2..=(middle * 3 / 2).min(10_000) + 1).contains(wait), "{waits:?}");
        }
        firsts.push(waits[0]);
    }
    assert!(firsts.iter().any(|wait| *wait < 200) && firsts.iter().any(|wait| *wait > 300));
}

#[tokio::test(start_paused = true)]
async fn retry_after_is_a_minimum_wait_and_junk_is_ignored() {
    let in_5_seconds = "Thu, 01 Jan 2026 00:00:05 GMT";
    for (retry_after, wait) in
        [("2", 2000), ("2.0", 2000), ("0.75", 750), ("30", 30_000), (in_5_seconds, 4990)]
            .into_iter()
            .chain(["0", "soon", "-1", "1.2.3", ".", "inf", ""].map(|junk| (junk, 250)))
    {
        let world = World::new([Fate::RateLimited { retry_after }]);
        let policy = RetryPolicy::default().__without_jitter().pacing(false);
        write(&world).retry(&policy).await.unwrap();
        assert_eq!(waits(&world), [wait], "{retry_after}");
    }
}

#[tokio::test(start_paused = true)]
async fn calls_that_are_told_to_wait_together_return_over_a_second() {
    let mut all = Vec::new();
    for _ in 0..400 {
        let world = World::new([Fate::RateLimited { retry_after: "4" }]);
        write(&world).retry(&RetryPolicy::default()).await.unwrap();
        all.extend(waits(&world));
    }
    all.sort_unstable();
    assert!((4000..4100).contains(&all[0]) && (4900..=5001).contains(&all[399]), "{all:?}");
}

#[tokio::test(start_paused = true)]
async fn a_retry_after_that_does_not_fit_returns_at_once() {
    for (retry_after, seconds) in [("86400", 86_400), ("99999999999999999999999", u64::MAX)] {
        let world = World::new([Fate::RateLimited { retry_after }]);
        let error = write(&world).retry(&RetryPolicy::default()).await.unwrap_err();
        assert_eq!(
            (error.retry_after(), error.advice()),
            (Some(Duration::from_secs(seconds)), Advice::Retry)
        );
        assert_eq!(world.state().now(), LATENCY);
    }
}

#[tokio::test(start_paused = true)]
async fn max_elapsed_cuts_a_running_attempt_short() {
    let world = World::new(repeat(Fate::Late(HOUR)));
    let policy = RetryPolicy::default().max_elapsed(TIMEOUT + 5 * SECOND);
    let error = write(&world).retry(&policy).await.unwrap_err();
    assert_eq!((error.kind(), error.attempts()), (ErrorKind::Timeout, 2));
    assert_eq!(world.state().now(), TIMEOUT + 5 * SECOND);
}

#[tokio::test(start_paused = true)]
async fn a_max_elapsed_under_a_second_retries_and_ends_on_time() {
    let within = |millis| RetryPolicy::default().max_elapsed(Duration::from_millis(millis));
    let world = World::new([DOWN]);
    assert_eq!(write(&world).retry(&within(900)).await.unwrap().attempts(), 2);

    let world = World::new(repeat(Fate::Late(HOUR)));
    assert_eq!(write(&world).retry(&within(200)).await.unwrap_err().kind(), ErrorKind::Timeout);
    assert_eq!(world.state().now(), Duration::from_millis(200));
}

#[tokio::test(start_paused = true)]
async fn the_first_attempt_always_runs_and_no_later_one_starts_in_the_last_second_or_quarter() {
    for (max_elapsed, attempts) in [(0, 1), (340, 1), (360, 2), (900, 2), (4700, 4), (4900, 5)] {
        let world = World::new(repeat(DOWN));
        let policy = RetryPolicy::default()
            .__without_jitter()
            .max_elapsed(Duration::from_millis(max_elapsed));
        let error = write(&world).retry(&policy).await.unwrap_err();
        assert_eq!((error.kind(), error.attempts()), (ErrorKind::Api, attempts));
    }
}

#[tokio::test(start_paused = true)]
async fn extreme_policies_end_and_keep_to_their_cap() {
    let extremes = [Duration::ZERO, SECOND, Duration::MAX];
    for attempts in [0, u32::MAX] {
        for [initial, cap, elapsed] in
            (0..27).map(|n| [n % 3, n / 3 % 3, n / 9].map(|at| extremes[at]))
        {
            let delays = Arc::new(Mutex::new(Vec::new()));
            let seen = Arc::clone(&delays);
            let policy = RetryPolicy::default()
                .max_attempts(attempts)
                .initial_delay(initial)
                .max_delay(cap)
                .max_elapsed(elapsed)
                .on_retry(move |event| seen.lock().unwrap().push(event.delay));
            let world = World::new(repeat_n(DOWN, 70));
            let _ = write(&world).timeout(Duration::MAX).retry(&policy).await;
            assert!(!world.state().sent.is_empty(), "{policy:?}");
            assert!(delays.lock().unwrap().iter().all(|delay| *delay <= cap), "{policy:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn dropping_the_future_during_a_wait_sends_nothing_more() {
    let world = World::new(repeat(DOWN));
    let call = write(&world).retry(&RetryPolicy::default());
    assert!(timeout(2 * LATENCY, call).await.is_err());
    sleep(HOUR).await;
    assert_eq!(world.state().sent.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_clone_is_sent_until_23_hours_after_its_first_send_and_not_later() {
    let world = World::new([Fate::ResponseLost]);
    let call = write(&world);
    // The age is from the first send, not from building the call.
    sleep(100 * HOUR).await;
    call.clone().await.unwrap_err();
    sleep(23 * HOUR - MINUTE).await;
    call.clone().await.unwrap();

    sleep(2 * MINUTE).await;
    let saved_again = world.client::<Client>("token").resume::<Value>(call.save().unwrap());
    for error in [call.await.unwrap_err(), saved_again.await.unwrap_err()] {
        assert_eq!((error.kind(), error.advice()), (ErrorKind::KeyExpired, Advice::CheckFirst));
    }
    assert_eq!(world.state().sent.len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_built_anew_has_the_age_of_its_key() {
    let (world, key) = (World::new([Fate::ResponseLost]), new_idempotency_key());
    write(&world).idempotency_key(&key).await.unwrap_err();
    sleep(23 * HOUR + MINUTE).await;
    let error = write(&world).idempotency_key(&key).await.unwrap_err();
    assert_eq!((error.kind(), world.state().sent.len()), (ErrorKind::KeyExpired, 1));
}

#[tokio::test(start_paused = true)]
async fn a_retry_loop_stops_when_its_key_expires() {
    let world = World::new(repeat(DOWN));
    let forever =
        RetryPolicy::default().max_attempts(u32::MAX).max_elapsed(Duration::MAX).max_delay(HOUR);
    assert_eq!(write(&world).retry(&forever).await.unwrap_err().kind(), ErrorKind::KeyExpired);
    assert!(world.state().sent.iter().all(|attempt| attempt.at <= 23 * HOUR));
}

#[tokio::test(start_paused = true)]
async fn a_token_function_runs_inside_the_timeout() {
    let world = World::new([]);
    let never = Credentials::from_fn("someone", std::future::pending::<Result<String, String>>);
    let error = write_as(&world, never).await.unwrap_err();
    assert_eq!((error.kind(), error.may_have_applied()), (ErrorKind::Credentials, false));
    let state = world.state();
    assert_eq!((state.now(), state.sent.len(), error.advice()), (TIMEOUT, 0, Advice::Retry));
}
