//! The guesses, and what was found about each.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;
use storefront_client::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guess {
    OrderShape,
    Replay,
    ReusedKey,
    KeyAfterFailure,
    ErrorShape,
    RequestId,
    Cors,
    MerchantToken,
    ProductPath,
    ProductShape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finding {
    Confirmed,
    Wrong,
    NotTried,
}

/// Each guess, with what was seen.
#[derive(Default)]
pub struct Report(BTreeMap<Guess, (Finding, String)>);

impl Guess {
    fn claim(self) -> &'static str {
        match self {
            Self::OrderShape => "An order is the top-level object, with `id` and `accessToken`",
            Self::Replay => "The same request under the same key is replayed",
            Self::ReusedKey => "Another request under that key gets `idempotency_key_reused`",
            Self::KeyAfterFailure => "A failure frees its key for a changed request",
            Self::ErrorShape => "An error is JSON, with a code and a message",
            Self::RequestId => "A request id is in `X-Request-Id` or `requestId`",
            Self::Cors => "The Storefront API allows browsers",
            Self::MerchantToken => "The Merchant API takes a bearer token",
            Self::ProductPath => "A product is at /v1/stores/{storeId}/products/{productId}",
            Self::ProductShape => "A product is the top-level object, with `id` or `title`",
        }
    }

    fn remedy(self) -> &'static str {
        match self {
            Self::OrderShape => "Reshape it with `Payments::read_order`, or use `decode_as`.",
            Self::Replay | Self::ReusedKey => {
                "Take no payments: a retry could charge twice. Ask ShopEazy, which documents this."
            }
            Self::KeyAfterFailure => {
                "A second card can then give `Pending`, or a review. Nothing is done twice. Please report it."
            }
            Self::ErrorShape => "Read `Error::http_status` and `Error::body`.",
            Self::RequestId => "Find it in `headers()`.",
            Self::Cors => "Call ShopEazy from your server, or ask it to allow your site.",
            Self::MerchantToken => {
                "Check the token. If it goes in another header, use `Call::header`."
            }
            Self::ProductPath => "Check the ids. Then set `base_url`, or make a raw call.",
            Self::ProductShape => "Use `field` or `decode_as`.",
        }
    }
}

impl Report {
    pub fn tried(&mut self, guess: Guess, holds: bool, seen: impl Into<String>) {
        let finding = if holds { Finding::Confirmed } else { Finding::Wrong };
        self.0.insert(guess, (finding, seen.into()));
    }

    pub fn not_tried(&mut self, guesses: &[Guess], why: &str) {
        self.0.extend(guesses.iter().map(|guess| (*guess, (Finding::NotTried, why.to_owned()))));
    }

    pub fn with(&self, finding: Finding) -> Vec<Guess> {
        self.0.iter().filter(|(_, (found, _))| *found == finding).map(|(guess, _)| *guess).collect()
    }

    pub fn exit_code(&self) -> u8 {
        match self.0.get(&Guess::OrderShape) {
            _ if !self.with(Finding::Wrong).is_empty() => 1,
            Some((Finding::Confirmed, _)) => 0,
            _ => 2,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (guess, (finding, seen)) in &self.0 {
            let word = match finding {
                Finding::Confirmed => "confirmed",
                Finding::Wrong => "WRONG",
                Finding::NotTried => "not tried",
            };
            writeln!(f, "{word:10} {}\n{:10}   {seen}", guess.claim(), "")?;
            if *finding == Finding::Wrong {
                writeln!(f, "{:10}   What to do: {}", "", guess.remedy())?;
            }
        }
        writeln!(f, "\nNothing here tries a payment, or says how to look an order up.")
    }
}

/// The names and types in some JSON, with no value.
pub fn shape(value: &Value) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Bool(_) => "boolean".into(),
        Value::Number(_) => "number".into(),
        Value::String(_) => "string".into(),
        Value::Array(items) => format!("[{}]", items.first().map(shape).unwrap_or_default()),
        Value::Object(fields) => {
            let field = |(name, value): (&String, _)| {
                // The key of a map can be a value too, such as an id or an address.
                let is_name =
                    name.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '_');
                format!("{}: {}", if is_name { name } else { "*" }, shape(value))
            };
            format!("{{{}}}", Vec::from_iter(fields.iter().map(field)).join(", "))
        }
    }
}

/// A failure with no value in it. An error's own message has the request's id.
pub fn describe(error: &Error) -> String {
    match (error.http_status(), error.body_as::<Value>()) {
        (Some(status), Ok(body)) => format!("{status} {}", shape(&body)),
        (Some(status), Err(_)) => format!("{status}, and not JSON"),
        (None, _) => format!("No response ({:?})", error.kind()),
    }
}
