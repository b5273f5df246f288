//! Calling a function of the app's, which may fail, panic or hang.

use std::fmt::Display;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use shopeazy_core::__private::{BoxFuture, timeout};

/// For a lookup, or for finding a cart's client.
pub(super) const TIME_TO_ANSWER: Duration = Duration::from_secs(10);

pub(super) struct AppFunction<In, Out>(
    Arc<dyn Fn(In) -> BoxFuture<'static, Result<Out, String>> + Send + Sync>,
);

impl<In, Out> AppFunction<In, Out> {
    pub(super) fn new<Work, Failed>(function: impl Fn(In) -> Work + Send + Sync + 'static) -> Self
    where
        Work: Future<Output = Result<Out, Failed>> + Send + 'static,
        Failed: Display,
    {
        Self(Arc::new(move |input| {
            let work = function(input);
            Box::pin(async { work.await.map_err(|error| error.to_string()) })
        }))
    }

    /// Fails with the reason in words.
    pub(super) async fn call(&self, input: In, limit: Duration) -> Result<Out, String> {
        guarded(async { (self.0)(input).await }, limit).await
    }
}

impl<In, Out> Clone for AppFunction<In, Out> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

/// Turns a panic of `work`, or its taking longer than `limit`, into an error.
pub(super) async fn guarded<T>(
    work: impl Future<Output = Result<T, String>>,
    limit: Duration,
) -> Result<T, String> {
    match timeout(limit, AssertUnwindSafe(work).catch_unwind()).await {
        Ok(Ok(result)) => result,
        Ok(Err(_)) => Err("it panicked".into()),
        Err(_) => Err(format!("it gave nothing in {limit:?}")),
    }
}
