//! The base URL, checked and parsed once.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use url::{Host, Url};

use crate::cause::Cause;

#[derive(Clone)]
pub(crate) struct BaseUrl {
    url: Url,
    /// Parsing a path is the largest cost of a call that is ours. A program has few constant ones.
    with_constant_path: Arc<RwLock<BTreeMap<&'static str, Url>>>,
}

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
        let base = Self { url, with_constant_path: Arc::default() };
        if !(base.is_https() || base.is_loopback() || allow_http) {
            return refuse(
                "would send the token in plain text: use https, or opt in with `allow_http`",
            );
        }
        Ok(base)
    }

    pub(crate) fn is_https(&self) -> bool {
        self.url.scheme() == "https"
    }

    pub(crate) fn is_loopback(&self) -> bool {
        match self.url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    pub(crate) fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    pub(crate) fn port(&self) -> Option<u16> {
        self.url.port_or_known_default()
    }

    /// The same text with or without a trailing slash.
    pub(crate) fn as_str(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }

    #[expect(clippy::ptr_arg, reason = "a borrowed path is a constant")]
    pub(crate) fn join(&self, path: &Cow<'static, str>, query: &str) -> Url {
        let mut url = match path {
            Cow::Borrowed(constant) => self.remembered(constant),
            Cow::Owned(path) => self.with_path(path),
        };
        if !query.is_empty() {
            url.set_query(Some(query));
        }
        url
    }

    fn remembered(&self, path: &'static str) -> Url {
        let urls = &self.with_constant_path;
        let known = urls.read().unwrap_or_else(PoisonError::into_inner).get(path).cloned();
        known.unwrap_or_else(|| {
            let url = self.with_path(path);
            urls.write().unwrap_or_else(PoisonError::into_inner).insert(path, url.clone());
            url
        })
    }

    /// Appends a checked path. `Url::join` would drop the base's prefix, and could change the host.
    fn with_path(&self, path: &str) -> Url {
        let mut url = self.url.clone();
        match self.url.path().trim_end_matches('/') {
            "" => url.set_path(path),
            prefix => url.set_path(&[prefix, path].concat()),
        }
        url
    }
}
