//! The loop that sends a call. It only borrows the request, so it cannot change the key or bytes.

use std::pin::pin;
use std::time::Duration;

use http::header::{ACCEPT, AUTHORIZATION, USER_AGENT};
use http::{HeaderMap, HeaderValue, StatusCode};

use super::admit::Admission;
use super::{Decoder, Plan, Response, trace};
use crate::cause::{Cause, ErrorKind};
use crate::client::no_token_within;
use crate::clock::timeout;
use crate::error::{Error, FailedAttempt};
use crate::history::Run;
use crate::owner::Fingerprint;
use crate::retry::{Resend, Retries};
use crate::safety::Safety;
use crate::transport::{RawRequest, RawResponse};

pub(super) async fn send<T>(plan: &Plan, decoder: &Decoder<T>) -> Result<Response<T>, Error> {
    // Before the check, so that a journal cannot take the call between the two.
    let run = plan.history.begin();
    if let Err(mistake) = plan.mistake() {
        drop(run);
        return Err(trace::not_sent(plan.not_sent(mistake)));
    }
    if plan.correction.is_some() {
        plan.lineage.note_awaited(&plan.history);
    }
    let mut sender = Sender { plan, run, attempts: 0, token_serial: None };
    let per_attempt = plan.timeout.unwrap_or(plan.client.shared.timeout);
    let mut retries = plan.retry.as_ref().map(Retries::start);
    let is_paced = retries.as_ref().is_some_and(Retries::is_paced);
    let pacer = is_paced.then_some(&plan.client.authorizer.pacer);
    let places = &plan.client.shared.places;
    let mut last_failure = None;
    loop {
        let admission = match Admission::at_once(pacer, places) {
            Some(admission) => admission,
            None => {
                let limit = retries.as_ref().map_or(per_attempt, Retries::wait_limit);
                let waited = Box::pin(Admission::within(limit, pacer, places)).await;
                waited.map_err(|cause| sender.give_up(last_failure.take(), cause))?
            }
        };
        let time_left = retries.as_ref().map(|r| r.attempt_limit(admission.has_waited));
        let limit = time_left.map_or(per_attempt, |left| left.min(per_attempt));
        let number = sender.attempts + 1;
        let error = match sender.attempt(decoder, limit).await {
            Ok(response) => {
                admission.end(retries.as_ref(), None);
                retries.iter().for_each(Retries::note_success);
                trace::attempt_succeeded(&response);
                return Ok(response);
            }
            Err(attempt) => {
                admission.end(retries.as_ref(), Some(&attempt));
                sender.judge(*attempt)
            }
        };
        let resend = sender.drop_rejected_token(&error);
        let delay = retries.as_mut().and_then(|retries| retries.next_delay(&error, resend));
        trace::attempt_failed(number, &error, delay);
        match retries.as_ref().zip(delay) {
            Some((retries, delay)) if Box::pin(retries.wait(&error, delay)).await => {}
            _ => return Err(error),
        }
        last_failure = Some(error);
    }
}

struct Sender<'a> {
    plan: &'a Plan,
    run: Run<'a>,
    /// Requests started so far.
    attempts: u32,
    /// Which cached token the latest request had.
    token_serial: Option<u64>,
}

