//! Recovery's tasks, which end when it is dropped.

use futures_util::FutureExt;
use futures_util::future::RemoteHandle;
use shopeazy_core::__private::{Cause, spawn};
use tracing::instrument::WithSubscriber;

/// Runs `work` in a task of its own, until it ends or the handle is dropped.
pub(super) fn in_task<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> RemoteHandle<T> {
    let (task, handle) = work.with_current_subscriber().remote_handle();
    spawn(task);
    handle
}

pub(super) fn will_try_again(cause: &Cause) {
    tracing::warn!(target: "shopeazy", "recovery will try again: {cause}");
}
