//! Random histories of one user who wants one write done, and who takes a new key only on
//! `FixRequest` or through `correcting`. The user resends clones, and builds calls anew under a key
//! that is shared, or under its text.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use futures_util::TryFutureExt;
use serde_json::{Value, json};
use shopeazy_core::__private::{ApiClient, ClientCore, Request};
use shopeazy_core::{
    Advice, Call, ClientBuilder, Credentials, Error, IdempotencyKey, Method, Multipart,
    RetryPolicy, TemporaryError, Token, new_idempotency_key,
};
use tokio::time::{sleep, timeout};

use crate::seeds::{self, Tally};
use crate::server::BAD_CARD;
use crate::world::{HOUR, LATENCY, MINUTE, SECOND, World};

const STEPS: usize = 18;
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
    /// A new store key takes a new client.
    has_plain_store_key: bool,
    write: Write,
    /// Either the machine restarts and its clock is roughly right, or it stays up and its clock
    /// jumps by days. Nothing could tell a key's age if both happened.
    restarts: bool,
    /// The mark of the latest request.
    mark: u32,
    card: String,
    stored: Option<String>,
    has_restarted: bool,
    has_changed_store_key: bool,
    /// The user has kept only a key's text, as a form does. That has no age or owner, so from then
    /// on the user keeps the store key, and is done within the day.
    has_only_text: bool,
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
        let has_plain_store_key = store_key.is_some() && random.u8(..3) == 0;
        let credentials = match random.choice([None, Some(SECOND), Some(HOUR)]).unwrap() {
            _ if has_plain_store_key => "sez_pub_0".into(),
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
        let write = match random.u8(..10) {
            0 | 1 => Write::Unkeyed,
            2 => Write::Upload,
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
            has_plain_store_key,
            write,
            restarts,
            mark: 0,
            card: String::new(),
            stored: None,
            has_restarted: false,
            has_changed_store_key: false,
            has_only_text: false,
            errors,
        }
    }

    async fn live(mut self) -> Tally {
        let mut call = self.build();
        let is_keyed = self.write != Write::Unkeyed;
        for _ in 0..STEPS {
            let results = match self.random.u8(..20) {
                0 | 14 if is_keyed => {
                    self.save(&call);
                    continue;
                }
                1 | 2 => {
                    self.pass_time(&mut call).await;
                    continue;
                }
                3 | 13 if is_keyed => {
                    self.change_store_key();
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
                12 if !self.errors.is_empty() => {
                    let (earlier, correction) = (self.clone_of(&call), self.correct_any());
                    call = correction.clone();
                    <[_; 2]>::from(tokio::join!(self.send(earlier), self.send(correction))).into()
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
                9 | 10 if is_keyed => {
                    call = self.rebuild(&call);
                    continue;
                }
                11 if is_keyed && self.may_keep_only_text(&call) => {
                    call = self.rebuild_from_text(&call);
                    continue;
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
        let (key, _) = self.new_key();
        self.build_with_new_card(key)
    }

    /// Also says whether it is a text key. Only a user who has seen every request under the earlier
    /// text keys may take another.
    fn new_key(&mut self) -> (IdempotencyKey, bool) {
        let key = new_idempotency_key();
        let is_text = !self.has_only_text && self.random.u8(..3) == 0;
        (if is_text { key.as_str().parse().unwrap() } else { key }, is_text)
    }

    fn build_with_new_card(&mut self, key: IdempotencyKey) -> Call<Value> {
        let kind = if self.random.u8(..4) == 0 { BAD_CARD } else { "card" };
        self.card = format!("{kind} {}", self.mark);
        self.build_under(key)
    }

    fn build_under(&mut self, key: IdempotencyKey) -> Call<Value> {
        self.mark += 1;
        self.stored = None;
        let call = self.client.raw_call(match self.write {
            Write::Unkeyed => Request::raw_unkeyed_write(Method::POST, "/pay"),
            _ => Request::raw_keyed_write(Method::POST, "/pay", key),
        });
        let call = match self.write {
            Write::Upload => call.multipart(Multipart::new().text("card", &self.card)),
            _ => call.json(&json!({ "card": self.card })),
        };
        call.header("x-mark", self.mark.to_string()).into()
    }

    /// A new call under the key of the latest one, or of any error that the user still holds.
    fn rebuild(&mut self, call: &Call<Value>) -> Call<Value> {
        let keys = self.errors.iter().filter_map(Error::idempotency_key).chain(call.key());
        let key = self.random.choice(Vec::from_iter(keys)).unwrap().clone();
        if self.random.bool() { self.build_under(key) } else { self.build_with_new_card(key) }
    }

    /// Text says nothing of its age, its store key, or the other keys of its action.
    fn may_keep_only_text(&self, call: &Call<Value>) -> bool {
        let state = self.world.state();
        !self.has_changed_store_key
            && state.now() < 13 * HOUR
            && state.sent.last().is_none_or(|latest| latest.has_key(call.key()))
    }

    /// As another process does, which gets the key in a form.
    fn rebuild_from_text(&mut self, call: &Call<Value>) -> Call<Value> {
        self.has_only_text = true;
        self.errors.clear();
        self.build_under(call.key().unwrap().as_str().parse().unwrap())
    }

    fn change_store_key(&mut self) {
        let Some(current) = self.store_key.as_ref().filter(|_| !self.has_only_text) else { return };
        let number = self.random.u32(..2);
        current.store(number, Relaxed);
        self.has_changed_store_key |= number != 0;
        if self.has_plain_store_key {
            self.client = self.client.with_credentials(format!("sez_pub_{number}").into()).unwrap();
        }
    }

    fn correct_any(&mut self) -> Call<Value> {
        let (own_key, is_text) = self.new_key();
        let call = self.build_with_new_card(own_key.clone());
        let error = &self.errors[self.random.usize(..self.errors.len())];
        let call = call.correcting(error);
        let seed = self.seed;
        if error.may_have_applied() && !is_text {
            let takes_over = call.key() == error.idempotency_key();
            assert!(takes_over, "seed {seed}: a correction in doubt has a new key");
        }
        if is_text && self.write != Write::Unkeyed && self.is_first_clean_decline(error) {
            assert!(call.key() == Some(&own_key), "seed {seed}: a correction lost its text key");
        }
        call
    }

    /// Whether the first correction has just been built, after one request that did nothing.
    fn is_first_clean_decline(&self, error: &Error) -> bool {
        let state = self.world.state();
        let is_first = self.mark == 2 && state.sent.len() == 1 && self.errors.len() == 1;
        is_first && error.declined() && !state.is_browser && !self.has_restarted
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
        let wait = if self.has_only_text { wait.min(MINUTE) } else { wait };
        let most_skew = if self.restarts { 25 * 60 } else { 3 * 24 * 60 * 60 };
        if self.random.bool() {
            self.world.state().skew = self.random.i64(-most_skew..=most_skew);
        }
        match &self.stored {
            Some(stored) if self.restarts => {
                self.world.state().downtime += wait;
                self.has_restarted = true;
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
