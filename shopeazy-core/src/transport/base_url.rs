//! The base URL, checked and parsed once.

use super::urls::{Root, Url, resolve};
use crate::cause::Cause;

#[derive(Clone)]
pub(crate) struct BaseUrl {
    root: Root,
    parts: Parts,
}

/// What a parser found, in its normal form.
#[derive(Clone)]
pub(super) struct Parts {
    pub text: String,
    pub host: String,
    /// Unless it is the usual one.
    pub port: Option<u16>,
    pub has_user: bool,
}

impl BaseUrl {
    /// Messages never quote the URL, which may hold a password.
    pub(crate) fn parse(text: &str, allow_http: bool) -> Result<Self, Cause> {
        let refuse = |why: &str| Err(Cause::invalid_config(format!("the base URL {why}")));
        let base = match Root::parse(text) {
            Ok((root, parts)) => Self { root, parts },
            Err(why) => return refuse(&format!("is not valid ({why})")),
        };
        if !base.is_https() && !base.parts.text.starts_with("http:") {
            return refuse("must start with https:// or http://");
        }
        if base.parts.has_user {
            return refuse("must not hold a user name or password");
        }
        if base.parts.text.contains(['?', '#']) {
            return refuse("must not have a query or fragment");
        }
        if !(base.is_https() || base.is_loopback() || allow_http) {
            return refuse(
                "would send the token in plain text: use https, or opt in with `allow_http`",
            );
        }
        Ok(base)
    }

    pub(crate) fn is_https(&self) -> bool {
        self.parts.text.starts_with("https:")
    }

    /// The parser takes a host that ends in a number for an address, and gives its normal form.
    pub(crate) fn is_loopback(&self) -> bool {
        let host = self.host();
        let is_number = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
        matches!(host, "localhost" | "[::1]")
            || (host.starts_with("127.") && host.split('.').all(is_number))
    }

    pub(crate) fn host(&self) -> &str {
        &self.parts.host
    }

    pub(crate) fn port(&self) -> u16 {
        self.parts.port.unwrap_or(if self.is_https() { 443 } else { 80 })
    }

    /// The same text with or without a trailing slash.
    pub(crate) fn as_str(&self) -> &str {
        self.parts.text.trim_end_matches('/')
    }

    /// The path below this base and the query of `link`, as seen from the path `from`. `None` if it
    /// leads anywhere else.
    pub(crate) fn follow(&self, from: &str, link: &str) -> Option<(String, String)> {
        let url = resolve(&[self.as_str(), from].concat(), link)?;
        let below =
            url.split('#').next()?.strip_prefix(self.as_str()).filter(|it| it.starts_with('/'))?;
        let (path, query) = below.split_once('?').unwrap_or((below, ""));
        Some((path.to_owned(), query.to_owned()))
    }

    /// Appends a checked path, and keeps the base's prefix.
    pub(crate) fn join(&self, path: &str, query: &str) -> Url {
        self.root.join(path, query)
    }
}
