//! A call: one action, with one key and one body, however often it is sent.

mod admit;
mod correct;
mod decode;
pub mod journal;
mod observer;
mod pages;
mod plan;
mod response;
mod saved;
mod send;
mod supervision;
mod trace;

use std::fmt;
use std::marker::PhantomData;
use std::pin::{Pin, pin};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tracing::Instrument;

pub use decode::Decoder;
use plan::Plan;
pub use response::Response;
pub use saved::SavedCall;
use send::CallFailure;

use crate::cause::Cause;
use crate::client::ClientCore;
use crate::error::Error;
use crate::key::{IdempotencyKey, IntoIdempotencyKey};
use crate::request::{Body, Multipart, Params, Request};
use crate::retry::RetryPolicy;
use crate::safety::Safety;
use crate::stage::Stage;

/// One action, ready to send. Await it for a [`Response<T>`].
///
/// Its key is chosen and its body is serialised when it is built. Awaiting it sends one request,
/// unless you ask for [`retry`](Self::retry). To resend by hand, await a clone, or build the
/// call again under the same [`key`](Self::key), which remembers whether it may have applied.
///
/// Setters chain in any order. A mistake made with one comes back from the await, with nothing
/// sent. Once a call or a clone has been awaited or saved, changing its key, query or body is such a
/// mistake.
///
#[doc = example!()]
/// let call = shop.orders().create(&input).timeout(Duration::from_secs(5));
///
/// let first = call.clone().await?;
/// let again = call.await?;
/// assert_eq!(first.id, again.id);
/// assert_eq!(fake.ledger().orders.len(), 1);
/// # Ok(()) }
/// ```
#[must_use = "a call does nothing until it is awaited"]
pub struct Call<T, Kind = Typed> {
    plan: Box<Plan>,
    decoder: Decoder<T>,
    kind: PhantomData<Kind>,
}

/// A call of an endpoint that the spec lacks. It alone can set path parameters and a body.
pub type RawCall<T> = Call<T, Raw>;

/// Marks a [`Call`] of a generated operation.
#[derive(Debug)]
pub enum Typed {}

/// Marks a [`RawCall`].
#[derive(Debug)]
pub enum Raw {}

impl ClientCore {
    /// A call of a generated operation.
    pub fn call<T>(&self, request: Request, decoder: Decoder<T>) -> Call<T> {
        Call::new(Plan::new(self.clone(), request), decoder)
    }

    /// A call of an endpoint that the spec lacks.
    pub fn raw_call(&self, request: Request) -> RawCall<Value> {
        let plan = Plan { has_callers_key: true, ..Plan::new(self.clone(), request) };
        Call::new(plan, Decoder::json())
    }

    /// A saved call, in doubt.
    pub fn resume<T: DeserializeOwned>(&self, saved: SavedCall) -> Call<T> {
        Call::new(saved.into_plan(self.clone()), Decoder::chosen())
    }
}

impl<T, Kind> Call<T, Kind> {
    fn new(plan: Plan, decoder: Decoder<T>) -> Self {
        Self { plan: Box::new(plan), decoder, kind: PhantomData }
    }

    /// Sends the call. Awaiting the call itself does the same.
    ///
    /// Dropping the future stops further attempts, but not one that is already on its way.
    ///
    /// # Errors
    ///
    /// A mistake made while building the call, or the last attempt's failure. See
    /// [`ErrorKind`](crate::ErrorKind) for the causes and [`Error::advice`] for what to do.
    pub async fn send(self) -> Result<Response<T>, Error> {
        let span = trace::call_span(&self.plan);
        let mut nobody = observer::Nobody;
        let sending = pin!(send::send(&self.plan, &self.decoder, &mut nobody));
        let result = sending.instrument(span.clone()).await;
        result.inspect(|response| trace::call_succeeded(&span, response)).map_err(|failure| {
            let CallFailure { attempt, has_seen_doubt, attempts, number } = *failure;
            let error = self.plan.error(attempt, has_seen_doubt, attempts);
            trace::call_failed(&span, &error);
            span.in_scope(|| trace::log_error(error, number))
        })
    }

