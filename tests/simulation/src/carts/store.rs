//! The world of one history, and the log of its callers.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use shopeazy_journal::__private::Table;
use shopeazy_journal::Event;

use super::lookup::{LookupKind, Lookups};
use crate::database::Database;
use crate::life::Life;
use crate::provider::Provider;
use crate::world::{Fate, HOUR, MINUTE, Machine, SECOND, World};

pub const QUIET: Duration = Duration::from_mins(15);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weather {
    /// Nothing fails, and every tap is with the bad card.
    Calm,
    Stormy,
    /// Every write that was sent is in doubt, and some are sent twice.
    InABrowser,
    /// The server can charge, answer 500 and forget the key. No request is late.
    Forgetful,
    /// The database can lose its last commits. The history keeps to one day and one store key.
    LostCommits,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// With the card of this number, which is sent in `x-mark`.
    Shopper(u32),
    Recovery,
    /// A return page, a webhook, or a person.
    Other,
}

pub struct Caller {
    pub role: Role,
    pub quantity: u8,
    pub began: Duration,
    /// When it returned or was killed.
    pub ended: Option<Duration>,
    pub told: Told,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Told {
    Nothing,
    /// With its payment's place in the ledger.
    Started(usize),
    Processing,
    Paid,
    Declined,
    Unpaid,
    Pending,
    /// As an outcome, and not as an event.
    UnderReview,
    Error,
    NotPaid,
    NeedsReview,
}

#[derive(Clone)]
pub struct StartedPayment {
    pub id: String,
    pub order: usize,
}

/// What the app and its people have done.
#[derive(Default)]
pub struct Records {
    /// The orders that it was told are paid, as `Paid` or as `PaidTwice`, and has acknowledged.
    pub shipped: Vec<usize>,
    pub refunded: Vec<usize>,
    /// The paid orders of a cart that a person has found to be paid twice.
    pub seen_by_a_person: Vec<usize>,
    pub started: Vec<StartedPayment>,
    /// The orders that it has tried to abandon, and when.
    pub abandoned: Vec<(usize, Duration)>,
    /// When a person set out to mark the cart as not paid.
    pub marked_not_paid: Vec<Duration>,
    /// When it set out to erase or prune the cart.
    pub erased: Vec<Duration>,
    /// The orders whose webhook it has answered with a 200, and when that came.
    pub webhooks: Vec<(usize, Duration)>,
    /// Events that it has acknowledged, and may acknowledge again.
    pub handled: Vec<Event>,
}

pub struct Store {
    pub seed: u64,
    random: RefCell<Rng>,
    pub weather: Weather,
    pub open_for: Duration,
    pub world: World,
    pub database: Database,
    pub lookups: Arc<Mutex<Lookups>>,
    pub callers: RefCell<Vec<Caller>>,
    pub store_key: Cell<u32>,
    pub records: RefCell<Records>,
}

impl Store {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let weather = match random.u8(..16) {
            0 => Weather::Calm,
            1 | 2 => Weather::InABrowser,
            3 => Weather::Forgetful,
            4..=6 => Weather::LostCommits,
            _ => Weather::Stormy,
        };
        let mut luck = random.fork();
        let world = World::new(std::iter::repeat_with(move || fate(&mut luck, weather)));
        {
            let mut state = world.state();
            let is_forgetful = weather == Weather::Forgetful;
            state.work = SECOND * u32::from(random.bool() && !is_forgetful);
            state.is_browser = weather == Weather::InABrowser;
            let (uses_pages, fails_declined_orders) =
                (random.bool() && !is_forgetful, random.bool());
            let debits_at_once = uses_pages && random.u8(..8) == 0;
            state.server.provider = Some(Provider {
                uses_pages,
                fails_declined_orders,
                debits_at_once,
                ..Provider::default()
            });
        }
        let clock = random.bool().then(|| Machine(world.clone(), 0));
        let database = Database::new(Table::Carts, random.fork(), clock);
        database.table().luck.take_if(|_| weather == Weather::Calm);
        let luck = (weather != Weather::Calm).then(|| random.fork());
        // Only a lookup that sees at once can save a server that forgets its keys.
        let kind = match random.u8(..10) {
            _ if matches!(weather, Weather::Calm | Weather::Forgetful) => LookupKind::UpToDate,
            0 | 1 => LookupKind::NeedsResponse,
            2 => LookupKind::Lagging(random.choice([5 * SECOND, 5 * MINUTE]).unwrap()),
            _ => LookupKind::UpToDate,
        };
        let lookups = Arc::new(Mutex::new(Lookups { kind, luck, ..Lookups::default() }));
        let open_for = random.choice([30 * MINUTE, 24 * HOUR]).unwrap();
        let (callers, store_key, records) = Default::default();
        Self {
            seed,
            random: random.into(),
            weather,
            open_for,
            world,
            database,
            lookups,
            callers,
            store_key,
            records,
        }
    }

