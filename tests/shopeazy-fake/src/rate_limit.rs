//! A steady limit: each owner has a bucket that holds a second's worth of requests.

use std::collections::HashMap;
use std::time::Duration;

use http::StatusCode;

use crate::Reply;
use crate::keys::Namespace;

/// A limit for [`limit_rate`](crate::FakeShopEazy::limit_rate).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct RateLimit {
    per_second: u32,
    sends_retry_after: bool,
}

impl RateLimit {
    /// This many requests a second for each store key or merchant, who may send them all at once.
    /// The rest get 429 with `Retry-After: 1`.
    pub fn per_second(requests: u32) -> Self {
        Self { per_second: requests, sends_retry_after: true }
    }

    /// Leaves `Retry-After` out.
    pub fn without_retry_after(self) -> Self {
        Self { sends_retry_after: false, ..self }
    }
}

#[derive(Debug)]
pub(crate) struct Limiter {
    limit: RateLimit,
    /// What each owner had left, and when.
    buckets: HashMap<Namespace, (f64, Duration)>,
}

impl Limiter {
    pub(crate) fn new(limit: RateLimit) -> Self {
        Self { limit, buckets: HashMap::new() }
    }

    /// Counts a request, and gives its 429 if it is one too many.
    pub(crate) fn refusal(&mut self, owner: &Namespace, now: Duration) -> Option<Reply> {
        let size = f64::from(self.limit.per_second);
        let (left, at) = self.buckets.entry(owner.clone()).or_insert((size, now));
        (*left, *at) = (size.min(*left + size * (now - *at).as_secs_f64()), now);
        if *left >= 1.0 {
            *left -= 1.0;
            return None;
        }
        let reply = Reply::uncoded(StatusCode::TOO_MANY_REQUESTS, "This is over the rate limit.");
        Some(if self.limit.sends_retry_after { reply.with_header("retry-after", 1) } else { reply })
    }
}
