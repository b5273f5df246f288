//! A network and its clocks, all in memory.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use http::{HeaderMap, HeaderValue, StatusCode};
use shopeazy_core::__private::{
    ApiClient, BoxFuture, Cause, RawRequest, RawResponse, Transport, WallClock,
};
use shopeazy_core::{ClientBuilder, Credentials, ErrorKind};
use tokio::time::{Instant, sleep};

use crate::server::{Reply, Sent, Served, Server};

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
    /// A proxy sends the request twice, and passes on the response to its second copy.
    Copied,
    /// The work is done, and something in between responds in its place.
    Garbled(u16, &'static str),
    /// The work is done, and the server then answers 500 and forgets the key.
    Forgotten,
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
    /// How long the server's work usually takes.
    pub work: Duration,
    pub sent: Vec<Sent>,
    /// Each response that reached its caller.
    pub heard: Vec<Heard>,
    pub server: Server,
    in_transit: Vec<Sent>,
}

pub struct Heard {
    pub request: Sent,
    pub reply: Reply,
    pub at: Duration,
}

/// A machine whose wall clock is this many seconds ahead of the others.
#[derive(Clone)]
pub struct Machine(pub World, pub i64);

impl World {
    /// Each attempt meets the next of `fates`, and is delivered once they run out.
    pub fn new(fates: impl IntoIterator<Item = Fate, IntoIter: Send + 'static>) -> Self {
        Self(Arc::new(Mutex::new(State {
            started: Instant::now(),
            fates: Box::new(fates.into_iter()),
            downtime: Duration::ZERO,
            skew: 0,
            is_browser: false,
            work: Duration::ZERO,
            sent: Vec::new(),
            heard: Vec::new(),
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
        Machine(self.clone(), 0).build(builder)
    }

    /// The state, once the late requests that are due have arrived.
    pub fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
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
        let serve = |work| {
            let mut state = self.state();
            let at = state.now();
            state.server.serve(Sent { at, ..sent.clone() }, work)
        };
        let was_replayed = AtomicBool::new(false);
        let serve_slowly = async |work| {
            let Served { reply, takes, is_replay } = serve(work);
            was_replayed.store(is_replay, Relaxed);
            if !takes.is_zero() {
                sleep(takes).await;
            }
            reply
        };
        let usual = self.state().work;
        if self.state().is_browser {
            if matches!(fate, Fate::ResponseLost) {
                serve(usual);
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
            Fate::Delivered | Fate::Delayed(..) => (Some(serve_slowly(usual).await), Ok(())),
            Fate::Copied => {
                serve(SECOND);
                (Some(serve_slowly(usual).await), Ok(()))
            }
            Fate::NotConnected => (None, broken(ErrorKind::Connect)),
            Fate::ResetBeforeWork => (None, broken(ErrorKind::Transport)),
            Fate::ResponseLost => {
                serve(usual);
                (None, broken(ErrorKind::Transport))
            }
            Fate::BodyCut => {
                (Some((serve_slowly(usual).await.0, "{")), broken(ErrorKind::Transport))
            }
            Fate::Late(delay) => {
                self.state().in_transit.push(Sent { at: sent.at + delay, ..sent });
                return std::future::pending().await;
            }
            Fate::Slow(work) => (Some(serve_slowly(work).await), Ok(())),
            Fate::Refused(status, body) => (Some((status, body)), Ok(())),
            Fate::Garbled(status, body) => {
                serve(usual);
                (Some((status, body)), Ok(()))
            }
            Fate::Forgotten => {
                self.state().server.serve_and_forget(sent.clone());
                (Some((500, "")), Ok(()))
            }
            Fate::RateLimited { retry_after } => {
                headers.insert("retry-after", HeaderValue::from_static(retry_after));
                (Some((429, "")), Ok(()))
            }
        };
        if was_replayed.load(Relaxed) {
            headers.insert("idempotent-replay", HeaderValue::from_static("true"));
        }
        sleep(LATENCY).await;
        if let Some(reply) = reply {
            let mut state = self.state();
            let at = state.now();
            state.heard.push(Heard { request: sent, reply, at });
        }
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

    /// The next attempts meet these, and then the fates go on as before.
    pub fn fates_first(&mut self, fates: impl IntoIterator<Item = Fate, IntoIter: Send + 'static>) {
        let later = std::mem::replace(&mut self.fates, Box::new(std::iter::empty()));
        self.fates = Box::new(fates.into_iter().chain(later));
    }

    /// What was sent, heard and written, for the report of a history that failed.
    pub fn timeline(&self) -> Vec<(Duration, String)> {
        let line = |at, sent: &Sent, what: &str| {
            let (key, body) = (
                sent.key.as_ref().map(|key| &key.to_str().unwrap()[..4]),
                String::from_utf8_lossy(&sent.body),
            );
            (
                at,
                format!(
                    "caller {} {} {key:?} {} {body:.40}: {what}",
                    sent.caller, sent.token, sent.url
                ),
            )
        };
        let sent = self.sent.iter().map(|sent| line(sent.at, sent, "sent"));
        let written = self.server.ledger.iter().map(|write| line(write.at, write, "WRITTEN"));
        let heard = self
            .heard
            .iter()
            .map(|heard| line(heard.at, &heard.request, &format!("{:?}", heard.reply)));
        sent.chain(written).chain(heard).collect()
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
            caller: header("user-agent")
                .and_then(|agent| agent.to_str().ok()?.split(' ').next()?.parse().ok())
                .unwrap_or(0),
            has_wrong_header: header("x-wrong").is_some(),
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

impl Machine {
    pub fn build<Client: ApiClient>(&self, builder: ClientBuilder<Client>) -> Client {
        builder.base_url("http://localhost").__build_in(self.0.clone(), self.clone()).unwrap()
    }
}

impl WallClock for Machine {
    fn now(&self) -> SystemTime {
        let state = self.0.state();
        let start = Duration::from_secs(START.as_secs().saturating_add_signed(state.skew + self.1));
        SystemTime::UNIX_EPOCH + start + state.now()
    }
}
