//! Timers of a page or a worker.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use gloo_timers::future::TimeoutFuture;
use send_wrapper::SendWrapper;
pub use web_time::Instant;

/// `setTimeout` fires at once on a delay that overflows an `i32`.
const LONGEST_TIMER_MS: u64 = i32::MAX as u64;

/// The time ran out.
#[derive(Debug)]
pub struct Elapsed;

/// Waits.
pub async fn sleep(duration: Duration) {
    let part = duration.subsec_nanos().div_ceil(1_000_000);
    let mut left = duration.as_secs().saturating_mul(1000).saturating_add(part.into());
    while left > 0 {
        let step = left.min(LONGEST_TIMER_MS);
        let timer = SendWrapper::new(TimeoutFuture::new(step as u32));
        timer.await;
        left -= step;
    }
}

/// Gives `work` this long.
pub async fn timeout<T>(limit: Duration, work: impl Future<Output = T>) -> Result<T, Elapsed> {
    let (mut work, mut timer) = (pin!(work), pin!(sleep(limit)));
    poll_fn(|context| match work.as_mut().poll(context) {
        Poll::Ready(output) => Poll::Ready(Ok(output)),
        Poll::Pending => timer.as_mut().poll(context).map(|()| Err(Elapsed)),
    })
    .await
}
