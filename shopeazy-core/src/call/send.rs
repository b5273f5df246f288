//! The loop that sends a call. It only borrows the request, so it cannot change the key or bytes.

use std::pin::pin;
use std::time::Duration;

use http::header::{ACCEPT, AUTHORIZATION, USER_AGENT};
use http::{HeaderMap, HeaderValue, StatusCode};

use super::admit::Admission;
use super::observer::Observer;
use super::{Decoder, Plan, Response, trace};
use crate::cause::{Cause, ErrorKind};
use crate::client::{Attempt, no_token_within};
use crate::clock::{Instant, timeout};
use crate::error::FailedAttempt;
use crate::owner::Api;
use crate::request::JSON;
use crate::retry::Retries;
use crate::safety::Safety;
use crate::transport::{RawRequest, RawResponse};
use crate::wait::Wait;

const ANYTHING: HeaderValue = HeaderValue::from_static("*/*");

/// How a call that did not succeed ended. Its `Error` is for the caller of the loop to make.
pub(super) struct CallFailure {
    pub attempt: FailedAttempt,
    /// What the key's history said, while this await still counted as under way.
    pub has_seen_doubt: bool,
    /// Requests started.
    pub attempts: u32,
    /// The number of the attempt that it ended in, unless it ended between two.
    pub number: Option<u32>,
}

/// Makes attempts until one succeeds or the policy gives up. Without a policy there is one.
pub(super) async fn send<T>(
    plan: &Plan,
    decoder: &Decoder<T>,
    observer: &mut impl Observer,
) -> Result<Response<T>, Box<CallFailure>> {
    let attempts = observer.earlier_requests();
    let mut retries = plan.policy().map(|policy| Retries::new(policy, observer.began(), attempts));
    let _running = plan.history().begin();
    let mut sender = Sender {
        plan,
        observer,
        attempts,
        request_started: None,
        token_serial: None,
        has_renewed_token: false,
    };
    if let Err(mistake) = plan.check().and_then(|()| plan.freeze()) {
        return Err(sender.fail(mistake.into(), None));
    }
    let per_attempt = plan.timeout_per_attempt();
    let tenant = &*plan.client.authorizer.tenant;
    let mut last_failure: Option<FailedAttempt> = None;
    loop {
        let admitted = match Admission::at_once(plan, retries.as_ref()) {
            Some(admission) => Ok(admission),
            // Boxed, since few calls wait, and each would otherwise carry this large future.
            None => Box::pin(Admission::in_time(plan, retries.as_ref(), per_attempt)).await,
        };
        let mut admission = match admitted {
            Ok(admission) => admission,
            // If an earlier attempt failed, its error is more use than "the turn never came".
            Err(cause) => return Err(sender.fail(last_failure.unwrap_or(cause.into()), None)),
        };
        let limit = match &retries {
            Some(retries) => retries.attempt_limit().min(per_attempt),
            None => per_attempt,
        };
        let number = sender.attempts + 1;
        let mut failed = match sender.attempt(decoder, &mut admission, limit).await {
            Ok(response) => {
                admission.end(retries.as_ref(), None);
                if let Some(retries) = &retries {
                    retries.note_success();
                }
                trace::attempt_succeeded(&response);
                return Ok(response);
            }
            Err(failed) => *failed,
        };
        admission.end(retries.as_ref(), Some(&failed));
        sender.record_failure(&mut failed);

        let Some(retries) = &mut retries else { return Err(sender.fail(failed, Some(number))) };
        let advice = plan.verdict(&failed, plan.history().has_seen_other_doubt()).advice;
        let Some(delay) = retries.next_delay(&failed, advice, tenant) else {
            return Err(sender.fail(failed, Some(number)));
        };
        let error = plan.error(failed, plan.history().has_seen_other_doubt(), sender.attempts);
        trace::will_retry(plan, number, &error, delay);
        let has_time = retries.wait(&error, delay).await;
        let failed = error.0.attempt;
        // Responses may have slowed during the wait, and a late resend would turn a 429 into doubt.
        let is_too_late = failed.status() == Some(StatusCode::TOO_MANY_REQUESTS)
            && retries.max_wait(tenant).is_none();
        if !has_time || is_too_late {
            return Err(sender.fail(failed, None));
        }
        if let Err(cause) = sender.observer.before_resend().await {
            return Err(sender.fail(cause.into(), None));
        }
        last_failure = Some(failed);
    }
}

/// One await of a call.
struct Sender<'a, O> {
    plan: &'a Plan,
    observer: &'a mut O,
    /// Requests started so far.
    attempts: u32,
    /// When the current attempt's request started, if it got that far.
    request_started: Option<Instant>,
    /// Which cached token the latest request had.
    token_serial: Option<u64>,
    has_renewed_token: bool,
}

