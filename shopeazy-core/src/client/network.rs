//! All that a call needs from the outside world, so that a simulation can stand in for it.

use std::pin::Pin;
use std::time::SystemTime;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};

use crate::error::Cause;

pub(crate) type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

pub(crate) struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub(crate) trait Network: Send + Sync {
    /// Sends one request, once. `answer` is filled as it arrives, so that its status survives a
    /// body that breaks off or is timed out.
    fn exchange<'a>(
        &'a self,
        request: reqwest::Request,
        answer: &'a mut Option<Answer>,
    ) -> BoxFuture<'a, Result<(), Cause>>;

    fn wall_clock(&self) -> SystemTime;
}
