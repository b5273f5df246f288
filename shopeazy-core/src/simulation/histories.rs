//! Random histories of one user who wants one write done, and who follows `advice()`.
//!
//! `HISTORIES` sets how many run. A failure names its seed, and `FIRST_SEED` starts there.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;
use std::{env, iter, thread};

use fastrand::Rng;
use http::Method;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::world::{Fate, HOUR, LATENCY, MINUTE, World};
use crate::client::Connection;
use crate::request::Request;
use crate::{Advice, Call, Credentials, Error, Response, RetryPolicy, new_idempotency_key};

const STEPS: usize = 12;
/// The default policy's two minutes, and a second to spare.
const LONGEST_CALL: Duration = Duration::from_secs(121);

#[test]
fn a_user_who_follows_the_advice_writes_at_most_once() {
    let setting =
        |name, default| env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let (first, count) = (setting("FIRST_SEED", 0), setting("HISTORIES", 5_000));
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let run_share = |offset: usize| {
        let seeds = (first..first + count).skip(offset).step_by(threads);
        let runs = seeds.map(|seed| {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_time()
                .start_paused(true)
                .build();
            runtime.unwrap().block_on(async { User::new(seed).live().await })
        });
        runs.fold((0, 0), |sum, (attempts, writes)| (sum.0 + attempts, sum.1 + writes))
    };
    let (attempts, writes) = thread::scope(|scope| {
        let shares: Vec<_> =
            (0..threads).map(|offset| scope.spawn(move || run_share(offset))).collect();
        let shares = shares.into_iter().map(|share| share.join().unwrap());
        shares.fold((0, 0), |sum, (attempts, writes)| (sum.0 + attempts, sum.1 + writes))
    });
    println!("{count} histories made {attempts} attempts, and {writes} ended with their one write");
    // A client that never sent anything would break no other rule.
    assert!(count < 100 || writes as u64 > count / 2);
}

