//! The real network, through reqwest.

mod gzip;
mod handshakes;
mod pool;
mod setup;

use std::error::Error as StdError;
use std::{iter, mem};

use bytes::Bytes;

use self::pool::Pools;
use super::{BaseUrl, BoxFuture, RawRequest, RawResponse, Transport, TransportSettings, body};
use crate::cause::{Cause, ErrorKind};

pub(crate) struct NativeTransport {
    pools: Pools,
    max_response_size: usize,
}

impl NativeTransport {
    pub(crate) fn new(settings: &TransportSettings, base_url: &BaseUrl) -> Result<Self, Cause> {
        let pools = Pools::new(settings.clone(), base_url.clone())?;
        Ok(Self { pools, max_response_size: settings.max_response_size })
    }

    async fn send(
        &self,
        RawRequest { method, url, mut headers, body }: RawRequest,
        slot: &mut Option<RawResponse>,
    ) -> Result<(), Cause> {
        gzip::ask(&mut headers);
        let mut request = reqwest::Request::new(method, url);
        *request.headers_mut() = headers;
        *request.body_mut() = body.map(Into::into);

        let mut in_use = self.pools.acquire()?;
        let mut incoming = match in_use.client().execute(request).await {
            Ok(incoming) => incoming,
            Err(error) => {
                in_use.ended_well = error.is_connect() || error.is_builder();
                return Err(classify(error));
            }
        };
        let response = slot.insert(RawResponse {
            status: incoming.status(),
            headers: mem::take(incoming.headers_mut()),
            body: Bytes::new(),
        });
        let mut fits = Ok(());
        while fits.is_ok()
            && let Some(chunk) = incoming.chunk().await.map_err(classify)?
        {
            fits = body::append(&mut response.body, chunk, self.max_response_size);
        }
        in_use.ended_well = true;
        fits?;
        gzip::inflate(response, self.max_response_size)
    }
}

impl Transport for NativeTransport {
    fn exchange<'a>(
        &'a self,
        request: RawRequest,
        response: &'a mut Option<RawResponse>,
    ) -> BoxFuture<'a, Result<(), Cause>> {
        Box::pin(self.send(request, response))
    }
}

/// Only a connect error, or a URL that cannot be sent, proves that nothing was. reqwest also gives
/// a builder error for a bad `Location`, when the write may have been done.
fn classify(error: reqwest::Error) -> Cause {
    let cannot_be_sent = |url: &url::Url| url.as_str().parse::<http::Uri>().is_err();
    if error.is_builder() && error.url().is_some_and(cannot_be_sent) {
        describe(ErrorKind::InvalidRequest, "the URL is too long or not valid", error)
    } else if error.is_connect() && says(&error, "certificate") {
        describe(ErrorKind::InvalidConfig, "the server's certificate is not trusted", error)
    } else if error.is_connect() && says(&error, "proxy authorization required") {
        describe(ErrorKind::InvalidConfig, "the proxy answered 407", error)
    } else if error.is_connect() {
        describe(ErrorKind::Connect, "could not connect", error)
    } else if error.is_timeout() {
        describe(ErrorKind::Timeout, "the connection timed out", error)
    } else {
        describe(ErrorKind::Transport, "the connection broke", error)
    }
}

/// Whether one of the errors behind this one has these words. Neither hyper's tunnel nor the
/// platforms' TLS libraries give a type to match on.
fn says(error: &reqwest::Error, words: &str) -> bool {
    let mut sources = iter::successors(error.source(), |&error| error.source());
    sources.any(|source| source.to_string().contains(words))
}

fn describe(kind: ErrorKind, what: &str, error: reqwest::Error) -> Cause {
    // The URL holds the query.
    let error = error.without_url();
    let root = iter::successors(Some::<&dyn StdError>(&error), |&error| error.source()).last();
    let why = root.map(ToString::to_string).unwrap_or_default().replace(char::is_control, " ");
    Cause::new(kind, format!("{what} ({why})")).with_source(error)
}
