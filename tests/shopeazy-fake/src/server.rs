//! A request's way through the fake: fault, route, credentials, key, work.

use std::collections::{HashMap, VecDeque};

use http::{Method, StatusCode};

use crate::endpoint::Rules;
use crate::keys::{KeyStore, Linger, Namespace, is_well_formed};
use crate::reply::Reply;
use crate::shop::Shop;
use crate::{Fault, Owner, ReceivedRequest};

#[derive(Debug, Default)]
pub(crate) struct Server {
    pub shop: Shop,
    pub keys: KeyStore,
    pub faults: VecDeque<Fault>,
    pub requests: Vec<ReceivedRequest>,
    /// `None` for a token that was revoked.
    pub tokens: HashMap<String, Option<Owner>>,
}

impl Server {
    /// `None` closes the connection.
    pub(crate) fn handle(&mut self, request: ReceivedRequest) -> Option<Reply> {
        self.requests.push(request.clone());
        let fault = self.faults.pop_front();
        let injected = |status| Reply::uncoded(status, "This fault was injected.");
        match fault {
            Some(Fault::LoseRequest) => return None,
            Some(Fault::Reject(status)) => return Some(injected(status)),
            Some(Fault::RateLimit(wait)) => {
                let seconds = wait.as_secs_f64().ceil();
                return Some(
                    injected(StatusCode::TOO_MANY_REQUESTS).with_header("retry-after", seconds),
                );
            }
            _ => {}
        }
        let reply = self.serve(&request, fault);
        match fault {
            Some(Fault::LoseAnswer | Fault::StayInFlight(_)) => None,
            Some(Fault::FailAfterWork(status)) => Some(injected(status)),
            Some(Fault::Slow(delay)) => Some(Reply { delay: Some(delay), ..reply }),
            _ => Some(reply),
        }
    }

    fn serve(&mut self, request: &ReceivedRequest, fault: Option<Fault>) -> Reply {
        let Some((route, rules)) = self.shop.route(request) else {
            return Reply::uncoded(StatusCode::NOT_FOUND, "The fake has no such endpoint.");
        };
        let token = request.header("authorization").and_then(|text| text.strip_prefix("Bearer "));
        let Some((token, namespace)) = token.and_then(|t| Some((t, self.namespace(t, rules)?)))
        else {
            return Reply::uncoded(
                StatusCode::UNAUTHORIZED,
                "The bearer token is missing or not valid here.",
            );
        };
        let mut work = |route| self.shop.work(route, request, token);
        let keys = request.headers.get_all("idempotency-key").iter().count();
        if request.method == Method::GET || !rules.honours_keys || keys == 0 && !rules.is_merchant {
            return work(route);
        }
        let Some(key) = request.key().filter(|key| keys == 1 && is_well_formed(key)) else {
            return Reply::invalid("Idempotency-Key must be 8 to 128 letters, digits, '-' or '_'.");
        };
        let linger = match fault {
            Some(Fault::KeyStoreDown) => {
                let message = "The key store cannot be read.";
                return Reply::coded(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "idempotency_unavailable",
                    message,
                );
            }
            Some(Fault::StayInFlight(requests)) => Linger { requests, ..Linger::default() },
            Some(Fault::Slow(time)) => Linger { time, ..Linger::default() },
            _ => Linger::default(),
        };
        self.keys.once((namespace, key.to_owned()), request, linger, || work(route))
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
