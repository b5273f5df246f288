//! The runtime behind blocking calls. It keeps their connections alive between calls.

use std::iter::successors;
use std::sync::OnceLock;
use std::{panic, process, thread};

use tokio::runtime::{Builder, Handle, Runtime};
use tracing::Instrument;
use tracing::instrument::WithSubscriber;

use crate::cause::{Cause, ErrorKind};

static BACKGROUND: OnceLock<Box<Background>> = OnceLock::new();

/// One thread, started by the process's first blocking call.
#[derive(Debug)]
pub struct Background {
    runtime: Runtime,
    process: u32,
    /// A forked child has none of its parent's threads and shares its sockets, so it starts its own.
    of_child: OnceLock<Box<Self>>,
}

impl Background {
    /// Fails, with the reason in words, only if the system has no file descriptor left for it.
    pub fn get() -> Result<&'static Self, String> {
        let last = Self::generations().last();
        if let Some(running) = last.filter(|it| it.process == process::id()) {
            return Ok(running);
        }
        let mut builder = Builder::new_multi_thread();
        let built = builder.worker_threads(1).thread_name("shopeazy").enable_all().build();
        let mut new = Some(built.map_err(|error| {
            format!("the runtime for blocking calls could not start ({error})")
        })?);
        let running = last.map_or(&BACKGROUND, |parents| &parents.of_child).get_or_init(|| {
            let runtime = new.take().expect("it is taken once");
            Box::new(Self { runtime, process: process::id(), of_child: OnceLock::new() })
        });
        // Another thread was first. Simply dropping the spare would panic inside a runtime.
        if let Some(spare) = new {
            spare.shutdown_background();
        }
        Ok(running)
    }

    /// The runtimes of this process's ancestors, and then its own if it has one.
    pub(super) fn generations() -> impl Iterator<Item = &'static Self> {
        successors(BACKGROUND.get(), |it| it.of_child.get()).map(|it| &**it)
    }

    /// The runtime for a call, which may be tried again if this fails.
    pub(crate) fn for_call() -> Result<&'static Self, Cause> {
        Self::get().map_err(|why| Cause::temporary(ErrorKind::Connect, why))
    }

    /// Blocks this thread until `future` is done, wherever it is called from.
    pub fn block_on<T: Send>(&self, future: impl Future<Output = T> + Send) -> T {
        if Handle::try_current().is_err() {
            return self.runtime.block_on(future);
        }
        // Tokio lets no thread be in two runtimes, so another thread does the waiting.
        let future = future.in_current_span().with_current_subscriber();
        let on_another_thread = || {
            let outcome =
                thread::scope(|scope| scope.spawn(|| self.runtime.block_on(future)).join());
            outcome.unwrap_or_else(|panic| panic::resume_unwind(panic))
        };
        if Self::is_current() {
            // A token function has made a blocking call, and must not hold up our one thread.
            return tokio::task::block_in_place(on_another_thread);
        }
        on_another_thread()
    }

    pub(super) fn is_current() -> bool {
        Self::generations().last().is_some_and(|background| {
            Handle::try_current()
                .is_ok_and(|current| current.id() == background.runtime.handle().id())
        })
    }
}
