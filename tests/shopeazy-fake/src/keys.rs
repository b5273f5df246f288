//! The key store: claimed before the work, scoped to an owner, kept only on success, and expired.

use std::collections::HashMap;
use std::time::Duration;

use http::{Method, StatusCode};
use serde_json::Value;

use crate::ReceivedRequest;
use crate::reply::Reply;

const KEY_LIFE: Duration = Duration::from_secs(24 * 60 * 60);

/// Whose keys a merchant token uses. See [`issue_token`](crate::FakeShopEazy::issue_token).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Owner {
    /// A signed-in person, by name.
    Person(String),
    /// An OAuth connection, by name. Its keys are apart from those of the person who made it.
    Connection(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Namespace {
    StoreKey(String),
    Merchant(Owner),
    /// A merchant token that was not issued is its own owner.
    Token(String),
}

/// How long a key still counts as running once its work is done.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Linger {
    pub time: Duration,
    pub requests: u32,
}

#[derive(Debug, Default)]
pub(crate) struct KeyStore {
    entries: HashMap<(Namespace, String), Entry>,
}

#[derive(Debug)]
struct Entry {
    request: Likeness,
    reply: Reply,
    claimed_at: Duration,
    linger: Linger,
}

/// What makes two requests the same one.
#[derive(Debug, PartialEq)]
struct Likeness {
    method: Method,
    path: String,
    query: String,
    body: Body,
}

#[derive(Debug, PartialEq)]
enum Body {
    Json(Value),
    /// Never compared.
    Multipart,
    Other(Vec<u8>),
}

impl KeyStore {
    /// Runs `work` unless the key is taken. `&mut self` is what makes the claim atomic.
    pub(crate) fn once(
        &mut self,
        key: (Namespace, String),
        request: &ReceivedRequest,
        now: Duration,
        linger: Linger,
        work: impl FnOnce() -> Reply,
    ) -> Reply {
        let request = Likeness::of(request);
        let Some(entry) = self.entries.get_mut(&key).filter(|entry| entry.holds_key(now)) else {
            let reply = work();
            self.entries
                .insert(key, Entry { request, reply: reply.clone(), claimed_at: now, linger });
            return reply;
        };
        if entry.request != request {
            let message = "This key was used with another request.";
            Reply::error(StatusCode::CONFLICT, "idempotency_key_reused", message)
        } else if entry.linger.requests > 0 || now - entry.claimed_at < entry.linger.time {
            entry.linger.requests = entry.linger.requests.saturating_sub(1);
            Reply::error(StatusCode::CONFLICT, "in_flight", "The first request is still running.")
        } else {
            entry.reply.clone().with_header("idempotent-replay", true)
        }
    }
}

impl Entry {
    /// A failure holds its key only while it runs.
    fn holds_key(&self, now: Duration) -> bool {
        let life = if self.reply.status.is_success() { KEY_LIFE } else { self.linger.time };
        now - self.claimed_at < life.min(KEY_LIFE)
    }
}

impl Likeness {
    fn of(request: &ReceivedRequest) -> Self {
        let content_type = request.header("content-type").unwrap_or_default().to_lowercase();
        let body = if content_type.starts_with("multipart/form-data") {
            Body::Multipart
        } else {
            serde_json::from_slice(&request.body)
                .map_or_else(|_| Body::Other(request.body.clone()), Body::Json)
        };
        Self {
            method: request.method.clone(),
            path: request.path.clone(),
            query: request.query.clone(),
            body,
        }
    }
}

pub(crate) fn is_well_formed(key: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    (8..=128).contains(&key.len()) && key.bytes().all(is_allowed)
}
