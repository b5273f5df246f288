//! A model of ShopEazy's rules for keys.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use http::HeaderValue;
use shopeazy_core::IdempotencyKey;

use crate::provider::{Provider, is_payment, order_of};
use crate::world::HOUR;

/// A payment with this in its body is declined.
pub const BAD_CARD: &str = "bad-card";
/// One with this is declined the first time, and accepted after that.
pub const SOFT_CARD: &str = "soft-card";

/// A status and a body.
pub type Reply = (u16, &'static str);

const DONE: Reply = (201, r#"{"done":true}"#);
pub const DECLINED: Reply = (402, r#"{"error":{"code":"card_declined"}}"#);
const FORBIDDEN: Reply = (403, r#"{"error":{"code":"forbidden"}}"#);
const IN_FLIGHT: Reply = (409, r#"{"error":{"code":"in_flight"}}"#);
pub const KEY_REUSED: Reply = (409, r#"{"error":{"code":"idempotency_key_reused"}}"#);

const CANCELLED: &str = r#"{"error":{"code":"order_cancelled"}}"#;

/// Copies of a text, each with its index in the place of `#`.
pub fn numbered(text: &str) -> Vec<String> {
    (0..256).map(|number| text.replace('#', &number.to_string())).collect()
}

#[derive(Clone, Debug)]
pub struct Sent {
    pub at: Duration,
    /// The store key. The merchant's tokens all have one owner.
    pub owner: Option<HeaderValue>,
    pub token: String,
    pub key: Option<HeaderValue>,
    /// The header `x-mark`, by which a history tells its requests apart. The server ignores it.
    pub mark: u32,
    /// The number in the client's app name, by which a history tells its callers apart.
    pub caller: usize,
    /// It has the header `x-wrong`, for which the server answers 403.
    pub has_wrong_header: bool,
    pub url: String,
    pub body: Vec<u8>,
    pub is_upload: bool,
}

impl Sent {
    pub fn has_bad_card(&self) -> bool {
        self.mentions(BAD_CARD)
    }

    fn mentions(&self, text: &str) -> bool {
        self.body.windows(text.len()).any(|part| part == text.as_bytes())
    }

    pub fn has_key(&self, key: Option<&IdempotencyKey>) -> bool {
        self.key.as_ref().map(HeaderValue::as_bytes) == key.map(|key| key.as_str().as_bytes())
    }

    fn looks_like(&self, other: &Self) -> bool {
        self.url == other.url && (self.is_upload && other.is_upload || self.body == other.body)
    }
}

#[derive(Default)]
pub struct Server {
    /// Every request whose work was done.
    pub ledger: Vec<Sent>,
    /// With this, a response names its place in the ledger, and payments move money.
    pub provider: Option<Provider>,
    /// When a key was found reused, with the `mark` of the request that held it.
    pub reuses: Vec<(Duration, u32)>,
    has_seen_soft_card: bool,
    /// By owner and key.
    claims: HashMap<(Option<HeaderValue>, HeaderValue), Claim>,
}

pub struct Served {
    pub reply: Reply,
    pub takes: Duration,
    pub is_replay: bool,
}

struct Claim {
    request: Sent,
    reply: Reply,
    work_ends: Duration,
    /// A failure holds its key only while it runs.
    ends: Duration,
}

impl Server {
    /// If the request is run, that takes as long as `work`.
    pub fn serve(&mut self, request: Sent, work: Duration) -> Served {
        let at_once =
            |reply: Reply| Served { reply, takes: Duration::ZERO, is_replay: reply.0 < 300 };
        if request.has_wrong_header {
            return at_once(FORBIDDEN);
        }
        let key = request.key.clone().map(|key| (request.owner.clone(), key));
        if let Some(claim) = key.as_ref().and_then(|key| self.claims.get(key))
            && request.at < claim.ends
        {
            if !claim.request.looks_like(&request) {
                self.reuses.push((request.at, claim.request.mark));
                return at_once(KEY_REUSED);
            }
            return at_once(if request.at < claim.work_ends { IN_FLIGHT } else { claim.reply });
        }
        let (reply, work_ends) = (self.run(&request, request.at + work), request.at + work);
        let is_done = reply.0 < 300;
        if let Some(key) = key {
            let ends = if is_done { request.at + 24 * HOUR } else { work_ends };
            self.claims.insert(key, Claim { request: request.clone(), reply, work_ends, ends });
        }
        self.ledger.extend(is_done.then_some(request));
        Served { reply, takes: work, is_replay: false }
    }

    /// Does the work, and then forgets the key.
    pub fn serve_and_forget(&mut self, request: Sent) {
        let key = request.key.clone().map(|key| (request.owner.clone(), key));
        let written = self.ledger.len();
        self.serve(request, Duration::ZERO);
        if let Some(key) = key.filter(|_| self.ledger.len() > written) {
            self.claims.remove(&key);
        }
    }

    fn run(&mut self, request: &Sent, ends: Duration) -> Reply {
        let success = self.success();
        let mut provider = self.provider.as_mut().filter(|_| is_payment(request));
        let mut cancelled = provider.iter().flat_map(|provider| &provider.cancelled);
        if let Some((_, status)) = cancelled.find(|(order, _)| *order == order_of(request)) {
            return (*status, CANCELLED);
        }
        let is_soft = request.mentions(SOFT_CARD);
        if request.has_bad_card()
            || (is_soft && !std::mem::replace(&mut self.has_seen_soft_card, true))
        {
            provider.iter_mut().for_each(|provider| provider.declined.push(order_of(request)));
            return DECLINED;
        }
        provider.iter_mut().for_each(|provider| provider.accept(request, self.ledger.len(), ends));
        success
    }

    fn success(&self) -> Reply {
        static BODIES: LazyLock<Vec<String>> =
            LazyLock::new(|| numbered(r#"{"id":"order_#","accessToken":"token","number":#}"#));
        self.provider.as_ref().map_or(DONE, |_| (201, &BODIES[self.ledger.len()]))
    }
}
