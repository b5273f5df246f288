//! A model of ShopEazy's rules for keys.

use std::collections::HashMap;
use std::time::Duration;

use http::HeaderValue;
use shopeazy_core::IdempotencyKey;

use crate::world::HOUR;

/// A payment with this in its body is declined.
pub const BAD_CARD: &str = "bad-card";

/// A status and a body.
pub type Reply = (u16, &'static str);

const DONE: Reply = (201, r#"{"done":true}"#);
const DECLINED: Reply = (402, r#"{"error":{"code":"card_declined"}}"#);
const IN_FLIGHT: Reply = (409, r#"{"error":{"code":"in_flight"}}"#);
const KEY_REUSED: Reply = (409, r#"{"error":{"code":"idempotency_key_reused"}}"#);

#[derive(Clone, Debug)]
pub struct Sent {
    pub at: Duration,
    /// The store key. The merchant's tokens all have one owner.
    pub owner: Option<HeaderValue>,
    pub token: String,
    pub key: Option<HeaderValue>,
    /// The header `x-mark`, by which a history tells its requests apart. The server ignores it.
    pub mark: u32,
    pub user_agent: Option<HeaderValue>,
    pub url: String,
    pub body: Vec<u8>,
    pub is_upload: bool,
}

impl Sent {
    pub fn has_bad_card(&self) -> bool {
        self.body.windows(BAD_CARD.len()).any(|part| part == BAD_CARD.as_bytes())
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
    /// When it answered `idempotency_key_reused`.
    pub key_reused_at: Vec<Duration>,
    /// The request that claimed each owner's key, and when its work ends.
    keys: HashMap<(Option<HeaderValue>, HeaderValue), (Sent, Duration)>,
}

impl Server {
    pub fn serve(&mut self, request: Sent, work: Duration) -> Reply {
        if let Some(key) = request.key.clone() {
            let key = (request.owner.clone(), key);
            // A failure holds its key only while it runs.
            let holds = |(first, ends): &&(Sent, Duration)| match first.has_bad_card() {
                true => request.at < *ends,
                false => request.at < first.at + 24 * HOUR,
            };
            match self.keys.get(&key).filter(holds) {
                Some((first, _)) if !first.looks_like(&request) => {
                    self.key_reused_at.push(request.at);
                    return KEY_REUSED;
                }
                Some((_, ends)) if request.at < *ends => return IN_FLIGHT,
                Some(_) => return DONE,
                None => self.keys.insert(key, (request.clone(), request.at + work)),
            };
        }
        if request.has_bad_card() {
            return DECLINED;
        }
        self.ledger.push(request);
        DONE
    }
}
