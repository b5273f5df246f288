//! The loop that sends a call. It only borrows the request, so it cannot change the key or bytes.

use std::time::Duration;

use http::header::{ACCEPT, AUTHORIZATION, USER_AGENT};
use http::{HeaderMap, HeaderValue};
use tokio::time::timeout;

use super::history::Run;
use super::{Decoder, Plan, trace};
use crate::Response;
use crate::client::Answer;
use crate::error::{Cause, Error, ErrorKind, Failure};
use crate::request::Safety;
use crate::retry::Retries;

pub(super) async fn send<T>(plan: &Plan, decoder: &Decoder<T>) -> Result<Response<T>, Error> {
    plan.check()?;
    let mut sender = Sender { plan, run: plan.history.begin(), attempts: 0 };
    let answer = sender.until_success(decoder.accept()).await?;
    match decoder.decode(&answer) {
        Ok(value) => {
            trace::attempt_succeeded(sender.attempts, &answer);
            let (key, attempts) = (plan.request.key.clone(), sender.attempts);
            Ok(Response { value, status: answer.status, headers: answer.headers, key, attempts })
        }
        Err(cause) => {
            let error = sender.judge(Failure::of_answer(answer, Some(cause), plan.now()));
            trace::attempt_failed(sender.attempts, &error, None);
            Err(error)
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
    async fn until_success(&mut self, accept: HeaderValue) -> Result<Answer, Error> {
        let per_attempt = self.plan.timeout.unwrap_or(self.plan.connection.pool.timeout);
        let mut retries = self.plan.retry.as_ref().map(Retries::start);
        loop {
            let limit =
                retries.as_ref().map_or(per_attempt, |r| r.attempt_limit().min(per_attempt));
            let attempt = self.attempts + 1;
            let error = match self.attempt(&accept, limit).await {
                Ok(answer) => {
                    retries.iter().for_each(Retries::note_success);
                    return Ok(answer);
                }
                Err(failure) => self.judge(*failure),
            };
            let delay = retries.as_mut().and_then(|retries| retries.next_delay(&error));
            trace::attempt_failed(attempt, &error, delay);
            match retries.as_ref().zip(delay) {
                Some((retries, delay)) if retries.wait(&error, delay).await => {}
                _ => return Err(error),
            }
        }
    }

    /// Sends at most one request, and succeeds only on a whole 2xx.
    async fn attempt(
        &mut self,
        accept: &HeaderValue,
        limit: Duration,
    ) -> Result<Answer, Box<Failure>> {
        let attempts_before = self.attempts;
        let mut answer = None;
        let interruption = match timeout(limit, self.exchange(accept, &mut answer)).await {
            Ok(result) => result.err(),
            Err(_) if self.attempts == attempts_before => Some(Cause::new(
                ErrorKind::Credentials,
                format!("the token function gave no token within {limit:?}"),
            )),
            Err(_) => Some(Cause::new(ErrorKind::Timeout, format!("timed out after {limit:?}"))),
        };
        let failure = match (answer, interruption) {
            (Some(answer), None) if answer.status.is_success() => return Ok(answer),
            (Some(answer), interruption) => {
                Failure::of_answer(answer, interruption, self.plan.now())
            }
            (None, Some(cause)) => cause.into(),
            (None, None) => Cause::new(ErrorKind::Transport, "no answer came").into(),
        };
        Err(Box::new(failure))
    }

    async fn exchange(
        &mut self,
        accept: &HeaderValue,
        answer: &mut Option<Answer>,
    ) -> Result<(), Cause> {
        let plan = self.plan;
        let authorization = plan.connection.authorizer.header().await?;
        // Checked after the token function, which may have taken a while.
        if plan.request.safety == Safety::KeyedWrite {
            plan.history.key_life_left(plan.now())?;
        } else {
            plan.history.stamp(plan.now());
        }
        let exchange = plan
            .connection
            .pool
            .network
            .exchange(http_request(plan, authorization, accept.clone())?, answer);
        self.attempts += 1;
        self.run.start_attempt();
        exchange.await
    }

    fn judge(&mut self, failure: Failure) -> Error {
        self.run.end_attempt(failure.outcome().row().may_have_applied);
        self.plan.error(failure, self.run.in_doubt(), self.attempts)
    }
}

fn http_request(
    plan: &Plan,
    authorization: HeaderValue,
    accept: HeaderValue,
) -> Result<reqwest::Request, Cause> {
    let (request, pool) = (&plan.request, &plan.connection.pool);
    let url = pool.base_url.join(&request.path, &request.query);
    let mut http = reqwest::Request::new(request.method.clone(), url);
    let headers = http.headers_mut();
    // Room for ours and for those that hyper adds, so that the map is never regrown.
    *headers = HeaderMap::with_capacity(8);
    headers.insert(AUTHORIZATION, authorization);
    headers.insert(USER_AGENT, pool.user_agent.clone());
    headers.insert(ACCEPT, accept);
    request.add_headers(headers)?;
    *http.body_mut() = request.body.as_ref().map(|body| body.bytes.clone().into());
    Ok(http)
}
