//! The queue between callers and the worker.
//!
//! A caller only waits for a reply, so a future that nobody polls holds no connection or lock.

use std::future::poll_fn;
use std::iter::from_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::Poll;
use std::time::{Duration, SystemTime};

use futures_util::future::{Either, join, select};
use futures_util::{StreamExt, stream};
use shopeazy_core::__private::{BoxFuture, Cause, sleep, timeout};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{Semaphore, oneshot, watch};

use super::batch::{Apart, Batch};
use super::database::{Database, Key, Listed, Query, Row, Table, no_response_within, storage};
use super::job::{Guess, Job, Reply};

/// Operations that may wait at once.
const MOST_QUEUED: usize = 32_768;
/// In one commit, which keeps it short.
const MOST_SHARED: usize = 512;

/// Where the worker runs.
pub(super) trait Host: Send + Sync {
    /// Fails if the worker cannot be reached from here.
    fn check(&self) -> Result<(), Cause>;

    /// Ends after this long, whichever runtime polls it.
    fn timer(&self, time: Duration) -> BoxFuture<'static, ()>;

    /// Runs `task` beside the worker.
    fn spawn(&self, task: BoxFuture<'static, ()>);
}

pub(crate) struct Store {
    messages: UnboundedSender<Message>,
    places: Arc<Semaphore>,
    timeout: Duration,
    pub secret: Arc<str>,
    commits: Arc<AtomicU64>,
    /// How the worker ended, once it has.
    end: watch::Receiver<Option<Result<(), Cause>>>,
    /// `None` where the worker is a task beside its callers.
    pub(super) host: Option<Box<dyn Host>>,
}

enum Message {
    Edit(Job),
    Aside(Aside),
    Close,
}

/// Work that may be slow, and so is kept out of the way of the shared commits.
enum Aside {
    Apart(Key),
    Now(Reply<Option<SystemTime>>),
    List(Table, Query, Reply<Vec<Listed>>),
    DropDeletedData(Reply<()>),
}

impl Store {
    /// Gives the worker too, which must be run to its end. It uses at most this many connections.
    pub(crate) fn new(
        database: impl Database,
        connections: usize,
        timeout: Duration,
    ) -> (Self, impl Future<Output = ()> + Send + 'static) {
        let ((messages, inbox), (ended, end)) = (unbounded_channel(), watch::channel(None));
        let (places, commits) = (Arc::new(Semaphore::new(MOST_QUEUED)), Arc::default());
        let (counter, secret) = (Arc::clone(&commits), database.secret().into());
        let worker = async move {
            let ((aside, asides), apart) = (unbounded_channel(), Apart::default());
            let beside = work_aside(asides, connections.max(2) - 1, &apart, &database, &counter);
            join(share_commits(inbox, aside, &apart, &database, &counter), beside).await;
            ended.send_replace(Some(database.close().await.map_err(Cause::from)));
        };
        (Self { messages, places, timeout, secret, commits, end, host: None }, worker)
    }

    /// Gives `function` the row and the database's time, and commits what it leaves.
    /// After an error, the change may or may not have been made.
    pub(crate) async fn edit<T: Send + Sync + 'static>(
        &self,
        key: Key,
        guess: Guess,
        function: impl FnMut(&mut Option<Row>, Option<SystemTime>) -> T + Send + Sync + 'static,
    ) -> Result<T, Cause> {
        self.ask(|reply| Message::Edit(Job::new(key, guess, function, Some(reply)))).await
    }

    /// The same for a caller that cannot wait, and so never learns whether it was committed.
    pub(crate) fn edit_later(
        &self,
        key: Key,
        function: impl FnMut(&mut Option<Row>, Option<SystemTime>) + Send + Sync + 'static,
    ) {
        if self.host.as_ref().is_none_or(|host| host.check().is_ok()) {
            let _ = self.messages.send(Message::Edit(Job::new(key, Guess::None, function, None)));
        }
    }

    /// The database's time, if it has a clock of its own.
    pub(crate) async fn now(&self) -> Result<Option<SystemTime>, Cause> {
        self.ask(|reply| Message::Aside(Aside::Now(reply))).await
    }

    pub(crate) async fn list(&self, table: Table, query: Query) -> Result<Vec<Listed>, Cause> {
        self.ask(|reply| Message::Aside(Aside::List(table, query, reply))).await
    }

    /// Takes what was deleted out of SQLite's log, unless someone is reading that.
    pub(crate) async fn drop_deleted_data(&self) -> Result<(), Cause> {
        self.ask(|reply| Message::Aside(Aside::DropDeletedData(reply))).await
    }

