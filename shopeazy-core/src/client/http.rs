//! The real network, through reqwest.

use std::error::Error as StdError;
use std::time::{Duration, SystemTime};
use std::{iter, mem};

use bytes::{Bytes, BytesMut};
use reqwest::{Proxy, redirect, retry};

use super::{Answer, BaseUrl, BoxFuture, Network};
use crate::error::{Cause, ErrorKind};

#[derive(Clone)]
pub(super) struct HttpSettings {
    pub connect_timeout: Duration,
    pub proxy: Option<String>,
    pub root_certificates: Vec<Vec<u8>>,
    pub max_answer_size: usize,
}

pub(super) struct Http {
    client: reqwest::Client,
    max_answer_size: usize,
}

impl Http {
    pub(super) fn new(settings: &HttpSettings, base_url: &BaseUrl) -> Result<Self, Cause> {
        let mut builder = reqwest::Client::builder()
            // reqwest would resend after REFUSED_STREAM or GOAWAY. Allowing it no retries also
            // stops it from keeping a copy of each request.
            .retry(retry::never().max_retries_per_request(0))
            // A followed redirect turns a POST into a GET, whose 200 would pass for success.
            .redirect(redirect::Policy::none())
            .connect_timeout(settings.connect_timeout);
        if let Some(url) = &settings.proxy {
            builder = builder.proxy(proxy(url)?);
        } else if base_url.is_loopback() {
            builder = builder.no_proxy();
        }
        let client = with_tls(builder, settings, base_url)?.build().map_err(|error| {
            describe(ErrorKind::InvalidConfig, "HTTP and TLS could not be set up", error)
        })?;
        Ok(Self { client, max_answer_size: settings.max_answer_size })
    }

    async fn send(
        &self,
        request: reqwest::Request,
        slot: &mut Option<Answer>,
    ) -> Result<(), Cause> {
        let mut response = self.client.execute(request).await.map_err(classify)?;
        let answer = slot.insert(Answer {
            status: response.status(),
            headers: mem::take(response.headers_mut()),
            body: Bytes::new(),
        });
        while let Some(chunk) = response.chunk().await.map_err(classify)? {
            let room = self.max_answer_size - answer.body.len();
            if chunk.len() > room {
                append(&mut answer.body, chunk.slice(..room));
                let limit = self.max_answer_size;
                let why = format!("the answer is over the size limit of {limit} bytes");
                return Err(Cause::new(ErrorKind::Decode, why));
            }
            append(&mut answer.body, chunk);
        }
        Ok(())
    }
}

impl Network for Http {
    fn exchange<'a>(
        &'a self,
        request: reqwest::Request,
        answer: &'a mut Option<Answer>,
    ) -> BoxFuture<'a, Result<(), Cause>> {
        Box::pin(self.send(request, answer))
    }

    fn wall_clock(&self) -> SystemTime {
        SystemTime::now()
    }
}

/// A body of one chunk is never copied. A longer one grows in place, since nothing else holds it.
fn append(body: &mut Bytes, chunk: Bytes) {
    if body.is_empty() {
        *body = chunk;
    } else {
        let mut grown = BytesMut::from(mem::take(body));
        grown.extend_from_slice(&chunk);
        *body = grown.freeze();
    }
}

/// Only a builder or connect error proves that nothing was sent.
fn classify(error: reqwest::Error) -> Cause {
    if error.is_builder() {
        describe(ErrorKind::InvalidRequest, "the URL is too long or not valid", error)
    } else if error.is_connect() {
        describe(ErrorKind::Connect, "could not connect", error)
    } else if error.is_timeout() {
        describe(ErrorKind::Timeout, "the connection timed out", error)
    } else {
        describe(ErrorKind::Transport, "the connection broke", error)
    }
}

fn describe(kind: ErrorKind, what: &str, error: reqwest::Error) -> Cause {
    // The URL holds the query.
    let error = error.without_url();
    let root = iter::successors(Some::<&dyn StdError>(&error), |&error| error.source()).last();
    let why = root.map(ToString::to_string).unwrap_or_default().replace(char::is_control, " ");
    Cause::new(kind, format!("{what} ({why})")).with_source(error)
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
    settings: &HttpSettings,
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
    settings: &HttpSettings,
    base_url: &BaseUrl,
) -> Result<reqwest::ClientBuilder, Cause> {
    if base_url.is_https() || !settings.root_certificates.is_empty() {
        return Err(Cause::invalid_config("https needs the `rustls` or `native-tls` feature"));
    }
    Ok(builder)
}