    /// Sends the call, and blocks this thread until it is done. Needs the feature `blocking`.
    ///
    /// It needs no runtime of yours. Inside one it works too, but holds up that thread's other
    /// tasks.
    ///
    #[doc = example!()]
    /// let order = shop.orders().create(&input).retry(&RetryPolicy::default()).send_blocking()?;
    /// assert_eq!(order.id, fake.ledger().orders[0].id);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`send`](Self::send).
    #[cfg(feature = "blocking")]
    pub fn send_blocking(self) -> Result<Response<T>, Error>
    where
        T: Send,
        Kind: Send,
    {
        match crate::runtime::Background::for_call() {
            Ok(background) => background.block_on(self.send()),
            Err(cause) => Err(self.plan.not_sent(cause)),
        }
    }

    /// The key that the call will send, if it is a keyed write.
    pub fn key(&self) -> Option<&IdempotencyKey> {
        self.plan.request.key.as_ref()
    }

    /// Uses your key, so that two calls which stand for one action are done once. They share
    /// [what the key remembers](IdempotencyKey#what-a-key-remembers).
    ///
    /// A malformed key fails the call with [`InvalidKey`](crate::ErrorKind::InvalidKey). A key on
    /// a read or an unkeyed write fails it with
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest).
    ///
    #[doc = example!()]
    /// let form_key = new_idempotency_key();
    /// for _tap in 0..2 {
    ///     shop.orders().create(&input).idempotency_key(&form_key).await?;
    /// }
    /// assert_eq!(fake.ledger().orders.len(), 1);
    /// # Ok(()) }
    /// ```
    pub fn idempotency_key(mut self, key: impl IntoIdempotencyKey) -> Self {
        let key = key.to_key();
        if self.plan.stage.get() == Stage::Building {
            self.plan.choose_key(key);
            return self;
        }
        // The key is refused, but the error must not say of it that nothing was done.
        if let Ok(key) = &key
            && (key.memory().history().came_as_text || key.memory().history().has_seen_doubt())
        {
            self.plan.stopped = Some(Box::new(cannot_change("key")));
        }
        self.plan.request.note_mistake(cannot_change("key"));
        self
    }

    /// Says that this write may have been sent in a way that the SDK cannot know of, as when you
    /// have sent the key's text by other means. No call under the key then advises a new one.
    ///
    /// You seldom need it, since [a key remembers](IdempotencyKey#what-a-key-remembers) its calls,
    /// and one that came as text is in doubt already.
    ///
    #[doc = example!()]
    /// fake.inject(Fault::Reject(StatusCode::UNAUTHORIZED));
    /// let call = shop.orders().create(&input).in_doubt();
    /// assert_eq!(call.await.unwrap_err().advice(), Advice::CheckFirst);
    /// # Ok(()) }
    /// ```
    pub fn in_doubt(mut self) -> Self {
        self.plan.is_marked_in_doubt = true;
        self.plan.history().add_doubt();
        self
    }

    /// Resends while that is safe and the [`RetryPolicy`] allows. This replaces the client's
    /// [`default_retry`](crate::ClientBuilder::default_retry).
    pub fn retry(mut self, policy: &RetryPolicy) -> Self {
        self.plan.retry = Some(policy.clone());
        self
    }

    /// Sets the time for each attempt, in place of the client's.
    pub fn timeout(mut self, per_attempt: Duration) -> Self {
        self.plan.timeout = Some(per_attempt);
        self
    }

    /// Sets a header, replacing one of the same name.
    ///
    /// `Idempotency-Key`, `Authorization`, `Host`, `Content-Length` and `Transfer-Encoding` fail
    /// the call with [`InvalidRequest`](crate::ErrorKind::InvalidRequest), as does a control or
    /// non-ASCII character.
    pub fn header(mut self, name: impl AsRef<str>, value: impl AsRef<str>) -> Self {
        self.plan.request = self.plan.request.header(name.as_ref(), value.as_ref());
        self
    }

    /// Adds a pair to the query. The name and the value are encoded for you.
    pub fn query(self, name: impl AsRef<str>, value: impl fmt::Display) -> Self {
        self.edit_unless_frozen("query", |request| request.query(name.as_ref(), &value.to_string()))
    }

    /// Decodes the response as a type of your own.
    ///
    #[doc = example!()]
    /// let order = shop.orders().create(&input).decode_as::<serde_json::Value>().await?;
    /// assert!(order["accessToken"].is_string());
    /// # Ok(()) }
    /// ```
    pub fn decode_as<U: DeserializeOwned>(self) -> Call<U, Kind> {
        Call { plan: self.plan, decoder: Decoder::chosen(), kind: PhantomData }
    }

    /// Gives the response's body as it is, for one that is not JSON.
    pub fn bytes(self) -> Call<Vec<u8>, Kind> {
        Call { plan: self.plan, decoder: Decoder::bytes(), kind: PhantomData }
    }

    /// Takes a copy to store before sending, so that another process can finish the call.
    /// See [`SavedCall`].
    ///
    /// # Errors
    ///
    /// A mistake made while building the call. [`InvalidRequest`](crate::ErrorKind::InvalidRequest)
    /// if it is not a keyed write, or if it is a storefront call that has not been sent and gets
    /// its store key [from a function](crate::Credentials::from_fn).
    pub fn save(&self) -> Result<SavedCall, Error> {
        SavedCall::of(&self.plan).map_err(|cause| self.plan.not_sent(cause))
    }

    fn edit_unless_frozen(mut self, part: &str, change: impl FnOnce(Request) -> Request) -> Self {
        if self.plan.stage.get() == Stage::Building {
            self.plan.request = change(self.plan.request);
        } else {
            self.plan.request.note_mistake(cannot_change(part));
        }
        self
    }
}

