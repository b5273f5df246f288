//! A request's way through the fake: outage, fault, route, credentials, rate limit, key, work.

use std::collections::HashMap;
use std::time::Instant;

use http::{Method, StatusCode};

use crate::endpoint::Rules;
use crate::fault::{Faults, INJECTED, Scripted};
use crate::keys::{KeyStore, Linger, Namespace, is_well_formed};
use crate::rate_limit::Limiter;
use crate::shop::{Shop, no_such_order};
use crate::{Fault, Owner, ReceivedRequest, Reply, cors, host};

#[derive(Debug, Default)]
pub(crate) struct Server {
    pub shop: Shop,
    pub faults: Faults,
    pub limiter: Option<Limiter>,
    pub requests: Vec<ReceivedRequest>,
    /// `None` for a token that was revoked.
    pub tokens: HashMap<String, Option<Owner>>,
    pub hides_headers: bool,
    pub has_outage: bool,
    pub looks_for_order_first: bool,
    keys: KeyStore,
    started: Option<Instant>,
    responses: u64,
}

impl Server {
    /// `None` closes the connection.
    pub(crate) fn handle(&mut self, request: &ReceivedRequest) -> Option<Reply> {
        if let Some(reply) = cors::preflight(request) {
            return Some(reply);
        }
        self.requests.push(request.clone());
        let reply = if self.has_outage { host::outage() } else { self.meet_fault(request)? };
        Some(cors::allow(reply, !self.hides_headers))
    }

    pub(crate) fn give_id(&mut self, reply: Reply) -> Reply {
        self.responses += 1;
        match reply.headers.contains_key("x-request-id") {
            true => reply,
            false => reply.with_header("x-request-id", format!("req_{}", self.responses)),
        }
    }

    /// Keeps only the URL and the clock, which an app may hold.
    pub(crate) fn reset_set_up_too(&mut self) {
        let old = std::mem::take(self);
        self.shop.base_url = old.shop.base_url;
        self.shop.clock = old.shop.clock;
    }

    pub(crate) fn reset(&mut self) {
        (self.keys, self.faults, self.limiter, self.requests) = Default::default();
        self.has_outage = false;
        self.shop.reset();
    }

    fn meet_fault(&mut self, request: &ReceivedRequest) -> Option<Reply> {
        let Some(Scripted { fault, reply, .. }) = self.faults.next_for(request) else {
            return Some(self.serve(request, None));
        };
        let error = |status| reply.unwrap_or_else(|| Reply::uncoded(status, INJECTED));
        let mut serve = || self.serve(request, Some(fault));
        match fault {
            Fault::LoseRequest => None,
            Fault::Reject(status) => Some(error(status)),
            Fault::HostError(status) => Some(host::error(status)),
            Fault::ErrorPage(status) => Some(host::error_page(status)),
            Fault::RateLimit(wait) => Some(
                error(StatusCode::TOO_MANY_REQUESTS)
                    .with_header("retry-after", wait.as_secs_f64().ceil()),
            ),
            Fault::LoseAnswer | Fault::StayInFlight(_) => {
                let _lost = serve();
                None
            }
            Fault::FailAfterWork(status) | Fault::FailAndForget(status) => {
                let _replaced = serve();
                Some(error(status))
            }
            Fault::Slow(delay) => Some(Reply { delay: Some(delay), ..serve() }),
            Fault::KeyStoreDown => Some(serve()),
        }
    }

    fn serve(&mut self, request: &ReceivedRequest, fault: Option<Fault>) -> Reply {
        let token = request.header("authorization").and_then(|text| text.strip_prefix("Bearer "));
        let is_merchant = token.is_some_and(|token| !token.starts_with("sez_pub_"));
        let Some(job) = self.shop.job(&request.method, &request.path, is_merchant) else {
            return Reply::uncoded(StatusCode::NOT_FOUND, "The fake has no such endpoint.");
        };
        let rules = job.rules;
        let Some((token, namespace)) = token.and_then(|t| Some((t, self.namespace(t, rules)?)))
        else {
            let message = "The bearer token is missing or not valid here.";
            return Reply::uncoded(StatusCode::UNAUTHORIZED, message);
        };
        let elapsed = self.started.get_or_insert_with(Instant::now).elapsed();
        let now = elapsed.saturating_add(self.shop.clock.skipped());
        if let Some(reply) = self.limiter.as_mut().and_then(|limit| limit.refusal(&namespace, now))
        {
            return reply;
        }
        if self.looks_for_order_first && self.shop.lacks_order(&job, token) {
            return no_such_order();
        }
        let work = || self.shop.work(job, request, token);
        let keys = request.headers.get_all("idempotency-key").iter().count();
        if request.method == Method::GET || !rules.honours_keys || keys == 0 && !rules.is_merchant {
            return work();
        }
        let Some(key) = request.key().filter(|key| keys == 1 && is_well_formed(key)) else {
            return Reply::invalid("Idempotency-Key must be 8 to 128 letters, digits, '-' or '_'.");
        };
        let linger = match fault {
            Some(Fault::KeyStoreDown) => {
                let (code, message) = ("idempotency_unavailable", "The key store cannot be read.");
                return Reply::error(StatusCode::SERVICE_UNAVAILABLE, code, message);
            }
            Some(Fault::StayInFlight(requests)) => Linger { requests, ..Linger::default() },
            Some(Fault::Slow(time)) => Linger { time, ..Linger::default() },
            _ => Linger::default(),
        };
        self.keys.once((namespace, key.to_owned()), request, now, linger, || {
            match (work(), fault) {
                // The key store sees a failure, and forgets it as it does any other.
                (_, Some(Fault::FailAndForget(_))) => {
                    Reply::uncoded(StatusCode::INTERNAL_SERVER_ERROR, INJECTED)
                }
                (reply, _) => reply,
            }
        })
    }

    fn namespace(&self, token: &str, rules: Rules) -> Option<Namespace> {
        if rules.is_merchant == token.starts_with("sez_pub_") {
            return None;
        }
        match self.tokens.get(token) {
            Some(None) => None,
            _ if !rules.is_merchant => Some(Namespace::StoreKey(token.to_owned())),
            Some(Some(owner)) => Some(Namespace::Merchant(owner.clone())),
            None => Some(Namespace::Token(token.to_owned())),
        }
    }
}
