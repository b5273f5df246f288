//! What `shopeazy-journal` needs of a call: to look inside it, to send it under an entry's key, and
//! to give its error the entry's doubt.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};

pub use super::decode::Expected;
use super::{Call, Decoder, Plan, Response, SavedCall, Typed, trace};
use crate::cause::{Cause, ErrorKind};
use crate::client::{Bearer, ClientCore, no_token_within};
use crate::clock::timeout;
use crate::error::{CallState, Error, ErrorCode, ErrorInner, FailedAttempt, Origin};
use crate::history::History;
use crate::key::IdempotencyKey;
use crate::owner::{Fingerprint, KeyScope};
use crate::retry::{Resend, Retries, RetryPolicy};
use crate::transport::{BoxFuture, RawResponse};

/// Asked before each attempt, and stops the call by failing.
pub type Veto = Arc<dyn Fn() -> BoxFuture<'static, Result<(), Cause>> + Send + Sync>;

#[derive(Clone)]
pub(super) struct Supervision {
    store_key: Option<Bearer>,
    veto: Option<Veto>,
}

impl Supervision {
    /// Gives the token. The store key that was just learned serves the first attempt.
    pub(super) async fn before_attempt(
        &self,
        client: &ClientCore,
        attempts: u32,
    ) -> Result<Bearer, Cause> {
        let bearer = match &self.store_key {
            Some(bearer) if attempts == 0 => bearer.clone(),
            _ => client.bearer().await?,
        };
        if let Some(veto) = &self.veto {
            veto().await?;
        }
        Ok(bearer)
    }
}

/// A client, with its real store key if a function gives that.
#[expect(missing_debug_implementations, reason = "it holds a credential")]
pub struct Owner {
    client: ClientCore,
    store_key: Option<Bearer>,
}

impl Owner {
    /// Asks for the store key, if need be, and again after a failure that `policy` retries.
    pub async fn of(client: &ClientCore, policy: Option<&RetryPolicy>) -> Result<Self, Cause> {
        let client = client.clone();
        if !client.fetches_its_owner() {
            return Ok(Self { client, store_key: None });
        }
        let mut retries = policy.map(Retries::start);
        loop {
            let cause = match timeout(client.shared.timeout, client.bearer()).await {
                Ok(Ok(bearer)) => return Ok(Self { client, store_key: Some(bearer) }),
                Ok(Err(cause)) => cause,
                Err(_) => no_token_within(client.shared.timeout),
            };
            let error = judged("fetching the store key".into(), cause.clone().into(), true);
            let Some(retries) = &mut retries else { return Err(cause) };
            match retries.next_delay(&error, Resend::IfAdvised) {
                Some(delay) if retries.wait(&error, delay).await => {}
                _ => return Err(cause),
            }
        }
    }

    /// Where this owner would send `key`.
    pub fn scope(&self, key: &IdempotencyKey) -> KeyScope {
        let mut scope = self.client.scope(key);
        if let Some(bearer) = &self.store_key {
            scope.owner = Fingerprint::new(bearer.header.as_bytes(), key);
        }
        scope
    }
}

/// A keyed write that a journal has taken.
#[expect(missing_debug_implementations, reason = "it holds a body")]
pub struct Write {
    plan: Box<Plan>,
    /// The call's own key.
    pub key: IdempotencyKey,
    /// What its response must be.
    pub expected: Expected,
}

/// Why a call was not taken.
#[derive(Debug)]
pub struct NotTaken {
    /// The mistake.
    pub cause: Cause,
    /// Whether the call may have written outside the journal.
    pub in_doubt: bool,
}

/// The parts of a request that the server compares.
#[expect(missing_debug_implementations, missing_docs, reason = "plain data, with secrets")]
pub struct Compared<'a> {
    pub method: &'a Method,
    pub path: &'a str,
    pub query: &'a str,
    pub media_type: &'a str,
    pub body: &'a [u8],
    pub is_upload: bool,
}

/// The name of a call's operation.
pub fn operation<T, Kind>(call: &Call<T, Kind>) -> Cow<'static, str> {
    call.plan.request.operation.clone()
}

impl Write {
    /// From now on, the call's clones can be sent only through a journal.
    pub fn take<T, Kind>(call: Call<T, Kind>) -> Result<(Self, Decoder<T>), NotTaken> {
        let Call { plan, decoder, .. } = call;
        let key = plan.request.check().and_then(|()| match &plan.request.key {
            None => Err(Cause::invalid_request("a journal takes only a keyed write")),
            Some(key)
                if !plan.lineage.casts_doubt_on(&plan.history)
                    && plan.history.give_to_journal() =>
            {
                Ok(key.clone())
            }
            Some(_) => Err(Cause::invalid_request(
                "the call was sent, saved, resumed or put in doubt outside the journal",
            )),
        });
        match key {
            Ok(key) => Ok((Self { plan, key, expected: decoder.expected() }, decoder)),
            Err(cause) => Err(NotTaken { cause, in_doubt: plan.in_doubt() }),
        }
    }

