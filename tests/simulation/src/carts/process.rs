//! One process of the app, which does one thing.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::maybe_done;
use shopeazy_core::__private::BoxFuture;
use shopeazy_journal::{Checkout, Journal, Payments};
use storefront_client::{Client, RetryPolicy};
use tokio::time::timeout;

use super::lookup::look_up;
use super::store::{Caller, Role, Store, Told, Weather};
use crate::database::NAME;
use crate::life::Life;
use crate::world::{Machine, SECOND};

pub struct Process<'a> {
    store: &'a Store,
    pub number: usize,
    pub journal: Journal,
    pub payments: Payments,
    pub client: Client,
    pub policy: RetryPolicy,
    /// The task that `pay` has started. The process polls it, so a kill or a pause befalls both.
    task: Arc<Mutex<Option<BoxFuture<'static, ()>>>>,
}

impl Store {
    /// Where the database has a clock, the machines' own may be far from it.
    pub fn process(&self, role: Role) -> Process<'_> {
        let hours_off = if self.database.has_clock() { self.choose([0, 0, 2, -2]) } else { 0 };
        let machine = Machine(self.world.clone(), hours_off * 3600);
        let number = self.callers.borrow().len();
        let caller =
            Caller { role, quantity: 0, began: self.now(), ended: None, told: Told::Nothing };
        self.callers.borrow_mut().push(caller);

        let policy = RetryPolicy::default().max_attempts(self.choose([1, 1, 2, 6]));
        let seconds = if self.weather == Weather::Calm { 120 } else { self.choose([2, 120, 120]) };
        let builder = Client::builder(format!("sez_pub_{}", self.store_key.get()));
        let task = Arc::new(Mutex::new(None));
        let started = Arc::clone(&task);
        let journal = self.database.journal(number, machine.clone());
        let journal = journal.__spawning_by(move |task| *started.lock().unwrap() = Some(task));
        let (world, lookups) = (self.world.clone(), Arc::clone(&self.lookups));
        let look_up = move |lookup| look_up(world.clone(), Arc::clone(&lookups), lookup);
        Process {
            store: self,
            number,
            client: machine.build(builder.app_name(number.to_string())),
            payments: journal.payments(look_up).open_for(self.open_for),
            journal,
            policy: policy.max_elapsed(SECOND * seconds).__without_jitter(),
            task,
        }
    }
}

impl Process<'_> {
    pub fn checkout(&self) -> Checkout {
        self.payments.checkout(&self.client, NAME).retry(&self.policy)
    }

    pub fn is_told(&self, told: Told) {
        self.store.callers.borrow_mut()[self.number].told = told;
    }

    pub fn told(&self) -> Told {
        self.store.callers.borrow()[self.number].told
    }

    pub fn began(&self) -> Duration {
        self.store.callers.borrow()[self.number].began
    }

    /// `None` if `work` was cut short. If it is only dropped, its task goes on to the end.
    pub async fn lives<T>(&self, life: Life, work: impl Future<Output = T>) -> Option<T> {
        let (life, work) = match life {
            Life::Dropped(after) => {
                (Life::Whole, timeout(after, work).map(Result::ok).left_future())
            }
            _ => (life, work.map(Some).right_future()),
        };
        life.of(&self.store.database, self.number, self.with_its_task(work)).await.flatten()
    }

    async fn with_its_task<T>(&self, work: impl Future<Output = T>) -> T {
        let (mut work, mut task) = (pin!(maybe_done(work)), None);
        poll_fn(|context| {
            let has_returned = work.as_mut().poll(context).is_ready();
            task = task.take().or_else(|| self.task.lock().unwrap().take());
            task.take_if(|task| task.as_mut().poll(context).is_ready());
            if has_returned && task.is_none() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        work.take_output().unwrap()
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.store.callers.borrow_mut()[self.number].ended = Some(self.store.now());
        }
    }
}
