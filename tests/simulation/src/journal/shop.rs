//! The world of one history, and the log of its callers.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use fastrand::Rng;
use futures_util::TryFutureExt;
use shopeazy_journal::__private::Table;
use shopeazy_journal::Journal;
use storefront_client::{Client, Credentials, RetryPolicy, Token};

use crate::database::Database;
use crate::life::Life;
use crate::server::{BAD_CARD, SOFT_CARD, Sent};
use crate::world::{Fate, HOUR, Machine, SECOND, World};

/// Its number is sent in `x-mark`.
#[derive(Clone, Copy, PartialEq)]
pub struct Card(pub u32);

impl Card {
    pub const BAD: Self = Self(0);
    pub const SOFT: Self = Self(1);
    pub const GOOD: Self = Self(2);
    pub const OTHER_BAD: Self = Self(8);
    /// One that no process has tried.
    pub const SPARE: Self = Self(9);

    pub fn text(self) -> String {
        match self {
            Self::BAD => BAD_CARD.into(),
            Self::OTHER_BAD => format!("another {BAD_CARD}"),
            Self::SOFT => SOFT_CARD.into(),
            Self(number) => format!("card {number}"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Weather {
    /// Nothing fails, and every tap is with a bad card.
    Calm,
    /// A gateway declines what the server never saw, and there is a soft card.
    StrayDeclines,
    /// A proxy copies requests.
    Copies,
}

/// One call of `once`, `latest` or `finish`, in a process of its own.
pub struct Caller {
    /// `None` for `finish`.
    pub card: Option<Card>,
    pub has_wrong_header: bool,
    pub began: Duration,
    pub max_elapsed: Duration,
    /// When it returned or was killed.
    pub ended: Duration,
    pub showed_a_decline: bool,
}

/// The caller that forgets and prunes. Each of its commits lets the name write again.
pub const HOUSEKEEPER: usize = usize::MAX;

pub struct Process<'a> {
    shop: &'a Shop,
    pub number: usize,
    pub journal: Journal,
    pub client: Client,
    pub policy: RetryPolicy,
}

pub struct Shop {
    pub seed: u64,
    random: RefCell<Rng>,
    pub weather: Weather,
    pub uploads: bool,
    pub world: World,
    pub database: Database,
    pub callers: RefCell<Vec<Caller>>,
    credentials: Credentials,
    store_key: Arc<AtomicU32>,
}

impl Shop {
    pub fn new(seed: u64) -> Self {
        use Weather::*;
        let mut random = Rng::with_seed(seed);
        let weather = random
            .choice(
                [Calm, Copies, Copies].into_iter().chain([StrayDeclines; 9]).collect::<Vec<_>>(),
            )
            .unwrap();
        let (uploads, mut luck) = (random.u8(..8) == 0 && !is_of_latest(seed), random.fork());
        let world = World::new(std::iter::repeat_with(move || fate(&mut luck, weather, uploads)));
        world.state().work = SECOND * random.u32(..2);
        let database = Database::new(
            Table::Entries,
            random.fork(),
            random.bool().then(|| Machine(world.clone(), 0)),
        );
        database.table().luck.take_if(|_| weather == Calm);

        let store_key = Arc::<AtomicU32>::default();
        let current = Arc::clone(&store_key);
        let fetch = move || {
            std::future::ready(Ok::<_, String>(format!("sez_pub_{}", current.load(Relaxed))))
        };
        let credentials = match random.bool() {
            true => Credentials::from_fn("the store", fetch),
            false => Credentials::cached("the store", move || {
                fetch().map_ok(|key| Token::new(key).expires_in(SECOND))
            }),
        };
        let (random, callers) = (random.into(), RefCell::default());
        Self { seed, random, weather, uploads, world, database, callers, credentials, store_key }
    }

    /// Where the database has a clock, the machines' own may be far from it.
    pub fn process(&self, card: Option<Card>) -> Process<'_> {
        let hours_off = if self.database.has_clock() { self.choose([0, 0, 2, -2, -72]) } else { 0 };
        let machine = Machine(self.world.clone(), hours_off * 3600);
        let is_hurried = self.weather != Weather::Calm && self.choose(0..4) == 0;
        let (began, max_elapsed) = (self.now(), SECOND * if is_hurried { 2 } else { 120 });
        let mut callers = self.callers.borrow_mut();
        callers.push(Caller {
            card,
            has_wrong_header: false,
            began,
            max_elapsed,
            ended: began,
            showed_a_decline: false,
        });
        let number = callers.len() - 1;
        let policy =
            RetryPolicy::default().max_attempts(self.choose([1, 1, 2, 8])).max_elapsed(max_elapsed);
        Process {
            shop: self,
            number,
            client: machine
                .build(Client::builder(self.credentials.clone()).app_name(number.to_string())),
            journal: self.database.journal(number, machine),
            policy: policy.__without_jitter(),
        }
    }

    pub fn housekeeper(&self) -> Journal {
        self.database.journal(HOUSEKEEPER, Machine(self.world.clone(), 0))
    }

    pub fn any_card(&self) -> Card {
        Card(self.choose([0, 0, 1, 1, 2, 3, 4]))
    }

    pub fn any_life(&self) -> Life {
        Life::random(&mut self.random.borrow_mut())
    }

    /// The entry's key.
    pub fn key(&self) -> Option<String> {
        let row = self.database.table().row.clone()?;
        Some(row.details.split_once(r#""action":{"key":""#)?.1.split('"').next()?.to_owned())
    }

    /// By the true time, and with room for wrong clocks.
    pub fn key_surely_lives(&self, key: &str) -> bool {
        let state = self.world.state();
        let made = self
            .database
            .table()
            .commits
            .iter()
            .find(|it| it.after.as_ref().is_some_and(|row| row.details.contains(key)))
            .map(|commit| commit.issued);
        made.is_some_and(|at| state.now() - at < 22 * HOUR)
    }

    pub fn use_store_key(&self, number: u32) {
        self.store_key.store(number, Relaxed);
    }

    pub fn choose<T>(
        &self,
        choices: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    ) -> T {
        self.random.borrow_mut().choice(choices).unwrap()
    }

    pub fn now(&self) -> Duration {
        self.world.state().now()
    }

    #[track_caller]
    pub fn ensure(&self, holds: bool, otherwise: &str) {
        assert!(holds, "seed {}: {otherwise}", self.seed);
    }
}

/// A history that has failed tells what happened in it.
impl Drop for Shop {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        let mut lines = self.world.state().timeline();
        for (number, Caller { card, began, ended, .. }) in self.callers.borrow().iter().enumerate()
        {
            lines
                .push((*began, format!("caller {number} begins, with {:?}", card.map(Card::text))));
            lines.push((*ended, format!("caller {number} ends")));
        }
        self.database.table().print(lines);
    }
}

impl Process<'_> {
    pub async fn lives<T>(&self, life: Life, work: impl Future<Output = T>) -> Option<T> {
        life.of(&self.shop.database, self.number, work).await
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.shop.callers.borrow_mut()[self.number].ended = self.shop.now();
        }
    }
}

pub fn is_of_latest(seed: u64) -> bool {
    seed % 4 == 3
}

pub const MENTION: &str = r#"{"error":{"message":"not idempotency_key_reused"}}"#;

fn fate(luck: &mut Rng, weather: Weather, uploads: bool) -> Fate {
    let strays =
        [(403, "{}"), (407, "{}"), (421, "{}"), (425, "{}"), (404, "<html>"), (409, MENTION)];
    match (luck.u8(..20), Fate::random(luck)) {
        _ if weather == Weather::Calm => Fate::Delivered,
        (0 | 1, _) => {
            luck.choice(strays).map(|(status, body)| Fate::Refused(status, body)).unwrap()
        }
        (2, _) => Fate::Garbled(409, MENTION),
        // An upload is a raw call, for which an empty body is a whole response.
        (3, _) if !uploads => Fate::Refused(200, luck.choice(["", r#""blocked""#]).unwrap()),
        (4..=6, _) => Fate::Delivered,
        (7, _) | (_, Fate::Refused(400 | 422, _)) if weather == Weather::Copies => Fate::Copied,
        (_, fate) => fate,
    }
}

pub fn has_key(sent: &Sent, key: &str) -> bool {
    sent.key.as_ref().is_some_and(|its| its == key)
}