    /// A request that an entry holds. The journal has checked its owner.
    pub fn restore(
        saved: SavedCall,
        expected: Expected,
        owner: &Owner,
        policy: &RetryPolicy,
    ) -> Self {
        let key = saved.key().clone();
        let plan = Plan::new(owner.client.clone(), saved.request());
        Self { plan: Box::new(Plan { retry: Some(policy.clone()), ..plan }), key, expected }
    }

    /// Learns who the call is sent as.
    pub async fn owner(&self) -> Result<Owner, Cause> {
        Owner::of(&self.plan.client, self.plan.retry.as_ref()).await
    }

    /// What tells this request from another.
    pub fn compared(&self) -> Compared<'_> {
        let request = &self.plan.request;
        Compared {
            method: &request.method,
            path: &request.path,
            query: &request.query,
            media_type: request.media_type(),
            body: request.body.as_ref().map_or(&[], |body| &body.bytes),
            is_upload: request.is_upload(),
        }
    }

    /// The request as it would be sent under an entry's key.
    pub fn save(&self, key: &IdempotencyKey, scope: KeyScope, first_sent: u64) -> SavedCall {
        SavedCall::new(&self.plan.request, key, scope, first_sent)
    }

    /// Sends it under an entry's key. Its errors are in doubt, until [`without_doubt`] says
    /// otherwise.
    pub async fn send(
        self,
        owner: &Owner,
        key: &IdempotencyKey,
        first_sent: u64,
        veto: Option<Veto>,
    ) -> Result<Response<Bytes>, Error> {
        let mut plan = self.plan;
        plan.request.key = Some(key.clone());
        plan.lineage = Arc::default();
        plan.history = Arc::new(History::of_journal_entry(first_sent, owner.scope(key).owner));
        plan.journal = Some(Box::new(Supervision { store_key: owner.store_key.clone(), veto }));
        Call::<_, Typed>::new(*plan, Decoder::expecting(self.expected)).send().await
    }
}

/// Whether one of the requests behind this error may have written. One that met
/// `idempotency_key_reused` has not, and nor has one that an expired key held back.
pub fn may_itself_have_written(error: &Error) -> bool {
    let attempt = &error.0.attempt;
    let was_held_back = key_was_reused(error) || error.kind() == ErrorKind::KeyExpired;
    attempt.follows_unproven || (attempt.taken_alone().0 && !was_held_back)
}

/// Whether the server said that another request holds the key.
pub fn key_was_reused(error: &Error) -> bool {
    error.http_status() == Some(StatusCode::CONFLICT)
        && error.code() == Some(&ErrorCode::IdempotencyKeyReused)
}

/// A 2xx with its body as it came. `attempts` is 0 for one that was stored.
pub fn response(
    (status, headers, body): (StatusCode, HeaderMap, Bytes),
    key: IdempotencyKey,
    attempts: u32,
) -> Response<Bytes> {
    Response { value: body, status, headers, key: Some(key), attempts }
}

/// Decodes a success. One of the wrong shape is an error in doubt, as it is for a plain call.
pub fn decode<T>(
    operation: &str,
    response: Response<Bytes>,
    decoder: &Decoder<T>,
) -> Result<Response<T>, Error> {
    let Response { value: body, status, headers, key, attempts } = response;
    let raw = RawResponse { status, headers, body };
    match decoder.decode(&raw) {
        Ok(value) => Ok(Response { value, status, headers: raw.headers, key, attempts }),
        Err(cause) => {
            let attempt = FailedAttempt { response: Some(raw), ..cause.into() };
            let mut error = judged(operation.to_owned().into(), attempt, true);
            (error.0.key, error.0.attempts) = (key, attempts);
            Err(error)
        }
    }
}

/// The error of an action that the journal did not send.
pub fn not_sent(operation: &str, cause: Cause, in_doubt: bool) -> Error {
    trace::not_sent(judged(operation.to_owned().into(), cause.into(), in_doubt))
}

/// The error of a send, once the journal has found its entry clean.
pub fn without_doubt(error: Error) -> Error {
    let ErrorInner { operation, attempt, key, attempts, .. } = *error.0;
    let mut error = judged(operation, attempt, false);
    (error.0.key, error.0.attempts) = (key, attempts);
    error
}

/// Hides what the server said behind `cause`, because it was not recorded or is no longer true.
pub fn overruled(error: Error, cause: Cause) -> Error {
    let mut overruled = not_sent(&error.0.operation, cause, true);
    (overruled.0.key, overruled.0.attempts) = (error.0.key, error.0.attempts);
    overruled
}

/// An error that is about the journal, and not about one action.
pub fn outside_call(activity: &'static str, cause: Cause) -> Error {
    Error::outside_call(activity, cause)
}

fn judged(operation: Cow<'static, str>, attempt: FailedAttempt, in_doubt: bool) -> Error {
    let state = CallState { is_journalled: true, in_doubt, ..CallState::KEYED_WRITE };
    let verdict = attempt.verdict(state);
    Error::new(ErrorInner {
        operation,
        attempt,
        verdict,
        key: None,
        attempts: 0,
        origin: Some(Origin::default()),
    })
}
