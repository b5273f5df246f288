//! Random histories of one user who wants one write done, and who takes a new key only on
//! `FixRequest` or through `correcting`.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use futures_util::TryFutureExt;
use serde_json::{Value, json};
use shopeazy_core::__private::{ApiClient, ClientCore, Request};
use shopeazy_core::{
    Advice, Call, ClientBuilder, Credentials, Error, Method, Multipart, RetryPolicy,
    TemporaryError, Token, new_idempotency_key,
};
use tokio::time::{sleep, timeout};

use crate::seeds::{self, Tally};
use crate::server::BAD_CARD;
use crate::world::{HOUR, LATENCY, MINUTE, SECOND, World};

const STEPS: usize = 12;
/// The default policy's two minutes, and a second to spare.
const LONGEST_CALL: Duration = Duration::from_secs(121);

#[test]
fn histories_of_a_user_who_follows_the_advice_write_at_most_once() {
    seeds::run(async |seed| User::new(seed).live().await);
}

#[derive(Clone, Copy, PartialEq)]
enum Write {
    Keyed,
    Upload,
    Unkeyed,
}

struct User {
    seed: u64,
    random: Rng,
    world: World,
    client: ClientCore,
    /// The number of the store key that is current, for a user of the storefront.
    store_key: Option<Arc<AtomicU32>>,
    write: Write,
    /// Either the machine restarts and its clock is roughly right, or it stays up and its clock
    /// jumps by days. Nothing could tell a key's age if both happened.
    restarts: bool,
    /// The mark of the latest request.
    mark: u32,
    stored: Option<String>,
    /// All that this process has seen of the latest call and those that it corrects, however stale.
    errors: Vec<Error>,
}

fn core<Client: ApiClient>(world: &World, credentials: Credentials, places: usize) -> ClientCore {
    world.build(ClientBuilder::<Client>::__new(credentials).max_in_flight(places)).core().clone()
}

