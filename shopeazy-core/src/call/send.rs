//! The loop that sends a call. It only borrows the request, so it cannot change the key or bytes.

use std::time::Duration;

use http::header::{ACCEPT, AUTHORIZATION, USER_AGENT};
use http::{HeaderMap, HeaderValue};

use super::{Decoder, Plan, Response, trace};
use crate::cause::{Cause, ErrorKind};
use crate::client::no_token_within;
use crate::clock::timeout;
use crate::error::{Error, FailedAttempt};
use crate::history::Run;
use crate::owner::Fingerprint;
use crate::retry::Retries;
use crate::transport::{RawRequest, RawResponse};

pub(super) async fn send<T>(plan: &Plan, decoder: &Decoder<T>) -> Result<Response<T>, Error> {
    // Before the check, so that a journal cannot take the call between the two.
    let run = plan.history.begin();
    if let Err(mistake) = plan.mistake() {
        drop(run);
        let error = plan.not_sent(mistake);
        trace::not_sent(&error);
        return Err(error);
    }
    let mut sender = Sender { plan, run, attempts: 0 };
    let per_attempt = plan.timeout.unwrap_or(plan.client.shared.timeout);
    let mut retries = plan.retry.as_ref().map(Retries::start);
    loop {
        let limit = retries.as_ref().map_or(per_attempt, |r| r.attempt_limit().min(per_attempt));
        let number = sender.attempts + 1;
        let error = match sender.attempt(decoder, limit).await {
            Ok(response) => {
                retries.iter().for_each(Retries::note_success);
                trace::attempt_succeeded(&response);
                return Ok(response);
            }
            Err(attempt) => sender.judge(*attempt),
        };
        let delay = retries.as_mut().and_then(|retries| retries.next_delay(&error));
        trace::attempt_failed(number, &error, delay);
        match retries.as_ref().zip(delay) {
            Some((retries, delay)) if retries.wait(&error, delay).await => {}
            _ => return Err(error),
        }
    }
}

struct Sender<'a> {
    plan: &'a Plan,
    run: Run<'a>,
    /// Requests started so far.
    attempts: u32,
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
        let mut problem = match timeout(limit, self.exchange(decoder.accept(), &mut response)).await
        {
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
        let authorization = match &self.plan.journal {
            Some(journal) => Box::pin(journal.before_attempt(client, self.attempts)).await?,
            None => client.authorizer.header().await?,
        };
        if let Some(key) = &request.key {
            if client.fetches_its_owner() {
                self.run.use_store_key(Fingerprint::new(authorization.as_bytes(), key))?;
            }
            // Checked after the token function, which may have taken a while.
            history.key_life_left(client.now())?;
        } else {
            history.freeze();
        }
        let request = raw_request(self.plan, authorization, accept)?;
        self.attempts += 1;
        self.run.start_attempt();
        client.shared.transport.exchange(request, response).await
    }

    fn judge(&mut self, mut attempt: FailedAttempt) -> Error {
        attempt.follows_unproven = self.run.has_earlier_unproven_attempt();
        let (may_have_applied, _) = attempt.taken_alone();
        self.run.end_attempt(may_have_applied);
        self.plan.error(attempt, self.run.in_doubt(), self.attempts)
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