fn random_fate(random: &mut Rng) -> Fate {
    let seconds = Duration::from_secs(random.u64(..300));
    match random.u8(..20) {
        0 => Fate::NotConnected,
        1 => Fate::ResetBeforeWork,
        2 | 3 => Fate::AnswerLost,
        4 => Fate::BodyCut,
        5 => Fate::Late(seconds),
        6 => Fate::Slow(seconds),
        7..=10 => Fate::Refused(random.choice([400, 401, 408, 422]).unwrap(), "{}"),
        11 => Fate::Refused(random.choice([500, 502]).unwrap(), ""),
        12 => Fate::Refused(503, r#"{"error":{"code":"idempotency_unavailable"}}"#),
        13 => {
            Fate::RateLimited { retry_after: random.choice(["1", "100", "86400", "soon"]).unwrap() }
        }
        14 | 15 => Fate::Garbled(random.choice([200, 302, 409, 500, 503, 504]).unwrap(), "<html>"),
        _ => Fate::Delivered,
    }
}

struct User {
    seed: u64,
    random: Rng,
    world: World,
    connection: Connection,
    is_keyed: bool,
    /// Either the machine restarts and its clock is roughly right, or it stays up and its clock
    /// jumps by days. Nothing could tell a key's age if both happened.
    restarts: bool,
    calls_built: u32,
    stored: Option<String>,
}

impl User {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut network = random.fork();
        let world = World::new(iter::repeat_with(move || random_fate(&mut network)));
        let tokens = Mutex::new(random.fork());
        let connection = world.connect(Credentials::from_fn("the user", move || {
            let luck = tokens.lock().unwrap().u8(..20);
            async move {
                sleep(if luck == 0 { HOUR } else { LATENCY }).await;
                if luck == 1 { Err("no token") } else { Ok(format!("token-{luck}")) }
            }
        }));
        let (is_keyed, restarts) = (random.u8(..6) > 0, random.bool());
        Self { seed, random, world, connection, is_keyed, restarts, calls_built: 0, stored: None }
    }

    /// Returns how many attempts were made, and how many writes.
    async fn live(mut self) -> (usize, usize) {
        let mut call = self.build();
        for _ in 0..STEPS {
            let advice = match self.random.u8(..10) {
                0 if self.is_keyed => {
                    self.stored = Some(serde_json::to_string(&call.save().unwrap()).unwrap());
                    continue;
                }
                1 | 2 => {
                    self.pass_time(&mut call).await;
                    continue;
                }
                3 => {
                    let patience =
                        self.random.choice([LATENCY * 3 / 2, MINUTE / 60, MINUTE]).unwrap();
                    let clone = self.clone_of(&call);
                    vec![timeout(patience, self.send(clone)).await.unwrap_or(None)]
                }
                4 if self.is_keyed => {
                    let (one, other) = (self.clone_of(&call), self.clone_of(&call));
                    <[_; 2]>::from(tokio::join!(self.send(one), self.send(other))).into()
                }
                _ => {
                    let clone = self.clone_of(&call);
                    vec![self.send(clone).await]
                }
            };
            // A keyed call is resent even after a success, which must do no harm.
            if advice.contains(&Some(Advice::FixRequest)) {
                call = self.build();
            } else if !self.is_keyed && advice != [Some(Advice::Retry)] {
                break;
            }
        }
        sleep(HOUR).await;
        self.judge()
    }

    fn build(&mut self) -> Call<Value> {
        self.calls_built += 1;
        self.stored = None;
        let request = match self.is_keyed {
            true => Request::raw_keyed_write(Method::POST, "/pay", new_idempotency_key()),
            false => Request::raw_unkeyed_write(Method::POST, "/pay"),
        };
        let call = self.connection.raw_call(request).json(&json!({ "cents": self.random.u32(..) }));
        call.query("call", self.calls_built).into()
    }

    fn clone_of(&mut self, call: &Call<Value>) -> Call<Value> {
        let policy = RetryPolicy::default().max_attempts(self.random.u32(..10)).without_jitter();
        if self.random.bool() { call.clone().retry(&policy) } else { call.clone() }
    }

    async fn pass_time(&mut self, call: &mut Call<Value>) {
        let wait =
            MINUTE * self.random.choice([0, 1, 12 * 60, 23 * 60 - 1, 24 * 60, 40 * 60]).unwrap();
        let most_skew = if self.restarts { 25 * 60 } else { 3 * 24 * 60 * 60 };
        if self.random.bool() {
            self.world.state().skew = self.random.i64(-most_skew..=most_skew);
        }
        match &self.stored {
            Some(stored) if self.restarts => {
                self.world.state().downtime += wait;
                *call = self.connection.resume(serde_json::from_str(stored).unwrap());
            }
            _ => sleep(wait).await,
        }
    }

    /// The advice, or `None` on success.
    async fn send(&self, call: Call<Value>) -> Option<Advice> {
        let (seed, key) = (self.seed, call.key().cloned());
        let result: Result<Response<Value>, Error> = timeout(LONGEST_CALL, call)
            .await
            .unwrap_or_else(|_| panic!("seed {seed}: a call did not end"));
        let has_applied = self.world.state().has_or_will_apply(key.as_ref());
        match &result {
            Ok(_) => assert!(has_applied, "seed {seed}: a success was not applied"),
            Err(error) => assert!(
                error.may_have_applied() || !has_applied,
                "seed {seed}: doubt was lost: {error}"
            ),
        }
        result.err().map(|error| error.advice())
    }

    fn judge(&self) -> (usize, usize) {
        let (seed, state) = (self.seed, self.world.state());
        let mut first_attempts = HashMap::new();
        for attempt in &state.sent {
            let first = first_attempts.entry(&attempt.bytes.0).or_insert(attempt);
            let is_same = first.key == attempt.key && first.bytes == attempt.bytes;
            assert!(is_same, "seed {seed}: an attempt changed its key or bytes");
        }
        assert!(state.applied.len() <= 1, "seed {seed}: it was written twice");
        (state.sent.len(), state.applied.len())
    }
}
