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
            Err(why) => return refuse(&format!("is not valid ({why})")),
        };
        if !matches!(url.scheme(), "https" | "http") {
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
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        }
    }

    pub(crate) fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    pub(crate) fn port(&self) -> u16 {
        self.0.port_or_known_default().unwrap_or_default()
    }

    /// The same text with or without a trailing slash.
    pub(crate) fn as_str(&self) -> &str {
        self.0.as_str().trim_end_matches('/')
    }

    /// The path below this base and the query of `link`, as seen from the path `from`. `None` if it
    /// leads anywhere else.
    pub(crate) fn follow(&self, from: &str, link: &str) -> Option<(String, String)> {
        let url = self.join(from, "").join(link).ok()?;
        let below = url
            .as_str()
            .split('#')
            .next()?
            .strip_prefix(self.as_str())
            .filter(|it| it.starts_with('/'))?;
        let (path, query) = below.split_once('?').unwrap_or((below, ""));
        Some((path.to_owned(), query.to_owned()))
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
