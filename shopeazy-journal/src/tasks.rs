//! Work that goes on after its caller is dropped, and that `close` waits for.

use std::panic::{AssertUnwindSafe, resume_unwind};
use std::sync::Arc;

use futures_util::FutureExt;
use shopeazy_core::__private::{BoxFuture, Cause, spawn};
use shopeazy_core::ErrorKind;
use tokio::sync::{oneshot, watch};
use tracing::Instrument;
use tracing::instrument::WithSubscriber;

pub(crate) type Spawner = Arc<dyn Fn(BoxFuture<'static, ()>) + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Tasks {
    /// Each task holds a receiver of this.
    running: watch::Sender<()>,
    /// A test has its own, so that it can kill a task.
    pub spawner: Spawner,
}

impl Default for Tasks {
    fn default() -> Self {
        Self { running: watch::Sender::new(()), spawner: Arc::new(spawn) }
    }
}

impl Tasks {
    /// Starts `work` now. A panic of it goes to whoever still awaits the result.
    #[cfg_attr(not(feature = "checkout"), expect(dead_code, reason = "only `pay` has a task"))]
    pub(crate) fn run<T: Send + 'static, Work: Future<Output = T> + Send + 'static>(
        &self,
        work: Work,
    ) -> impl Future<Output = Result<T, Cause>> + use<T, Work> {
        let (running, (reply, result)) = (self.running.subscribe(), oneshot::channel());
        let work = work.in_current_span().with_current_subscriber();
        (self.spawner)(Box::pin(async move {
            let _ = reply.send(AssertUnwindSafe(work).catch_unwind().await);
            drop(running);
        }));
        async move {
            match result.await {
                Ok(Ok(value)) => Ok(value),
                Ok(Err(panic)) => resume_unwind(panic),
                Err(_) => Err(Cause::temporary(ErrorKind::Timeout, "its runtime has shut down")),
            }
        }
    }

    /// For a caller that cannot be dropped, and so needs no task.
    #[cfg(feature = "checkout")]
    pub(crate) async fn run_here<T>(&self, work: impl Future<Output = T>) -> T {
        let _running = self.running.subscribe();
        work.await
    }

    pub(crate) async fn all_have_ended(&self) {
        self.running.closed().await;
    }
}