impl User {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let world = World::random(random.fork());
        let store_key = random.bool().then(Arc::<AtomicU32>::default);
        let (tokens, current) = (Mutex::new(random.fork()), store_key.clone());
        let fetch = move || {
            let luck = tokens.lock().unwrap().u8(..20);
            let token = match &current {
                Some(number) => format!("sez_pub_{}", number.load(Relaxed)),
                None => format!("token-{luck}"),
            };
            async move {
                sleep(if luck == 0 { HOUR } else { LATENCY }).await;
                match luck {
                    1 => Err::<_, Box<dyn std::error::Error + Send + Sync>>("no token".into()),
                    2 => Err(TemporaryError::new("no token yet").into()),
                    _ => Ok(token),
                }
            }
        };
        let credentials = match random.choice([None, Some(SECOND), Some(HOUR)]).unwrap() {
            None => Credentials::from_fn("the user", fetch),
            Some(life) => Credentials::cached("the user", move || {
                fetch().map_ok(move |token| Token::new(token).expires_in(life))
            }),
        };
        // With one place, a clone must wait for its twin.
        let places = random.usize(1..=2);
        let client = match store_key {
            Some(_) => core::<storefront_client::Client>(&world, credentials, places),
            None => core::<merchant_client::Client>(&world, credentials, places),
        };
        let write = match random.u8(..8) {
            0 => Write::Unkeyed,
            1 => Write::Upload,
            _ => Write::Keyed,
        };
        world.state().is_browser = random.u8(..4) == 0;
        let (restarts, errors) = (random.bool(), Vec::new());
        Self {
            seed,
            random,
            world,
            client,
            store_key,
            write,
            restarts,
            mark: 0,
            stored: None,
            errors,
        }
    }

    async fn live(mut self) -> Tally {
        let mut call = self.build();
        let is_keyed = self.write != Write::Unkeyed;
        for _ in 0..STEPS {
            let results = match self.random.u8(..13) {
                0 if is_keyed => {
                    self.save(&call);
                    continue;
                }
                1 | 2 => {
                    self.pass_time(&mut call).await;
                    continue;
                }
                3 => {
                    self.store_key.iter().for_each(|key| key.store(self.random.u32(..2), Relaxed));
                    continue;
                }
                4 | 5 if !self.errors.is_empty() => {
                    call = self.correct_any();
                    continue;
                }
                8 if !self.errors.is_empty() => {
                    let (one, other) = (self.correct_any(), self.correct_any());
                    call = one.clone();
                    <[_; 2]>::from(tokio::join!(self.send(one), self.send(other))).into()
                }
                6 => {
                    let patience = self.random.choice([LATENCY * 3 / 2, SECOND, MINUTE]).unwrap();
                    let clone = self.clone_of(&call);
                    vec![timeout(patience, self.send(clone)).await.unwrap_or(None)]
                }
                7 if is_keyed => {
                    let (one, other) = (self.clone_of(&call), self.clone_of(&call));
                    <[_; 2]>::from(tokio::join!(self.send(one), self.send(other))).into()
                }
                _ => {
                    let clone = self.clone_of(&call);
                    vec![self.send(clone).await]
                }
            };
            let advice: Vec<_> = results.iter().map(|e| e.as_ref().map(Error::advice)).collect();
            self.errors.extend(results.into_iter().flatten());
            // A keyed call is resent even after a success, which must do no harm.
            if advice.contains(&Some(Advice::FixRequest)) && self.random.bool() {
                self.errors.clear();
                call = self.build();
            } else if !is_keyed && advice != [Some(Advice::Retry)] {
                if self.errors.is_empty() {
                    break;
                }
                call = self.correct_any();
            }
        }
        sleep(HOUR).await;
        self.judge()
    }

    fn build(&mut self) -> Call<Value> {
        self.mark += 1;
        self.stored = None;
        let call = self.client.raw_call(match self.write {
            Write::Unkeyed => Request::raw_unkeyed_write(Method::POST, "/pay"),
            _ => Request::raw_keyed_write(Method::POST, "/pay", new_idempotency_key()),
        });
        let card =
            format!("{} {}", if self.random.u8(..4) == 0 { BAD_CARD } else { "card" }, self.mark);
        let call = match self.write {
            Write::Upload => call.multipart(Multipart::new().text("card", card)),
            _ => call.json(&json!({ "card": card })),
        };
        call.header("x-mark", self.mark.to_string()).into()
    }

    fn correct_any(&mut self) -> Call<Value> {
        let (call, at) = (self.build(), self.random.usize(..self.errors.len()));
        call.correcting(&self.errors[at])
    }

    fn save(&mut self, call: &Call<Value>) {
        if let Ok(saved) = call.save() {
            self.stored = Some(serde_json::to_string(&saved).unwrap());
        }
    }

    fn clone_of(&mut self, call: &Call<Value>) -> Call<Value> {
        let policy = RetryPolicy::default().max_attempts(self.random.u32(..10)).__without_jitter();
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
                self.errors.clear();
                *call = self.client.resume(serde_json::from_str(stored).unwrap());
            }
            _ => sleep(wait).await,
        }
    }

    /// The error, or `None` on success.
    async fn send(&self, call: Call<Value>) -> Option<Error> {
        let (seed, key) = (self.seed, call.key().cloned());
        let result = timeout(LONGEST_CALL, call).await;
        let error = result.unwrap_or_else(|_| panic!("seed {seed}: a call did not end")).err();
        let state = self.world.state();
        match &error {
            None => assert!(
                state.server.ledger.iter().any(|write| write.has_key(key.as_ref())),
                "seed {seed}: a success was not written"
            ),
            Some(error) => assert!(
                error.may_have_applied() || state.written_or_on_the_way().count() == 0,
                "seed {seed}: doubt was lost: {error}"
            ),
        }
        error
    }

    fn judge(&self) -> Tally {
        let (seed, state) = (self.seed, self.world.state());
        let mut first_attempts = HashMap::new();
        for attempt in &state.sent {
            let first = first_attempts.entry(attempt.mark).or_insert(attempt);
            let is_same = (&first.key, &first.body) == (&attempt.key, &attempt.body);
            assert!(is_same, "seed {seed}: an attempt changed its key or bytes");
        }
        assert!(state.server.ledger.len() <= 1, "seed {seed}: it was written twice");
        Tally { attempts: state.sent.len(), writes: state.server.ledger.len() }
    }
}