    /// Gives `read` the provider and the time.
    pub fn provider<T>(&self, read: impl FnOnce(&mut Provider, Duration) -> T) -> T {
        let mut state = self.world.state();
        let now = state.now();
        read(state.server.provider.as_mut().unwrap(), now)
    }

    pub fn lookup_kind(&self) -> LookupKind {
        self.lookups.lock().unwrap().kind
    }

    pub fn lookup_lags(&self) -> bool {
        matches!(self.lookup_kind(), LookupKind::Lagging(_))
    }

    pub fn has_lost_commits(&self) -> bool {
        !self.database.table().losses.is_empty()
    }

    /// Nothing fails from now on, but for what a script asks for.
    pub fn stop_the_faults(&self) {
        self.world.state().fates = Box::new(std::iter::empty());
        self.world.state().work = Duration::ZERO;
        self.database.table().luck = None;
        let mut lookups = self.lookups.lock().unwrap();
        (lookups.luck, lookups.are_down) = (None, false);
        lookups.script.clear();
    }

    /// 0 is declined, and 1 only the first time.
    pub fn any_card(&self) -> u32 {
        self.choose([0, 0, 0, 1, 1, 2, 3])
    }

    pub fn any_life(&self) -> Life {
        Life::random(&mut self.random.borrow_mut())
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
impl Drop for Store {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        let kind = self.lookups.lock().map(|lookups| lookups.kind).unwrap_or_default();
        println!(
            "{:?}, with pages open for {:?}, and a lookup that is {kind:?}",
            self.weather, self.open_for
        );
        let mut lines = self.world.state().timeline();
        for (number, Caller { role, began, ended, told, .. }) in
            self.callers.borrow().iter().enumerate()
        {
            lines.push((*began, format!("caller {number} begins, as {role:?}")));
            lines.extend(ended.map(|at| (at, format!("caller {number} ends, told {told:?}"))));
        }
        self.provider(|provider, _| {
            lines.extend(
                provider.money.iter().map(|it| (it.at, format!("MONEY for order {}", it.order))),
            );
            for hold in &provider.holds {
                lines.push((hold.began, format!("a HOLD begins for order {}", hold.order)));
                lines.extend(
                    hold.ended.map(|at| (at, format!("the hold of order {} ends", hold.order))),
                );
            }
            let failed = provider.pages.iter().filter_map(|it| Some((it.failed_at?, it.order)));
            lines
                .extend(failed.map(|(at, order)| (at, format!("the page of order {order} fails"))));
        });
        let records = self.records.borrow();
        lines.extend(
            records
                .abandoned
                .iter()
                .map(|(order, at)| (*at, format!("order {order} is abandoned"))),
        );
        lines.extend(
            records.marked_not_paid.iter().map(|at| (*at, "a person marks it not paid".into())),
        );
        lines.extend(
            records
                .webhooks
                .iter()
                .map(|(order, at)| (*at, format!("a webhook names order {order}"))),
        );
        lines.extend(records.erased.iter().map(|at| (*at, "it is to be erased".into())));
        self.database.table().print(lines);
    }
}

/// A gateway's refusal can look like the API's own.
fn fate(luck: &mut Rng, weather: Weather) -> Fate {
    let is_forgetful = weather == Weather::Forgetful;
    match (luck.u8(..20), Fate::random(luck)) {
        _ if weather == Weather::Calm => Fate::Delivered,
        (0, _) => Fate::Refused(luck.choice([403, 404]).unwrap(), "<html>"),
        (1, _) => Fate::Refused(luck.choice([404, 409]).unwrap(), r#"{"error":{"code":"stray"}}"#),
        (2..=5, _) | (_, Fate::Late(_) | Fate::Slow(_)) if is_forgetful => Fate::Forgotten,
        (2..=11, _) => Fate::Delivered,
        (_, fate) => fate,
    }
}
