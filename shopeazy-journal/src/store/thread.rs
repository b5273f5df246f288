//! The journal's own runtime, so that any runtime, or none, may call it.

use std::process;
use std::time::Duration;

use shopeazy_core::__private::{BoxFuture, Cause};
use tokio::runtime::{Builder, Handle, Runtime};

use super::database::storage;
use super::queue::Host;

pub(super) struct Thread {
    pub handle: Handle,
    /// Until it is dropped.
    runtime: Option<Runtime>,
    process: u32,
}

impl Thread {
    pub(super) fn start() -> Result<Self, Cause> {
        let mut builder = Builder::new_multi_thread();
        let built = builder.worker_threads(1).thread_name("shopeazy-journal").enable_all().build();
        let runtime = built.map_err(|error| {
            storage(format!("the journal's thread could not start ({error})")).with_source(error)
        })?;
        Ok(Self {
            handle: runtime.handle().clone(),
            runtime: Some(runtime),
            process: process::id(),
        })
    }
}

impl Host for Thread {
    fn check(&self) -> Result<(), Cause> {
        match self.process == process::id() {
            true => Ok(()),
            false => Err(storage("the process has forked, so open the journal again in the child")),
        }
    }

    fn timer(&self, time: Duration) -> BoxFuture<'static, ()> {
        let _entered = self.handle.enter();
        Box::pin(tokio::time::sleep(time))
    }

    fn spawn(&self, task: BoxFuture<'static, ()>) {
        self.handle.spawn(task);
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        match (self.check(), self.runtime.take()) {
            (Ok(()), Some(runtime)) => runtime.shutdown_background(),
            // A forked child has none of its threads, and shares its sockets with the parent.
            (_, runtime) => std::mem::forget(runtime),
        }
    }
}
