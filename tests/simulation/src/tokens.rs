//! When a cached token is fetched, on the virtual clock.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use futures_util::future::try_join_all;
use merchant_client::{Advice, Client, Credentials, Error, RetryPolicy, TemporaryError, Token};
use tokio::time::{sleep, timeout};

use crate::world::{Fate, HOUR, MINUTE, SECOND, World};

struct Rig {
    world: World,
    api: Client,
    fetches: Arc<AtomicU32>,
}

impl Rig {
    /// Tokens last an hour. `fetch` gives how long a fetch takes by its number, or `None` to fail
    /// it.
    fn new(fates: Vec<Fate>, fetch: fn(u32) -> Option<Duration>) -> Self {
        let (world, fetches) = (World::new(fates), Arc::<AtomicU32>::default());
        let counter = Arc::clone(&fetches);
        let api = world.client(Credentials::cached("someone", move || {
            let number = counter.fetch_add(1, Relaxed) + 1;
            async move {
                sleep(fetch(number).ok_or_else(|| TemporaryError::new("down"))?).await;
                Ok::<_, TemporaryError>(Token::new(number.to_string()).expires_in(HOUR))
            }
        }));
        Self { world, api, fetches }
    }

    /// The number of the token that a call is sent with, and how many fetches have begun.
    async fn call(&self) -> Result<(u32, u32), Error> {
        self.api.get("/").await?;
        let token = self.world.state().sent.last().unwrap().token.clone();
        Ok((token["Bearer ".len()..].parse().unwrap(), self.fetches.load(Relaxed)))
    }
}

#[tokio::test(start_paused = true)]
async fn one_fetch_serves_all_and_is_renewed_before_expiry_with_no_call_waiting() {
    let rig = Rig::new(vec![], |_| Some(SECOND));
    assert_eq!(try_join_all((0..100).map(|_| rig.call())).await.unwrap(), [(1, 1); 100]);
    for (wait, expected) in [(54 * MINUTE, (1, 1)), (2 * MINUTE, (1, 2)), (SECOND, (2, 2))] {
        sleep(wait).await;
        assert_eq!(rig.call().await.unwrap(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_renewal_keeps_a_token_while_it_is_valid() {
    let rig = Rig::new(vec![], |number| (number == 1).then_some(SECOND));
    rig.call().await.unwrap();
    sleep(57 * MINUTE).await;
    for _ in 0..10 {
        assert_eq!(rig.call().await.unwrap(), (1, 2));
    }
    sleep(3 * MINUTE).await;
    let error = rig.call().await.unwrap_err();
    assert_eq!((error.advice(), error.attempts()), (Advice::Retry, 0));
}

#[tokio::test(start_paused = true)]
async fn a_token_expires_while_the_machine_sleeps_and_when_the_clock_is_set_back() {
    let rig = Rig::new(vec![], |_| Some(SECOND));
    rig.call().await.unwrap();
    rig.world.state().downtime += HOUR;
    assert_eq!(rig.call().await.unwrap(), (2, 2));
    sleep(HOUR).await;
    rig.world.state().skew = -7200;
    assert_eq!(rig.call().await.unwrap(), (3, 3));
}

#[tokio::test(start_paused = true)]
async fn a_fetch_outlives_the_caller_that_began_it() {
    let rig = Rig::new(vec![], |_| Some(5 * SECOND));
    assert!(timeout(SECOND, rig.call()).await.is_err());
    sleep(MINUTE).await;
    assert_eq!(rig.call().await.unwrap(), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn a_fetch_that_hangs_fails_or_panics_once_is_made_again() {
    let hangs = |number| Some(if number == 1 { HOUR } else { SECOND });
    let fails = |number| (number > 1).then_some(SECOND);
    let panics = |number| Some(SECOND / (number - 1));
    for fetch in [hangs, fails, panics] {
        let rig = Rig::new(vec![], fetch);
        rig.api.get("/").retry(&RetryPolicy::default()).await.unwrap();
        assert_eq!(rig.call().await.unwrap(), (2, 2));
    }
}

#[tokio::test(start_paused = true)]
async fn a_late_401_does_not_drop_a_newer_token() {
    let refused = Fate::Refused(401, "{}");
    let rig = Rig::new(vec![Fate::Delayed(10 * SECOND, refused.clone().into()), refused], |_| {
        Some(SECOND)
    });
    let call = || rig.api.get("/").retry(&RetryPolicy::default()).send();
    tokio::try_join!(call(), call()).unwrap();
    assert_eq!(rig.call().await.unwrap(), (2, 2));
}

#[tokio::test(start_paused = true)]
async fn when_every_token_gets_401_fetches_are_held_back_and_calls_are_not() {
    let rig = Rig::new(vec![Fate::Refused(401, "{}"); 1000], |_| Some(Duration::ZERO));
    let call = || rig.api.get("/").retry(&RetryPolicy::default()).send();
    for (calls, pause, most) in [(100, Duration::ZERO, 4), (600, SECOND, 30)] {
        for _ in 0..calls {
            timeout(SECOND / 10, call()).await.unwrap().unwrap_err();
            sleep(pause).await;
        }
        assert!(rig.fetches.load(Relaxed) <= most, "{:?}", rig.fetches);
    }

    // A token that has served for a while lifts the brake.
    rig.world.state().fates = Box::new([Fate::Delivered, Fate::Refused(401, "{}")].into_iter());
    sleep(MINUTE).await;
    call().await.unwrap();
    sleep(MINUTE).await;
    assert_eq!(call().await.unwrap().attempts(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_revoked_grant_is_named_and_asked_for_ever_less_often_until_it_works() {
    let (world, fetches) = (World::new([]), Arc::<AtomicU32>::default());
    let (clock, counter) = (world.clone(), Arc::clone(&fetches));
    let api: Client = world.client(Credentials::cached("someone", move || {
        counter.fetch_add(1, Relaxed);
        let is_revoked = clock.state().now() < 10 * MINUTE;
        async move { if is_revoked { Err("invalid_grant") } else { Ok(Token::new("new")) } }
    }));
    for (calls, pause, most) in [(50, Duration::ZERO, 3), (600, SECOND, 30)] {
        for _ in 0..calls {
            let error = api.get("/").await.unwrap_err();
            assert!(error.to_string().ends_with("fix the credentials"), "{error}");
            assert_eq!(std::error::Error::source(&error).unwrap().to_string(), "invalid_grant");
            sleep(pause).await;
        }
        assert!(fetches.load(Relaxed) <= most, "{fetches:?}");
    }
    sleep(30 * SECOND).await;
    api.get("/").await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_provider_that_is_down_is_asked_once_a_second() {
    let rig = Rig::new(vec![], |number| (number > 12).then_some(Duration::ZERO));
    for _ in 0..100 {
        assert_eq!(rig.call().await.unwrap_err().advice(), Advice::Retry);
        sleep(SECOND / 10).await;
    }
    sleep(SECOND).await;
    assert_eq!(rig.call().await.unwrap(), (13, 13));
}
