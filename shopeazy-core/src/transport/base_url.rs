//! The base URL, checked and parsed once.

use url::{Host, Url};

use crate::cause::Cause;

#[derive(Clone)]
pub(crate) struct BaseUrl(Url);

impl BaseUrl {
    /// Messages never quote the URL, which may hold a password.
    pub(crate) fn parse(text: &str, allow_http: bool) -> Result<Self, Cause> {
        let refuse = |why: &str| Err(Cause::invalid_config(format!("the base URL {why}")));
        let url = match Url::parse(text) {
            Ok(url) => url,
            Err(error) => return refuse(&format!("is not valid ({error})")),
        };
        if !matches!(url.scheme(), "http" | "https") {
            return refuse("must start with https:// or http://");
        }
        if !url.username().is_empty() || url.password().is_some() {
            return refuse("must not hold a user name or password");
        }
        if url.query().is_some() || url.fragment().is_some() {
            return refuse("must not have a query or fragment");
        }
        let base = Self(url);
        if !(base.is_https() || base.is_loopback() || allow_http) {
            return refuse(
                "would send the token in plain text: use https, or opt in with `allow_http`",
            );
        }
        Ok(base)
    }

    pub(crate) fn is_https(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub(crate) fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    pub(crate) fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    pub(crate) fn port(&self) -> Option<u16> {
        self.0.port_or_known_default()
    }

    /// The same text with or without a trailing slash.
    pub(crate) fn as_str(&self) -> &str {
        self.0.as_str().trim_end_matches('/')
    }

    /// Appends a checked path. `Url::join` would drop the base's prefix, and could change the host.
    pub(crate) fn join(&self, path: &str, query: &str) -> Url {
        let mut url = self.0.clone();
        match self.0.path().trim_end_matches('/') {
            "" => url.set_path(path),
            prefix => url.set_path(&[prefix, path].concat()),
        }
        if !query.is_empty() {
            url.set_query(Some(query));
        }
        url
    }
}
