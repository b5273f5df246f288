//! A model of ShopEazy's rules for keys.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use http::HeaderValue;
use shopeazy_core::IdempotencyKey;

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

/// The same to a client. Its spacing lets a history see who held the key.
pub const REUSED_BY_A_QUESTION: Reply = (409, r#"{"error": {"code":"idempotency_key_reused"}}"#);
const NO_SUCH_ORDER: Reply = (404, r#"{"error":{"code":"not_found"}}"#);

/// Where a server looks for the order that a payment names.
#[derive(Clone, Copy, PartialEq)]
pub enum Orders {
    BehindTheKey,
    BeforeTheKey,
}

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
    /// With this, a response names its place in the ledger, and a payment needs a real order.
    pub orders: Option<Orders>,
    has_seen_soft_card: bool,
    /// By owner and key.
    claims: HashMap<(Option<HeaderValue>, HeaderValue), Claim>,
}

struct Claim {
    request: Sent,
    reply: Reply,
    work_ends: Duration,
    /// A failure holds its key only while it runs.
    ends: Duration,
}

impl Server {
    /// Also gives how long the reply takes: `work`, if the request is run.
    pub fn serve(&mut self, request: Sent, work: Duration) -> (Reply, Duration) {
        if request.has_wrong_header {
            return (FORBIDDEN, Duration::ZERO);
        }
        let is_question = self.orders.is_some()
            && request.url.ends_with("/pay")
            && !request.url.contains("/order_");
        if is_question && self.orders == Some(Orders::BeforeTheKey) {
            return (NO_SUCH_ORDER, Duration::ZERO);
        }
        let key = request.key.clone().map(|key| (request.owner.clone(), key));
        if let Some(claim) = key.as_ref().and_then(|key| self.claims.get(key))
            && request.at < claim.ends
        {
            let reply = match claim.request.looks_like(&request) {
                false if claim.reply == NO_SUCH_ORDER => REUSED_BY_A_QUESTION,
                false => KEY_REUSED,
                true if request.at < claim.work_ends => IN_FLIGHT,
                true => claim.reply,
            };
            return (reply, Duration::ZERO);
        }
        let is_declined = request.has_bad_card()
            || (request.mentions(SOFT_CARD)
                && !std::mem::replace(&mut self.has_seen_soft_card, true));
        let reply = match (is_question, is_declined) {
            (true, _) => NO_SUCH_ORDER,
            (_, true) => DECLINED,
            _ => self.success(),
        };
        let is_done = !is_question && !is_declined;
        if let Some(key) = key {
            let (work_ends, ends) =
                (request.at + work, request.at + if is_done { 24 * HOUR } else { work });
            self.claims.insert(key, Claim { request: request.clone(), reply, work_ends, ends });
        }
        self.ledger.extend(is_done.then_some(request));
        (reply, work)
    }

    fn success(&self) -> Reply {
        static BODIES: LazyLock<Vec<String>> =
            LazyLock::new(|| numbered(r#"{"id":"order_#","accessToken":"token","number":#}"#));
        self.orders.map_or(DONE, |_| (201, &BODIES[self.ledger.len()]))
    }
}
