//! The global `fetch` of a page or a worker.
//!
//! Not through reqwest, whose wasm client follows redirects with no way to stop it.

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, USER_AGENT};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use js_sys::{Array, Function, Promise, Reflect, Uint8Array};
use send_wrapper::SendWrapper;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AbortController, Headers, ReadableStreamDefaultReader, ReadableStreamReadResult, Request,
    RequestCache, RequestInit, RequestRedirect, Response,
};

use super::{BaseUrl, BoxFuture, RawRequest, RawResponse, Transport, TransportSettings, body};
use crate::cause::{Cause, ErrorKind};

pub(crate) struct FetchTransport {
    max_response_size: usize,
}

/// Aborts its request when it is dropped, which does nothing to one that has ended.
struct Abort(AbortController);

impl Drop for Abort {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl FetchTransport {
    pub(crate) fn new(settings: &TransportSettings, _: &BaseUrl) -> Result<Self, Cause> {
        let lacking = [
            (settings.connect_timeout.is_some(), "connect_timeout"),
            (settings.max_idle_connections.is_some(), "max_idle_connections"),
            (settings.app_name.is_some() && is_in_browser(), "app_name"),
            (settings.proxy.is_some(), "proxy"),
            (!settings.root_certificates.is_empty(), "root_certificate"),
        ];
        match lacking.into_iter().find(|(is_set, _)| *is_set) {
            Some((_, name)) => Err(Cause::invalid_config(format!("`fetch` has no `{name}`"))),
            None => Ok(Self { max_response_size: settings.max_response_size }),
        }
    }

    async fn send(&self, request: RawRequest, slot: &mut Option<RawResponse>) -> Result<(), Cause> {
        let no_fetch = |_| Cause::invalid_config("this host has no `fetch`");
        let global = js_sys::global();
        let fetch: Function =
            Reflect::get(&global, &"fetch".into()).and_then(JsCast::dyn_into).map_err(no_fetch)?;
        let abort = Abort(AbortController::new().map_err(no_fetch)?);
        let request = prepare(request, &abort)?;

        // A refused connection and a gateway's 502 without CORS headers give the same error.
        let broke =
            |_| Cause::new(ErrorKind::Transport, "the network failed, or CORS hid the response");
        let pending = Promise::resolve(&fetch.call1(&global, &request).map_err(broke)?);
        let incoming: Response = JsFuture::from(pending).await.map_err(broke)?.unchecked_into();
        let response = slot.insert(RawResponse {
            // A browser gives a redirect the status 0.
            status: StatusCode::from_u16(incoming.status()).unwrap_or(StatusCode::FOUND),
            headers: read_headers(&incoming.headers()),
            body: Bytes::new(),
        });
        let Some(stream) = incoming.body() else { return Ok(()) };
        let reader: ReadableStreamDefaultReader = stream.get_reader().unchecked_into();
        loop {
            let read = JsFuture::from(reader.read()).await;
            let read = read.map_err(|_| Cause::new(ErrorKind::Transport, "the body broke off"))?;
            let read: ReadableStreamReadResult = read.unchecked_into();
            if read.get_done().unwrap_or_default() {
                return Ok(());
            }
            let chunk = read.get_value().unchecked_into::<Uint8Array>().to_vec();
            body::append(&mut response.body, chunk.into(), self.max_response_size)?;
        }
    }
}

impl Transport for FetchTransport {
    fn exchange<'a>(
        &'a self,
        request: RawRequest,
        response: &'a mut Option<RawResponse>,
    ) -> BoxFuture<'a, Result<(), Cause>> {
        // JavaScript's values stay on their thread, and there is only one.
        Box::pin(SendWrapper::new(self.send(request, response)))
    }

    /// A browser resends a POST when a reused connection closes, and after a 408.
    fn may_repeat_unseen(&self) -> bool {
        true
    }
}

/// The host's own messages are left out, since they quote the URL or a header.
fn prepare(request: RawRequest, abort: &Abort) -> Result<Request, Cause> {
    let refused =
        |_: JsValue| Cause::invalid_request("`fetch` does not take this method or header");
    let options = RequestInit::new();
    let is_in_browser = is_in_browser();
    if is_in_browser {
        options.set_cache(RequestCache::NoStore);
    }
    // A browser sends its own `User-Agent`, and each header of ours is one more that CORS must allow.
    let is_the_hosts = |name| name == CONTENT_LENGTH || (is_in_browser && name == USER_AGENT);
    let ours = || request.headers.iter().filter(|(name, _)| !is_the_hosts(*name));
    let headers = Headers::new().map_err(refused)?;
    for (name, value) in ours() {
        headers
            .append(name.as_str(), &String::from_utf8_lossy(value.as_bytes()))
            .map_err(refused)?;
    }
    options.set_method(request.method.as_str());
    options.set_headers(&headers);
    // A followed redirect turns a POST into a GET, whose 200 would pass for success.
    options.set_redirect(RequestRedirect::Manual);
    options.set_signal(Some(&abort.0.signal()));
    if let Some(body) = request.body.filter(|body| !body.is_empty()) {
        options.set_body(&Uint8Array::from(&*body));
    }
    let prepared =
        Request::new_with_str_and_init(request.url.as_str(), &options).map_err(refused)?;
    // A browser drops headers such as `Cookie` without a word.
    let kept = prepared.headers();
    match ours().map(|(name, _)| name.as_str()).find(|name| kept.has(name) == Ok(false)) {
        Some(name) => Err(Cause::invalid_request(format!("a page cannot set the header `{name}`"))),
        None => Ok(prepared),
    }
}

/// A page and its web workers have a location. A server's runtime has none.
fn is_in_browser() -> bool {
    Reflect::get(&js_sys::global(), &"location".into()).is_ok_and(|location| location.is_object())
}

fn read_headers(headers: &Headers) -> HeaderMap {
    let mut map = HeaderMap::new();
    for pair in headers.entries().into_iter().flatten() {
        let pair: Array = pair.unchecked_into();
        let text = |at| pair.get(at).as_string().unwrap_or_default();
        if let (Ok(name), Ok(value)) =
            (HeaderName::try_from(text(0)), HeaderValue::try_from(text(1)))
        {
            let _ = map.try_append(name, value);
        }
    }
    map
}
