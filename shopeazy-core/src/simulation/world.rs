//! A network, a server and their clocks, all in memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use http::{HeaderMap, HeaderValue, StatusCode};
use tokio::time::{Instant, sleep};

use crate::client::{Answer, Api, BaseUrl, BoxFuture, Connection, Network, Pool};
use crate::error::{Cause, ErrorKind};
use crate::{Credentials, IdempotencyKey};

pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(60 * 60);
pub const LATENCY: Duration = Duration::from_millis(10);
pub const TIMEOUT: Duration = Duration::from_secs(30);
/// 2026-01-01, when every history starts.
const START: Duration = Duration::from_secs(1_767_225_600);

/// What becomes of one attempt.
#[derive(Clone, Debug)]
pub enum Fate {
    Delivered,
    NotConnected,
    ResetBeforeWork,
    AnswerLost,
    BodyCut,
    /// No answer ever comes, and the request reaches the server this much later.
    Late(Duration),
    /// The work takes this long, during which its key is in flight.
    Slow(Duration),
    Refused(u16, &'static str),
    /// The work is done, and something in between answers in its place.
    Garbled(u16, &'static str),
    RateLimited {
        retry_after: &'static str,
    },
}

#[derive(Clone, Debug)]
pub struct Sent {
    pub at: Duration,
    pub key: Option<HeaderValue>,
    /// The URL and the body.
    pub bytes: (String, Vec<u8>),
}

#[derive(Clone)]
pub struct World(Arc<Mutex<State>>);

pub struct State {
    started: Instant,
    fates: Box<dyn Iterator<Item = Fate> + Send>,
    /// Time that passed while the machine was off, which its monotonic clock did not count.
    pub downtime: Duration,
    /// How far the client's wall clock is ahead of the truth, in seconds.
    pub skew: i64,
    pub sent: Vec<Sent>,
    /// The ledger: every request whose work was done.
    pub applied: Vec<Sent>,
    in_transit: Vec<Sent>,
    /// When each key was claimed, and when its work ended.
    keys: HashMap<HeaderValue, (Duration, Duration)>,
}

impl World {
    /// Each attempt meets the next of `fates`, and is delivered once they run out.
    pub fn new(fates: impl IntoIterator<Item = Fate, IntoIter: Send + 'static>) -> Self {
        Self(Arc::new(Mutex::new(State {
            started: Instant::now(),
            fates: Box::new(fates.into_iter()),
            downtime: Duration::ZERO,
            skew: 0,
            sent: Vec::new(),
            applied: Vec::new(),
            in_transit: Vec::new(),
            keys: HashMap::new(),
        })))
    }

    pub fn connect(&self, credentials: Credentials) -> Connection {
        let pool = Pool {
            api: Api::Storefront,
            base_url: BaseUrl::parse("http://localhost", false).unwrap(),
            user_agent: HeaderValue::from_static("simulation"),
            timeout: TIMEOUT,
            network: Box::new(self.clone()),
        };
        Connection::new(Arc::new(pool), credentials).unwrap()
    }

    /// The state, once the late requests that are due have arrived.
    pub fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.0.lock().unwrap();
        let now = state.now();
        let mut due: Vec<_> = state.in_transit.extract_if(.., |late| late.at <= now).collect();
        due.sort_by_key(|late| late.at);
        due.into_iter().for_each(|late| _ = state.serve(late, Duration::ZERO));
        state
    }

    async fn carry(
        &self,
        request: reqwest::Request,
        slot: &mut Option<Answer>,
    ) -> Result<(), Cause> {
        let body = request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default();
        let sent = Sent {
            at: self.state().now(),
            key: request.headers().get("idempotency-key").cloned(),
            bytes: (request.url().to_string(), body.to_vec()),
        };
        self.state().sent.push(sent.clone());
        let fate = self.state().fates.next().unwrap_or(Fate::Delivered);
        let serve = |work| self.state().serve(sent.clone(), work);
        let broken = |kind| Err(Cause::new(kind, "simulated"));
        let mut headers = HeaderMap::new();
        let (answer, end) = match fate {
            Fate::Delivered => (Some(serve(Duration::ZERO)), Ok(())),
            Fate::NotConnected => (None, broken(ErrorKind::Connect)),
            Fate::ResetBeforeWork => (None, broken(ErrorKind::Transport)),
            Fate::AnswerLost => {
                serve(Duration::ZERO);
                (None, broken(ErrorKind::Transport))
            }
            Fate::BodyCut => (Some((serve(Duration::ZERO).0, "{")), broken(ErrorKind::Transport)),
            Fate::Late(delay) => {
                self.state().in_transit.push(Sent { at: sent.at + delay, ..sent });
                return std::future::pending().await;
            }
            Fate::Slow(work) => {
                let answer = serve(work);
                sleep(work).await;
                (Some(answer), Ok(()))
            }
            Fate::Refused(status, body) => (Some((status, body)), Ok(())),
            Fate::Garbled(status, body) => {
                serve(Duration::ZERO);
                (Some((status, body)), Ok(()))
            }
            Fate::RateLimited { retry_after } => {
                headers.insert("retry-after", HeaderValue::from_static(retry_after));
                (Some((429, "")), Ok(()))
            }
        };
        sleep(LATENCY).await;
        *slot = answer.map(|(status, body)| Answer {
            status: StatusCode::from_u16(status).unwrap(),
            headers,
            body: body.into(),
        });
        end
    }
}

impl State {
    /// The true time since the history began.
    pub fn now(&self) -> Duration {
        self.started.elapsed() + self.downtime
    }

    /// Whether work under this key has been done, or still will be.
    pub fn has_or_will_apply(&self, key: Option<&IdempotencyKey>) -> bool {
        let key = key.map(IdempotencyKey::header);
        self.applied.iter().chain(&self.in_transit).any(|request| request.key == key)
    }

    fn serve(&mut self, request: Sent, work: Duration) -> (u16, &'static str) {
        const DONE: (u16, &str) = (201, r#"{"done":true}"#);
        let known = request.key.as_ref().and_then(|key| self.keys.get(key));
        match known.filter(|(claimed, _)| request.at < *claimed + 24 * HOUR) {
            Some((_, ends)) if request.at < *ends => (409, r#"{"error":{"code":"in_flight"}}"#),
            Some(_) => DONE,
            None => {
                self.keys
                    .extend(request.key.clone().map(|key| (key, (request.at, request.at + work))));
                self.applied.push(request);
                DONE
            }
        }
    }
}

impl Network for World {
    fn exchange<'a>(
        &'a self,
        request: reqwest::Request,
        answer: &'a mut Option<Answer>,
    ) -> BoxFuture<'a, Result<(), Cause>> {
        Box::pin(self.carry(request, answer))
    }

    fn wall_clock(&self) -> SystemTime {
        let state = self.state();
        let start = Duration::from_secs(START.as_secs().saturating_add_signed(state.skew));
        SystemTime::UNIX_EPOCH + start + state.now()
    }
}