    /// Runs `task` on the store's own thread. A store in a page has none, and no work for one.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        if let Some(host) = &self.host {
            host.spawn(Box::pin(task));
        }
    }

    /// Waits, whichever runtime polls it.
    pub(crate) async fn pause(&self, time: Duration) {
        match &self.host {
            Some(host) => host.timer(time).await,
            None => sleep(time).await,
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.places.is_closed()
    }

    /// Refuses new work, and waits for what is queued.
    pub(crate) async fn close(&self) -> Result<(), Cause> {
        self.host.iter().try_for_each(|host| host.check())?;
        self.places.close();
        let _ = self.messages.send(Message::Close);
        let mut end = self.end.clone();
        let ended = async { end.wait_for(Option::is_some).await.ok().and_then(|it| it.clone()) };
        self.in_time(ended).await?.unwrap_or_else(|| Err(worker_is_gone()))
    }

    pub(crate) fn commits(&self) -> u64 {
        self.commits.load(Relaxed)
    }

    async fn ask<T>(&self, message: impl FnOnce(Reply<T>) -> Message) -> Result<T, Cause> {
        self.host.iter().try_for_each(|host| host.check())?;
        let place = Arc::clone(&self.places).try_acquire_owned().map_err(|_| {
            match self.places.is_closed() {
                true => storage("the journal has been closed"),
                false => {
                    storage(format!("the journal's queue is full, at {MOST_QUEUED} operations"))
                }
            }
        })?;
        let (to, reply) = oneshot::channel();
        let _ = self.messages.send(message(Reply { to, _place: place }));
        self.in_time(reply).await?.unwrap_or_else(|_| Err(worker_is_gone()))
    }

    /// A database that has gone silent must not hold a checkout for ever.
    async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T, Cause> {
        let done = match &self.host {
            Some(host) => match select(pin!(work), host.timer(self.timeout)).await {
                Either::Left((result, _)) => Some(result),
                Either::Right(_) => None,
            },
            None => timeout(self.timeout, work).await.ok(),
        };
        done.ok_or_else(|| no_response_within(self.timeout))
    }
}

/// What arrives during one commit goes into the next. There is no timer, so a lone write waits for
/// nothing.
async fn share_commits(
    mut inbox: UnboundedReceiver<Message>,
    aside: UnboundedSender<Aside>,
    apart: &Apart,
    database: &impl Database,
    commits: &AtomicU64,
) {
    let mut batch = Batch::default();
    loop {
        let first = match batch.is_empty() {
            true => inbox.recv().await,
            false => None,
        };
        if first.is_none() && batch.is_empty() {
            return;
        }
        let mut is_closing = false;
        for message in first.into_iter().chain(from_fn(|| inbox.try_recv().ok())).take(MOST_SHARED)
        {
            match message {
                Message::Edit(job) => {
                    if let Some(job) = apart.join(job.into()) {
                        batch.add(job);
                    }
                }
                Message::Aside(work) => _ = aside.send(work),
                Message::Close => is_closing = true,
            }
        }
        if is_closing {
            inbox.close();
        }
        for key in batch.run(database, commits).await.into_iter().filter_map(|it| apart.add(it)) {
            let _ = aside.send(Aside::Apart(key));
        }
        // On SQLite nothing above has waited, and the work aside needs its turn.
        yield_once().await;
    }
}

fn work_aside<'a>(
    mut asides: UnboundedReceiver<Aside>,
    at_once: usize,
    apart: &'a Apart,
    database: &'a impl Database,
    commits: &'a AtomicU64,
) -> BoxFuture<'a, ()> {
    let asides = stream::poll_fn(move |context| asides.poll_recv(context));
    Box::pin(asides.for_each_concurrent(at_once, |aside| aside.run(apart, database, commits)))
}

async fn yield_once() {
    let mut has_yielded = false;
    poll_fn(|context| match std::mem::replace(&mut has_yielded, true) {
        true => Poll::Ready(()),
        false => {
            context.waker().wake_by_ref();
            Poll::Pending
        }
    })
    .await;
}

impl Aside {
    async fn run(self, apart: &Apart, database: &impl Database, commits: &AtomicU64) {
        match self {
            Self::Apart(key) => apart.run(&key, database, commits).await,
            Self::Now(reply) => _ = reply.to.send(database.now().await.map_err(Cause::from)),
            Self::DropDeletedData(reply) => {
                let _ = reply.to.send(database.drop_deleted_data().await.map_err(Cause::from));
            }
            Self::List(.., reply) if reply.to.is_closed() => {}
            Self::List(table, query, reply) => {
                let _ = reply.to.send(database.list(table, query).await.map_err(Cause::from));
            }
        }
    }
}

fn worker_is_gone() -> Cause {
    storage("the journal's worker has stopped")
}
