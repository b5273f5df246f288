//! Random histories of one name in a journal, which several processes share and die in.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use fastrand::Rng;
use futures_util::TryFutureExt;
use serde_json::json;
use shopeazy_journal::Journal;
use storefront_client::{
    Client, Credentials, Error, Method, Multipart, RetryPolicy, Token, new_idempotency_key,
};
use tokio::time::{sleep, timeout};

use crate::database::{Database, Housekeeper};
use crate::seeds::{self, Tally};
use crate::server::{BAD_CARD, Sent};
use crate::world::{HOUR, MINUTE, SECOND, World};

pub const NAME: &str = "cart-17/pay";
const ROUNDS: usize = 4;
const MILLISECOND: Duration = Duration::from_millis(1);
/// By then a `once` has made its first commit, and a commit has reached every process.
const SETTLING: Duration = Duration::from_millis(100);
const FINISHER: &str = "finisher";
/// Cards are numbered, and the first is declined.
const CARDS: u32 = 4;

#[test]
fn histories_of_processes_that_share_a_journal_write_a_name_once() {
    seeds::run(async |seed| Shop::new(seed).live().await);
}

struct Shop {
    seed: u64,
    random: RefCell<Rng>,
    world: World,
    database: Database,
    journal: Journal,
    housekeeper: Journal,
    client: Client,
    /// The same, under an app name by which the requests of `finish` can be told.
    finisher: Client,
    store_key: Arc<AtomicU32>,
    uploads: bool,
    /// Each card that `once` was called with, and when.
    asked: RefCell<Vec<(u32, Duration)>>,
    /// When each call that showed a decline began and returned.
    declines: RefCell<Vec<(Duration, Duration)>>,
}