fn cannot_change(part: &str) -> Cause {
    Cause::invalid_request(format!("the {part} cannot change once the call has been sent or saved"))
}

impl<T> Call<T> {
    /// Adds the operation's optional parameters. Those of another operation fail the call with
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest).
    pub fn params(self, params: &impl Params) -> Self {
        self.edit_unless_frozen("query", |request| request.params(params))
    }
}

impl<T> RawCall<T> {
    /// Fills the placeholder `{name}` in the path. The value is encoded as one segment.
    ///
    /// One that is empty, `.` or `..`, or holds a control character, fails the call with
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest), as does a placeholder left unfilled.
    pub fn path_param(self, name: impl AsRef<str>, value: impl fmt::Display) -> Self {
        self.edit_unless_frozen("path", |request| {
            request.path_text(name.as_ref(), &value.to_string())
        })
    }

    /// Sets a JSON body. NaN, infinity, or a body on a read fails the call with
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest).
    pub fn json(self, body: &(impl Serialize + ?Sized)) -> Self {
        self.set_body(|request| request.json(body))
    }

    /// Sets a [`Multipart`] body, given by value or by reference.
    pub fn multipart(self, form: impl std::borrow::Borrow<Multipart>) -> Self {
        self.set_body(|request| request.body(form.borrow().encode()))
    }

    /// Sets a body that is sent as it is, with a media type such as `image/png`. A media type that
    /// is empty, or has a control or non-ASCII character, fails the call with
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest).
    pub fn body(self, media_type: impl AsRef<str>, bytes: impl Into<Vec<u8>>) -> Self {
        self.set_body(|request| request.body(Body::new(media_type.as_ref(), bytes.into())))
    }

    fn set_body(self, set: impl FnOnce(Request) -> Request) -> Self {
        self.edit_unless_frozen("body", |request| match request.safety {
            Safety::Read => request.body(Err(Cause::invalid_request("a read has no body"))),
            _ => set(request),
        })
    }
}

/// Lets raw and generated calls share one type, once the path and body are set.
impl<T> From<RawCall<T>> for Call<T> {
    fn from(raw: RawCall<T>) -> Self {
        Self { plan: raw.plan, decoder: raw.decoder, kind: PhantomData }
    }
}

impl<T: 'static, Kind: Send + 'static> IntoFuture for Call<T, Kind> {
    type Output = Result<Response<T>, Error>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.send())
    }
}

impl<T, Kind> Clone for Call<T, Kind> {
    fn clone(&self) -> Self {
        Self { plan: self.plan.clone(), decoder: self.decoder.clone(), kind: PhantomData }
    }
}

impl<T, Kind> fmt::Debug for Call<T, Kind> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("operation", &self.plan.request.operation)
            .field("retry", &self.plan.policy())
            .finish_non_exhaustive()
    }
}
