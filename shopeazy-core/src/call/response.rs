//! A successful response.

use std::fmt;
use std::ops::Deref;

use http::{HeaderMap, HeaderValue, StatusCode};

use crate::key::IdempotencyKey;
use crate::transport::{IDEMPOTENT_REPLAY, is_replay, request_id};

/// A decoded response, which derefs to its value. `Debug` leaves out the value and header values.
///
#[doc = example!()]
/// let response = shop.orders().create(&input).await?;
/// assert_eq!((response.attempts(), response.replayed()), (1, false));
///
/// let order: Order = response.into_inner();
/// assert_eq!(order.id, fake.ledger().orders[0].id);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Response<T> {
    pub(crate) value: T,
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) key: Option<IdempotencyKey>,
    pub(crate) attempts: u32,
}

impl<T> Response<T> {
    /// The value alone.
    pub fn into_inner(self) -> T {
        self.value
    }

    /// Whether the work was done by an earlier request with this key, whose response this repeats.
    pub fn replayed(&self) -> bool {
        is_replay(&self.headers)
    }

    /// How many requests this await started.
    pub fn attempts(&self) -> u32 {
        self.attempts
    }

    /// The key of a keyed write, also when the client made it. It remembers this call.
    pub fn idempotency_key(&self) -> Option<&IdempotencyKey> {
        self.key.as_ref()
    }

    /// The server's id for the request, to quote when you ask for support.
    ///
    /// **Assumed:** that it is in `X-Request-Id`.
    pub fn request_id(&self) -> Option<&str> {
        request_id(&self.headers)
    }

    /// The status of the response.
    pub fn http_status(&self) -> StatusCode {
        self.status
    }

    /// The headers of the response.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// For your unit tests: a 200 on the first attempt.
    ///
    /// ```
    /// use shopeazy_core::Response;
    ///
    /// assert!(!Response::new("done").replayed());
    /// assert!(Response::new_replayed("done").replayed());
    /// ```
    pub fn new(value: T) -> Self {
        Self { value, status: StatusCode::OK, headers: HeaderMap::new(), key: None, attempts: 1 }
    }

    /// For your unit tests: like [`new`](Self::new), but marked as a replay.
    pub fn new_replayed(value: T) -> Self {
        let mut response = Self::new(value);
        response.headers.insert(IDEMPOTENT_REPLAY, HeaderValue::from_static("true"));
        response
    }
}

impl<T> Deref for Response<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> fmt::Debug for Response<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Response")
            .field("http_status", &self.status)
            .field("replayed", &self.replayed())
            .field("attempts", &self.attempts)
            .field("headers", &self.headers.keys().collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}
