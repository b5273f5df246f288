//! A reqwest client that does nothing behind our back.

use std::time::Duration;

use reqwest::{Proxy, redirect, retry};

use super::describe;
use super::handshakes::OneAtATime;
use crate::cause::{Cause, ErrorKind};
use crate::transport::{BaseUrl, TransportSettings};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_IDLE_CONNECTIONS: usize = 128;
/// Under the minute after which many load balancers drop an idle connection without a word.
const IDLE_TIMEOUT: Duration = Duration::from_secs(50);
/// A quiet connection is probed after this long, and has as long again to respond.
const PROBE: Duration = Duration::from_secs(10);

pub(super) fn client(
    settings: &TransportSettings,
    base_url: &BaseUrl,
) -> Result<reqwest::Client, Cause> {
    let mut builder = reqwest::Client::builder()
        // reqwest would resend after REFUSED_STREAM or GOAWAY. Allowing it no retries also
        // stops it from keeping a copy of each request.
        .retry(retry::never().max_retries_per_request(0))
        // A followed redirect turns a POST into a GET, whose 200 would pass for success.
        .redirect(redirect::Policy::none())
        .connect_timeout(settings.connect_timeout.unwrap_or(CONNECT_TIMEOUT))
        .pool_max_idle_per_host(settings.max_idle_connections.unwrap_or(MAX_IDLE_CONNECTIONS))
        .pool_idle_timeout(IDLE_TIMEOUT)
        .tcp_keepalive(PROBE)
        .http2_keep_alive_interval(PROBE)
        .http2_keep_alive_timeout(PROBE)
        .http2_keep_alive_while_idle(true);
    // With no pool, a connection is never handed to another request.
    if base_url.is_https() && settings.max_idle_connections != Some(0) {
        builder = builder.connector_layer(OneAtATime::default());
    }
    if let Some(url) = &settings.proxy {
        builder = builder.proxy(proxy(url)?);
    } else if base_url.is_loopback() {
        builder = builder.no_proxy();
    }
    with_tls(builder, settings, base_url)?.build().map_err(|error| {
        describe(ErrorKind::InvalidConfig, "HTTP and TLS could not be set up", error)
    })
}

fn proxy(url: &str) -> Result<Proxy, Cause> {
    let parsed = url::Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    parsed
        .and_then(|url| Proxy::all(url).ok())
        .ok_or_else(|| Cause::invalid_config("the proxy is not an http or https URL"))
}

#[cfg(any(feature = "rustls", feature = "native-tls"))]
fn with_tls(
    builder: reqwest::ClientBuilder,
    settings: &TransportSettings,
    base_url: &BaseUrl,
) -> Result<reqwest::ClientBuilder, Cause> {
    // Named outright, so that the features which another crate gives reqwest do not choose.
    #[cfg(feature = "native-tls")]
    let builder = builder.tls_backend_native();
    #[cfg(not(feature = "native-tls"))]
    let builder = builder.tls_backend_rustls();

    let mut roots = Vec::new();
    for pem in &settings.root_certificates {
        let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem);
        let bundle = reqwest::Certificate::from_pem_bundle(pem).unwrap_or_default();
        if bundle.is_empty() {
            return Err(Cause::invalid_config("the root certificate is not a PEM certificate"));
        }
        roots.extend(bundle);
    }
    // Tests against a local server should neither need the system's roots nor wait for them.
    let never_uses_tls = base_url.is_loopback() && !base_url.is_https() && settings.proxy.is_none();
    Ok(if never_uses_tls { builder.tls_certs_only(roots) } else { builder.tls_certs_merge(roots) })
}

#[cfg(not(any(feature = "rustls", feature = "native-tls")))]
fn with_tls(
    builder: reqwest::ClientBuilder,
    settings: &TransportSettings,
    base_url: &BaseUrl,
) -> Result<reqwest::ClientBuilder, Cause> {
    if base_url.is_https() || !settings.root_certificates.is_empty() {
        return Err(Cause::invalid_config("https needs the `rustls` or `native-tls` feature"));
    }
    Ok(builder)
}
