//! A network and its clocks, all in memory.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use http::{HeaderMap, HeaderValue, StatusCode};
use shopeazy_core::__private::{
    ApiClient, BoxFuture, Cause, RawRequest, RawResponse, Transport, WallClock,
};
use shopeazy_core::{ClientBuilder, Credentials, ErrorKind};
use tokio::time::{Instant, sleep};

use crate::server::{Sent, Server};

pub const SECOND: Duration = Duration::from_secs(1);
pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(60 * 60);
pub const LATENCY: Duration = Duration::from_millis(10);
/// The clients' default.
pub const TIMEOUT: Duration = Duration::from_secs(30);
/// 2026-01-01, when every history starts.
const START: Duration = Duration::from_secs(1_767_225_600);

/// What becomes of one attempt.
#[derive(Clone, Debug)]
pub enum Fate {
    Delivered,
    NotConnected,
    ResetBeforeWork,
    ResponseLost,
    BodyCut,
    /// No response ever comes, and the request reaches the server this much later.
    Late(Duration),
    /// The work takes this long, during which its key is in flight.
    Slow(Duration),
    Refused(u16, &'static str),
    /// The work is done, and something in between responds in its place.
    Garbled(u16, &'static str),
    RateLimited {
        retry_after: &'static str,
    },
    /// The request takes this long to meet its fate.
    Delayed(Duration, Box<Fate>),
}

/// Errors after the work, whose bodies mention or echo a code that would mean "nothing was done".
const MISLEADING: [(u16, &str); 4] = [
    (503, r#"{"error":{"code":"upstream_failed","message":"not idempotency_unavailable"}}"#),
    (503, r#"{"request":{"note":"idempotency_unavailable"}}"#),
    (409, r#"{"request":{"note":"validation_error"}}"#),
    (409, r#"{"error":"Conflict"}"#),
];

impl Fate {
    /// A fault, four times in five.
    pub fn random(random: &mut Rng) -> Self {
        let seconds = Duration::from_secs(random.u64(..300));
        match random.u8(..20) {
            0 => Self::NotConnected,
            1 => Self::ResetBeforeWork,
            2 | 3 => Self::ResponseLost,
            4 => Self::BodyCut,
            5 => Self::Late(seconds),
            6 => Self::Slow(seconds),
            7..=9 => Self::Refused(random.choice([400, 401, 408, 422]).unwrap(), "{}"),
            10 => Self::Refused(random.choice([500, 502]).unwrap(), ""),
            11 => Self::Refused(503, r#"{"error":{"code":"idempotency_unavailable"}}"#),
            12 => Self::RateLimited {
                retry_after: random.choice(["1", "100", "86400", "soon"]).unwrap(),
            },
            13 | 14 => {
                Self::Garbled(random.choice([200, 302, 409, 500, 503, 504]).unwrap(), "<html>")
            }
            15 => {
                let (status, body) = random.choice(MISLEADING).unwrap();
                Self::Garbled(status, body)
            }
            _ => Self::Delivered,
        }
    }
}

#[derive(Clone)]
pub struct World(Arc<Mutex<State>>);

pub struct State {
    started: Instant,
    pub fates: Box<dyn Iterator<Item = Fate> + Send>,
    /// Time that passed while the machine was off, which its monotonic clock did not count.
    pub downtime: Duration,
    /// How far the client's wall clock is ahead of the truth, in seconds.
    pub skew: i64,
    /// The network is a browser's, which never says that it could not connect, and resends by
    /// itself.
    pub is_browser: bool,
    pub sent: Vec<Sent>,
    pub server: Server,
    in_transit: Vec<Sent>,
}

impl World {
    /// Each attempt meets the next of `fates`, and is delivered once they run out.
    pub fn new(fates: impl IntoIterator<Item = Fate, IntoIter: Send + 'static>) -> Self {
        Self(Arc::new(Mutex::new(State {
            started: Instant::now(),
            fates: Box::new(fates.into_iter()),
            downtime: Duration::ZERO,
            skew: 0,
            is_browser: false,
            sent: Vec::new(),
            server: Server::default(),
            in_transit: Vec::new(),
        })))
    }

    pub fn random(mut random: Rng) -> Self {
        Self::new(std::iter::repeat_with(move || Fate::random(&mut random)))
    }

    pub fn client<Client: ApiClient>(&self, credentials: impl Into<Credentials>) -> Client {
        self.build(ClientBuilder::__new(credentials.into()))
    }

    pub fn build<Client: ApiClient>(&self, builder: ClientBuilder<Client>) -> Client {
        builder.base_url("http://localhost").__build_in(self.clone(), self.clone()).unwrap()
    }

    /// The state, once the late requests that are due have arrived.
    pub fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.0.lock().unwrap();
        let now = state.now();
        let mut due: Vec<_> = state.in_transit.extract_if(.., |late| late.at <= now).collect();
        due.sort_by_key(|late| late.at);
        due.into_iter().for_each(|late| _ = state.server.serve(late, Duration::ZERO));
        state
    }

    async fn carry(&self, sent: Sent, slot: &mut Option<RawResponse>) -> Result<(), Cause> {
        let mut fate = self.state().fates.next().unwrap_or(Fate::Delivered);
        while let Fate::Delayed(delay, then) = fate {
            sleep(delay).await;
            fate = *then;
        }
        let serve = |work| self.state().server.serve(sent.clone(), work);
        if self.state().is_browser {
            if matches!(fate, Fate::ResponseLost) {
                serve(Duration::ZERO);
                // No client could keep the browser's copy of an unkeyed write from being done.
                fate = match sent.key {
                    None => Fate::Refused(401, "{}"),
                    Some(_) => self.state().fates.next().unwrap_or(Fate::Delivered),
                };
            }
            if matches!(fate, Fate::NotConnected) {
                fate = Fate::ResetBeforeWork;
            }
        }
        let broken = |kind| Err(Cause::new(kind, "simulated"));
        let mut headers = HeaderMap::new();
        let (reply, end) = match fate {
            Fate::Delivered | Fate::Delayed(..) => (Some(serve(Duration::ZERO)), Ok(())),
            Fate::NotConnected => (None, broken(ErrorKind::Connect)),
            Fate::ResetBeforeWork => (None, broken(ErrorKind::Transport)),
            Fate::ResponseLost => {
                serve(Duration::ZERO);
                (None, broken(ErrorKind::Transport))
            }
            Fate::BodyCut => (Some((serve(Duration::ZERO).0, "{")), broken(ErrorKind::Transport)),
            Fate::Late(delay) => {
                self.state().in_transit.push(Sent { at: sent.at + delay, ..sent });
                return std::future::pending().await;
            }
            Fate::Slow(work) => {
                let reply = serve(work);
                sleep(work).await;
                (Some(reply), Ok(()))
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
        *slot = reply.map(|(status, body)| RawResponse {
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

    /// The requests whose work has been done, or still may be.
    pub fn written_or_on_the_way(&self) -> impl Iterator<Item = &Sent> {
        self.server.ledger.iter().chain(self.in_transit.iter().filter(|late| !late.has_bad_card()))
    }
}

impl Transport for World {
    fn exchange<'a>(
        &'a self,
        request: RawRequest,
        response: &'a mut Option<RawResponse>,
    ) -> BoxFuture<'a, Result<(), Cause>> {
        let header = |name| request.headers.get(name).cloned();
        let starts =
            |value: &HeaderValue, text: &str| value.as_bytes().starts_with(text.as_bytes());
        let sent = Sent {
            at: self.state().now(),
            owner: header("authorization").filter(|token| starts(token, "Bearer sez_pub_")),
            token: request.headers["authorization"].to_str().unwrap().to_owned(),
            key: header("idempotency-key"),
            mark: header("x-mark").map_or(0, |mark| mark.to_str().unwrap().parse().unwrap()),
            user_agent: header("user-agent"),
            url: request.url.to_string(),
            body: request.body.as_deref().unwrap_or_default().to_vec(),
            is_upload: header("content-type").is_some_and(|media| starts(&media, "multipart/")),
        };
        self.state().sent.push(sent.clone());
        Box::pin(self.carry(sent, response))
    }

    fn may_repeat_unseen(&self) -> bool {
        self.state().is_browser
    }
}

impl WallClock for World {
    fn now(&self) -> SystemTime {
        let state = self.state();
        let start = Duration::from_secs(START.as_secs().saturating_add_signed(state.skew));
        SystemTime::UNIX_EPOCH + start + state.now()
    }
}
