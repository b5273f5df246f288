//! The real network, through reqwest.

use std::error::Error as StdError;
use std::{iter, mem};

use bytes::{Bytes, BytesMut};
use reqwest::{Proxy, redirect, retry};

use super::{BaseUrl, BoxFuture, RawRequest, RawResponse, Settings, Transport};
use crate::cause::{Cause, ErrorKind};

pub(crate) struct Native {
    client: reqwest::Client,
    max_response_size: usize,
}

impl Native {
    pub(crate) fn new(settings: &Settings, base_url: &BaseUrl) -> Result<Self, Cause> {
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
        Ok(Self { client, max_response_size: settings.max_response_size })
    }

    async fn send(
        &self,
        request: reqwest::Request,
        slot: &mut Option<RawResponse>,
    ) -> Result<(), Cause> {
        let mut incoming = self.client.execute(request).await.map_err(classify)?;
        let response = slot.insert(RawResponse {
            status: incoming.status(),
            headers: mem::take(incoming.headers_mut()),
            body: Bytes::new(),
        });
        while let Some(chunk) = incoming.chunk().await.map_err(classify)? {
            let room = self.max_response_size - response.body.len();
            if chunk.len() > room {
                append(&mut response.body, chunk.slice(..room));
                let limit = self.max_response_size;
                let why = format!("the response is over the size limit of {limit} bytes");
                return Err(Cause::new(ErrorKind::Decode, why));
            }
            append(&mut response.body, chunk);
        }
        Ok(())
    }
}

impl Transport for Native {
    fn exchange<'a>(
        &'a self,
        RawRequest { method, url, headers, body }: RawRequest,
        response: &'a mut Option<RawResponse>,
    ) -> BoxFuture<'a, Result<(), Cause>> {
        let mut request = reqwest::Request::new(method, url);
        (*request.headers_mut(), *request.body_mut()) = (headers, body.map(Into::into));
        Box::pin(self.send(request, response))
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

/// Only a connect error, or a URL that cannot be sent, proves that nothing was. reqwest also gives
/// a builder error for a bad `Location`, when the write may have been done.
fn classify(error: reqwest::Error) -> Cause {
    let cannot_be_sent = |url: &url::Url| url.as_str().parse::<http::Uri>().is_err();
    if error.is_builder() && error.url().is_some_and(cannot_be_sent) {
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
    settings: &Settings,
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
    settings: &Settings,
    base_url: &BaseUrl,
) -> Result<reqwest::ClientBuilder, Cause> {
    if base_url.is_https() || !settings.root_certificates.is_empty() {
        return Err(Cause::invalid_config("https needs the `rustls` or `native-tls` feature"));
    }
    Ok(builder)
}