impl Shop {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let (world, database) = (World::random(random.fork()), Database::new(random.fork()));
        let store_key = Arc::<AtomicU32>::default();
        let current = Arc::clone(&store_key);
        let fetch = move || {
            std::future::ready(Ok::<_, String>(format!("sez_pub_{}", current.load(Relaxed))))
        };
        let builder = Client::builder(match random.bool() {
            true => Credentials::from_fn("the store", fetch),
            false => Credentials::cached("the store", move || {
                fetch().map_ok(|key| Token::new(key).expires_in(SECOND))
            }),
        });
        Self {
            seed,
            journal: Journal::__open_in(database.clone(), world.clone()),
            housekeeper: Journal::__open_in(Housekeeper(database.clone()), world.clone()),
            client: world.build(builder.clone()),
            finisher: world.build(builder.app_name(FINISHER)),
            uploads: random.u8(..8) == 0,
            random: random.into(),
            world,
            database,
            store_key,
            asked: RefCell::default(),
            declines: RefCell::default(),
        }
    }

    async fn live(self) -> Tally {
        for _ in 0..ROUNDS {
            tokio::join!(self.process(), self.process(), self.process());
            sleep(MINUTE * self.choose([0, 0, 0, 0, 10, 12 * 60, 23 * 60 - 1, 25 * 60])).await;
            self.world.state().skew = self.choose([0, 0, -25 * 60, 25 * 60]);
        }
        sleep(10 * MINUTE).await;
        self.keep_trying_a_good_card().await;
        self.judge()
    }

    /// Starts at a random moment, does one thing, and may be killed at any millisecond of it.
    async fn process(&self) {
        sleep(MILLISECOND * self.choose([0, 0, 1, 5, 200, 400, 5_000, 100_000])).await;
        let life = match self.choose([true, false, false]) {
            true => MILLISECOND * self.random.borrow_mut().u32(..30),
            false => self.choose([SECOND, HOUR, HOUR]),
        };
        let work = async {
            match self.choose(0..16) {
                0..=2 => self.finish().await,
                3 => drop(self.housekeeper.forget(NAME).await),
                4 => drop(self.housekeeper.prune(24 * HOUR).await),
                5 => self.store_key.store(self.choose([0, 0, 1]), Relaxed),
                6 => self.world.state().skew = self.choose([-25 * 60, 25 * 60]),
                7..=9 => drop(self.once(0).await),
                _ => drop(self.once(self.choose(1..CARDS)).await),
            }
        };
        let ended = timeout(life, work).await;
        assert!(ended.is_ok() || life < HOUR, "seed {}: a call did not end", self.seed);
    }

    async fn once(&self, card: u32) -> Result<(), Error> {
        let (seed, began) = (self.seed, self.now());
        let text = if card == 0 { BAD_CARD.to_owned() } else { format!("card {card}") };
        let call = self.client.write(Method::POST, "/pay", new_idempotency_key());
        let call = match self.uploads {
            true => call.multipart(Multipart::new().text("card", text)),
            false => call.json(&json!({ "card": text })),
        };
        let call = call.header("x-mark", card.to_string()).retry(&self.policy());
        let (own_key, before) =
            (call.key().unwrap().to_string(), self.database.table().keys.clone());
        self.asked.borrow_mut().push((card, began));

        let result = self.journal.once(NAME, call).await;
        let (state, epoch) = (self.world.state(), self.database.table().epoch);
        match &result {
            Ok(response) => {
                let key = response.idempotency_key().unwrap().as_str();
                let is_it = |write: &Sent| write.mark == card && has_key(write, key);
                assert!(
                    state.server.ledger.iter().any(is_it),
                    "seed {seed}: a success was not written"
                );
            }
            Err(error) if !error.may_have_applied() => {
                let held = before.iter().filter(|(_, its_epoch)| *its_epoch == epoch);
                for key in held.map(|(key, _)| key).chain([&own_key]) {
                    let wrote = state.written_or_on_the_way().any(|write| has_key(write, key));
                    assert!(!wrote, "seed {seed}: doubt was lost: {error}");
                }
            }
            Err(_) => {}
        }
        drop(state);
        result.map(drop).inspect_err(|error| self.note_decline(error, began))
    }

    async fn finish(&self) {
        for entry in self.journal.unfinished().await.unwrap_or_default() {
            let began = self.now();
            if let Err(error) =
                self.journal.finish(&self.finisher, entry.name(), &self.policy()).await
            {
                self.note_decline(&error, began);
            }
        }
    }

    /// Once the faults have stopped.
    async fn keep_trying_a_good_card(&self) {
        self.world.state().fates = Box::new(std::iter::empty());
        self.database.table().luck = None;
        let has_entry = self.database.table().row.is_some();
        if self.uploads || has_entry && !self.database.table().key_surely_lives() {
            return;
        }
        for store_key in [0, 1] {
            self.store_key.store(store_key, Relaxed);
            // By then a cached one has expired.
            sleep(SECOND).await;
            let _ = self.once(1).await;
        }
        let epoch = self.database.table().epoch;
        assert!(self.writes_in(epoch) > 0, "seed {}: a good card never paid", self.seed);
    }

    fn judge(&self) -> Tally {
        let (seed, epochs) = (self.seed, self.database.table().epoch);
        for epoch in 0..=epochs {
            assert!(self.writes_in(epoch) <= 1, "seed {seed}: a name was written twice");
        }
        let (state, table) = (self.world.state(), self.database.table());
        assert!(!table.forgot_a_live_key, "seed {seed}: a live key was forgotten");
        for sent in &state.sent {
            let is_recorded = table.keys.iter().any(|(key, _)| has_key(sent, key));
            assert!(is_recorded, "seed {seed}: a request was not recorded");
            if !sent.user_agent.as_ref().unwrap().as_bytes().starts_with(FINISHER.as_bytes()) {
                continue;
            }
            let asked = self.asked.borrow();
            let asked = asked.iter().filter(|(card, at)| *card == sent.mark && *at <= sent.at);
            let last_asked = asked.map(|(_, at)| *at).max().unwrap();
            let stops_it = |(began, returned): &(Duration, Duration)| {
                let lifted =
                    state.server.key_reused_at.iter().any(|at| (*began..=sent.at).contains(at));
                last_asked + SETTLING < *returned && *returned + SETTLING < sent.at && !lifted
            };
            assert!(
                !self.declines.borrow().iter().any(stops_it),
                "seed {seed}: finish defied a decline"
            );
        }
        Tally { attempts: state.sent.len(), writes: state.server.ledger.len() }
    }

    fn note_decline(&self, error: &Error, began: Duration) {
        if error.refused() && !matches!(error.http_status().map(u16::from), Some(401 | 403 | 408)) {
            self.declines.borrow_mut().push((began, self.now()));
        }
    }

    fn writes_in(&self, epoch: u32) -> usize {
        let (state, table) = (self.world.state(), self.database.table());
        let is_in_it =
            |write: &&Sent| table.keys.iter().any(|(k, e)| *e == epoch && has_key(write, k));
        state.server.ledger.iter().filter(is_in_it).count()
    }

    fn policy(&self) -> RetryPolicy {
        RetryPolicy::default().max_attempts(self.choose([1, 1, 2, 8])).__without_jitter()
    }

    fn choose<T>(&self, choices: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> T {
        self.random.borrow_mut().choice(choices).unwrap()
    }

    fn now(&self) -> Duration {
        self.world.state().now()
    }
}

fn has_key(sent: &Sent, key: &str) -> bool {
    sent.key.as_ref().is_some_and(|its| its == key)
}
