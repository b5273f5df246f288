//! The task that lists what is due, again and again, and starts the work on it.

use std::collections::{HashMap, HashSet};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{Either, select};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use shopeazy_core::__private::{BoxFuture, Cause, Instant, sleep};
use tokio::sync::Mutex;
use tokio::sync::mpsc::Sender;

use super::due_cart::DueCart;
use super::lanes::{Lane, Lanes, Worked};
use super::task::will_try_again;
use crate::cart::record::Label;
use crate::clock::Clock;
use crate::format::MINUTE;
use crate::store::Listed;

/// The limits of the time between two lists, which is a quarter of the quiet period.
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// The carts that may wait in one lane. The rest of a backlog waits in the database.
const MOST_IN_A_LANE: usize = 4096;
/// In seconds.
const LONGEST_BACKOFF: u64 = 5 * MINUTE;

pub(super) struct Scanner {
    lanes: Arc<Lanes>,
    with_events: Sender<Box<DueCart>>,
    /// One cart of each store at a time waits for room in that channel, so the stores take turns.
    turns: HashMap<String, Arc<Mutex<()>>>,
    /// Each gives its job, and whether the cart was stuck.
    running: FuturesUnordered<BoxFuture<'static, (Job, bool)>>,
    /// The names of the carts in each lane of each store.
    in_lanes: HashMap<(String, Lane), HashSet<String>>,
    /// They are kept in memory, since another replica may have the client that this one lacks.
    backoffs: HashMap<Job, Backoff>,
    /// The journal's time at the latest list.
    now: u64,
}

/// A cart as it was listed, in one lane. A cart that has changed since is another job.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Job {
    row: Listed,
    lane: Lane,
}

struct Backoff {
    pause: u64,
    until: u64,
    last_listed: u64,
}

impl Scanner {
    pub(super) fn new(lanes: Arc<Lanes>, with_events: Sender<Box<DueCart>>) -> Self {
        let (turns, running, in_lanes, backoffs) = Default::default();
        Self { lanes, with_events, turns, running, in_lanes, backoffs, now: 0 }
    }

    /// It never ends.
    pub(super) async fn run(mut self) {
        let payments = &self.lanes.payments;
        let usual_pause = match payments.journal.clock {
            Clock::Machine(_) => Duration::from_secs(payments.timing.quiet) / 4,
            Clock::Given(_) => SHORTEST_PAUSE,
        };
        let usual_pause = usual_pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        loop {
            let began = Instant::now();
            if let Err(cause) = self.start_what_is_due().await {
                will_try_again(&cause);
            }
            // Listing a huge backlog must leave most of the time to the shop.
            let pause = usual_pause.max(4 * began.elapsed()).min(4 * LONGEST_PAUSE);
            self.tend_jobs_for(pause).await;
        }
    }

    async fn start_what_is_due(&mut self) -> Result<(), Cause> {
        let lanes = Arc::clone(&self.lanes);
        let (mut due, now) = lanes.due().await?;
        self.now = now;
        while let Some(page) = due.next_page().await? {
            for row in page {
                for lane in Lane::all_for(&row) {
                    self.start(Job { row: row.clone(), lane: *lane });
                }
            }
        }
        self.backoffs.retain(|_, backoff| backoff.last_listed == now);
        Ok(())
    }

    fn start(&mut self, job: Job) {
        if let Some(backoff) = self.backoffs.get_mut(&job) {
            backoff.last_listed = self.now;
            if self.now < backoff.until {
                return;
            }
        }
        let in_lane = self.names_in_lane_of(&job);
        if in_lane.len() >= MOST_IN_A_LANE || !in_lane.insert(job.row.name.clone()) {
            return;
        }
        let (work, with_events) = (self.lanes.start(&job.row, job.lane), self.with_events.clone());
        let store = Label::read(&job.row.label).store.to_owned();
        let turn = Arc::clone(self.turns.entry(store).or_default());
        let hand_over = async move {
            let is_stuck = match (work.await, job.lane) {
                (Worked::Stuck, _) => true,
                (Worked::LookedUp, _) => false,
                (Worked::HasEvents(cart), Lane::Events) => {
                    let _turn = turn.lock().await;
                    with_events.send(cart).await.is_err()
                }
                // A slow handler must hold up no lookup. The next list has this cart again.
                (Worked::HasEvents(cart), Lane::Lookups) => with_events.try_send(cart).is_err(),
            };
            (job, is_stuck)
        };
        self.running.push(hand_over.boxed());
    }

    async fn tend_jobs_for(&mut self, time: Duration) {
        let mut pause = pin!(sleep(time));
        loop {
            match select(&mut pause, self.running.next()).await {
                Either::Left(_) => return,
                Either::Right((Some((job, is_stuck)), _)) => self.end(job, is_stuck),
                Either::Right((None, _)) => return pause.await,
            }
        }
    }

    fn end(&mut self, job: Job, is_stuck: bool) {
        self.names_in_lane_of(&job).remove(&job.row.name);
        if is_stuck {
            let first = self.lanes.payments.timing.shortest_pause();
            let pause =
                self.backoffs.get(&job).map_or(first, |it| LONGEST_BACKOFF.min(2 * it.pause));
            self.backoffs
                .insert(job, Backoff { pause, until: self.now + pause, last_listed: self.now });
        }
    }

    fn names_in_lane_of(&mut self, job: &Job) -> &mut HashSet<String> {
        let store = Label::read(&job.row.label).store.to_owned();
        self.in_lanes.entry((store, job.lane)).or_default()
    }
}