impl<O: Observer> Sender<'_, O> {
    /// Sends at most one request, and tells the app's hooks of it.
    async fn attempt<T>(
        &mut self,
        decoder: &Decoder<T>,
        admission: &mut Admission<'_>,
        limit: Duration,
    ) -> Result<Response<T>, Box<FailedAttempt>> {
        self.request_started = None;
        let result = self.exchange_and_decode(decoder, admission, limit).await;
        if let Some(started) = self.request_started {
            self.plan.client.shared.hooks.report(|| Attempt {
                operation: self.plan.request.operation.clone(),
                number: self.attempts,
                http_status: match &result {
                    Ok(response) => Some(response.status),
                    Err(failed) => failed.status(),
                },
                error_kind: result.as_ref().err().map(|failed| failed.cause.kind),
                elapsed: started.elapsed(),
            });
        }
        result
    }

    /// Succeeds only on a whole 2xx that decodes.
    async fn exchange_and_decode<T>(
        &mut self,
        decoder: &Decoder<T>,
        admission: &mut Admission<'_>,
        limit: Duration,
    ) -> Result<Response<T>, Box<FailedAttempt>> {
        let mut response = None;
        let wants_json = decoder.wants_json();
        let ended =
            timeout(limit, pin!(self.exchange(admission, limit, wants_json, &mut response))).await;
        let mut problem = match ended {
            Ok(result) => result.err(),
            Err(_) if admission.awaited == Some(Wait::Token) => Some(no_token_within(limit)),
            Err(_) if admission.awaited == Some(Wait::Place) => Some(Wait::Place.ran_out()),
            Err(_) if self.request_started.is_none() => Some(self.observer.too_slow(limit)),
            Err(_) => Some(Cause::new(ErrorKind::Timeout, format!("timed out after {limit:.1?}"))),
        };
        let Some(response) = response else {
            let cause = problem.unwrap_or(Cause::new(ErrorKind::Transport, "no response came"));
            return Err(Box::new(cause.into()));
        };
        if problem.is_none() && response.status.is_success() {
            match self.observer.decode(decoder, &response) {
                Ok(value) => {
                    let RawResponse { status, headers, .. } = response;
                    let (key, attempts) = (self.plan.request.key.clone(), self.attempts);
                    return Ok(Response { value, status, headers, key, attempts });
                }
                Err(cause) => problem = response.cut_json().or(Some(cause)),
            }
        }
        let mut failed = FailedAttempt::new(response, problem, self.plan.client.now());
        failed.shows_message = self.plan.client.shows_server_messages();
        Err(Box::new(failed))
    }

    async fn exchange(
        &mut self,
        admission: &mut Admission<'_>,
        limit: Duration,
        wants_json: bool,
        response: &mut Option<RawResponse>,
    ) -> Result<(), Cause> {
        let Plan { client, request, memory, .. } = self.plan;
        let history = memory.history();
        let bearer = match self.observer.bearer().or_else(|| client.authorizer.fixed()) {
            Some(bearer) => bearer,
            None => admission.bearer(limit).await?,
        };
        if let Some(key) = &request.key
            && client.shared.api == Api::Storefront
        {
            history.use_store_key(&bearer.header, key.header())?;
        }
        memory.admit(|| self.plan.member())?;
        self.observer.before_send(client, &bearer).await?;
        // Checked last, since the pacer and the token may have taken a while.
        if request.key.is_some() {
            history.key_life_left(client.now())?;
        }
        let request = raw_request(self.plan, bearer.header, wants_json)?;
        self.attempts += 1;
        self.request_started = Some(Instant::now());
        self.token_serial = bearer.serial;
        self.observer.request_started();
        history.add_doubt();
        client.shared.transport.exchange(request, response).await
    }

    /// Notes what a failure proves, and adds to it what only the call knows.
    fn record_failure(&mut self, failed: &mut FailedAttempt) {
        // A browser can resend a request unseen, and this response says nothing of the first copy.
        let may_be_a_repeat =
            failed.response.is_some() && self.plan.client.shared.transport.may_repeat_unseen();
        self.observer.attempt_failed(failed, may_be_a_repeat);

        let Plan { client, request, memory, .. } = self.plan;
        let history = memory.history();
        // A request that started has counted as doubt since then.
        if self.request_started.is_some() && !failed.may_have_written() && !may_be_a_repeat {
            history.request_did_nothing();
        }
        if let Some(wait) = failed.retry_after
            && request.safety == Safety::KeyedWrite
        {
            failed.wait_outlasts_key =
                wait >= history.key_life_left(client.now()).unwrap_or_default();
        }
        if let Some(serial) = self.token_serial
            && failed.status() == Some(StatusCode::UNAUTHORIZED)
        {
            let is_replaced = client.authorizer.reject(serial);
            // If a second token is refused too, a third is unlikely to help.
            failed.has_new_token = is_replaced && !self.has_renewed_token;
            self.has_renewed_token |= is_replaced;
        }
    }

    fn fail(&self, attempt: FailedAttempt, number: Option<u32>) -> Box<CallFailure> {
        let has_seen_doubt = self.plan.history().has_seen_other_doubt();
        Box::new(CallFailure { attempt, has_seen_doubt, attempts: self.attempts, number })
    }
}

fn raw_request(
    plan: &Plan,
    authorization: HeaderValue,
    wants_json: bool,
) -> Result<RawRequest, Cause> {
    let (request, shared) = (&plan.request, &plan.client.shared);
    let mut headers = HeaderMap::with_capacity(8);
    headers.insert(AUTHORIZATION, authorization);
    headers.insert(USER_AGENT, shared.user_agent.clone());
    headers.insert(ACCEPT, if wants_json { JSON } else { ANYTHING });
    shared.hooks.add_headers(&mut headers)?;
    request.add_headers(&mut headers)?;
    Ok(RawRequest {
        method: request.method.clone(),
        url: shared.base_url.join(&request.path, &request.query),
        headers,
        body: request.body.as_ref().map(|body| body.bytes.clone()),
    })
}