impl Sender<'_> {
    /// Sends at most one request, and succeeds only on a whole 2xx that decodes.
    async fn attempt<T>(
        &mut self,
        decoder: &Decoder<T>,
        limit: Duration,
    ) -> Result<Response<T>, Box<FailedAttempt>> {
        let attempts_before = self.attempts;
        let mut response = None;
        // Pinned in place, since moving it into the timeout would copy it.
        let ended = timeout(limit, pin!(self.exchange(decoder.accept(), &mut response))).await;
        let mut problem = match ended {
            Ok(result) => result.err(),
            Err(_) if self.attempts == attempts_before => Some(no_token_within(limit)),
            Err(_) => Some(Cause::new(ErrorKind::Timeout, format!("timed out after {limit:?}"))),
        };
        let Some(response) = response else {
            let cause = problem.unwrap_or(Cause::new(ErrorKind::Transport, "no response came"));
            return Err(Box::new(cause.into()));
        };
        if problem.is_none() && response.status.is_success() {
            match decoder.decode(&response) {
                Ok(value) => {
                    let RawResponse { status, headers, .. } = response;
                    let (key, attempts) = (self.plan.request.key.clone(), self.attempts);
                    return Ok(Response { value, status, headers, key, attempts });
                }
                Err(cause) => problem = response.cut_json().or(Some(cause)),
            }
        }
        Err(Box::new(FailedAttempt::new(response, problem, self.plan.client.now())))
    }

    async fn exchange(
        &mut self,
        accept: HeaderValue,
        response: &mut Option<RawResponse>,
    ) -> Result<(), Cause> {
        let Plan { client, request, history, .. } = self.plan;
        let bearer = match &self.plan.journal {
            Some(journal) => Box::pin(journal.before_attempt(client, self.attempts)).await?,
            None => client.bearer().await?,
        };
        if let Some(key) = request.key.as_ref().filter(|_| client.fetches_its_owner()) {
            self.run.use_store_key(Fingerprint::new(bearer.header.as_bytes(), key))?;
        }
        self.plan.lineage.admit(|| self.plan.member())?;
        match request.key {
            // Checked last, since the pacer and the token may have taken a while.
            Some(_) => _ = history.key_life_left(client.now())?,
            None => history.freeze(),
        }
        let request = raw_request(self.plan, bearer.header, accept)?;
        (self.attempts, self.token_serial) = (self.attempts + 1, bearer.serial);
        self.run.start_attempt();
        client.shared.transport.exchange(request, response).await
    }

    fn judge(&mut self, mut attempt: FailedAttempt) -> Error {
        // Its response then says nothing about the request before it.
        let may_be_a_repeat =
            attempt.response.is_some() && self.plan.client.shared.transport.may_repeat_unseen();
        attempt.follows_unproven = self.run.has_earlier_unproven_attempt() || may_be_a_repeat;
        let (may_have_applied, _) = attempt.taken_alone();
        self.run.end_attempt(may_have_applied || may_be_a_repeat);
        self.plan.error(attempt, self.run.in_doubt(), self.attempts)
    }

    /// The error of a call whose turn never came. What the server last said tells more than
    /// `cause`.
    fn give_up(&self, last_failure: Option<Error>, cause: Cause) -> Error {
        let attempt = last_failure.map_or_else(|| cause.into(), |error| error.0.attempt);
        trace::not_sent(self.plan.error(attempt, self.run.in_doubt(), self.attempts))
    }

    fn drop_rejected_token(&self, error: &Error) -> Resend {
        let is_rejected = error.http_status() == Some(StatusCode::UNAUTHORIZED);
        let Some(serial) = self.token_serial.filter(|_| is_rejected) else {
            return Resend::IfAdvised;
        };
        self.plan.client.authorizer.reject(serial);
        let could_repeat =
            self.plan.request.safety == Safety::UnkeyedWrite && error.may_have_applied();
        if could_repeat { Resend::IfAdvised } else { Resend::WithNewToken }
    }
}

fn raw_request(
    plan: &Plan,
    authorization: HeaderValue,
    accept: HeaderValue,
) -> Result<RawRequest, Cause> {
    let (request, shared) = (&plan.request, &plan.client.shared);
    // Room for ours and for those that the transport adds, so that the map is never regrown.
    let mut headers = HeaderMap::with_capacity(8);
    headers.insert(AUTHORIZATION, authorization);
    headers.insert(USER_AGENT, shared.user_agent.clone());
    headers.insert(ACCEPT, accept);
    request.add_headers(&mut headers)?;
    Ok(RawRequest {
        method: request.method.clone(),
        url: shared.base_url.join(&request.path, &request.query),
        headers,
        body: request.body.as_ref().map(|body| body.bytes.clone()),
    })
}
